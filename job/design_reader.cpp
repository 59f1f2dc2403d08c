// The keys of `optimize`.
#include "job/problem_reader.hpp"

namespace fieldgrad {

void read_optimization(const Entry& root, ProblemReader& reader, Job& job) {
  if (job.task != Task::optimize) {
    for (const std::string key : {"design", "load_case"}) {
      if (root[key])
        throw InputError(root[key].place(),
                         key + " is for task = \"optimize\"; set the task, or leave it out");
    }
    return;
  }
  if (job.mesh) throw InputError(root["mesh"].place(), "a design needs a [grid], not a [mesh]");
  root["output"].allow({"formats"});
  OptimizeOptions& options = job.design;
  options.solver = job.options.solver;

  const Entry design =
      root.required("design", "add [design] with volume, such as 0.3")
          .allow({"volume", "filter_radius", "solid", "empty", "floor", "threshold", "network"});
  options.volume = design.required("volume", "give the share that it may fill").number();
  if (design["filter_radius"]) options.filter_radius = design["filter_radius"].number();
  if (design["solid"]) options.solid = reader.value(design["solid"]);
  if (design["empty"]) options.empty = reader.value(design["empty"]);
  if (design["floor"]) options.floor = design["floor"].number();
  if (design["threshold"]) options.threshold = design["threshold"].flag();
  if (design["network"]) options.network = design["network"].flag();

  options.basis = job.basis;
  const Entry optimizer = root["optimizer"].allow({"iterations", "tolerance"});
  if (optimizer["iterations"]) options.iterations = optimizer["iterations"].count();
  if (optimizer["tolerance"]) options.tolerance = optimizer["tolerance"].number();

  for (const Entry& entry : root["load_case"].items()) {
    entry.allow({"fix", "load", "weight"});
    DesignCase& own = options.cases.emplace_back();
    if (entry["weight"]) own.weight = entry["weight"].number();
    for (const Entry& load : entry["load"].items()) own.loads.push_back(reader.load(load));
    for (const Entry& fix : entry["fix"].items()) own.fixes.push_back(reader.fix(fix));
  }
}

}  // namespace fieldgrad
