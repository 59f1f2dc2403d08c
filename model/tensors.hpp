// Anisotropic materials: from what users state to tensors on the grid's axes.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>

#include "fieldgrad/model/problem.hpp"
#include "kernels/voxel/materials.hpp"

namespace fieldgrad {

/// Whether the material needs more than scalars, for heat or for a solid.
bool is_anisotropic(const Material& material, const Problem& problem, bool solid);

/// The row of an anisotropic material for one label. Throws InputError for tensors that no
/// material can have.
PhaseRow anisotropic_row(const Problem& problem, int material, std::optional<std::int64_t> label,
                         LawKind law);

/// The symmetric matrix whose lower triangle is packed in `entries`.
Eigen::MatrixXd unpack(const double* entries, int size);

Matrix to_rows(const Eigen::MatrixXd& matrix);

}  // namespace fieldgrad
