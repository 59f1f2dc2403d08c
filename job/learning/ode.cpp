// model = "neural-ode".
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/surrogate/neural_ode.hpp"
#include "job/learning/learner.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;

constexpr const char* worst_name = "worst.png";
constexpr const char* history_name = "training.png";
constexpr const char* predicted_name = "predicted.npy";
const std::vector<std::string_view> network_kinds{"dense", "convolutional"};

Lines outline(const NeuralOde& model, const NeuralOdePlan& plan) {
  const NeuralOdeOptions& options = plan.options;
  std::string network =
      fmt::format("a neural ODE, {}, with layers of {} and {}",
                  network_kinds[options.convolutional == true ? 1 : 0],
                  fmt::join(options.layers, ", "), counted(model.weight_count(), "weight"));
  Lines lines{{"network", network}};
  std::vector<std::string> ends;
  for (std::size_t axis = model.periodic().size(); axis-- > 0;)
    ends.push_back(fmt::format("{} along {}", model.periodic()[axis] ? "periodic" : "walls",
                               "xyz"[ends.size()]));
  if (!ends.empty()) lines.emplace_back("ends", fmt::format("{}", fmt::join(ends, ", ")));
  lines.emplace_back("trajectories",
                     fmt::format("{} to train, {} to choose the model, {} to test it",
                                 plan.train.size(), plan.validation.size(), plan.test.size()));
  lines.emplace_back(
      "training",
      fmt::format("{} of {}, each on {}", counted(options.epochs, "epoch"),
                  counted(plan.steps_per_epoch, "step"), counted(options.batch, "window")));
  return lines;
}

nlohmann::ordered_json figures_of(const TrainedNeuralOde& trained, double seconds) {
  const NeuralOdePlan& plan = trained.plan;
  const NeuralOdeOptions& options = plan.options;
  return {{"model", "neural-ode"},
          {"state_shape", trained.model.state_shape()},
          {"network",
           {{"kind", network_kinds[options.convolutional == true ? 1 : 0]},
            {"layers", options.layers},
            {"filter", options.filter},
            {"periodic", trained.model.periodic()},
            {"weights", trained.model.weight_count()}}},
          {"training",
           {{"epochs", options.epochs},
            {"batch", options.batch},
            {"rate", options.rate},
            {"seed", options.seed},
            {"window", plan.window * plan.stride}}},
          {"validation",
           {{"trajectories", plan.validation},
            {"epochs", trained.epochs},
            {"errors", trained.validation_errors}}},
          {"test",
           {{"trajectories", plan.test},
            {"errors", trained.test_errors},
            {"error", trained.test_error}}},
          {"timings", {{"solve", seconds}}}};
}

class OdeLearner final : public Learner {
 public:
  OdeLearner(Trajectories data, NeuralOdeOptions options)
      : data_(std::move(data)), options_(std::move(options)) {}

  bool has_physics() const override { return false; }

  std::string domain(const Job& /*job*/) const override {
    const Shape& shape = data_.states.shape();
    const std::string grid =
        shape.size() > 3
            ? fmt::format(" on {} points", fmt::join(shape.rbegin(), shape.rend() - 3, " x "))
            : "";
    return fmt::format("{} trajectories of {}{} at {}", with_commas(shape[0]),
                       counted(shape[2], "component"), grid, counted(shape[1], "time"));
  }

  std::vector<fs::path> files() const override {
    return {worst_name, history_name, predicted_name};
  }

  Lines check(const Job& job, const Device& device) const override {
    const auto [model, plan] =
        placed(job, [&] { return plan_neural_ode(data_, device, options_); });
    return outline(model, plan);
  }

  Learned train(const Job& job, const Device& device, const Watch& watch) const override {
    std::string activity = "training";
    NeuralOdeOptions options = options_;
    options.progress = [&](int epoch, double error) {
      activity = fmt::format("iteration {}, loss {:.6g}", epoch, error);
      if (watch.progress) watch.progress(epoch, error);
    };
    options.activity = [&] { watch.activity(activity); };
    Stopwatch clock;
    const TrainedNeuralOde trained =
        placed(job, [&] { return train_neural_ode(data_, device, options); });

    Lines summary = outline(trained.model, trained.plan);
    if (trained.predicted) {
      summary.emplace_back(
          "test error",
          fmt::format("{:.3g}% of the spread over whole trajectories, {:.3g}% in the worst",
                      100 * trained.test_error, 100 * std::ranges::max(trained.test_errors)));
    }
    const auto write = [data = data_, trained](const fs::path& folder, const std::string& title,
                                               const OutputChoice& choice) {
      if (choice.png) {
        draw_convergence(folder / history_name, {{"", trained.epochs, trained.validation_errors}},
                         title, "epoch", "validation error");
      }
      if (!trained.predicted) return history_name;
      if (choice.npy) write_npy(folder / predicted_name, trained.predicted);
      if (choice.png) draw_worst(folder / worst_name, data, trained, title);
      return worst_name;
    };
    return {figures_of(trained, clock.lap()),
            summary,
            trained.notes,
            trained.model,
            [model = trained.model](const fs::path& file) { model.save(file); },
            write,
            trained.failure};
  }

 private:
  template <class Work>
  static std::invoke_result_t<Work> placed(const Job& job, const Work& work) {
    try {
      return work();
    } catch (const InputError& error) {
      throw InputError(job.file.string(), error.what());
    }
  }

  Trajectories data_;
  NeuralOdeOptions options_;
};

Index positive_count(const Entry& entry) {
  if (entry.count() < 1) entry.refuse("must be 1 or more");
  return entry.count();
}

Trajectories read_trajectories(const Entry& table, ProblemReader& reader) {
  table.allow({"states", "times", "step"});
  Trajectories data{
      reader.array(table.required("states", "name a .npy of shape (trajectory, time, component)")),
      {}};
  if (const Entry step = table["step"]) {
    if (table["times"]) step.refuse("stands for the times; give only one of them");
    if (!(step.number() > 0)) step.refuse("must be positive");
    for (Index n = 0; data.states.shape().size() > 1 && n < data.states.shape()[1]; ++n)
      data.times.push_back(static_cast<double>(n) * step.number());
    return data;
  }
  const Entry times = table.required("times", "give a .npy or a list, or the step between them");
  if (times.is_list() && times.array() == nullptr) {
    data.times = times.numbers();
    return data;
  }
  const NdArray array = reader.array(times);
  if (array.shape().size() != 1)
    times.refuse(fmt::format("has shape {}, but must be one list for all trajectories",
                             describe_shape(array.shape())));
  for (Index n = 0; n < array.size(); ++n) data.times.push_back(array[n]);
  return data;
}

NeuralOdeOptions read_options(const Entry& network, const Entry& training) {
  NeuralOdeOptions options;
  network.allow({"kind", "layers", "filter", "periodic"});
  if (network["kind"]) options.convolutional = network["kind"].choice(network_kinds) == 1;
  for (const Entry& width : network["layers"].items())
    options.layers.push_back(positive_count(width));
  if (network["layers"] && options.layers.empty()) network["layers"].refuse("needs a width");
  if (network["filter"]) options.filter = positive_count(network["filter"]);
  if (network["periodic"]) options.periodic = network["periodic"].flag();

  training.allow({"epochs", "batch", "rate", "seed", "validation", "test"});
  if (training["epochs"]) options.epochs = positive_count(training["epochs"]);
  if (training["batch"]) options.batch = positive_count(training["batch"]);
  if (training["rate"]) options.rate = training["rate"].number();
  if (training["seed"]) options.seed = training["seed"].integer();
  if (training["validation"]) options.validation = training["validation"].number();
  if (training["test"]) options.test = training["test"].number();
  return options;
}

}  // namespace

void read_neural_ode(const Entry& root, ProblemReader& reader, Job& job) {
  if (root["physics"]) root["physics"].refuse("is not for a neural ODE; leave it out");
  root.allow({"task", "model", "trajectories", "network", "training", "output"});
  read_formats(root["output"].allow({"formats"})["formats"], job);
  NeuralOdeOptions options = read_options(root["network"], root["training"]);
  job.learner = std::make_shared<OdeLearner>(
      read_trajectories(root.required("trajectories", "add a [trajectories] with states and times"),
                        reader),
      std::move(options));
}

}  // namespace fieldgrad
