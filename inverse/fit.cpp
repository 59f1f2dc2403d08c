#include "inverse/fit.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "inverse/checkpoint.hpp"
#include "inverse/field_stage.hpp"
#include "inverse/uncertainty.hpp"
#include "kernels/tensor/extremes.hpp"
#include "solvers/descent.hpp"

namespace fieldgrad {
namespace {

// A residual below this share of the signal is the rounding of the data.
constexpr double clean = 1e-7;
// A stage on the way may end this much further from its optimum than the last.
constexpr double looseness = 20;
// If a third of the weight leaves more than this share of the residual, that residual is noise.
constexpr double probing_factor = 3;
constexpr double plateau = 0.7;
// Residuals beyond this multiple of the given noise show that it is too low.
constexpr double understated = 1.3;
// The shortcut's iterations are cheap, and have a budget of their own.
constexpr double shortcut_budget = 10;
constexpr double shortcut_tolerance = 5e-3;
// The sharp regulariser's knee, in the coordinate, and its weight beside total variation's.
constexpr double sharp_knee = 0.3;
constexpr double sharp_factor = 3;
constexpr double poor_fit = 0.3;
// Residuals more coherent than these call for other starts and, above a share of the signal, a
// note.
constexpr double suspect = 1.1, telling = 1.6, telling_share = 0.01;
// The steps that one start has while others wait.
constexpr double steps_per_start = 60;

double norm(const Var& x) { return std::sqrt(dot(x, x).item()); }

// Fixes each scale that nothing else gives, so that a unit change has the effect of the signal.
Parameters with_scales(FitModel& model, const std::vector<Parameter>& list) {
  std::vector<double> scales;
  scales.reserve(list.size());
  for (const Parameter& parameter : list)
    scales.push_back(parameter.scale > 0 ? parameter.scale : 1);
  Parameters first(list, scales);
  const auto lacks_one = [](const Parameter& parameter) {
    return !parameter.logarithmic && parameter.scale == 0;
  };
  if (std::ranges::none_of(list, lacks_one)) return first;
  const Linearisation at(
      [&](const Var& shifts) {
        return model.residuals(first.values(first.coordinates(first.start(), shifts)), {}, {});
      },
      zeros_like(first.start(), {first.count()}));
  for (std::size_t n = 0; n < list.size(); ++n) {
    const double effect = norm(at.columns[n]);
    if (lacks_one(list[n]) && effect > 0) scales[n] = model.signal() / effect;
  }
  return {list, scales};
}

// First the moduli move together, so that wrong units cannot lead the others astray, and then all
// unknowns move as constants, by Gauss-Newton, from other starts too if more than noise is left.
// Fields then go through stages of falling weight, each for the noise that the last one's residual
// implies, until that stops falling.
class Fit {
 public:
  Fit(FitModel& model, const std::vector<Parameter>& list, const FitOptions& options)
      : model_(model),
        options_(options),
        parameters_(with_scales(model, list)),
        x_(parameters_.start()),
        best_(x_),
        checkpoint_(options.checkpoint, fingerprint()) {
    for (const Parameter& parameter : list) moduli_.push_back(parameter.logarithmic ? 1 : 0);
    if (!parameters_.has_fields()) starts_ = model.other_starts();
    begin_attempt();
  }

  Fitted run() {
    if (const OptimiserState state = checkpoint_.load(x_.device(), result_.notes); !state.empty())
      restore(state);
    try {
      while (phase_ != Phase::done && iterations() < options_.iterations) {
        advance();
        if (!options_.checkpoint.empty()) checkpoint_.keep(state());
        if (options_.progress) options_.progress(iterations(), result_.history.back());
      }
      if (phase_ != Phase::done) checkpoint_.save();
      return conclude();
    } catch (...) {
      checkpoint_.save();
      throw;
    }
  }

 private:
  enum class Phase { scale, uniform, shortcut, descent, last, done };

  int iterations() const { return static_cast<int>(result_.history.size()) - 1; }

  Var residuals(const Tensor& x, const Var& shifts = {}) {
    return model_.residuals(parameters_.values(parameters_.coordinates(x, shifts)), {},
                            full_accuracy);
  }

  std::vector<double> fingerprint() {
    const Var r = residuals(x_);
    result_.history = {dot(r, r).item() / 2};
    return fingerprint_of(r, model_.signal(), parameters_, options_);
  }

  // The noise that would leave the last misfit.
  double level() const { return std::sqrt(2 * result_.history.back() / square_); }

  std::vector<Var> values(const Tensor& x) const {
    return parameters_.values(parameters_.coordinates(x));
  }

  void begin_attempt() {
    const bool scales = model_.sees_scale() && moduli_.size() > 1 && std::ranges::max(moduli_) > 0;
    attempt_steps_ = 0;
    begin_uniform(scales ? Phase::scale : Phase::uniform);
  }

  // After the last start, the best is taken up again unless it has just converged.
  void next_attempt(bool converged) {
    std::string refusal;
    const auto try_here = [&] {
      return try_point([&](const Var& at) { return residuals(at.value()); }, x_, refusal);
    };
    const Var r = try_here();
    const double loss = r ? dot(r, r).item() / 2 : DBL_MAX;
    const bool better = loss < (1 - options_.tolerance) * best_loss_;
    if (better) {
      best_ = x_;
      best_loss_ = loss;
      if (is_clean() || (converged && model_.coherence(values(x_)) < suspect))
        attempt_ = starts_.size();
    }
    while (attempt_ < starts_.size()) {
      x_ = parameters_.at(starts_[attempt_++]);
      if (try_here()) return begin_attempt();
    }
    x_ = best_;
    ++attempt_;
    if (better && converged) {
      phase_ = Phase::done;
    } else {
      begin_uniform(Phase::uniform);
    }
  }

  bool has_other_starts() const { return !starts_.empty() && attempt_ <= starts_.size(); }

  void begin_uniform(Phase phase) {
    phase_ = phase;
    Bounds room = parameters_.shift_bounds(x_);
    if (phase == Phase::scale) {
      const auto among_moduli = [&](const Tensor& bound, double absent) {
        return extremes_of(
            select(Tensor::from(x_.device(), moduli_), bound, Tensor::scalar(x_.device(), absent))
                .value());
      };
      room = {Tensor::scalar(x_.device(), among_moduli(room.low, -DBL_MAX).greatest),
              Tensor::scalar(x_.device(), among_moduli(room.high, DBL_MAX).least)};
    } else if (moduli_ == std::vector{1.0} && !model_.sees_scale()) {
      room = {zeros_like(room.low), zeros_like(room.low)};  // Only rounding would move it.
    }
    const bool last = phase == Phase::uniform && !parameters_.has_fields();
    uniform_.emplace(zeros_like(room.low),
                     GaussNewtonOptions{room, 2, last ? options_.tolerance : 1});
  }

  Var shifts_of(const Var& x) const {
    return phase_ == Phase::scale ? x * Tensor::from(x.device(), moduli_) : x;
  }

  void advance() {
    if (phase_ <= Phase::uniform) {
      bool moved = false;
      try {
        moved = uniform_->step([&](const Var& x) { return residuals(x_, shifts_of(x)); });
      } catch (const ConvergenceError&) {
        if (!has_other_starts()) throw;
        return next_attempt(false);
      }
      if (moved) result_.history.push_back(std::min(uniform_->loss(), result_.history.back()));
      if (moved && (!has_other_starts() || ++attempt_steps_ < steps_per_start)) return;
      x_ = parameters_.shifted(x_, shifts_of(uniform_->x()).value());
      if (phase_ == Phase::scale) {
        begin_uniform(Phase::uniform);
      } else if (has_other_starts()) {
        next_attempt(!moved && uniform_->obstacle().empty());
      } else if (!parameters_.has_fields()) {
        phase_ = Phase::done;
      } else if (FitModel* shortcut = model_.shortcut()) {
        phase_ = Phase::shortcut;
        stage_.emplace(
            *shortcut, parameters_, x_,
            FieldStage::Settings{1, 0, 0, shortcut_tolerance, 0.1 * clean * shortcut->signal()});
      } else {
        begin_descent();
      }
    } else if (phase_ == Phase::shortcut) {
      if (stage_->step() && ++shortcut_steps_ < shortcut_budget * options_.iterations) return;
      take_if_better(stage_->x());
      begin_descent();
    } else {
      const bool goes_on = stage_->step();
      x_ = stage_->x();
      result_.history.push_back(stage_->misfit());
      if (!goes_on) next_stage();
    }
  }

  void take_if_better(const Tensor& x) {
    std::string refusal;
    const Var r = try_point([&](const Var& at) { return residuals(at.value()); }, x, refusal);
    if (!r || !(dot(r, r).item() / 2 < result_.history.back())) return;
    x_ = x;
    result_.history.push_back(dot(r, r).item() / 2);
  }

  bool is_clean() const { return std::sqrt(2 * result_.history.back()) <= clean * model_.signal(); }

  void begin_descent() {
    stage_.reset();
    square_ = NoiseResponse(model_, parameters_, x_, false).square;
    if (is_clean()) {
      phase_ = Phase::done;
    } else {
      begin_stage(model_.knows_noise() ? std::max(level(), 1.0) : level(),
                  options_.regulariser == Regulariser::none);
    }
  }

  void begin_stage(double noise, bool last) {
    const bool plain = options_.regulariser == Regulariser::none;
    // It is not convex, so it starts from total variation's optimum.
    const bool sharp = last && options_.regulariser == Regulariser::sharp;
    phase_ = last ? Phase::last : Phase::descent;
    level_before_ = level();
    stage_.emplace(
        model_, parameters_, x_,
        FieldStage::Settings{
            noise, plain ? 0 : options_.smoothing * (sharp ? sharp_factor : 1),
            sharp ? sharp_knee : 0, options_.tolerance * (last ? 1 : looseness),
            plain && model_.knows_noise() ? std::sqrt(square_) : clean * model_.signal()});
  }

  void next_stage() {
    if (is_clean() || phase_ == Phase::last) {
      phase_ = Phase::done;
      return;
    }
    const double noise = stage_->settings().noise;
    const double lower =
        probing_factor * level() < noise ? level() : std::min(noise, level()) / probing_factor;
    if (model_.knows_noise() && noise > 1) return begin_stage(std::max(lower, 1.0), false);
    if (model_.knows_noise() && level() <= understated) return begin_stage(noise, true);
    const bool probed =
        probing_factor * noise <= 1.001 * level_before_ && (noise < 1 || !model_.knows_noise());
    if (probed && level() > plateau * level_before_)
      return begin_stage(std::min(level_before_, probing_factor * probing_factor * noise), true);
    begin_stage(lower, false);
  }

  OptimiserState state() const {
    const Device& device = x_.device();
    OptimiserState state{
        {"x", x_},
        {"best", best_},
        {"history", Tensor::from(device, result_.history)},
        {"progress",
         Tensor::from(device, {static_cast<double>(phase_), square_, level_before_, shortcut_steps_,
                               static_cast<double>(attempt_), attempt_steps_, best_loss_})}};
    if (phase_ <= Phase::uniform) nest(state, "uniform.", uniform_->state());
    nest(state, "model.", model_.state());
    if (stage_) nest(state, "stage.", stage_->state());
    if (phase_ == Phase::shortcut) nest(state, "shortcut.", model_.shortcut()->state());
    return state;
  }

  void restore(const OptimiserState& state) {
    x_ = saved(state, "x", x_);
    result_.history = state.at("history").to_vector();
    const std::vector<double> numbers = state.at("progress").to_vector();
    phase_ = static_cast<Phase>(numbers.at(0));
    square_ = numbers.at(1);
    level_before_ = numbers.at(2);
    shortcut_steps_ = numbers.at(3);
    attempt_ = static_cast<std::size_t>(numbers.at(4));
    attempt_steps_ = numbers.at(5);
    best_loss_ = numbers.at(6);
    best_ = saved(state, "best", x_);
    if (phase_ <= Phase::uniform) {
      begin_uniform(phase_);
      uniform_->restore(unnest(state, "uniform."));
    }
    model_.restore(unnest(state, "model."));
    if (phase_ == Phase::shortcut) model_.shortcut()->restore(unnest(state, "shortcut."));
    if (const OptimiserState stage = unnest(state, "stage."); !stage.empty())
      stage_.emplace(phase_ == Phase::shortcut ? *model_.shortcut() : model_, parameters_, stage);
  }

  Fitted conclude() {
    if (phase_ <= Phase::uniform) x_ = parameters_.shifted(x_, shifts_of(uniform_->x()).value());
    if (phase_ <= Phase::uniform && uniform_->loss() > best_loss_) x_ = best_;
    const bool blocked = !parameters_.has_fields() && !uniform_->obstacle().empty();
    result_.converged = phase_ == Phase::done && !blocked;
    result_.iterations = iterations();
    const Var left = residuals(x_);
    result_.misfit = dot(left, left).item() / 2;
    const NoiseResponse response(model_, parameters_, x_, false);
    const double freedom =
        response.square - response.variance * static_cast<double>(parameters_.count());
    if (freedom > response.variance / 2) result_.noise = std::sqrt(2 * result_.misfit / freedom);

    if (blocked)
      result_.notes.push_back("The fit stopped short of its optimum, since just beyond it " +
                              uniform_->obstacle());
    if (phase_ != Phase::done) {
      result_.notes.push_back(budget_note(options_));
    } else if (const double share = std::sqrt(2 * result_.misfit) / model_.signal();
               share > poor_fit) {
      result_.notes.push_back(
          fmt::format("The residual is {:.0f}% of the signal; check the axes, the scale, the "
                      "supports and the loads.",
                      100 * share));
    } else if (share > telling_share && !parameters_.has_fields() &&
               model_.coherence(values(x_)) > telling) {
      result_.notes.push_back(fmt::format(
          "The residual, {:.2g}% of the signal, varies smoothly and is therefore not noise alone. "
          "Look at its picture; the model may not suit the data, and the standard errors are too "
          "small.",
          100 * share));
    } else if (model_.knows_noise() && result_.noise > understated) {
      result_.notes.push_back(
          fmt::format("The residual is {:.3g} times the given noise; that is too low, or the model "
                      "does not suit the data.",
                      result_.noise));
    }
    assess(model_, parameters_, x_,
           model_.knows_noise() ? std::fmax(result_.noise, 1) : result_.noise, result_);
    for (Index n = 0; n < parameters_.count() && stage_; ++n)
      result_.unknowns[n].weight = stage_->weight(n);
    return {result_, values(x_)};
  }

  FitModel& model_;
  const FitOptions& options_;
  Parameters parameters_;
  Tensor x_, best_;
  FitResult result_;
  Phase phase_ = Phase::uniform;
  std::vector<double> moduli_;  // One for each parameter that is one, else zero.
  std::optional<GaussNewton> uniform_;
  std::optional<FieldStage> stage_;
  double square_ = 0;  // See NoiseResponse.
  double level_before_ = 0;
  double shortcut_steps_ = 0;
  std::vector<std::vector<double>> starts_;
  std::size_t attempt_ = 0;  // How many of those were begun, and one more after the last.
  double attempt_steps_ = 0;
  double best_loss_ = DBL_MAX;
  Checkpoint checkpoint_;
};

}  // namespace

void check_options(const FitOptions& options, const Sources& sources) {
  const auto require = [&](bool holds, const char* name, double value, const char* requirement) {
    if (holds) return;
    throw InputError(sources(fmt::format("optimizer.{}", name)),
                     fmt::format("{} = {} must be {}", name, value, requirement));
  };
  require(options.iterations >= 1, "iterations", options.iterations, "at least 1");
  require(options.tolerance > 0 && options.tolerance < 1, "tolerance", options.tolerance,
          "between 0 and 1");
  require(options.smoothing > 0 && std::isfinite(options.smoothing), "smoothing", options.smoothing,
          "positive; for none, use regulariser = \"none\"");
}

std::vector<double> fingerprint_of(const Var& residuals, double signal,
                                   const Parameters& parameters, const FitOptions& options) {
  const Tensor& x = parameters.start();
  std::vector<double> numbers{
      static_cast<double>(residuals.size()),
      static_cast<double>(x.size()),
      norm(residuals),
      norm(x),
      5 * norm(residuals) + dot(residuals, random_signs(x.device(), residuals.size(), 0)).item(),
      signal,
      options.tolerance,
      options.smoothing,
      static_cast<double>(options.regulariser)};
  for (const Parameter& parameter : parameters.list()) {
    const auto sum =
        std::accumulate(parameter.unknown.key.begin(), parameter.unknown.key.end(), 0U,
                        [](unsigned hash, char letter) { return (31 * hash + letter) % 99'991; });
    numbers.insert(numbers.end(),
                   {static_cast<double>(sum), parameter.low, parameter.high,
                    parameter.mask ? dot(parameter.mask, parameter.start).item() : 0});
  }
  return numbers;
}

std::string budget_note(const FitOptions& options) {
  return fmt::format(
      "The budget of {} iterations is spent, and these are not yet the best values; raise "
      "[optimizer] iterations to go on.",
      options.iterations);
}

FitResult gradient_result(const std::vector<Parameter>& parameters, double misfit,
                          const std::vector<Tensor>& gradients) {
  FitResult result;
  result.converged = true;
  result.misfit = misfit;
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    Estimate& estimate =
        result.unknowns.emplace_back(parameters[n].unknown.key, parameters[n].unknown.kind);
    if (parameters[n].is_field()) continue;
    estimate.value = parameters[n].start.item();
    estimate.gradient = gradients[n].item();
  }
  return result;
}

Fitted fit(FitModel& model, const std::vector<Parameter>& parameters, const FitOptions& options) {
  return Fit(model, parameters, options).run();
}

}  // namespace fieldgrad
