// One axis of a separated problem: a direction in space, or a parameter.
#pragma once

#include <optional>

#include "fieldgrad/model/parameters.hpp"
#include "hidenn/axis.hpp"
#include "hidenn/separated/sum.hpp"

namespace fieldgrad::separated {

/// A point of an axis at which data are sampled.
struct Station {
  Index cell = 0;
  double local = 0, position = 0;
};
using Stations = std::vector<Station>;

/// The values, or the derivatives, of the functions of some consecutive nodes at one point.
struct Weights {
  Index first = 0;
  VectorXd of_nodes{};

  Eigen::RowVectorXd times(const MatrixXd& factor) const {
    return of_nodes.transpose().lazyProduct(factor.middleRows(first, of_nodes.size()));
  }
};

struct Reading {
  Weights value, slope;
  /// Of the stations, for what is known only there.
  Weights data;
};

class Line {
 public:
  /// `points` is how many Gauss points a cell has at least.
  Line(VectorXd nodes, const Basis& basis, std::vector<Index> breaks, int points);
  /// A parameter is collocated at Chebyshev's points, so its matrices are diagonal.
  explicit Line(const ParameterRange& range);

  const VectorXd& nodes() const { return nodes_; }
  Index size() const { return nodes_.size(); }
  const std::vector<Index>& breaks() const { return breaks_; }
  const Stations& stations() const { return stations_; }
  /// Whether its curved map from cells to positions folds over anywhere.
  bool is_folded() const { return jacobians_.minCoeff() <= 0; }

  /// The integrals of a weight, given at the stations, times two functions or their derivatives.
  Band matrix(const VectorXd& weight, bool test_slope = false, bool trial_slope = false) const;
  /// The integrals of each column, given at the stations, times each function.
  MatrixXd integrals(const MatrixXd& densities) const;

  Reading read(double position) const;
  /// For a parameter: the part of each column in the highest quarter of Chebyshev's polynomials.
  MatrixXd tail(const MatrixXd& factor) const;

 private:
  Index first(const Station& station) const {
    return basis_ ? basis_->first(station.cell) : station.cell;
  }
  Index column(Index station) const;
  Reading read_parameter(double position) const;

  VectorXd nodes_;
  std::vector<Index> breaks_;
  std::optional<AxisBasis> basis_;
  bool logarithmic_ = false;
  AxisRule rule_{{0}, {1}};
  Stations stations_;
  VectorXd jacobians_;
  VectorXd unit_nodes_;  // A parameter's, on [-1, 1].
  // (function, point of a kind of cell)
  MatrixXd values_ = MatrixXd::Ones(1, 1), slopes_ = MatrixXd::Zero(1, 1);
};

}  // namespace fieldgrad::separated
