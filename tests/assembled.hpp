// The stiffness matrix as a textbook assembles it, sharing no arithmetic with the kernels.
#pragma once

#include <Eigen/SparseCore>
#include <array>
#include <cstdint>

#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

using SparseMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// By Gauss quadrature of B^T C B. The medium must be on the CPU.
SparseMatrix assemble(const Medium<double>& medium);

/// With another positive definite material in each cell, on the CPU.
Medium<double> random_medium(const Device& host, const Lattice& lattice, LawKind law,
                             bool proportional, std::uint32_t seed);

Eigen::VectorXd random_vector(Index size, std::uint32_t seed);

Lattice make_lattice(int dimension, Extents cells, bool periodic = false,
                     std::array<double, 3> spacing = {1, 1, 1});

/// A copy on a device, in that precision.
template <class T>
Array<T> upload(const Device& device, std::span<const double> values) {
  return Array<T>(device, std::vector<T>(values.begin(), values.end()));
}

template <class T>
Medium<T> upload(const Device& device, const Medium<double>& medium) {
  return {
      medium.lattice,          medium.law,          upload<T>(device, medium.values.to_vector()),
      medium.phase.on(device), medium.proportional, medium.ratio};
}

template <class T>
Eigen::VectorXd download(const Array<T>& array) {
  const std::vector<T> values = array.to_vector();
  return Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>(values.data(), array.size())
      .template cast<double>();
}

inline std::span<const double> entries(const Eigen::VectorXd& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

}  // namespace fieldgrad
