#include "job/training_json.hpp"

namespace fieldgrad {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Score& score) {
  return {{"recordings", score.labels.size()},
          {"accuracy", score.accuracy},
          {"confusion", score.confusion}};
}

}  // namespace

Json to_json(const Job& job, const Device& device, const Trained& result, double seconds) {
  const Design& design = result.classifier.design();
  const Shape& shape = design.material.shape();
  const auto [width, height] = result.plan.points;
  Json json = heading(job, device);
  json["classes"] = design.classes;
  json["train"] = to_json(result.train);
  json["test"] = result.test.labels.empty() ? Json() : to_json(result.test);
  json["grid"] = {{"points", {shape[1], shape[0]}}, {"spacing", {design.spacing, design.spacing}}};
  json["design"] = {
      {"velocities", design.velocities},
      {"size",
       {design.spacing * static_cast<double>(width), design.spacing * static_cast<double>(height)}},
      {"filter_radius", result.plan.filter_radius},
      {"highest_frequency", design.highest_frequency},
      {"source", design.source},
      {"probes", design.probes}};
  json["iterations"] = result.history.size();
  json["history"] = result.history;
  json["notes"] = result.plan.notes;
  json["timings"] = {{"solve", seconds}};
  return json;
}

}  // namespace fieldgrad
