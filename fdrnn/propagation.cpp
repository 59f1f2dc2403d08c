#include "fdrnn/propagation.hpp"

#include <numeric>

#include "fdrnn/batch.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/error.hpp"
#include "kernels/sharing.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// A power of two that brings the greater of two sizes near one, so that no units underflow float.
double scale_for(double size, double other) {
  const double greater = std::max(size, other);
  return greater > 0 && std::isfinite(greater)
             ? std::exp2(-std::clamp(std::ilogb(greater), -120, 120))
             : 1;
}

Index count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

double largest(const Tensor& values) {
  return values && values.size() > 0 ? extremes_of(values).size() : 0;
}

// Each rank steps its own shots, and ends with the results of all.
template <class T>
class Propagation {
 public:
  Propagation(std::shared_ptr<const WaveModel> model, const WaveInputs& inputs,
              const std::vector<Tensor>& weights)
      : owner_(std::move(model)),
        model_(*owner_),
        device_(model_.device),
        lattice_(model_.lattice),
        own_(share_of(device_, model_.shots)),
        weights_(weights),
        wavelets_(inputs.wavelets.value()),
        state_(inputs.state.value()),
        cell_(model_, weights, inputs.stencil ? inputs.stencil.value().to_vector() : model_.stencil,
              model_.substep),
        scale_(scale_for(model_.source_factor * largest(wavelets_), largest(state_))) {}

  // `state` and `snapshots` may be null and empty.
  void forward(const Wanted& wanted, T* traces, T* state, const Tensor& snapshots, Index every) {
    cell_.keep(wanted);
    schedule_ = each_step() > 0
                    ? gradient_schedule(model_.costs(wanted), model_.budget())
                    : Schedule{forward_batch(model_.costs(), model_.budget()), model_.steps};
    const Index between = every * model_.outline.substeps,
                each = snapshots ? snapshots.size() / model_.shots : 0;
    const Index block = schedule_.keeps ? schedule_.block : model_.steps;
    Batch<T> fields(cell_, schedule_.batch, false);
    for_each_batch([&](Index first, Index last) {
      fields.take(first, last);
      begin(fields);
      Kept& kept = kept_.emplace_back();
      if (keeps_history()) kept.history = {device_, (last - first) * model_.steps * each_step()};
      for (Index step = 0; step < model_.steps;) {
        if (step > 0 && step % block == 0) kept.checkpoints.push_back(fields.save());
        if (snapshots && step % between == 0)
          fields.copy_field(snapshots.data<T>() +
                                step / between * lattice_.components() * lattice_.grid().count(),
                            each, 1 / scale_);
        const Index next = std::min({model_.steps, (step / block + 1) * block,
                                     snapshots ? (step / between + 1) * between : model_.steps});
        fields.advance(
            step, next, sources(), {traces, 1 / scale_},
            keeps_history() ? kept.history.data() + step * (last - first) * each_step() : nullptr,
            counter());
        step = next;
      }
      if (state != nullptr) fields.copy_state(state, scale_, false);
    });
    gather(traces, model_.shots * model_.stations.most_receivers * model_.samples);
    if (state != nullptr) gather(state, count_of(model_.state_shape()));
    if (snapshots) gather(snapshots.data<T>(), snapshots.size());
  }

  // The gradients of the wavelets, the state, the stencil and each of the weights.
  std::vector<Var> backward(const Tensor& of_traces, const Tensor& of_state,
                            const std::vector<bool>& needed) {
    const double scale = scale_for(largest(of_traces), largest(of_state));
    const Tensor of_wavelets = needed[0] ? zeros_like(wavelets_) : Tensor(),
                 of_start = needed[1] ? zeros_like(state_) : Tensor();
    std::vector<double> of_stencil(lattice_.reach);
    std::vector<Tensor> of_weights;
    for (std::size_t n = 3; n < needed.size(); ++n)
      of_weights.push_back(needed[n] ? zeros_like(weights_[0]) : Tensor());
    const bool correlates = std::count(needed.begin() + 2, needed.end(), true) > 0;
    const Feed<T> in{of_traces.data<T>(), scale},
        out{needed[0] ? of_wavelets.data<T>() : nullptr, model_.source_factor / scale};
    const Array<T> gradient(device_, correlates ? schedule_.batch * each_step() : 0);
    const bool repeats = correlates && !keeps_history();
    const Array<T> history(device_, repeats ? gradient.size() * schedule_.block : 0);
    Batch<T> adjoint(cell_, schedule_.batch, true);
    Batch<T> fields(cell_, repeats ? schedule_.batch : 0, false);
    for_each_batch([&](Index first, Index last) {
      Kept kept = std::move(kept_[(first - own_.first) / schedule_.batch]);
      gradient.zero();
      adjoint.take(first, last, gradient.data());
      if (of_state) adjoint.copy_state(of_state.data<T>(), scale, true);
      if (repeats) {
        fields.take(first, last);
        reverse(fields, kept, [&](Index from, Index to) {
          fields.advance(from, to, sources(), {}, history.data(), counter(0));
          adjoint.advance(from, to, in, out, history.data(), counter());
        });
      } else {
        adjoint.advance(0, model_.steps, in, out, correlates ? kept.history.data() : nullptr,
                        counter());
      }
      if (correlates)
        cell_.fold(gradient.data(), static_cast<int>(last - first), 1 / scale / scale_, of_weights);
      if (needed[2]) adjoint.add_stencil_gradient(of_stencil, 1 / scale / scale_);
      if (needed[1]) adjoint.copy_state(of_start.data<T>(), scale, false);
    });
    std::vector<Var> found{of_wavelets, of_start,
                           needed[2] ? Tensor::from(device_, of_stencil) : Tensor()};
    found.insert(found.end(), of_weights.begin(), of_weights.end());
    for (const Var& part : found) sum_over_ranks(part.value());
    if (!lattice_.is_staggered() && needed[3]) found[3] = found[3] / weights_[0];
    return found;
  }

  Tensor illumination() {
    WaveCosts costs = model_.costs();
    costs.working += costs.history;
    schedule_.batch = forward_batch(costs, model_.budget());
    const double room =
        (model_.budget() / static_cast<double>(schedule_.batch) - costs.working) / costs.history;
    const auto block = static_cast<Index>(std::clamp(room, 1.0, 8.0));
    const Array<T> squares(device_, schedule_.batch * each_step());
    const auto history = Array<T>::zeros(device_, squares.size() * block);
    Tensor sums = zeros_like(weights_[0]);
    Batch<T> fields(cell_, schedule_.batch, false);
    for_each_batch([&](Index first, Index last) {
      fields.take(first, last);
      begin(fields);
      squares.zero();
      const Index each = (last - first) * each_step();
      for (Index step = 0; step < model_.steps; step += block) {
        const Index next = std::min(step + block, model_.steps);
        fields.advance(step, next, sources(), {}, history.data(), counter());
        for_each(
            device_, each,
            AddSquares<T>{history.data(), each, static_cast<int>(next - step), squares.data()});
      }
      for_each(device_, lattice_.grid(),
               FoldFields<T>{lattice_, squares.data(), lattice_.field,
                             static_cast<int>(each / lattice_.field), 1 / scale_ / scale_,
                             sums.data<double>()});
    });
    sum_over_ranks(sums);
    return sums;
  }

 private:
  struct Kept {
    std::vector<typename Batch<T>::Checkpoint> checkpoints;  // From the second block on.
    Array<T> history;
  };

  Index each_step() const { return cell_.run().history_size; }
  bool keeps_history() const { return schedule_.keeps && schedule_.block == model_.steps; }
  Feed<T> sources() const { return {wavelets_.data<T>(), scale_ * model_.source_factor}; }

  void begin(Batch<T>& at_rest) const {
    if (state_) at_rest.copy_state(state_.data<T>(), scale_, true);
  }

  void for_each_batch(const std::function<void(Index, Index)>& work) {
    done_ = 0;
    for (Index first = own_.first; first < own_.last; first += schedule_.batch)
      work(first, std::min(first + schedule_.batch, own_.last));
  }

  // Their first axis is that of the shots.
  void gather(T* values, Index size) const {
    gather_shares(device_, model_.shots, values, size * sizeof(T));
  }

  // Repeated steps count for nothing.
  std::function<void(Index)> counter(Index worth = 1) {
    return [this, worth](Index steps) {
      done_ += worth * steps;
      if (model_.options.progress)
        model_.options.progress(static_cast<double>(done_) /
                                static_cast<double>(model_.steps * own_.size()));
    };
  }

  // Calls through(first step, last step) for each block from the last, with the fields at its
  // start.
  void reverse(Batch<T>& fields, Kept& kept, const std::function<void(Index, Index)>& through) {
    const auto start_of = [&](Index block) {
      return std::min(block * schedule_.block, model_.steps);
    };
    const Reversal reversal{
        [&](Index from, Index to) {
          fields.advance(start_of(from), start_of(to), sources(), {}, nullptr, counter(0));
        },
        [&] { return Restore([&fields, saved = fields.save()] { fields.restore(saved); }); },
        [&](Index block) { through(start_of(block), start_of(block + 1)); }};
    Index blocks = divide_up(model_.steps, schedule_.block);
    for (; !kept.checkpoints.empty(); kept.checkpoints.pop_back()) {
      fields.restore(kept.checkpoints.back());
      reversal.reverse_block(--blocks);
    }
    const auto restart = [&] {
      fields.rest();
      begin(fields);
    };
    reversal(0, blocks, restart, schedule_.checkpoints);
  }

  std::shared_ptr<const WaveModel> owner_;
  const WaveModel& model_;
  const Device& device_;
  const WaveLattice& lattice_;
  Share own_;
  std::vector<Tensor> weights_;
  Tensor wavelets_, state_;
  Cell<T> cell_;
  double scale_;  // The fields hold the wave times this.
  Schedule schedule_;
  std::vector<Kept> kept_;  // For each batch.
  Index done_ = 0;
};

}  // namespace

WaveOutputs propagate(const std::shared_ptr<const WaveModel>& model, const WaveInputs& inputs) {
  const Type precision = model->options.precision;
  const Shape of_traces{model->shots, model->stations.most_receivers, model->samples};
  const Index traces = count_of(of_traces),
              state = inputs.keep_state ? count_of(model->state_shape()) : 0;
  const Tensor both(model->device, {traces + state}, precision);
  WaveOutputs outputs;
  if (inputs.snapshots > 0) {
    Shape shape = model->outline.grid.shape();
    shape.insert(shape.begin(), {model->shots, divide_up(model->samples, inputs.snapshots)});
    if (model->lattice.is_elastic()) shape.push_back(model->lattice.dimension);
    outputs.snapshots = {model->device, shape, precision};
  }
  const std::vector<Var> weights = weights_of(inputs);
  const auto varies = [](const Var& input) { return !input.is_constant(); };
  const Wanted wanted{varies(weights[0]) || varies(inputs.stencil),
                      std::any_of(weights.begin() + 1, weights.end(), varies),
                      varies(inputs.stencil)};
  const Var recorded = visit_real(precision, [&]<class T>() {
    const auto propagation = std::make_shared<Propagation<T>>(model, inputs, values_of(weights));
    propagation->forward(wanted, both.data<T>(), state > 0 ? both.data<T>() + traces : nullptr,
                         outputs.snapshots, inputs.snapshots);
    if (both.size() > 0 && extremes_of(both).check != 0)
      throw ConvergenceError(
          "the waves have grown past the range of their numbers; check the units, or take "
          "precision = \"double\"");
    const Var absent = Tensor::scalar(model->device, 0);
    std::vector<Var> operands{inputs.wavelets, inputs.state ? inputs.state : absent,
                              inputs.stencil ? inputs.stencil : absent};
    operands.insert(operands.end(), weights.begin(), weights.end());
    return record("wave propagation", both, operands,
                  [=](const Var& gradient, const std::vector<bool>& needed) {
                    return propagation->backward(
                        gradient.value(),
                        state > 0 ? slice(gradient, 0, traces, traces + state).value() : Tensor(),
                        needed);
                  });
  });
  outputs.traces =
      by_receiver(reshape(state > 0 ? slice(recorded, 0, 0, traces) : recorded, of_traces),
                  model->stations.components);
  if (state > 0)
    outputs.state = reshape(slice(recorded, 0, traces, traces + state), model->state_shape());
  return outputs;
}

Tensor illuminate(const std::shared_ptr<const WaveModel>& model, const WaveInputs& inputs) {
  return visit_real(model->options.precision, [&]<class T>() {
    return Propagation<T>(model, inputs, values_of(weights_of(inputs))).illumination();
  });
}

}  // namespace fieldgrad
