#include "fieldgrad/fdrnn/inversion.hpp"

#include <fmt/format.h>

#include "fdrnn/fit_model.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "inverse/checkpoint.hpp"
#include "inverse/field_stage.hpp"
#include "inverse/uncertainty.hpp"
#include "kernels/tensor/extremes.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// A residual below this share of the signal is the rounding of float.
constexpr double clean = 1e-5;
constexpr double poor_fit = 0.3;
// Iterations after which the regulariser is weighed anew.
constexpr int per_weighing = 10;
// Jumps in the logarithm of the velocity above this are hardly penalised further.
constexpr double sharp_knee = 0.1;

double half_square(const Var& r) { return dot(r, r).item() / 2; }

// What a misfit is divided by.
double variance_of(const MeasuredTraces& measured) {
  return measured.normalise ? 1 : std::pow(measured.noise.value_or(1), 2);
}

Inversion described(const WaveFitModel& model, const Survey& survey, const WaveInputs& medium,
                    const Var& traces) {
  Inversion result;
  result.outline = model.network().outline();
  result.notes = result.outline.notes;
  for (const WaveProperty& property : wave_properties) {
    if (const Var& values = medium.*property.input)
      result.medium[property.name] = values.value().to_host();
  }
  result.traces =
      with_gaps(survey, by_receiver(traces.value(), components_heard(survey)).value().to_host());
  result.wavelets = model.estimated_wavelets();
  return result;
}

// Each band has an equal share of the iterations that are left. The last band is the whole.
class WaveFit {
 public:
  WaveFit(const Survey& survey, const std::vector<Unknown>& unknowns,
          const MeasuredTraces& measured, const Device& device, const InversionOptions& options)
      : survey_(survey),
        options_(options),
        variance_(variance_of(measured)),
        model_(survey, unknowns, measured, device, options, true),
        parameters_(model_.parameters(), std::vector(unknowns.size(), 1.0)),
        x_(parameters_.start()),
        checkpoint_(options.fit.checkpoint, fingerprint()) {}

  Inversion run() {
    if (const OptimiserState state = checkpoint_.load(x_.device(), notes_); !state.empty())
      restore(state);
    try {
      while (band_ < bands() && iterations() < options_.fit.iterations) {
        advance();
        if (!options_.fit.checkpoint.empty()) checkpoint_.keep(state());
        if (options_.fit.progress) options_.fit.progress(iterations(), history_.back());
      }
      if (band_ < bands()) checkpoint_.save();
      return conclude();
    } catch (...) {
      checkpoint_.save();
      throw;
    }
  }

 private:
  int bands() const { return static_cast<int>(options_.bands.size()) + 1; }
  double top() const { return band_ + 1 < bands() ? options_.bands[band_] : INFINITY; }
  int iterations() const { return static_cast<int>(history_.size()) - 1; }
  WaveInputs medium() const {
    return model_.medium(parameters_.values(parameters_.coordinates(x_)));
  }

  std::vector<double> fingerprint() {
    model_.set_band(INFINITY);
    const Var traces = model_.traces(medium());
    const Var r = model_.misfit().residuals(traces, {});
    const double misfit = half_square(r);
    if (parameters_.has_fields() && std::sqrt(2 * misfit) > 100 * clean * model_.signal())
      notes_ = model_.misfit().diagnose(traces);
    history_ = {misfit / variance_};
    tops_ = {INFINITY};
    std::vector<double> numbers = fingerprint_of(r, model_.signal(), parameters_, options_.fit);
    numbers.insert(numbers.end(), options_.bands.begin(), options_.bands.end());
    numbers.insert(numbers.end(), {model_.misfit().noise(), options_.estimate_wavelet ? 1.0 : 0.0,
                                   options_.illumination ? 1.0 : 0.0});
    return numbers;
  }

  // Noise pulls the points of a quarter wavelength alike, where a static fit's pulls each cell
  // apart.
  double coherence() const {
    const WaveOutline& outline = model_.network().outline();
    const double frequency = PassBand{outline.peak_frequency, outline.highest_frequency}.typical();
    return std::max(1.0,
                    outline.slowest / frequency / (4 * std::ranges::max(outline.grid.spacing)));
  }

  void begin_stage() {
    const FitOptions& fit = options_.fit;
    band_end_ = iterations() + divide_up(fit.iterations - iterations(), bands() - band_);
    stage_start_ = iterations();
    if (bands() > 1) model_.set_band(top());
    model_.illuminate(medium());
    const bool sharp = fit.regulariser == Regulariser::sharp && band_ + 1 == bands();
    stage_.emplace(
        model_, parameters_, x_,
        FieldStage::Settings{model_.misfit().noise(),
                             fit.regulariser == Regulariser::none || !parameters_.has_fields()
                                 ? 0
                                 : fit.smoothing * coherence(),
                             sharp ? sharp_knee : 0, fit.tolerance, clean * model_.signal()});
  }

  void advance() {
    if (!stage_) begin_stage();
    // At first the residuals are mostly signal.
    if (const int taken = iterations() - stage_start_; taken > 0 && taken % per_weighing == 0)
      stage_->reweigh(model_.random_signs());
    const bool goes_on = stage_->step() || stage_->reweigh(model_.random_signs());
    x_ = stage_->x();
    history_.push_back(stage_->misfit() / variance_);
    tops_.push_back(top());
    weights_.clear();
    for (Index n = 0; n < parameters_.count(); ++n)
      weights_.push_back(stage_->weight(n) / variance_);

    const bool ends = !goes_on || std::sqrt(2 * stage_->misfit()) <= clean * model_.signal() ||
                      (band_ + 1 < bands() && iterations() >= band_end_);
    if (!ends) return;
    stage_.reset();
    ++band_;
  }

  OptimiserState state() const {
    const Device& device = x_.device();
    OptimiserState state{{"x", x_},
                         {"history", Tensor::from(device, history_)},
                         {"tops", Tensor::from(device, tops_)},
                         {"weights", Tensor::from(device, weights_)},
                         {"progress", Tensor::from(device, {static_cast<double>(band_),
                                                            static_cast<double>(band_end_),
                                                            static_cast<double>(stage_start_)})}};
    nest(state, "model.", model_.state());
    if (stage_) nest(state, "stage.", stage_->state());
    return state;
  }

  void restore(const OptimiserState& state) {
    x_ = state.at("x");
    history_ = state.at("history").to_vector();
    tops_ = state.at("tops").to_vector();
    weights_ = state.at("weights").to_vector();
    const std::vector<double> numbers = state.at("progress").to_vector();
    band_ = static_cast<int>(numbers.at(0));
    band_end_ = static_cast<int>(numbers.at(1));
    stage_start_ = static_cast<int>(numbers.at(2));
    model_.restore(unnest(state, "model."));
    model_.set_band(top());
    if (const OptimiserState stage = unnest(state, "stage."); !stage.empty())
      stage_.emplace(model_, parameters_, stage);
  }

  Inversion conclude() {
    stage_.reset();
    if (bands() > 1) model_.set_band(INFINITY);
    const Var traces = model_.traces(medium());
    Inversion result = described(model_, survey_, medium(), traces);
    add_new(result.notes, notes_);
    const double misfit = half_square(model_.misfit().residuals(traces, {}));
    result.converged = band_ == bands();
    result.iterations = iterations();
    result.misfit = misfit / variance_;
    result.history = history_;
    result.bands = tops_;
    result.noise = std::sqrt(2 * misfit / NoiseResponse(model_, parameters_, x_, false).square);
    if (!result.converged) result.notes.push_back(budget_note(options_.fit));
    if (const double share = std::sqrt(2 * misfit) / model_.signal(); share > poor_fit)
      result.notes.push_back(fmt::format(
          "The residual is {:.0f}% of the signal. If the start is off by half a period, begin with "
          "lower bands; if the wavelet or its size is unsure, estimate it.",
          100 * share));
    model_.use_differences();
    assess(model_, parameters_, x_, result.noise, result);
    for (std::size_t n = 0; n < weights_.size(); ++n) result.unknowns[n].weight = weights_[n];
    return result;
  }

  const Survey& survey_;
  const InversionOptions& options_;
  double variance_;
  WaveFitModel model_;
  Parameters parameters_;
  Tensor x_;
  std::vector<double> history_, tops_, weights_;
  std::vector<std::string> notes_;
  int band_ = 0, band_end_ = 0, stage_start_ = 0;
  std::optional<FieldStage> stage_;
  Checkpoint checkpoint_;
};

}  // namespace

Inversion identify(const Survey& survey, const std::vector<Unknown>& unknowns,
                   const MeasuredTraces& measured, const Device& device,
                   const InversionOptions& options) {
  return WaveFit(survey, unknowns, measured, device, options).run();
}

Inversion misfit_gradient(const Survey& survey, const std::vector<Unknown>& unknowns,
                          const MeasuredTraces& measured, const Device& device,
                          const InversionOptions& options) {
  WaveFitModel model(survey, unknowns, measured, device, options, false);
  model.set_band(INFINITY);
  Tape tape;
  std::vector<Var> values;
  for (const Parameter& parameter : model.parameters())
    values.push_back(tape.variable(parameter.start));
  const WaveInputs medium = model.medium(values);
  const Var traces = model.traces(medium);
  const Var r = model.misfit().residuals(traces, {});
  const Var misfit = dot(r, r) / (2 * variance_of(measured));
  const std::vector<Tensor> gradients = tape.gradients(misfit, values);

  Inversion result = described(model, survey, medium, traces.value());
  static_cast<FitResult&>(result) = gradient_result(model.parameters(), misfit.item(), gradients);
  result.notes = result.outline.notes;
  std::map<std::string, Var> fields;
  for (std::size_t n = 0; n < gradients.size(); ++n) {
    if (model.parameters()[n].is_field()) accumulate(fields[model.property(n).name], gradients[n]);
  }
  for (const auto& [name, field] : fields) result.gradients[name] = field.value().to_host();
  return result;
}

WaveOutline check_identify(const Survey& survey, const std::vector<Unknown>& unknowns,
                           const MeasuredTraces& measured, const Device& device,
                           const InversionOptions& options) {
  return WaveFitModel(survey, unknowns, measured, device, options, true).network().outline();
}

}  // namespace fieldgrad
