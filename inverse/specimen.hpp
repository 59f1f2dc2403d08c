#pragma once

#include "inverse/fit.hpp"
#include "model/location.hpp"
#include "model/restraint.hpp"
#include "model/slots.hpp"

namespace fieldgrad {

/// A discretised body under one load case, as identification sees it. Its field is the
/// displacement, or for heat the temperature.
class Specimen {
 public:
  struct Outcome {
    /// Of shape (component, node).
    Var values;
    /// The internal forces less the loads, in that shape.
    std::function<Var()> imbalance;
  };

  /// Rigid motions about an origin, with levers in units of a length.
  struct Freedom {
    Motions motions;
    Point origin{};
    double length = 1;
  };

  virtual ~Specimen() = default;

  virtual const Device& device() const = 0;
  virtual int dimension() const = 0;
  virtual int components() const = 0;
  /// That of users' arrays with one entry for each node.
  virtual Shape node_shape() const = 0;
  virtual Point position(Index node) const = 0;
  virtual bool touches_material(Index node) const = 0;
  /// See `locate`. It counts supported material only.
  virtual bool locate(const Point& point, std::vector<NodeShare>& shares) const = 0;
  /// Such as "x from 0 to 1, y from 0 to 2".
  virtual std::string describe_extent() const = 0;

  virtual const std::vector<std::string>& notes() const = 0;

  /// All lists of nodes rise. `key` is as for Sources.
  virtual std::vector<Index> nodes_on(const Selection& selection, const std::string& key) const = 0;
  virtual std::vector<Index> held_nodes(int component) const = 0;
  /// Those at which a fix is the first to prescribe its value.
  virtual std::vector<Index> nodes_of(const Slot& slot) const = 0;
  /// What no support stops the whole body from doing.
  virtual Freedom freedom() const = 0;

  /// For a value on cells: one where it acts and zero elsewhere, and what the problem gives it.
  virtual std::pair<Tensor, Tensor> field_of(const Slot& slot) const = 0;
  virtual Roughness roughness(const Tensor& mask) const = 0;

  virtual Outcome solve(const Inputs& inputs, Accuracy accuracy) = 0;
  /// Where its solves start.
  virtual OptimiserState state() const = 0;
  virtual void restore(const OptimiserState& state) = 0;
};

/// Where a field has no effect, it must still have a value that it could have. This replaces NaN by
/// one.
inline void fill_gaps(std::span<double> values) {
  const auto is_missing = [](double value) { return std::isnan(value); };
  if (const auto any = std::ranges::find_if_not(values, is_missing); any != values.end())
    std::ranges::replace_if(values, is_missing, double{*any});
}

using MakeSpecimen = std::function<std::unique_ptr<Specimen>(const Problem&)>;

}  // namespace fieldgrad
