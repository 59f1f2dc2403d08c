#include "inverse/campaign.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "inverse/checkpoint.hpp"
#include "inverse/starts.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// Past this share of the loads, an imbalance shows noise that biases the equilibrium method.
constexpr double biased_imbalance = 0.03;
constexpr int stiffenings = 8;
constexpr double stiffening = 30;
// Within these, solves stay well conditioned.
constexpr std::array<double, 2> poisson_range{-0.99, 0.499};

// What kind of quantity it is.
void classify(Parameter& parameter, const Problem& problem, const Slot& slot) {
  const std::string& name = slot.name;
  const bool matrix = name == "stiffness" || name == "conductivity";
  const bool poisson = name == "nu" || name.starts_with("orthotropic.nu");
  parameter.logarithmic = is_modulus(slot) || name == "convection.coefficient";
  parameter.scales_with_force = parameter.logarithmic || matrix ||
                                (slot.part == Slot::Part::load && name != "convection.ambient");
  if (parameter.logarithmic) parameter.low = 0;
  if (poisson) parameter.scale = 1;
  if (name == "nu") std::tie(parameter.low, parameter.high) = std::tuple_cat(poisson_range);
  if (name.starts_with("orientation")) parameter.scale = 90;
  if (matrix && !parameter.logarithmic) parameter.scale = largest_entry(problem, slot);
}

void set_start(Parameter& parameter, const std::deque<LoadCase>& cases, const LoadCase& first,
               const Slot& slot) {
  const Device& device = first.specimen().device();
  if (!parameter.is_field()) {
    const Value start = value_at(first.problem(), slot);
    if (start.number() == nullptr)
      throw InputError(
          parameter.source,
          fmt::format("{} is an unknown constant, so its start must be one number", slot.name));
    parameter.start = Tensor::scalar(device, *start.number());
    return;
  }
  if (slot.is_number ||
      (slot.part != Slot::Part::material && slot.name != "body" && slot.name != "source")) {
    throw InputError(parameter.source,
                     fmt::format("{} can only be an unknown constant here; fields are for an "
                                 "isotropic material's values, body and source",
                                 slot.name));
  }
  Var anywhere;
  for (const LoadCase& load_case : cases) {
    if (load_case.local_key(parameter.unknown.key).empty()) continue;
    const auto [mask, start] = load_case.specimen().field_of(slot);
    accumulate(anywhere, mask);
    parameter.start = start;
  }
  parameter.mask =
      select(anywhere.value(), Tensor::scalar(device, 1), Tensor::scalar(device, 0)).value();
  if (sum(parameter.mask).item() == 0)
    throw InputError(parameter.source,
                     slot.name + " is an unknown field, but its material has no supported cell");
}

}  // namespace

class Campaign::Model final : public FitModel {
 public:
  Model(Campaign& campaign, Method method) : campaign_(campaign), method_(method) {
    for (LoadCase& load_case : campaign.cases_) {
      if (method == Method::equilibrium) load_case.prepare_equilibrium();
      signal_ = std::hypot(signal_,
                           load_case.signal(method, campaign.inputs(load_case, campaign.starts())));
      size_ += load_case.data_size();
    }
    const auto is_plain = [](const Parameter& p) {
      return p.unknown.kind != Unknown::Kind::network;
    };
    if (method == Method::equilibrium ||
        std::ranges::none_of(campaign.parameters_, &Parameter::is_field) ||
        !std::ranges::all_of(campaign.parameters_, is_plain) ||
        !std::ranges::all_of(campaign.cases_, &LoadCase::is_complete))
      return;
    shortcut_ = std::make_unique<Model>(campaign, Method::equilibrium);
    if (shortcut_->signal() == 0) shortcut_.reset();
  }

  Var residuals(const std::vector<Var>& values, const Var& noise, Accuracy accuracy) override {
    std::vector<Var> parts;
    Index first = 0;
    for (LoadCase& load_case : campaign_.cases_) {
      const Var own = noise ? slice(noise, 0, first, first + load_case.data_size()) : noise;
      parts.push_back(
          load_case.residuals(method_, campaign_.inputs(load_case, values), own, accuracy));
      first += load_case.data_size();
    }
    return concatenate(parts);
  }

  Index data_size() const override { return size_; }
  double signal() const override { return signal_; }
  bool knows_noise() const override { return campaign_.knows_noise_; }
  bool sees_scale() const override {
    return std::ranges::any_of(campaign_.cases_, &LoadCase::has_forces);
  }
  std::vector<std::vector<double>> other_starts() const override {
    return plausible_starts(campaign_.cases_.front().problem(), campaign_.slots_,
                            campaign_.parameters_);
  }

  double coherence(const std::vector<Var>& values) override {
    double most = NAN;
    for (LoadCase& load_case : campaign_.cases_)
      most = std::fmax(most, load_case.observations().coherence(
                                 load_case.compare(campaign_.inputs(load_case, values)).residuals));
    return most;
  }

  FitModel* shortcut() override { return shortcut_.get(); }

  OptimiserState state() const override {
    OptimiserState state;
    for (std::size_t n = 0; n < campaign_.cases_.size(); ++n)
      nest(state, fmt::format("{}.", n), campaign_.cases_[n].state());
    return state;
  }

  void restore(const OptimiserState& state) override {
    for (std::size_t n = 0; n < campaign_.cases_.size(); ++n)
      campaign_.cases_[n].restore(unnest(state, fmt::format("{}.", n)));
  }

 private:
  Campaign& campaign_;
  Method method_;
  double signal_ = 0;
  Index size_ = 0;
  std::unique_ptr<Model> shortcut_;
};

Campaign::Campaign(const Problem& problem, const std::vector<Unknown>& unknowns,
                   const std::vector<Experiment>& experiments, Method method,
                   const FitOptions& options, const MakeSpecimen& make)
    : method_(method), options_(options), sources_(problem.sources) {
  check_options(options, sources_);
  if (unknowns.empty())
    throw InputError(
        sources_("material"),
        "nothing is unknown; give a value such as E = { unknown = \"constant\", start = 1000 }");
  if (experiments.empty())
    throw InputError(sources_("measured"), "nothing is measured; add [measured]");
  for (const Experiment& experiment : experiments)
    cases_.emplace_back(problem, experiment, static_cast<int>(cases_.size()), make);
  weigh(problem, experiments);

  for (const Unknown& unknown : unknowns) {
    const auto owner = std::ranges::find_if(
        cases_, [&](const LoadCase& one) { return !one.local_key(unknown.key).empty(); });
    const LoadCase& first = owner != cases_.end() ? *owner : cases_.front();
    const bool shared = !unknown.key.starts_with("experiment[");
    const Slot slot = find_slot(shared ? problem : first.problem(),
                                owner != cases_.end() ? first.local_key(unknown.key) : unknown.key);
    Parameter parameter{unknown, sources_(unknown.key)};
    for (std::size_t n = 0; n < slots_.size(); ++n) {
      if (slots_[n].key != slot.key || first.local_key(parameters_[n].unknown.key).empty())
        continue;
      throw InputError(parameter.source, fmt::format("{} and {} are the same unknown; keep one",
                                                     parameters_[n].unknown.key, unknown.key));
    }
    classify(parameter, first.problem(), slot);
    set_start(parameter, cases_, first, slot);
    apply_bounds(parameter, slot.name);
    if (parameter.is_field()) parameter.roughness = first.specimen().roughness(parameter.mask);
    slots_.push_back(slot);
    parameters_.push_back(std::move(parameter));
  }
}

// Unless their noise is given, a reaction is taken to be as precise, for its size, as the whole
// field.
void Campaign::weigh(const Problem& problem, const std::vector<Experiment>& experiments) {
  double spread = 0;
  double reaction = 0;
  for (const LoadCase& load_case : cases_) {
    spread = std::max(
        spread, load_case.spread() * std::sqrt(sum(load_case.observations().present()).item()));
    reaction = std::max(reaction, load_case.largest_reaction());
  }
  const bool has_field = std::ranges::any_of(
      cases_, [](const LoadCase& one) { return one.observations().count() > 0; });
  const auto main_noise = [&](const Measured& measured) {
    return has_field ? measured.noise : measured.reaction_noise;
  };
  knows_noise_ = main_noise(experiments[0].measured).has_value();
  for (std::size_t n = 0; n < experiments.size(); ++n) {
    const Measured& measured = experiments[n].measured;
    const std::string source = problem.sources(cases_[n].measured_key());
    for (const std::optional<double>& noise : {measured.noise, measured.reaction_noise}) {
      if (noise && !(*noise > 0 && std::isfinite(*noise)))
        throw InputError(
            source, fmt::format("a noise of {} must be positive; leave it out to have it estimated",
                                *noise));
    }
    if (main_noise(measured).has_value() != knows_noise_)
      throw InputError(
          source, "the noise is given for some experiments only; give it for all, or for none");
    if (measured.reaction_noise && !knows_noise_)
      throw InputError(source,
                       "reaction_noise needs noise too, to weigh one against the other; a run "
                       "without either estimates it");
    const double noise = measured.noise.value_or(1);
    cases_[n].set_noise(noise, measured.reaction_noise.value_or(
                                   spread > 0 && reaction > 0 ? noise * reaction / spread : noise));
  }
}

std::vector<Var> Campaign::starts() const {
  std::vector<Var> values;
  values.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) values.emplace_back(parameter.start);
  return values;
}

Inputs Campaign::inputs(const LoadCase& load_case, const std::vector<Var>& values) const {
  Inputs inputs;
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (!load_case.local_key(parameters_[n].unknown.key).empty()) inputs[slots_[n].key] = values[n];
  }
  return inputs;
}

// A large deformation may have no solution with moduli that start far too low.
void Campaign::stiffen_starts() {
  for (int round = 0;
       round < stiffenings && cases_.front().problem().physics == Physics::neo_hookean; ++round) {
    try {
      for (LoadCase& load_case : cases_) load_case.compare(inputs(load_case, starts()));
      return;
    } catch (const ConvergenceError&) {
      const auto can_rise = [](const Parameter& p) {
        return p.logarithmic && extremes_of(p.start).greatest < p.high;
      };
      if (std::ranges::none_of(parameters_, can_rise)) throw;
      for (Parameter& p : parameters_) {
        if (can_rise(p))
          p.start =
              (p.start * std::min(stiffening, p.high / extremes_of(p.start).greatest)).value();
      }
    }
  }
}

Fitted Campaign::fit() {
  stiffen_starts();
  for (LoadCase& load_case : cases_) load_case.check_signs(inputs(load_case, starts()));
  Model model(*this, method_);
  if (model.signal() > 0) {
    Fitted fitted = fieldgrad::fit(model, parameters_, options_);
    if (method_ == Method::equilibrium &&
        std::sqrt(2 * fitted.result.misfit) > biased_imbalance * model.signal()) {
      fitted.result.notes.emplace_back(
          "The forces do not balance. With noise, method = \"equilibrium\" finds moduli that are "
          "too low; leave it out.");
    }
    return fitted;
  }
  throw InputError(
      sources_(method_ == Method::equilibrium ? "optimizer.method" : cases_[0].measured_key()),
      method_ == Method::equilibrium
          ? "method = \"equilibrium\" needs a known load or a measured reaction; leave it out"
          : "the measured values are all the same, so there is nothing to fit");
}

Fitted Campaign::gradient() {
  Model model(*this, method_);
  Tape tape;
  std::vector<Var> values = starts();
  for (Var& value : values) value = tape.variable(value.value());
  const Var r = model.residuals(values, {}, {});
  const Var misfit = dot(r, r) / 2;
  const std::vector<Tensor> gradients = tape.gradients(misfit, values);
  return {gradient_result(parameters_, misfit.item(), gradients),
          {gradients.begin(), gradients.end()}};
}

}  // namespace fieldgrad
