#include "inverse/field_stage.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr Accuracy of_probes{1e-4, 1e-2};
// The error of the fields is least between 0.25 and 0.5, for smooth and sharp ones alike.
constexpr double weight_share = 0.35;
// In the logarithm of a weight.
constexpr double least_change = 0.25;
constexpr std::size_t window = 10;
// The solver's error may be this share of the noise.
constexpr double solver_share = 1e-4;
constexpr double adjoint_error = 1e-4;

}  // namespace

Tensor random_signs(const Device& device, Index count, int seed) {
  const Var uniform = Tensor::random(device, {count}, seed);
  return select(relu(uniform).value(), Tensor::scalar(device, 1), Tensor::scalar(device, -1))
      .value();
}

NoiseResponse::NoiseResponse(FitModel& model, const Parameters& parameters, const Tensor& x,
                             bool gradients, const Tensor& signs)
    : of_coordinates(parameters.count()), of_entries(parameters.count()) {
  const int probes = signs ? 1 : model.probes();
  const Tensor sensitivity = model.sensitivity();
  for (int probe = 0; probe < probes; ++probe) {
    Tape tape;
    std::vector<Var> variables{gradients ? tape.variable(x) : x};
    std::vector<Var> coordinates = parameters.coordinates(variables[0]);
    for (std::size_t n = 0; n < coordinates.size() && gradients; ++n)
      coordinates[n] = coordinates[n] +
                       variables.emplace_back(tape.variable(zeros_like(coordinates[n].value())));
    const Var noise = signs ? Var() : tape.variable(zeros_like(x, {model.data_size()}));
    const Var r = model.residuals(parameters.values(coordinates), noise, of_probes);
    const Var response =
        signs ? signs * r.value()
              : tape.derivative(r, noise, random_signs(x.device(), noise.size(), probe));
    square += dot(response, response).item() / probes;
    if (!gradients) continue;
    const std::vector<Tensor> found = tape.gradients(dot(response, r), variables);
    for (Index n = 0; n < parameters.count(); ++n) {
      const Tensor& mask = parameters.list()[n].mask;
      const auto squares = [&](const Var& gradient) {
        const bool varies =
            sensitivity && parameters.list()[n].unknown.kind == Unknown::Kind::field;
        return varies ? gradient * gradient / sensitivity.reshaped(gradient.shape())
                      : gradient * gradient;
      };
      of_coordinates[n] +=
          sum(squares(found[n + 1])).item() / (mask ? sum(mask).item() : 1) / probes;
      of_entries[n] += mean(squares(parameters.part(found[0], n))).item() / probes;
    }
  }
  variance = square / static_cast<double>(model.data_size());
  for (std::vector<double>* squares : {&of_coordinates, &of_entries}) {
    for (double& value : *squares) value = std::sqrt(value);
  }
}

FieldStage::FieldStage(FitModel& model, const Parameters& parameters, const Tensor& x,
                       const Settings& settings)
    : model_(model),
      parameters_(parameters),
      settings_(settings),
      optimiser_(x, optimiser_options()) {
  const NoiseResponse response(model, parameters, x, true);
  variance_ = settings.noise * settings.noise * response.variance;
  of_coordinates_ = response.of_coordinates;
  of_entries_ = response.of_entries;
  for (std::vector<double>* gradients : {&of_coordinates_, &of_entries_}) {
    for (double& gradient : *gradients) gradient *= settings.noise / variance_;
  }
}

FieldStage::FieldStage(FitModel& model, const Parameters& parameters, const OptimiserState& state)
    : model_(model),
      parameters_(parameters),
      of_coordinates_(state.at("of_coordinates").to_vector()),
      of_entries_(state.at("of_entries").to_vector()),
      losses_(state.at("losses").to_vector()),
      optimiser_(parameters.start(), optimiser_options()) {
  const std::vector<double> numbers = state.at("settings").to_vector();
  settings_ = {numbers.at(0), numbers.at(1), numbers.at(2), numbers.at(3), numbers.at(4)};
  variance_ = numbers.at(5);
  misfit_ = numbers.at(6);
  optimiser_.restore(state);
}

OptimiserState FieldStage::state() const {
  const Device& device = x().device();
  OptimiserState state = optimiser_.state();
  state["settings"] =
      Tensor::from(device, {settings_.noise, settings_.smoothing, settings_.knee,
                            settings_.tolerance, settings_.enough, variance_, misfit_});
  state["of_coordinates"] = Tensor::from(device, of_coordinates_);
  state["of_entries"] = Tensor::from(device, of_entries_);
  state["losses"] = Tensor::from(device, losses_);
  return state;
}

double FieldStage::weight(Index n) const {
  return parameters_.list()[n].is_field()
             ? settings_.smoothing * weight_share * of_coordinates_[n] * variance_
             : 0;
}

// The square of the noise's gradient is the mean diagonal of the misfit's Hessian.
LbfgsOptions FieldStage::optimiser_options() {
  const auto preconditioner = [this](const Tensor& x, const Tensor& v) {
    std::vector<Var> parts;
    for (Index n = 0; n < parameters_.count(); ++n) {
      const Parameter& parameter = parameters_.list()[n];
      const Var own = parameters_.part(v, n);
      const double least = 1e-3 * std::ranges::max(of_entries_) + 1e-150;
      const double of_misfit =
          std::pow(std::max(of_entries_[n], parameter.is_field() ? 1e-3 * least : least), 2);
      Var curvature = Tensor::scalar(x.device(), of_misfit);
      if (parameter.unknown.kind == Unknown::Kind::field) {
        if (const Tensor sensitivity = model_.sensitivity())
          curvature = of_misfit * sensitivity.reshaped(own.shape());
        const Tensor field = parameters_.part(x, n).value().reshaped(parameter.start.shape());
        if (weight(n) > 0)
          curvature =
              curvature +
              weight(n) / variance_ *
                  parameter.roughness.curvature(field, settings_.knee).reshaped(own.shape());
      }
      parts.push_back(own / curvature);
    }
    return concatenate(parts).value();
  };
  return {.bounds = parameters_.bounds(),
          .longest_step = model_.longest_step(),
          .preconditioner = preconditioner};
}

Var FieldStage::penalty(const std::vector<Var>& coordinates) const {
  Var total = Tensor::scalar(x().device(), 0);
  for (Index n = 0; n < parameters_.count(); ++n) {
    if (weight(n) > 0)
      total = total + weight(n) / variance_ *
                          parameters_.list()[n].roughness.value(coordinates[n], settings_.knee);
  }
  return total;
}

bool FieldStage::reweigh(const Tensor& signs) {
  if (settings_.smoothing == 0) return false;
  std::vector<double> found = NoiseResponse(model_, parameters_, x(), true, signs).of_coordinates;
  bool changes = false;
  for (Index n = 0; n < parameters_.count(); ++n) {
    found[n] /= variance_;
    changes |= parameters_.list()[n].is_field() &&
               std::abs(std::log(found[n] / of_coordinates_[n])) > least_change;
  }
  if (!changes) return false;
  of_coordinates_ = found;
  losses_.clear();
  OptimiserState kept = optimiser_.state();
  kept.erase("gradient");
  optimiser_.restore(kept);
  return true;
}

bool FieldStage::step() {
  const double noise = std::sqrt(variance_ * static_cast<double>(model_.data_size()));
  const double level = std::fmin(noise, std::sqrt(2 * misfit_)) / model_.signal();
  const Accuracy accuracy{std::clamp(solver_share * level, 1e-11, 1e-5), adjoint_error};
  std::map<double, double> misfits;  // By the loss at each trial.
  const bool moved = optimiser_.step([&](const Var& x) {
    const std::vector<Var> coordinates = parameters_.coordinates(x);
    const Var r = model_.residuals(parameters_.values(coordinates), {}, accuracy);
    const Var misfit = dot(r, r) / 2;
    Var loss = misfit / variance_ + penalty(coordinates);
    if (std::isfinite(loss.item())) misfits[loss.item()] = misfit.item();
    return loss;
  });
  const double loss = optimiser_.loss();
  if (misfits.contains(loss)) misfit_ = misfits[loss];
  if (!moved || std::sqrt(2 * misfit_) <= settings_.enough) return false;

  losses_.push_back(loss);
  if (losses_.size() <= window) return true;
  const double gain = losses_.front() - loss;
  losses_.erase(losses_.begin());
  const double of_misfit = misfit_ / variance_;
  return gain >
         settings_.tolerance *
             (settings_.smoothing > 0 ? std::min(of_misfit, 1 + loss - of_misfit) : of_misfit);
}

}  // namespace fieldgrad
