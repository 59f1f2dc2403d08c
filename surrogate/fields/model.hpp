// All that a surrogate needs to predict.
#pragma once

#include "fieldgrad/autodiff/network.hpp"
#include "fieldgrad/surrogate/surrogate.hpp"
#include "surrogate/fields/domain.hpp"

namespace fieldgrad::surrogate {

/// A field is proportional to |p|^exponent, and if `odd` also to the sign of p.
struct Power {
  double exponent = 0;
  bool odd = false;
};

/// One field among a sample's *entries*, which are all of its fields' values in a row.
struct Output {
  Output(Field which, const Domain& domain, Index start);

  /// The product of its powers.
  double scale(Row scalars) const;

  Field field;
  Per per;
  Shape shape;
  Index components, first, end;
  /// For each parameter.
  std::vector<Power> powers;
};

/// The entries that one value of a fix prescribes.
struct Support {
  /// It is empty if they are the same in all samples, and then their `mean`.
  std::string formula;
  std::vector<Index> entries;
};

/// An entry is its field's scale times (mean + spread z), where z is the network's output.
struct Model {
  std::shared_ptr<const Domain> domain;
  std::vector<Output> outputs;
  /// The mean is NaN in void, and the spread zero there and on supports.
  std::vector<double> mean, spread;
  std::vector<Support> supports;
  /// For each parameter, whether the network sees it. The others act through the scales alone.
  std::vector<bool> seen;
  bool convolutional = false;
  Network network;
  Tensor weights;
  std::vector<SurrogateError> errors;

  Index entries() const { return outputs.back().end; }
  const Output& output_of(Index entry) const;
  /// The shape of one sample's input to the network.
  Shape input() const;
  /// Those inputs for some rows of a table, in float32.
  NdArray encode(const NdArray& table, Index first, Index last) const;
};

/// Evaluates a model's supports. Each thread needs its own.
class Holder {
 public:
  explicit Holder(const Model& model);

  /// Calls put(entry, value) for each.
  void operator()(Row scalars, const std::function<void(Index, double)>& put);

 private:
  const Model& model_;
  Mover mover_;
  std::vector<std::optional<Expression>> formulas_;
};

}  // namespace fieldgrad::surrogate
