// task = "train" with model = "material-network".
#include "fieldgrad/surrogate/material.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/points.hpp"
#include "job/learning/learner.hpp"
#include "kernels/text.hpp"
#include "model/geometry.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* table_name = "test_errors.csv";
constexpr const char* picture_name = "test_errors.png";

Json to_json(const MaterialErrors& errors) {
  return {{"samples", errors.norm.size()},
          {"mean_error", errors.mean_norm},
          {"max_error", std::ranges::max(errors.norm)},
          {"mean_worst_strain_error", errors.mean_worst_strain},
          {"max_worst_strain_error", std::ranges::max(errors.worst_strain)}};
}

std::string write_errors(const MaterialErrors& errors, const fs::path& folder,
                         const std::string& title, const OutputChoice& choice) {
  const Index count = std::ssize(errors.norm);
  std::vector<double> rows;
  for (Index n = 0; n < count; ++n)
    rows.insert(rows.end(), {errors.contrast[n], errors.norm[n], errors.worst_strain[n]});
  write_table(folder / table_name, {"contrast", "error", "worst_strain_error"}, {{count, 3}, rows});
  if (!choice.png) return "";
  std::vector<Series> series{{"in the norm", {}, errors.norm},
                             {"for the worst strain", {}, errors.worst_strain}};
  for (Series& own : series) {
    std::ranges::sort(own.y);
    for (Index n = 1; n <= count; ++n) own.x.push_back(static_cast<double>(n));
  }
  draw_convergence(folder / picture_name, series, title, "test pairs, by their error",
                   "relative error");
  return picture_name;
}

class MaterialLearner final : public Learner {
 public:
  explicit MaterialLearner(MaterialNetworkOptions options) : options_(std::move(options)) {}

  std::string domain(const Job& job) const override {
    return fmt::format("{} cells", fmt::join(Geometry(job.problem).grid().cells, " x "));
  }

  std::vector<fs::path> files() const override { return {table_name, picture_name}; }

  Index shared_samples() const override { return options_.samples; }

  // A smaller image's solves would be all launches.
  bool suits_gpu(const Job& job) const override {
    return Geometry(job.problem).cells().count() >= 30'000;
  }

  Lines check(const Job& job, const Device& device) const override {
    const auto [first, second] = check_material_network(job.problem, device, options_);
    return {{"phases", fmt::format("{:.4g}% and {:.4g}% of the volume", 100 * first, 100 * second)},
            {"samples",
             fmt::format(
                 "{} homogenisations to train, {} to test, and about a third more for plasticity",
                 options_.samples, options_.test_samples)},
            {"network", fmt::format("up to {} leaves", 1 << options_.depth)}};
  }

  Learned train(const Job& job, const Device& device, const Watch& watch) const override {
    MaterialNetworkOptions options = options_;
    std::string activity;
    options.sampled = [&](int done) {
      watch.activity(activity = fmt::format("homogenising, {} done", counted(done, "sample")));
    };
    options.solver.progress = [&](const Progress& /*progress*/) { watch.activity(activity); };
    options.progress = [&](int iteration, double loss) {
      watch.progress ? watch.progress(iteration, loss) : watch.activity("training");
    };
    const TrainedMaterialNetwork trained = train_material_network(job.problem, device, options);
    const MaterialNetwork& network = trained.network;
    const MaterialErrors& test = trained.test;
    const Index leaves = network.parts().shape()[0] + 1;

    Learned learned{
        .figures = {{"model", "material-network"},
                    {"leaves", leaves},
                    {"iterations", trained.history.size()},
                    {"training", to_json(trained.training)},
                    {"validation", to_json(trained.validation)},
                    {"test", to_json(test)},
                    {"plastic_tree_test", to_json(trained.plastic_test)},
                    {"history", trained.history},
                    {"timings",
                     {{"samples", trained.sampling_seconds}, {"train", trained.training_seconds}}}},
        .summary = {{"network", fmt::format("{} leaves, after {}", leaves,
                                            counted(trained.history.size(), "iteration"))},
                    {"test error",
                     fmt::format("{:.2g}% in the mean of {}, and at most {:.2g}%",
                                 100 * test.mean_norm, counted(test.norm.size(), "unseen pair"),
                                 100 * std::ranges::max(test.norm))},
                    {"", fmt::format("{:.2g}% in the mean for each one's worst strain",
                                     100 * test.mean_worst_strain)},
                    {"", fmt::format("{:.2g}% in the mean for the tree that plasticity takes",
                                     100 * trained.plastic_test.mean_norm)}},
        .notes = trained.notes,
        .model = network,
        .save = [network](const fs::path& file) { network.save(file); },
        .write = std::bind_front(write_errors, test),
        .failure = trained.failure};
    if (const MaterialErrors& stated = trained.stated; !stated.norm.empty()) {
      learned.figures["stated"] = to_json(stated);
      learned.summary.emplace_back(
          "", fmt::format("{:.2g}% for the stated materials", 100 * stated.mean_norm));
    }
    return learned;
  }

 private:
  MaterialNetworkOptions options_;
};

}  // namespace

void read_material_network(const Entry& root, ProblemReader& reader, Job& job) {
  for (const char* key : {"mesh", "parameters", "measured", "experiment", "optimizer"}) {
    if (root[key]) root[key].refuse("is not for a material network; leave it out");
  }
  MaterialNetworkOptions options;
  job.options.solver = options.solver;
  read_problem(root, reader, job, {"model", "training", "network", "output"});
  options.solver = job.options.solver;
  read_formats(root["output"].allow({"formats"})["formats"], job);

  const Entry training = root["training"];
  training.allow({"samples", "test_samples", "seed", "contrast", "iterations", "tolerance"});
  if (training["samples"]) options.samples = training["samples"].count();
  if (training["test_samples"]) options.test_samples = training["test_samples"].count();
  if (training["seed"]) options.seed = training["seed"].integer();
  if (training["iterations"]) options.iterations = training["iterations"].count();
  if (training["tolerance"]) options.tolerance = training["tolerance"].number();
  if (const Entry contrast = training["contrast"]) {
    const std::vector<double> ends = contrast.numbers();
    if (ends.size() != 2) contrast.refuse("must be [lowest, highest]");
    if (std::ranges::any_of(job.problem.materials, &Material::is_void))
      contrast.refuse("is for two solids; with a void, leave it out");
    options.contrast = {ends[0], ends[1]};
  }
  if (const Entry depth = root["network"].allow({"depth"})["depth"]) options.depth = depth.count();
  job.learner = std::make_shared<MaterialLearner>(options);
}

}  // namespace fieldgrad
