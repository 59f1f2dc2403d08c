// The small algebra around homogenisation: means, bounds and engineering constants.
#pragma once

#include <Eigen/Core>
#include <map>
#include <string>

#include "model/body.hpp"

namespace fieldgrad {

/// Means over the whole grid, in which void and cells that were left out count as nothing.
struct MeanTensors {
  Eigen::MatrixXd stiffness, compliance;
  Eigen::VectorXd thermal_stress;  ///< C alpha.
  double thermal_energy = 0;       ///< alpha . C alpha.
};

MeanTensors mean_tensors(const Body& body);

/// The inverse of a positive semidefinite matrix. Along a direction of no stiffness it is huge.
Eigen::MatrixXd compliance_of(const Eigen::MatrixXd& stiffness);

std::map<std::string, double> engineering_constants(const Eigen::MatrixXd& stiffness,
                                                    int dimension);

}  // namespace fieldgrad
