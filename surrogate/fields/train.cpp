#include <numbers>
#include <numeric>

#include "kernels/text.hpp"
#include "physics/settings.hpp"
#include "surrogate/fields/descent.hpp"
#include "surrogate/fields/equations.hpp"
#include "surrogate/fields/last_layer.hpp"
#include "surrogate/fields/scaling.hpp"
#include "surrogate/fields/scores.hpp"

namespace fieldgrad {
namespace surrogate {
namespace {

// Adam trains the hidden layers on at most this many entries, so that its cost does not grow with
// the mesh. Least squares then gives all of them.
constexpr Index most_trained = 1024;
constexpr int usual_steps = 12'000, usual_steps_with_equations = 3'000;
// Equations cost more than data, and take a batch that is this many times smaller.
constexpr Index dearer = 4;
constexpr Index most_samples = 10'000'000, widest = 4096, deepest = 64;
// A test error above this gets a note.
constexpr double noticeable = 0.05;

Index validation_for(Index training) { return std::clamp<Index>(training / 8, 1, 1000); }

Index edges_for(Index tests) { return std::min<Index>(divide_up<Index>(tests, 2), 1000); }

void check_options(const SurrogateOptions& options, const Sources& sources) {
  const auto expect = [&](bool holds, const std::string& key, const std::string& need) {
    if (!holds)
      throw InputError(sources(key),
                       fmt::format("{} must {}", key.substr(key.find('.') + 1), need));
  };
  const auto within = [&](Index value, Index least, Index most, const char* key) {
    expect(value >= least && value <= most, key,
           fmt::format("be from {} to {}, and not {}", least, with_commas(most), value));
  };
  within(options.samples, 2, most_samples, "training.samples");
  within(options.test_samples, 1, most_samples, "training.test_samples");
  within(options.batch, 1, most_samples, "training.batch");
  within(options.steps, 0, 1'000'000'000, "training.steps");
  within(options.channels, 0, widest, "network.channels");
  expect(!options.layers.empty() && std::ssize(options.layers) <= deepest, "network.layers",
         "list the widths of 1 to 64 layers");
  for (const Index width : options.layers) within(width, 1, widest, "network.layers");
  expect(options.rate > 0 && options.rate < 1e30, "training.rate", "be positive and finite");
  const auto [mse, smape, residual, energy] = options.loss;
  expect(std::min({mse, smape, residual, energy}) >= 0 &&
             std::isnormal(static_cast<float>(mse + smape + residual + energy)),
         "training.loss", "have finite weights, none negative and one positive");
}

SurrogateOutline outline_of(const Sampler& sampler, const SurrogateOptions& options) {
  const Domain& domain = sampler.domain();
  Model model = sampler.layout;
  model.seen.assign(domain.parameters.size(), true);
  model.convolutional = options.channels > 0;
  const Shape input = model.input();
  const Index rows = options.samples + validation_for(options.samples);
  const Index tests = options.test_samples + edges_for(options.test_samples);
  const auto outputs = static_cast<double>(model.entries());
  const double inputs = std::accumulate(input.begin(), input.end(), 1.0, std::multiplies{});
  const double bytes = 4 * static_cast<double>(rows) *
                           (outputs + 2 * std::min<double>(outputs, most_trained) + 4 * inputs) +
                       8 * static_cast<double>(tests) * (outputs + inputs) +
                       32 * outputs * static_cast<double>(options.layers.back());
  if (const auto available = static_cast<double>(available_host_bytes()); bytes > available)
    throw ResourceError(fmt::format(
        "the samples need {}, but only {} are available; use fewer samples, fields or cells",
        describe_bytes(bytes), describe_bytes(available)));
  const Index scaling =
      probes * std::ranges::count(domain.parameters, Per::problem, &FamilyParameter::per);
  return {domain.count(Per::node),
          domain.columns(),
          model.entries(),
          1 + scaling + 2 * std::ssize(domain.parameters) + tests +
              (options.loss.has_data() ? rows : 0),
          bytes,
          sampler.notes};
}

// Those that vary, or an even choice of them.
std::vector<Index> trained_entries(const Model& model, Index most) {
  std::vector<Index> all;
  for (Index n = 0; n < model.entries(); ++n) {
    if (model.spread[n] > 0) all.push_back(n);
  }
  if (std::ssize(all) <= most) return all;
  // Steps of the golden ratio do not lock onto one component or one side.
  std::vector<Index> chosen(most);
  const double run = static_cast<double>(all.size()) / static_cast<double>(most);
  for (Index n = 0; n < most; ++n) {
    const auto at = static_cast<double>(n);
    chosen[n] = all[static_cast<Index>((at + std::fmod(at * std::numbers::phi, 1)) * run)];
  }
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

class Training {
 public:
  Training(Sampler& sampler, Model& model, const Device& device, const SurrogateOptions& options)
      : sampler_(sampler),
        model_(model),
        device_(device),
        options_(options),
        rows_(options.samples),
        table_(sampler.draw(rows_ + validation_for(rows_), Purpose::training)),
        inputs_(Tensor::from(device, model.encode(table_, 0, table_.shape()[0]))) {}

  Descent run() {
    const LossWeights& loss = options_.loss;
    if (loss.has_data()) outputs_ = standard_outputs(sampler_, table_, rows_, model_);
    dismiss_others(device_);
    if (loss.has_data()) add_data();
    if (loss.has_equations() && (!loss.has_data() || !entries_.empty())) add_equations();

    std::vector<Layer> layers;
    if (model_.convolutional) layers.push_back({options_.channels, Activation::silu, 3});
    for (const Index width : options_.layers) layers.push_back({width, Activation::silu});
    layers.push_back({equations_ ? equations_->width() : std::max<Index>(1, std::ssize(entries_))});
    const Network network(model_.input(), layers);
    model_.network = widened(network, model_.entries());
    if (terms_.empty()) {
      model_.weights = model_.network.fresh_weights(device_, options_.seed, Type::float32, 0);
      return {};
    }
    const bool learns = std::ranges::count(model_.seen, true) > 0;
    const int usual = equations_ ? usual_steps_with_equations : usual_steps;
    Descent descent = descend(network, terms_,
                              !learns              ? 0
                              : options_.steps > 0 ? options_.steps
                                                   : usual,
                              options_);
    if (!loss.has_data()) derive_outputs(network, descent.weights);
    finish(network, descent);
    return descent;
  }

 private:
  void add_data() {
    entries_ =
        trained_entries(model_, options_.loss.has_equations() ? model_.entries() : most_trained);
    if (!entries_.empty())
      terms_.push_back({inputs_, rows_, options_.batch,
                        Targets(model_, outputs_, entries_, options_.loss, device_)});
  }

  void add_equations() {
    const Index rows = std::min(rows_, Equations::most_samples(model_));
    const NdArray table = sampler_.draw(rows + validation_for(rows), Purpose::equations);
    equations_.emplace(sampler_, model_, table, options_.loss, entries_, device_.host());
    terms_.push_back({Tensor::from(device_, model_.encode(table, 0, table.shape()[0])), rows,
                      divide_up(options_.batch, dearer), std::cref(*equations_)});
  }

  // Without data, stresses and the like follow from the nodal values that the network gives.
  void derive_outputs(const Network& network, const Tensor& weights) {
    const NdArray found = network(weights, inputs_).value().to_host();
    const Index width = found.shape()[1];
    outputs_ = standard_outputs(
        sampler_, table_, rows_, model_, [&](Index row, const FieldState& equations) {
          return equations_->nodal_values(found.values<float>().subspan(row * width, width),
                                          row_of(table_, row), equations);
        });
  }

  // Adam's own last layer stays if it has all entries, and is the better on the validation samples.
  void finish(const Network& network, const Descent& descent) {
    model_.weights = fit_last_layer(network, descent.weights, inputs_, outputs_, rows_);
    if (entries_.empty() || entries_.size() < trained_entries(model_, model_.entries()).size())
      return;
    std::vector<Index> places(model_.entries(), -1);
    for (Index n = 0; n < std::ssize(entries_); ++n) places[entries_[n]] = n;
    const Tensor fitted = with_outputs_moved(model_.network, model_.weights, network, places);
    if (!(validation_loss(network, fitted, terms_) < descent.loss))
      model_.weights = with_outputs_moved(network, descent.weights, model_.network, entries_);
  }

  Sampler& sampler_;
  Model& model_;
  const Device& device_;
  const SurrogateOptions& options_;
  Index rows_;  // For training. Those for validation follow them.
  NdArray table_, outputs_;
  Tensor inputs_;
  std::vector<Index> entries_;  // Those that Adam trains on.
  std::optional<Equations> equations_;
  std::vector<Term> terms_;
};

}  // namespace
}  // namespace surrogate

using namespace surrogate;

SurrogateOutline check_surrogate(const Family& family, const Device& device,
                                 const SurrogateOptions& options) {
  surrogate::check_options(options, family.problem.sources);
  return outline_of(Sampler(family, device, options), options);
}

TrainedSurrogate train_surrogate(const Family& family, const Device& device,
                                 const SurrogateOptions& options) {
  Stopwatch watch;
  surrogate::check_options(options, family.problem.sources);
  Sampler sampler(family, device, options);
  const auto model = std::make_shared<Model>(sampler.layout);
  outline_of(sampler, options);  // It refuses what does not fit in memory.
  sampler.trim_ranges();
  TrainedSurrogate result{.model = Surrogate(model), .notes = sampler.notes};
  model->convolutional = options.channels > 0;
  find_scaling(sampler, options.solver.tolerance, *model);
  for (const Output& output : model->outputs)
    result.laws[output.field] = describe_scaling(*model, output);

  // These come first, so that a sample that fails costs no training.
  const auto tests_for = [&](Index rows, Purpose purpose) {
    const NdArray table = sampler.draw(rows, purpose);
    return Tests{table, sampler.solved(table, "solving test samples")};
  };
  const Tests uniform = tests_for(options.test_samples, Purpose::test);
  const Tests edges = tests_for(edges_for(options.test_samples), Purpose::edges);
  Descent descent = Training(sampler, *model, device, options).run();
  score(uniform, edges, *model, result);
  if (const double worst = std::ranges::max(model->errors, {}, &SurrogateError::worst).worst;
      worst > noticeable)
    result.notes.push_back(fmt::format(
        "The worst test sample is {:.3g}% off; give it more samples, steps or width, or narrower "
        "ranges.",
        100 * worst));

  result.steps = std::move(descent.steps);
  result.history = std::move(descent.history);
  result.solves = sampler.solves;
  result.solving_seconds = sampler.seconds;
  result.training_seconds = watch.lap() - sampler.seconds;
  if (!descent.failure.empty()) throw DivergedSurrogate(descent.failure, std::move(result));
  return result;
}

}  // namespace fieldgrad
