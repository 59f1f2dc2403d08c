// SIMP: a cell's stiffness is floor + (1 - floor) density^3 of its material's.
#include <fmt/format.h>

#include <numeric>

#include "design/structure.hpp"
#include "design/updates.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "inverse/checkpoint.hpp"
#include "kernels/sharing.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

constexpr double least_within = 0.75;
// The threshold steepens between these steps, from 1, by the same factor in each.
constexpr int first_steep_step = 20, last_steep_step = 90;
constexpr double last_steepness = 32;
// A step's compliance has this share of the tolerance as its error. The first identifies a
// checkpoint, so it must be the same on every device.
constexpr double step_share = 0.01, first_tolerance = 1e-12;
// A design has converged once this many steps lie within the tolerance of each other.
constexpr int settled_steps = 10;
constexpr double too_grey = 0.25, too_much_in_floor = 0.1;

struct Evaluation {
  double compliance = 0;
  std::vector<double> compliances;
  Var derivative;  // For the factors.
  int iterations = 0;
};

class Optimiser {
 public:
  Optimiser(const Problem& problem, const Device& device, const OptimizeOptions& options)
      : device_(device),
        options_(options),
        model_(problem, device, options),
        result_{model_.outline},
        checking_(watch_.lap()),
        structure_(make_voxel_structure(model_, device)),
        map_(model_, device),
        update_(options.network ? make_network_update(device, result_.grid.cell_shape())
                                : make_cell_update()),
        starts_(model_.cases.size()) {}

  Optimized run() {
    double uniform = 0;
    draft_ = map_.fill(
        options_.volume, steepness(),
        [&](double logit) {
          return Tensor::full(device_, map_.free().shape(), 1 / (1 + std::exp(-logit)));
        },
        uniform);
    Checkpoint checkpoint(options_.checkpoint, fingerprint());
    if (const OptimiserState saved = checkpoint.load(device_, result_.notes); !saved.empty())
      restore(saved);
    result_.timings = {.model = checking_, .setup = watch_.lap()};
    try {
      while (!settled() && steps() < options_.iterations) {
        step();
        if (!options_.checkpoint.empty()) checkpoint.keep(state());
        if (options_.progress) options_.progress(steps(), result_.history.back());
      }
      if (!settled()) checkpoint.save();
      return conclude();
    } catch (...) {
      checkpoint.save();
      throw;
    }
  }

 private:
  int steps() const { return static_cast<int>(result_.history.size()); }

  double steepness() const {
    const double done = (steps() - first_steep_step) / double{last_steep_step - first_steep_step};
    return options_.threshold ? std::pow(last_steepness, std::clamp(done, 0.0, 1.0)) : 0;
  }

  bool settled() const {
    if (steps() < (options_.threshold ? last_steep_step : first_steep_step) + settled_steps)
      return false;
    const auto [low, high] = std::ranges::minmax(std::span(result_.history).last(settled_steps));
    return high - low <= options_.tolerance * low;
  }

  Evaluation evaluate(const Structure::Effort& effort) {
    const Var density = draft_.density;
    structure_->set_factors(
        affine(square(density) * density, 1 - result_.floor, result_.floor).value());
    Evaluation total;
    // Each rank solves one case of a round, and all get all: a checkpoint holds every start.
    for (Index first = 0; first < std::ssize(starts_); first += ranks_of(device_)) {
      std::vector<Structure::Compliance> round(
          std::min<Index>(ranks_of(device_), std::ssize(starts_) - first));
      share_out(device_, std::ssize(round), [&](Index n) {
        round[n] = structure_->compliance(first + n, starts_[first + n], effort);
      });
      for (int n = 0; n < std::ssize(round); ++n) {
        Structure::Compliance& own = round[n];
        broadcast_from(n, device_.host(), &own.value, sizeof own.value);
        broadcast_from(n, device_.host(), &own.iterations, sizeof own.iterations);
        broadcast_from(n, device_, own.derivative);
        broadcast_from(n, device_, own.solution);
        starts_[first + n] = own.solution;
        const double weight = model_.cases[first + n].weight;
        total.compliance += weight * own.value;
        total.compliances.push_back(own.value);
        accumulate(total.derivative, weight * Var(own.derivative));
        total.iterations += own.iterations;
      }
    }
    return total;
  }

  void step() {
    Structure::Effort effort{options_.solver, false};
    effort.solver.tolerance = std::max(step_share * options_.tolerance, effort.solver.tolerance);
    const Evaluation now = evaluate(effort);
    result_.history.push_back(now.compliance);
    result_.solver_iterations.push_back(now.iterations);
    const Var gain =
        -3 * (1 - result_.floor) / now.compliance * now.derivative * square(draft_.density);
    const auto family =
        update_->step(draft_, {map_.pull_back(draft_, gain), map_.pull_back(draft_, map_.free())});
    draft_ = map_.fill(options_.volume, steepness(), family, shift_);
  }

  // The uniform design's response differs for any other body, support or load.
  std::vector<double> fingerprint() {
    Evaluation first;
    aim_for(first_tolerance, options_.solver,
            [&](const SolverOptions& solver) { first = evaluate({solver, false}); });
    const Var marks = 1 + Var(Tensor::random(device_, map_.free().shape(), 0));
    std::vector<double> numbers = first.compliances;
    numbers.insert(numbers.end(),
                   {dot(marks, first.derivative).item(), dot(marks, map_.free()).item(),
                    options_.volume, result_.filter_radius, result_.floor,
                    options_.threshold ? 1.0 : 0.0, options_.network ? 1.0 : 0.0});
    for (const Index cells : result_.grid.cells) numbers.push_back(static_cast<double>(cells));
    return numbers;
  }

  OptimiserState state() const {
    const std::vector<int>& counts = result_.solver_iterations;
    const Device host = device_.host();
    OptimiserState all{
        {"variables", draft_.variables},
        {"shift", Tensor::scalar(host, shift_)},
        {"history", Tensor::from(host, result_.history)},
        {"iterations", Tensor::from(host, std::vector<double>(counts.begin(), counts.end()))}};
    for (std::size_t n = 0; n < starts_.size(); ++n) all[fmt::format("start{}", n)] = starts_[n];
    nest(all, "update.", update_->state());
    return all;
  }

  void restore(const OptimiserState& saved) {
    result_.history = saved.at("history").to_vector();
    for (const double count : saved.at("iterations").to_vector())
      result_.solver_iterations.push_back(static_cast<int>(count));
    shift_ = saved.at("shift").item();
    draft_ = map_(saved.at("variables"), steepness());
    for (std::size_t n = 0; n < starts_.size(); ++n)
      starts_[n] = saved.at(fmt::format("start{}", n));
    update_->restore(unnest(saved, "update."));
  }

  Optimized conclude() {
    // Rounding may leave the threshold's ends just outside.
    draft_.density = (1 - relu(1 - relu(draft_.density))).value();
    const Evaluation last = evaluate({options_.solver, true});
    const Var density = draft_.density;
    result_.density = draft_.density.reshaped(result_.grid.cell_shape()).to_host();
    result_.compliance = last.compliance;
    result_.compliances = last.compliances;
    result_.volume = map_.volume(draft_);
    result_.greyness =
        4 * dot(density, 1 - density).item() / static_cast<double>(result_.free_cells);
    result_.converged = settled();
    add_notes(last);
    result_.timings.solve = watch_.lap();
    return std::move(result_);
  }

  void add_notes(const Evaluation& last) {
    if (result_.volume > options_.volume)
      result_.notes.emplace_back(
          "The last step could not come down to the volume. Take more steps.");
    if (options_.threshold && steps() < last_steep_step) {
      result_.notes.push_back(fmt::format(
          "The threshold is steepest only after {} steps, so the design is still grey. Raise "
          "[optimizer] iterations.",
          last_steep_step));
    } else if (result_.greyness > too_grey * 4 * options_.volume * (1 - options_.volume)) {
      result_.notes.push_back(
          "Much of the design is grey, so its surface stands for it poorly. Use the threshold, "
          "with a smaller filter radius or more cells.");
    }
    const std::span density = result_.density.values<double>();
    const auto within = static_cast<double>(
        std::ranges::count_if(density, [](double value) { return value > 0.5; }));
    if (const double share = within / std::reduce(density.begin(), density.end());
        share < least_within)
      result_.notes.push_back(fmt::format(
          "The surface holds only {:.0f}% of the material, and may not join the loads to the "
          "supports: members are thinner than the filter. Use more cells, or a larger volume.",
          100 * share));
    const double in_floor = -result_.floor * sum(last.derivative).item() / last.compliance;
    if (model_.cases.front().problem.physics != Physics::heat && in_floor > too_much_in_floor) {
      result_.notes.push_back(fmt::format(
          "{:.0f}% of the compliance is that of the floor's stiffness, so the design alone does "
          "not "
          "carry its loads. Raise the volume, or see that the empty region leaves them a path.",
          100 * in_floor));
    }
  }

  const Device& device_;
  const OptimizeOptions& options_;
  Stopwatch watch_;
  DesignModel model_;
  Optimized result_;
  double checking_;
  std::unique_ptr<Structure> structure_;
  DensityMap map_;
  std::unique_ptr<Update> update_;
  std::vector<Tensor> starts_;
  Draft draft_;
  double shift_ = 0;
};

}  // namespace

Optimized optimize(const Problem& problem, const Device& device, const OptimizeOptions& options) {
  return Optimiser(problem, device, options).run();
}

}  // namespace fieldgrad
