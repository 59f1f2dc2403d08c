// Adam on batches, and the choice of the best weights on the way.
#pragma once

#include "surrogate/fields/data.hpp"

namespace fieldgrad::surrogate {

/// One part of the loss, with samples of its own.
struct Term {
  /// The network's inputs for the training samples, and then for the validation samples.
  Tensor inputs;
  Index training, batch;
  std::function<Var(const Var& outputs, Batch batch)> loss;
};

/// On the validation samples.
double validation_loss(const Network& network, const Tensor& weights,
                       const std::vector<Term>& terms);

struct Descent {
  /// Those with the least validation loss.
  Tensor weights;
  double loss = 0;
  std::vector<double> steps{}, history{};
  /// Why it ended early.
  std::string failure{};
};

Descent descend(const Network& network, const std::vector<Term>& terms, int steps,
                const SurrogateOptions& options);

}  // namespace fieldgrad::surrogate
