#include "design/updates.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "inverse/generator.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

// The most by which a step changes a variable, which falls once the threshold is steep.
constexpr double widest_move = 0.2, steep_move = 0.8;
// A step multiplies a variable, so one that reached zero would stay there.
constexpr double least_variable = 1e-9;
constexpr double network_rate = 0.01;
// Left alone, the network's output grows until no variable has a slope.
constexpr double widest_spread = 5;
constexpr double tiny = 1e-300;

double move_at(double steepness) {
  return steepness * widest_move > steep_move ? steep_move / steepness : widest_move;
}

class CellUpdate final : public Update {
 public:
  // At the optimum, gain over cost is the same in all cells that are between their bounds.
  std::function<Tensor(double)> step(const Draft& draft, const Slopes& slopes) override {
    const Tensor& x = draft.variables;
    adapt_shares(x);
    const Var typical = dot(slopes.cost, x) / (dot(slopes.gain, x) + tiny);
    const Tensor wanted = (x * sqrt(relu(slopes.gain) * typical / (slopes.cost + tiny))).value();
    return [x, wanted, share = last_.at("share"), move = move_at(draft.steepness)](double shift) {
      Tensor moved = empty_like(x);
      for_each(x.device(), x.size(),
               MoveTowards{x.data<double>(), wanted.data<double>(), share.data<double>(),
                           std::exp(shift), move, least_variable, moved.data<double>()});
      return moved;
    };
  }

  OptimiserState state() const override { return last_; }
  void restore(const OptimiserState& state) override { last_ = state; }

 private:
  // Without this, thin members swing between two states for ever.
  void adapt_shares(const Tensor& x) {
    if (last_.empty())
      last_ = {
          {"x", x}, {"change", zeros_like(x)}, {"share", Tensor::full(x.device(), x.shape(), 1)}};
    const Tensor change = (Var(x) - last_.at("x")).value(), share = empty_like(x);
    for_each(x.device(), x.size(),
             AdaptShare{change.data<double>(), last_.at("change").data<double>(),
                        last_.at("share").data<double>(), share.data<double>()});
    last_ = {{"x", x}, {"change", change}, {"share", share}};
  }

  OptimiserState last_;
};

// The variables are sigmoid(network + shift).
class NetworkUpdate final : public Update {
 public:
  NetworkUpdate(const Device& device, const Shape& cells)
      : generator_(device, cells), adam_(generator_.fresh_weights(), {.square_momentum = 0.99}) {}

  std::function<Tensor(double)> step(const Draft& draft, const Slopes& slopes) override {
    const Var x = draft.variables;
    const auto field = [&](const Var& weights) {
      const Var raw = reshape(generator_(weights), x.shape());
      const Var centred = raw - mean(raw);
      return centred / sqrt(1 + mean(square(centred)) / (widest_spread * widest_spread));
    };
    // The shift takes back any change of volume, at this price.
    const Var slope = x * (1 - x);
    const Var price = dot(slopes.gain, slope) / (dot(slopes.cost, slope) + tiny);
    const Var gradient = slope * (price * slopes.cost - slopes.gain);
    adam_.options.rate = network_rate * move_at(draft.steepness) / widest_move;
    adam_.step([&](const Var& weights) { return dot(field(weights), gradient); });
    return [logits = field(adam_.x())](double shift) { return sigmoid(logits + shift).value(); };
  }

  OptimiserState state() const override { return adam_.state(); }
  void restore(const OptimiserState& state) override { adam_.restore(state); }

 private:
  Generator generator_;
  Adam adam_;
};

}  // namespace

std::unique_ptr<Update> make_cell_update() { return std::make_unique<CellUpdate>(); }

std::unique_ptr<Update> make_network_update(const Device& device, const Shape& cells) {
  return std::make_unique<NetworkUpdate>(device, cells);
}

}  // namespace fieldgrad
