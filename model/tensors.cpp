#include "model/tensors.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <array>
#include <numbers>

namespace fieldgrad {
namespace {

using Eigen::Matrix3d;
using Eigen::MatrixXd;
using Eigen::Vector3d;
using Eigen::VectorXd;

// Of xx, yy and xy among the six.
constexpr std::array<int, 3> in_plane{0, 1, 5};
constexpr double symmetry_tolerance = 1e-6;

MatrixXd inverse_of(const MatrixXd& positive) {
  return positive.ldlt().solve(MatrixXd::Identity(positive.rows(), positive.rows()));
}

// Reads one material, and knows where to point when it is wrong.
class TensorReader {
 public:
  TensorReader(const Problem& problem, int index, int dimension)
      : problem_(problem),
        material_(problem.materials[index]),
        index_(index),
        dimension_(dimension) {}

  // Columns are the material's axes.
  Matrix3d rotation(std::optional<std::int64_t> label) const {
    const auto& [euler, by_label, axes] = material_.orientation;
    if (!euler.empty() + static_cast<bool>(by_label) + !axes.empty() > 1) {
      refuse("orientation", "is given in more than one way; keep one");
    }
    if (!axes.empty()) return from_axes(axes);
    std::vector<double> angles = euler.empty() ? std::vector<double>(3) : euler;
    if (by_label) {
      const Shape& shape = by_label.shape();
      if (shape.size() != 2 || shape[1] != 3 || *label < 0 || *label >= shape[0]) {
        refuse("orientation", fmt::format("has shape {}, and so no angles for label {}; it needs "
                                          "shape (n, 3), with row i for label i",
                                          describe_shape(shape), *label));
      }
      for (int k = 0; k < 3; ++k) angles[k] = by_label[*label * 3 + k];
    }
    if (angles.size() != 3 || !Vector3d(angles.data()).allFinite()) {
      refuse("orientation", "needs three finite Euler angles, in degrees");
    }
    const auto turn = [&](int k, const Vector3d& axis) {
      return Eigen::AngleAxisd(angles[k] * std::numbers::pi / 180, axis);
    };
    return (turn(0, Vector3d::UnitZ()) * turn(1, Vector3d::UnitX()) * turn(2, Vector3d::UnitZ()))
        .toRotationMatrix();
  }

  Matrix3d second_order(const Value& scalar, const Matrix& rows, const std::string& name) const {
    if (rows.empty()) return Matrix3d::Identity() * number(scalar, name);
    if (scalar) refuse(name, "is given both as a number and as a tensor; keep one");
    const MatrixXd given = symmetric(rows, name, dimension_, 3);
    Matrix3d tensor = Matrix3d::Identity() * given.diagonal().mean();
    tensor.topLeftCorner(given.rows(), given.rows()) = given;
    return tensor;
  }

  // On the material's axes. Constants for the plane alone are padded so as not to couple with it.
  MatrixXd stiffness(bool& planar) const {
    planar = false;
    const bool scalars = material_.E || material_.nu;
    if (scalars + material_.orthotropic.has_value() + !material_.stiffness.empty() > 1) {
      refuse("E", "and nu, orthotropic and stiffness each state the whole stiffness; keep one");
    }
    if (!material_.stiffness.empty()) {
      MatrixXd given = symmetric(material_.stiffness, "stiffness", triangle(dimension_), 6);
      require_positive(given, "stiffness", "check its signs and the order xx, yy, zz, yz, xz, xy");
      planar = given.rows() == 3;
      if (!planar) return given;
      MatrixXd full = MatrixXd::Identity(6, 6) * given(0, 0);
      full(in_plane, in_plane) = given;
      return full;
    }
    Orthotropic constants = material_.orthotropic.value_or(Orthotropic{});
    if (!material_.orthotropic) {
      const double young = number(material_.E, "E");
      const double nu = number(material_.nu, "nu");
      const double shear = young / (2 + 2 * nu);
      constants = {young, young, young, nu, nu, nu, shear, shear, shear};
    }
    const MatrixXd matrix = compliance(constants, planar);
    require_positive(matrix, material_.orthotropic ? "orthotropic" : "E",
                     "moduli must be positive, and each nu_ij^2 well below E_i / E_j");
    return inverse_of(matrix);
  }

  void require_positive(const MatrixXd& matrix, const std::string& name,
                        const std::string& advice) const {
    const VectorXd pivots = matrix.ldlt().vectorD();
    if (!matrix.allFinite() || pivots.minCoeff() <= 1e-14 * pivots.maxCoeff()) {
      refuse(name, "gives a matrix that is not positive definite; " + advice);
    }
  }

  [[noreturn]] void refuse(const std::string& name, const std::string& why) const {
    throw InputError(problem_.sources(fmt::format("material[{}].{}", index_, name)),
                     name + " " + why);
  }

 private:
  double number(const Value& value, const std::string& name) const {
    if (!value) refuse(name, "is missing; give it a value");
    if (value.number() == nullptr || !std::isfinite(*value.number())) {
      refuse(name, "must be a finite number in a material that has tensors");
    }
    return *value.number();
  }

  MatrixXd symmetric(const Matrix& rows, const std::string& name, int size, int other_size) const {
    const auto n = static_cast<int>(rows.size());
    const bool square =
        std::ranges::all_of(rows, [&](const auto& row) { return row.size() == rows.size(); });
    if (!square || (n != size && n != other_size)) {
      refuse(name, fmt::format("must be {0} by {0}, but has {1} rows, the first of {2}", size, n,
                               rows[0].size()));
    }
    const MatrixXd matrix =
        MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) { return rows[i][j]; });
    if (!matrix.allFinite()) refuse(name, "must hold finite numbers");
    Index i = 0;
    Index j = 0;
    if ((matrix - matrix.transpose()).cwiseAbs().maxCoeff(&i, &j) >
        symmetry_tolerance * matrix.norm()) {
      refuse(
          name,
          fmt::format(
              "is not symmetric: row {0}, column {1} holds {2}, but row {1}, column {0} holds {3}",
              i + 1, j + 1, matrix(i, j), matrix(j, i)));
    }
    return (matrix + matrix.transpose()) / 2;
  }

  MatrixXd compliance(const Orthotropic& c, bool& planar) const {
    const bool has_plane = c.E1 && c.E2 && c.nu12 && c.G12;
    const bool has_rest = c.E3 && c.nu13 && c.nu23 && c.G13 && c.G23;
    planar = !has_rest;
    if (!has_plane || (planar && (dimension_ == 3 || problem_.plane != Plane::stress))) {
      refuse("orthotropic",
             "needs E1, E2, nu12 and G12 and, except in plane stress, E3, nu13, nu23, G13 and G23");
    }
    MatrixXd matrix = MatrixXd::Identity(6, 6) / *c.E1;
    matrix(1, 1) = 1 / *c.E2;
    matrix(5, 5) = 1 / *c.G12;
    matrix(0, 1) = matrix(1, 0) = -*c.nu12 / *c.E1;
    if (planar) return matrix;
    matrix(2, 2) = 1 / *c.E3;
    matrix(3, 3) = 1 / *c.G23;
    matrix(4, 4) = 1 / *c.G13;
    matrix(0, 2) = matrix(2, 0) = -*c.nu13 / *c.E1;
    matrix(1, 2) = matrix(2, 1) = -*c.nu23 / *c.E2;
    return matrix;
  }

  Matrix3d from_axes(const Matrix& axes) const {
    const auto direction = [&](const std::vector<double>& entries) {
      Vector3d vector = Vector3d::Zero();
      const bool fits = entries.size() == 3 || std::ssize(entries) == dimension_;
      if (fits) std::ranges::copy(entries, vector.data());
      if (axes.size() > 2 || !vector.allFinite() || vector.norm() == 0) {
        refuse("orientation",
               fmt::format("takes one or two axes, each of {} numbers and not zero", dimension_));
      }
      return vector.normalized().eval();
    };
    const Vector3d first = direction(axes[0]);
    Vector3d second = axes.size() > 1 ? direction(axes[1]) : Vector3d::UnitZ().cross(first);
    if (axes.size() == 1 && second.norm() < 1e-9) second = Vector3d::UnitY();
    second -= second.dot(first) * first;
    if (second.norm() < 1e-9)
      refuse("orientation", "has two parallel axes; give a second across the first");
    second.normalize();
    return (Matrix3d() << first, second, first.cross(second)).finished();
  }

  const Problem& problem_;
  const Material& material_;
  int index_;
  int dimension_;
};

// Bond's matrix, which turns a stress in Voigt's order.
MatrixXd stress_rotation(const Matrix3d& rotation) {
  MatrixXd bond = MatrixXd::Zero(6, 6);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) {
      for (int n = 0; n < 9; ++n) {
        bond(voigt(3, i, j), voigt(3, n / 3, n % 3)) += rotation(i, n / 3) * rotation(j, n % 3);
      }
    }
  }
  return bond;
}

void pack(const MatrixXd& matrix, double* out) {
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j <= i; ++j) out[packed(i, j)] = matrix(i, j);
  }
}

void reduce_to_plane(Plane plane, MatrixXd& stiffness, VectorXd& free_strain, PhaseRow& row) {
  if (plane == Plane::stress) {
    stiffness = inverse_of(inverse_of(stiffness)(in_plane, in_plane));
    free_strain = free_strain(in_plane).eval();
    return;
  }
  const VectorXd thermal_stress = stiffness * free_strain;
  for (int k = 0; k < 3; ++k) row.normal_stress[k] = stiffness(2, in_plane.at(k));
  row.normal_stress[3] = -thermal_stress[2];
  const double clamped_energy = free_strain.dot(thermal_stress) / 2;
  stiffness = stiffness(in_plane, in_plane).eval();
  free_strain = stiffness.ldlt().solve(VectorXd(thermal_stress(in_plane)));
  row.held_energy = clamped_energy - free_strain.dot(thermal_stress(in_plane)) / 2;
}

}  // namespace

bool is_anisotropic(const Material& material, const Problem& problem, bool solid) {
  if (material.is_void) return false;
  if (!solid) return !material.conductivity_tensor.empty();
  return material.orthotropic || !material.stiffness.empty() ||
         (problem.physics == Physics::thermoelasticity && !material.expansion_tensor.empty());
}

PhaseRow anisotropic_row(const Problem& problem, int material, std::optional<std::int64_t> label,
                         LawKind law) {
  const TensorReader reader(problem, material, law.dimension);
  const Material& given = problem.materials[material];
  const Matrix3d rotation = reader.rotation(label);
  const bool tilted = std::abs(std::abs(rotation(2, 2)) - 1) > 1e-12;
  PhaseRow row;
  row.solid = true;
  row.isotropic = false;
  if (!law.solid) {
    const Matrix3d tensor =
        reader.second_order(given.conductivity, given.conductivity_tensor, "conductivity");
    reader.require_positive(tensor, "conductivity", "its principal values must be positive");
    if (tilted && given.conductivity_tensor.size() == 2)
      reader.refuse("orientation",
                    "turns a 2D tensor out of its plane; give all three axes' values");
    pack((rotation * tensor * rotation.transpose()).topLeftCorner(law.dimension, law.dimension),
         row.matrix);
    return row;
  }

  bool planar = false;
  const MatrixXd bond = stress_rotation(rotation);
  MatrixXd stiffness = bond * reader.stiffness(planar) * bond.transpose();
  if (tilted && planar)
    reader.refuse("orientation", "turns 2D constants out of their plane; give all of the 3D ones");
  VectorXd free_strain = VectorXd::Zero(6);
  if (problem.physics == Physics::thermoelasticity) {
    const bool needs_third = tilted || problem.plane == Plane::strain;
    if (needs_third && (planar || given.expansion_tensor.size() == 2)) {
      reader.refuse(
          "expansion",
          "acts along z too in this problem; give it and the stiffness for all three axes");
    }
    const Matrix3d tensor =
        rotation * reader.second_order(given.expansion, given.expansion_tensor, "expansion") *
        rotation.transpose();
    for (int n = 0; n < 9; ++n) free_strain[voigt(3, n / 3, n % 3)] += tensor(n / 3, n % 3);
  }
  if (law.dimension == 2) reduce_to_plane(*problem.plane, stiffness, free_strain, row);
  pack(stiffness, row.matrix);
  std::ranges::copy(free_strain, row.free_strain);
  return row;
}

MatrixXd unpack(const double* entries, int size) {
  return MatrixXd::NullaryExpr(size, size, [&](Index i, Index j) {
    return entries[packed(static_cast<int>(i), static_cast<int>(j))];
  });
}

Matrix to_rows(const MatrixXd& matrix) {
  Matrix rows;
  for (const auto& row : matrix.rowwise()) rows.emplace_back(row.begin(), row.end());
  return rows;
}

}  // namespace fieldgrad
