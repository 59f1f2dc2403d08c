#include "surrogate/fields/descent.hpp"

#include <numeric>
#include <utility>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "kernels/text.hpp"
#include "surrogate/schedule.hpp"

namespace fieldgrad::surrogate {
namespace {

constexpr int validations = 40;
// A loss this far above that of the mean alone has diverged.
constexpr double divergence = 100;

// Goes through the training samples again and again, each time in a new order.
class Shuffle {
 public:
  Shuffle(const Term& term, std::uint64_t seed)
      : device_(term.inputs.device()),
        batch_(std::min(term.batch, term.training)),
        order_(term.training),
        next_(term.training),
        random_(seed) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  Batch next() {
    if (next_ + batch_ > std::ssize(order_)) {
      reorder(order_, random_);
      on_device_ = {device_, order_};
      next_ = 0;
    }
    const Index first = std::exchange(next_, next_ + batch_);
    return {std::span(order_).subspan(first, batch_), on_device_.data() + first};
  }

 private:
  Device device_;
  Index batch_;
  std::vector<int> order_;
  Array<int> on_device_;
  Index next_;
  std::mt19937_64 random_;
};

Var loss_of(const Network& network, const Var& weights, const Term& term, Batch batch) {
  return term.loss(network(weights, take_rows(term.inputs, batch)), batch);
}

}  // namespace

double validation_loss(const Network& network, const Tensor& weights,
                       const std::vector<Term>& terms) {
  double total = 0;
  for (const Term& term : terms) {
    std::vector<int> rows(term.inputs.shape()[0] - term.training);
    std::iota(rows.begin(), rows.end(), term.training);
    const Array<int> on_device(weights.device(), rows);
    total += loss_of(network, weights, term, {rows, on_device.data()}).item();
  }
  return total;
}

Descent descend(const Network& network, const std::vector<Term>& terms, int steps,
                const SurrogateOptions& options) {
  Adam adam(network.fresh_weights(terms[0].inputs.device(), options.seed, Type::float32, 0),
            {.square_momentum = 0.99, .epsilon = 1e-12});
  Descent best{adam.x(), validation_loss(network, adam.x(), terms), {0}};
  best.history = {best.loss};
  std::vector<Shuffle> shuffles;
  shuffles.reserve(terms.size());
  for (const Term& term : terms) shuffles.emplace_back(term, options.seed);
  const auto objective = [&](const Var& weights) {
    Var total;
    for (std::size_t n = 0; n < terms.size(); ++n)
      accumulate(total, loss_of(network, weights, terms[n], shuffles[n].next()));
    return total;
  };

  for (int step = 1; step <= steps; ++step) {
    adam.options.rate = options.rate * rate_share((step - 0.5) / steps);
    double loss = NAN;
    try {
      adam.step(objective);
      if (options.activity && step % 8 == 0)
        options.activity(fmt::format("step {} of {}, loss {:.3g}", with_commas(step),
                                     with_commas(steps), best.history.back()));
      if (step % divide_up(steps, validations) != 0 && step < steps) continue;
      loss = validation_loss(network, adam.x(), terms);
    } catch (const ConvergenceError&) {  // NOLINT(bugprone-empty-catch): the loss stays NaN.
    }
    if (!(loss <= divergence * best.history[0])) {
      best.failure = fmt::format(
          "the training diverged: after {} its loss is {:.3g}, from {:.3g}; lower [training] rate",
          counted(step, "step"), loss, best.history[0]);
      break;
    }
    best.steps.push_back(step);
    best.history.push_back(loss);
    if (loss < best.loss) std::tie(best.weights, best.loss) = std::pair{adam.x(), loss};
    if (options.progress) options.progress(step, loss);
  }
  return best;
}

}  // namespace fieldgrad::surrogate
