// Functions and operators as sums of products, with one factor for each axis.
#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad::separated {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Columns = Eigen::Ref<const MatrixXd>;

inline constexpr int most_parameters = 6;
/// An index for each axis: those of space, then the parameters.
using Place = std::array<int, 3 + most_parameters>;

/// Term r is the product of column r of each axis's factor, and belongs to one component.
struct Sum {
  std::vector<MatrixXd> factors{};
  std::vector<int> component{};

  Index terms() const { return std::ssize(component); }
  int axes() const { return static_cast<int>(factors.size()); }

  void add(const Sum& more, double scale = 1);
  void add(const std::vector<VectorXd>& product, int of_component = 0);
  /// The terms from `first` on.
  Sum from(Index first) const;
  /// The terms of one component.
  Sum of(int wanted) const;
  /// With all its terms in that component.
  Sum in(int of_component) const;
  double at(const Place& place) const;

  /// Joins terms that differ along only one axis, and drops those that then vanish.
  void tidy();
};

double dot(const Sum& a, const Sum& b);

struct Band {
  /// Entry (i, j) is at (i, reach + j - i).
  MatrixXd entries;

  Index reach() const { return entries.cols() / 2; }
  MatrixXd times(const Columns& x) const;
  Band transposed() const;
};

/// A bilinear form: a sum of Kronecker products.
struct Operator {
  struct Term {
    /// The components of the test function and of the trial function.
    int row, column;
    double scale;
    /// Its place among each axis's matrices.
    Place matrix;
  };

  std::vector<std::vector<Band>> matrices{};
  std::vector<Term> terms{};

  void add(const Operator& more);
  /// One Kronecker product, which joins a component to itself.
  void add(const std::vector<Band>& product, int component = 0);

  Sum times(const Sum& u) const;
  /// The same as dot(v, times(u)), but far cheaper.
  double form(const Sum& v, const Sum& u) const;

  /// V' A U for each matrix A of an axis.
  std::vector<MatrixXd> project(int axis, const Columns& v, const Columns& u) const;
  /// Given that for every axis but one, what each matrix of that one is multiplied by.
  std::vector<MatrixXd> weights(int axis, const std::vector<std::vector<MatrixXd>>& projected,
                                const std::vector<int>& rows,
                                const std::vector<int>& columns) const;
};

}  // namespace fieldgrad::separated
