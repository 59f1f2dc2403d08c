// result.json, whose keys docs/results.md describes.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/job.hpp"
#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad::cli {

/// Raise it when a key changes its meaning or goes away.
inline constexpr int result_format_version = 1;

nlohmann::ordered_json to_json(const Job& job, const Device& device, const Solution& solution,
                               bool converged);
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Homogenized& result);
nlohmann::ordered_json to_json(const Job& job, const Device& device, const Identified& result);

}  // namespace fieldgrad::cli
