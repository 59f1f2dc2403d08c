#include "job/design_json.hpp"

namespace fieldgrad {

nlohmann::ordered_json to_json(const Job& job, const Device& device, const Optimized& result) {
  nlohmann::ordered_json json = heading(job, device);
  json["grid"] = {{"cells", result.grid.cells},
                  {"spacing", result.grid.spacing},
                  {"origin", result.grid.origin}};
  json["design"] = {{"filter_radius", result.filter_radius},
                    {"floor", result.floor},
                    {"free_cells", result.free_cells},
                    {"solid_cells", result.solid_cells},
                    {"empty_cells", result.empty_cells}};
  json["compliance"] = result.compliance;
  json["compliances"] = result.compliances;
  json["volume"] = result.volume;
  json["greyness"] = result.greyness;
  json["converged"] = result.converged;
  json["iterations"] = result.history.size();
  json["history"] = result.history;
  json["solver_iterations"] = result.solver_iterations;
  json["notes"] = result.notes;
  const auto [model, setup, solve] = result.timings;
  json["timings"] = {{"model", model}, {"setup", setup}, {"solve", solve}};
  return json;
}

}  // namespace fieldgrad
