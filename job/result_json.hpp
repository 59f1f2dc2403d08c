// result.json, whose keys docs/results.md describes.
#pragma once

#include <nlohmann/json.hpp>

#include "fieldgrad/fenn/solve.hpp"
#include "job/job.hpp"

namespace fieldgrad {

/// Raise it when a key changes its meaning or goes away.
inline constexpr int result_format_version = 1;

/// The keys that every task begins with.
nlohmann::ordered_json heading(const Job& job, const Device& device);

/// It is empty for a mesh.
inline Grid grid_of(const Fields& fields) { return fields.grid(); }
inline Grid grid_of(const MeshFields& /*fields*/) { return {}; }

// `grid` is as from `grid_of`.
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Grid& grid,
                               const SolveFigures& solution,
                               const std::vector<Statistics>& statistics, bool converged);
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Adapted& result);
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Homogenized& result);
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Grid& grid,
                               const Identification& result);

struct Learned;
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Learned& learned);

/// `fit` is null for `simulate`.
nlohmann::ordered_json to_json(const Job& job, const Device& device, const WaveOutline& outline,
                               const Inversion* fit, const Timings& timings);

}  // namespace fieldgrad
