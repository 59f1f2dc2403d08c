#pragma once

#include "fieldgrad/inverse/fit.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "inverse/generator.hpp"

namespace fieldgrad {

/// A field's roughness, and a guess at the diagonal of its Hessian. Both take the knee too.
struct Roughness {
  std::function<Var(const Var&, double)> value;
  std::function<Tensor(const Tensor&, double)> curvature;
};

/// An unknown, with all that a fit must know of it. The fit works in its *coordinate*: the
/// logarithm of its value, or else its value over its scale.
struct Parameter {
  Unknown unknown;
  std::string source{};  ///< For messages.
  /// One number, or an array on cells.
  Tensor start{};
  double low = -INFINITY, high = INFINITY;
  bool logarithmic = false;
  /// What a change is large beside. Zero if nothing but its effect says so, as for a load.
  double scale = 0;
  /// It is a modulus or a load, so that doubling all such leaves the displacements as they are.
  bool scales_with_force = false;
  /// Of a field: one where it acts and zero elsewhere.
  Tensor mask{};
  Roughness roughness{};

  bool is_field() const { return unknown.kind != Unknown::Kind::constant; }
};

/// Widens its range to hold its start, and narrows that to its unknown's bounds. Throws InputError.
void apply_bounds(Parameter& parameter, const std::string& name);

/// All unknowns as one flat tensor x, which holds coordinates or a network's weights.
class Parameters {
 public:
  /// `scales` has one that is not zero for each.
  Parameters(std::vector<Parameter> list, std::vector<double> scales);

  const std::vector<Parameter>& list() const { return list_; }
  Index count() const { return std::ssize(list_); }
  bool has_fields() const { return std::ranges::any_of(list_, &Parameter::is_field); }
  double scale(Index n) const { return scales_[n]; }

  const Tensor& start() const { return start_; }
  /// The x, within the bounds, at which constants have these values.
  Tensor at(std::vector<double> values) const;
  Bounds bounds() const;
  /// The entries of x, or of anything in its shape, that belong to one.
  Var part(const Var& x, Index n) const;

  /// Each moved as a whole by its entry of `shifts`, unless that is empty.
  std::vector<Var> coordinates(const Var& x, const Var& shifts = {}) const;
  std::vector<Var> values(const std::vector<Var>& coordinates) const;
  double mean_coordinate(const Var& coordinate, Index n) const;

  /// The shifts that keep all within their bounds.
  Bounds shift_bounds(const Tensor& x) const;
  /// The x whose coordinates are shifted so: for a network, on average.
  Tensor shifted(const Tensor& x, const Tensor& shifts) const;

  Archive network(const Tensor& x, Index n) const;

 private:
  struct Block {
    Index first = 0, last = 0;
    double low = 0, high = 0;  // Of the coordinate.
    std::optional<Generator> generator{};
    Tensor base{};  // What the generator's field adds to, before it is squashed into the bounds.
  };

  std::vector<Parameter> list_;
  std::vector<double> scales_;
  std::vector<Block> blocks_;
  Tensor start_;
};

}  // namespace fieldgrad
