#include "fieldgrad/surrogate/surrogate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "fieldgrad/io/picture.hpp"
#include "job/learning/learner.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using Json = nlohmann::ordered_json;
using Per = FamilyParameter::Per;

const std::vector<std::string_view> per_names{"problem", "node", "cell"};

void read_family_parameters(const Entry& table, Family& family) {
  if (!table.is_table()) table.refuse("must be a table of name = [low, high]");
  for (const std::string& name : table.keys()) {
    const Entry entry = table[name];
    if (entry.is_text()) {
      family.definitions[name] = entry.text();
      continue;
    }
    const bool long_form = entry.is_table() && entry.array() == nullptr;
    const Entry range =
        long_form ? entry.allow({"range", "per"}).required("range", "give [low, high]") : entry;
    const std::vector<double> ends = range.numbers();
    if (ends.size() != 2) range.refuse("must be [low, high], or an expression in quotes");
    family.parameters.push_back({name, ends[0], ends[1],
                                 long_form && entry["per"]
                                     ? static_cast<Per>(entry["per"].choice(per_names))
                                     : Per::problem});
  }
}

void read_options(const Entry& root, SurrogateOptions& options) {
  const Entry training =
      root["training"].allow({"samples", "test_samples", "seed", "loss", "steps", "batch", "rate"});
  if (training["samples"]) options.samples = training["samples"].integer();
  if (training["test_samples"]) options.test_samples = training["test_samples"].integer();
  if (training["seed"]) options.seed = training["seed"].integer();
  if (training["batch"]) options.batch = training["batch"].integer();
  if (training["rate"]) options.rate = training["rate"].number();
  if (training["steps"]) options.steps = training["steps"].count();
  if (training["steps"] && options.steps < 1) training["steps"].refuse("must be at least 1");
  if (const Entry loss = training["loss"]) {
    const std::vector<std::string_view> names{"mse", "smape", "residual", "energy"};
    std::array<double, 4> weights{};
    if (loss.is_table()) {
      for (std::size_t n = 0; n < names.size(); ++n)
        weights.at(n) = loss.allow(names)[names[n]] ? loss[names[n]].number() : 0;
    } else {
      for (const Entry& name : loss.items()) weights.at(name.choice(names)) = 1;
    }
    options.loss = std::make_from_tuple<LossWeights>(weights);
  }

  const Entry network = root["network"].allow({"kind", "layers", "channels"});
  if (network["layers"]) options.layers = network["layers"].integers();
  if (network["kind"] && network["kind"].choice({"dense", "convolutional"}) == 1) {
    options.channels = network["channels"] ? network["channels"].integer() : 4;
    if (options.channels < 1) network["channels"].refuse("must be at least 1");
  } else if (network["channels"]) {
    network["channels"].refuse("is for kind = \"convolutional\"");
  }
}

Lines lines_of(const std::vector<FamilyParameter>& parameters) {
  Lines lines;
  for (const auto& [name, low, high, per] : parameters)
    lines.emplace_back(
        lines.empty() ? "parameters" : "",
        fmt::format("{} from {:g} to {:g}{}", name, low, high,
                    per == Per::problem
                        ? ""
                        : fmt::format(", for each {}", per_names[static_cast<int>(per)])));
  return lines;
}

Json worst_of(const TrainedSurrogate& result) {
  Json worst;
  auto value = result.worst_row.begin();
  for (const FamilyParameter& parameter : result.model.parameters()) {
    Index count = 1;
    for (const Index extent : result.model.shape_of(parameter)) count *= extent;
    worst[parameter.name] =
        parameter.per == Per::problem ? Json(*value) : Json(std::vector(value, value + count));
    value += count;
  }
  return worst;
}

Lines summary_of(const TrainedSurrogate& result, const SurrogateOptions& options) {
  Lines lines = lines_of(result.model.parameters());
  for (const auto& [field, law] : result.laws) {
    if (!law.empty())
      lines.emplace_back("scaling", fmt::format("{} is proportional to {}", name_of(field), law));
  }
  lines.emplace_back("work",
                     fmt::format("{} in {:.3g} s, {} in {:.3g} s", counted(result.solves, "solve"),
                                 result.solving_seconds,
                                 counted(result.steps.empty() ? 0 : result.steps.back(), "step"),
                                 result.training_seconds));
  const auto percent = [](double share) { return fmt::format("{:.2g}%", 100 * share); };
  constexpr const char* row = "{:<24}{:<10}{:<10}{:<10}{:<10}{}";
  lines.emplace_back("test", fmt::format(row, counted(options.test_samples, "sample"), "MSE",
                                         "MAPE", "SMAPE", "if free", "worst"));
  for (const auto& [name, mse, mape, smape, smape_free, worst] : result.model.errors())
    lines.emplace_back("", fmt::format(row, name, fmt::format("{:.2g}", mse), percent(mape),
                                       percent(smape), percent(smape_free), percent(worst)));
  std::vector<std::string> values;
  const Json sample = worst_of(result);
  for (const auto& [name, value] : sample.items()) {
    if (value.is_number()) values.push_back(fmt::format("{} = {:.4g}", name, value.get<double>()));
  }
  if (!values.empty()) lines.emplace_back("worst at", fmt::format("{}", fmt::join(values, ", ")));
  return lines;
}

Json figures_of(const TrainedSurrogate& result, const SurrogateOptions& options) {
  Json json{{"model", "surrogate"}};
  for (const auto& [name, low, high, per] : result.model.parameters())
    json["parameters"][name] = {{"range", {low, high}}, {"per", per_names[static_cast<int>(per)]}};
  json["samples"] = options.samples;
  json["test_samples"] = options.test_samples;
  json["solves"] = result.solves;
  for (const auto& [field, law] : result.laws) json["scaling"][name_of(field)] = law;
  for (const SurrogateError& error : result.model.errors()) {
    for (const auto& [key, figure] : {std::pair{"mse", error.mse},
                                      {"mape", error.mape},
                                      {"smape", error.smape},
                                      {"smape_free", error.smape_free},
                                      {"worst_error", error.worst}})
      json[key][error.name] = figure;
  }
  json["worst_sample"] = {{"field", name_of(result.worst_field)}, {"parameters", worst_of(result)}};
  json["iterations"] = result.steps.empty() ? 0 : std::lround(result.steps.back());
  json["history"] = {{"step", result.steps}, {"loss", result.history}};
  json["timings"] = {{"solve", result.solving_seconds}, {"train", result.training_seconds}};
  return json;
}

// It is empty if a material's array gives it.
Shape cells_of(const Job& job) {
  if (job.mesh) return {job.mesh.cell_count()};
  return job.problem.image ? job.problem.image.shape() : job.problem.grid.cell_shape();
}

class SurrogateLearner final : public Learner {
 public:
  std::string domain(const Job& job) const override {
    if (job.mesh) return counted(job.mesh.cell_count(), "element");
    const Shape shape = cells_of(job);
    return shape.empty() ? "a grid"
                         : fmt::format("{} cells", fmt::join(shape.rbegin(), shape.rend(), " x "));
  }

  std::vector<std::filesystem::path> files() const override { return {}; }

  Index shared_samples() const override { return options.samples; }

  // Small samples are solved on the host, and a narrow network's step would be all launches.
  bool suits_gpu(const Job& job) const override {
    const Shape shape = cells_of(job);
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies{}) >= 30'000 ||
           std::ranges::any_of(options.layers, [](Index width) { return width > 128; });
  }

  Lines check(const Job& /*job*/, const Device& device) const override {
    const SurrogateOutline outline = check_surrogate(family, device, options);
    Lines lines = lines_of(family.parameters);
    lines.emplace_back("network",
                       fmt::format("from {} to {}", counted(outline.columns, "parameter"),
                                   counted(outline.outputs, "value")));
    lines.emplace_back("work", fmt::format("{} of {}", counted(outline.solves, "solve"),
                                           counted(outline.nodes, "node")));
    lines.emplace_back("memory", "about " + describe_bytes(outline.bytes));
    for (const std::string& note : outline.notes) lines.emplace_back("note", note);
    return lines;
  }

  Learned train(const Job& /*job*/, const Device& device, const Watch& watch) const override {
    SurrogateOptions watched = options;
    watched.progress = watch.progress;
    watched.activity = watch.activity;
    try {
      return learned(train_surrogate(family, device, watched), "");
    } catch (const DivergedSurrogate& error) {
      return learned(error.last_converged(), error.what());
    }
  }

  Family family;
  SurrogateOptions options;

 private:
  Learned learned(const TrainedSurrogate& result, std::string failure) const {
    const auto write = [result](const std::filesystem::path& folder, const std::string& title,
                                const OutputChoice& choice) {
      if (choice.png) result.draw_worst(folder, title);
      if (choice.png && result.steps.size() > 1)
        draw_convergence(folder / "convergence.png", {{"loss", result.steps, result.history}},
                         title, "step", "validation loss");
      return "worst_error.png";
    };
    return {figures_of(result, options),
            summary_of(result, options),
            result.notes,
            result.model,
            std::bind_front(&Surrogate::save, result.model),
            write,
            std::move(failure)};
  }
};

}  // namespace

void read_surrogate(const Entry& root, ProblemReader& reader, Job& job) {
  const auto learner = std::make_shared<SurrogateLearner>();
  Family& family = learner->family;
  read_family_parameters(
      root.required("parameters", "add [parameters] with ranges, such as load = [10, 100]"),
      family);
  for (const Entry& list : {root["mesh"]["size"], root["mesh"]["origin"], root["mesh"]["cells"],
                            root["grid"]["cells"]}) {
    for (const Entry& item : list.items()) {
      try {
        item.number();
      } catch (const InputError&) {
        item.refuse(
            R"(must be a number; parameters go in a grid's spacing, or a mesh's map = ["L * x", "y"])");
      }
    }
  }
  reader.keep_formulas();
  read_problem(root, reader, job, {"model", "training", "network"});
  family.numbers = reader.formulas();
  family.problem = job.problem;
  family.mesh = job.mesh;
  for (const Entry& axis : root["mesh"]["map"].items()) family.map.push_back(axis.text());

  SurrogateOptions& options = learner->options;
  read_options(root, options);
  options.solver = job.options.solver;
  if (root["output"].allow({"fields", "formats"})["fields"]) options.fields = job.output.fields;
  if (root["output"]["fields"] && options.fields.empty())
    root["output"]["fields"].refuse("must name a field to learn");
  job.learner = learner;
}

}  // namespace fieldgrad
