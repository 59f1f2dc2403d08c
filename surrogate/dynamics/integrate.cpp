// The forward pass notes the time of each step, and keeps the state at the start of some blocks of
// steps. The backward pass repeats one block at a time on a tape of its own, last block first.
#include <utility>

#include "fdrnn/schedule.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/extremes.hpp"
#include "kernels/tensor/part.hpp"
#include "kernels/text.hpp"
#include "surrogate/dynamics/step_control.hpp"

namespace fieldgrad {
namespace ode {
namespace {

bool is_finite(const Var& x) { return extremes_of(x.value()).check == 0; }

void check(const RightHandSide& f, const Var& start, const std::vector<double>& times,
           const OdeOptions& options) {
  const auto expect = [](bool holds, const char* need) {
    if (!holds) throw UsageError(fmt::format("integrate: {}", need));
  };
  expect(f && start.size() > 0, "it needs a right-hand side, and a start with entries");
  expect(times.size() > 1 && std::isfinite(times.back() - times.front()) &&
             std::ranges::adjacent_find(times, std::not_fn(std::less{})) == times.end(),
         "it needs two or more finite times that rise, of which the first is the start's");
  expect(options.step >= 0 && (options.step > 0 || options.method == OdeMethod::dopri5),
         "Euler and RK4 need a positive step, and none may be negative");
  expect(options.tolerance > 0 && options.tolerance < 1 && options.absolute_tolerance >= 0,
         "the tolerance must lie between 0 and 1, and the absolute one may not be negative");
  expect(options.most_steps > 0 && options.block > 0 && options.checkpoints > 0,
         "most_steps, block and checkpoints must be positive");
}

std::vector<double> even_nodes(const std::vector<double>& times, const OdeOptions& options) {
  std::vector<double> nodes{times[0]};
  for (std::size_t n = 1; n < times.size(); ++n) {
    // An interval that rounding has made a little longer than whole steps gets no extra one.
    const double steps = std::max(std::ceil((times[n] - times[n - 1]) / options.step - 1e-6), 1.0);
    if (steps > static_cast<double>(options.most_steps - (std::ssize(nodes) - 1))) {
      throw UsageError(fmt::format("integrate: steps of {:g} to t = {:g} exceed most_steps = {}",
                                   options.step, times[n], with_commas(options.most_steps)));
    }
    for (Index k = 1; k <= static_cast<Index>(steps); ++k)
      nodes.push_back(std::lerp(times[n - 1], times[n], static_cast<double>(k) / steps));
  }
  return nodes;
}

// A scalar whose gradient for each output is its seed.
Var seeded(const std::vector<Var>& outputs, const std::vector<Var>& seeds) {
  return record("seed", empty_like(outputs[0].value(), {}), outputs,
                [seeds](const Var& /*one*/, const std::vector<bool>& /*needed*/) { return seeds; });
}

class Integration {
 public:
  Integration(RightHandSide f, const Var& weights, const Var& start, std::vector<double> times,
              const OdeOptions& options)
      : f_(std::move(f)),
        weights_(weights.value()),
        start_(start.value()),
        times_(std::move(times)),
        options_(options),
        learns_(!weights.is_constant()),
        recorded_(learns_ || !start.is_constant()) {}

  Tensor forward() {
    Shape shape = start_.shape();
    shape.insert(shape.begin(), std::ssize(times_));
    const Tensor states = empty_like(start_, shape);
    Index filled = 0;
    const auto emit = [&](const Var& y) { copy_into(states, filled++ * y.size(), y.value()); };
    emit(start_);
    options_.method == OdeMethod::dopri5 ? adapt(emit) : march(emit);
    return states;
  }

  // For the weights and the start.
  std::vector<Var> backward(const Tensor& states_bar) {
    Var y = start_, y_bar = zeros_like(start_), weights_bar;
    const Reversal reverse{
        [&](Index first, Index last) {
          for (; first < last; ++first) y = run(first, y, weights_, {});
        },
        [&]() -> Restore { return [&y, saved = y] { y = saved; }; },
        [&](Index block) {
          Taped taped = last_ ? *std::exchange(last_, {}) : on_tape(block, y);
          std::vector<Var> seeds;
          for (Index n = 0; n + 1 < std::ssize(taped.outputs); ++n)
            seeds.emplace_back(view(states_bar, first_output(block * options_.block) + n));
          seeds.push_back(y_bar);
          const std::vector<Tensor> gradients =
              taped.tape.gradients(seeded(taped.outputs, seeds), taped.variables);
          y_bar = gradients[0];
          if (learns_) accumulate(weights_bar, gradients[1]);
        }};
    for (; !checkpoints_.empty(); checkpoints_.pop_back()) {
      const Index first = (std::ssize(checkpoints_) - 1) * stride_;
      reverse(
          first, std::min(first + stride_, blocks()), [&] { y = checkpoints_.back(); },
          options_.checkpoints);
    }
    return {weights_bar, y_bar + view(states_bar, 0)};
  }

  Var tangent(const Var& weights_change, const Var& start_change) const {
    Var y = start_, change = start_change ? start_change.value() : zeros_like(start_);
    std::vector<Var> changes{stack({change})};
    for (Index block = 0; block < blocks(); ++block) {
      const Taped taped = on_tape(block, y);
      const Var all = stack(taped.outputs);
      Var moved = taped.tape.derivative(all, taped.variables[0], change.value());
      if (weights_change)
        moved = moved + taped.tape.derivative(all, taped.variables[1], weights_change.value());
      const Index last = all.shape()[0] - 1;
      if (last > 0) changes.push_back(slice(moved, 0, 0, last));
      change = row(moved, last);
      y = taped.outputs.back().value();
    }
    return concatenate(changes);
  }

 private:
  using Emit = std::function<void(const Var&)>;

  struct Taped {
    Tape tape;
    std::vector<Var> variables;  // The block's start, and the weights if they are learned.
    std::vector<Var> outputs;    // The states at its times, and then its end.
  };

  Index steps() const { return std::ssize(nodes_) - 1; }
  Index blocks() const { return (steps() - 1) / options_.block + 1; }
  Index first_output(Index step) const {
    return std::ranges::upper_bound(times_, nodes_[step]) - times_.begin();
  }

  Tensor view(const Tensor& states, Index n) const {
    return part_of(states, n * start_.size(), start_.shape());
  }

  void emit_within(Index n, const Step& step, const Emit& emit) const {
    for (Index k = first_output(n); k < std::ssize(times_) && times_[k] <= nodes_[n + 1]; ++k)
      emit(step.at(times_[k]));
  }

  // Returns the block's end.
  Var run(Index block, Var y, const Var& weights, const Emit& emit) const {
    const Equation equation{f_, weights};
    const Index first = block * options_.block;
    Var slope;
    for (Index n = first; n < steps() && n - first < options_.block; ++n) {
      const Step step(options_.method, equation, nodes_[n], nodes_[n + 1], y, slope);
      if (emit) emit_within(n, step, emit);
      y = step.end();
      slope = step.slope_at_end();
    }
    return y;
  }

  Taped on_tape(Index block, const Var& y) const {
    Taped taped;
    taped.variables = {taped.tape.variable(y.value())};
    if (learns_) taped.variables.push_back(taped.tape.variable(weights_));
    const Var end = run(block, taped.variables[0], learns_ ? taped.variables[1] : weights_,
                        [&](const Var& state) { taped.outputs.push_back(state); });
    taped.outputs.push_back(end);
    return taped;
  }

  // The number of blocks need not be known: when there is no room, every other checkpoint goes.
  void keep(Index block, const Var& y) {
    if (!recorded_ || block % stride_ != 0) return;
    checkpoints_.push_back(y.value());
    if (std::ssize(checkpoints_) <= options_.checkpoints) return;
    for (std::size_t n = 2; n < checkpoints_.size(); n += 2) checkpoints_[n / 2] = checkpoints_[n];
    checkpoints_.resize((checkpoints_.size() + 1) / 2);
    stride_ *= 2;
  }

  void adapt(const Emit& emit) {
    const Equation equation{f_, weights_};
    StepControl control(equation, options_, start_, times_.front(), times_.back());
    nodes_ = {times_.front()};
    for (Index n = 0; nodes_.back() < times_.back(); ++n) {
      const Step step = control.next();
      nodes_.push_back(control.time());
      if (n % options_.block == 0) keep(n / options_.block, step.start());
      emit_within(n, step, emit);
    }
  }

  // What is not finite stays so. One look for each block then suffices, and a GPU seldom waits.
  void march(const Emit& emit) {
    nodes_ = even_nodes(times_, options_);
    Var y = start_;
    for (Index block = 0; block < blocks(); ++block) {
      keep(block, y);
      if (recorded_ && block + 1 == blocks()) {
        last_ = on_tape(block, y);
        std::for_each(last_->outputs.begin(), last_->outputs.end() - 1, emit);
      }
      const Var end = last_ ? last_->outputs.back() : run(block, y, weights_, emit);
      if (!is_finite(end)) blame(block * options_.block, y);
      y = end;
    }
  }

  [[noreturn]] void blame(Index n, Var y) const {
    for (; n < steps() && is_finite(y); ++n)
      y = Step(options_.method, {f_, weights_}, nodes_[n], nodes_[n + 1], y, {}).end();
    throw ConvergenceError(fmt::format(
        "integrate: the solution is not finite at t = {:.6g}; either it blows up, or steps of {:g} "
        "are unstable",
        nodes_[n], options_.step));
  }

  RightHandSide f_;
  Tensor weights_, start_;
  std::vector<double> times_;
  OdeOptions options_;
  bool learns_, recorded_;
  std::vector<double> nodes_;  // The times between the steps.
  std::vector<Tensor> checkpoints_;
  Index stride_ = 1;           // Blocks from one checkpoint to the next.
  std::optional<Taped> last_;  // The last block of fixed steps is not repeated.
};

}  // namespace
}  // namespace ode

Var integrate(const RightHandSide& f, const Var& weights, const Var& start,
              const std::vector<double>& times, const OdeOptions& options) {
  ode::check(f, start, times, options);
  const auto integration = std::make_shared<ode::Integration>(f, weights, start, times, options);
  return record(
      "integrate", integration->forward(), {weights, start},
      [integration](const Var& gradient, const std::vector<bool>& /*needed*/) {
        return integration->backward(gradient.value());
      },
      [integration](const std::vector<Var>& changes) {
        return integration->tangent(changes[0], changes[1]);
      });
}

Var wrap(const Var& x, int axis, Index width) {
  const Var front = slice(x, axis, 0, width);
  const Index extent = x.shape()[axis];
  return concatenate({slice(x, axis, extent - width, extent), x, front}, axis);
}

}  // namespace fieldgrad
