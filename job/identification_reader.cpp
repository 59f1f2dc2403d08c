#include <fmt/format.h>

#include "fieldgrad/io/points.hpp"
#include "io/words.hpp"
#include "job/problem_reader.hpp"
#include "model/geometry.hpp"

namespace fieldgrad {
namespace {

std::optional<double> optional_number(const Entry& entry) {
  return entry ? std::optional(entry.number()) : std::nullopt;
}

PointLayout layout_of(const Entry& measured) {
  PointLayout layout{.origin = measured["origin"].numbers()};
  if (measured["scale"]) layout.scale = measured["scale"].number();
  if (measured["y_down"]) layout.y_down = measured["y_down"].flag();
  const std::vector<std::string_view> roles{"x",  "y",  "z",           "ux",
                                            "uy", "uz", "temperature", "valid"};
  const Entry columns = measured["columns"];
  columns.allow(roles);
  for (const std::string_view role : roles) {
    if (const Entry column = columns[role])
      layout.columns[std::string(role)] =
          column.is_text() ? column.text() : std::to_string(column.integer());
  }
  return layout;
}

std::vector<MeasuredReaction> reactions_of(const Entry& list, bool heat, ProblemReader& reader) {
  const std::vector<std::string_view> components =
      heat ? std::vector<std::string_view>{"heat"} : std::vector<std::string_view>{"x", "y", "z"};
  std::vector<std::string_view> keys = components;
  keys.emplace_back("on");
  std::vector<MeasuredReaction> reactions;
  for (const Entry& entry : list.items()) {
    const Selection on = reader.selection(
        entry.allow(keys).required("on", "name the support, such as on = \"ymax\""));
    const std::size_t before = reactions.size();
    for (int c = 0; c < std::ssize(components); ++c) {
      if (const Entry value = entry[components[c]]) reactions.push_back({on, c, value.number()});
    }
    if (reactions.size() == before)
      entry.refuse(fmt::format("has no value; give one such as {} = 100", components[0]));
  }
  return reactions;
}

// From an array whose rows have a position, and then its values.
Points points_of(const Entry& entry, Index dimension, Index components) {
  const NdArray& table = *entry.array();
  const Index rows = table.shape().front(), columns = dimension + components;
  if (table.shape() != Shape{rows, columns})
    entry.refuse(
        fmt::format("has shape {}, but needs (n, {}): {} for the position, and then the values",
                    describe_shape(table.shape()), columns, dimension));
  const auto part = [&](Index first, Index count) {
    const NdArray some({rows, count}, Type::float64);
    for (Index n = 0; n < some.size(); ++n)
      some.values<double>()[n] = table[n / count * columns + first + n % count];
    return some;
  };
  return {part(0, dimension), part(dimension, components)};
}

Measured read_measured(const Entry& entry, ProblemReader& reader, Job& job) {
  const bool heat = job.problem.physics == Physics::heat;
  const char* field = heat ? "temperature" : "displacement";
  entry.allow({"points", field, "on", "columns", "scale", "y_down", "origin", "outside",
               "remove_rigid_motion", "finite_rotation", "reactions", "noise", "reaction_noise"});
  Measured measured{.reactions = reactions_of(entry["reactions"], heat, reader),
                    .noise = optional_number(entry["noise"]),
                    .reaction_noise = optional_number(entry["reaction_noise"])};
  if (entry[field]) measured.field = reader.array(entry[field]);
  if (entry["on"] && job.mesh)
    entry["on"].refuse(
        "is for grids; on a mesh, give the points' positions, or NaN for nodes that were not "
        "measured");
  if (entry["on"]) measured.side = lower_case(trimmed(entry["on"].text()));
  if (entry["outside"]) measured.drop_outside = entry["outside"].choice({"refuse", "drop"}) == 1;
  if (entry["remove_rigid_motion"])
    measured.remove_rigid_motion = entry["remove_rigid_motion"].flag();
  if (entry["finite_rotation"]) measured.finite_rotation = entry["finite_rotation"].flag();

  PointLayout layout = layout_of(entry);
  job.point_scales.push_back(heat ? 1 : layout.scale);
  const Entry points = entry["points"];
  const int dimension = !points    ? 0
                        : job.mesh ? job.mesh.dimension()
                                   : Geometry(job.problem).dimension();
  if (points.array() != nullptr) {
    measured.points = points_of(points, dimension, heat ? 1 : dimension);
  } else if (points) {
    const std::filesystem::path path = reader.input(points);
    if (measured.side.starts_with('z') && dimension == 3) layout.columns.try_emplace("z", "");
    measured.points = points.blame([&] {
      return read_points(path, dimension, heat ? Quantity::temperature : Quantity::displacement,
                         layout);
    });
    return measured;
  }
  for (const char* key : {"columns", "scale", "y_down", "origin"}) {
    if (entry[key])
      entry[key].refuse("applies to a file of points, and there is none; leave it out");
  }
  return measured;
}

void read_optimizer(const Entry& entry, Job& job) {
  entry.allow({"iterations", "tolerance", "method", "regulariser", "smoothing"});
  read_fit_options(entry, job.fit);
  if (entry["method"])
    job.method = static_cast<Method>(entry["method"].choice({"measurements", "equilibrium"}));
}

}  // namespace

void read_fit_options(const Entry& optimizer, FitOptions& options) {
  if (optimizer["iterations"]) options.iterations = optimizer["iterations"].count();
  if (optimizer["tolerance"]) options.tolerance = optimizer["tolerance"].number();
  if (optimizer["smoothing"]) options.smoothing = optimizer["smoothing"].number();
  if (optimizer["regulariser"])
    options.regulariser = static_cast<Regulariser>(
        optimizer["regulariser"].choice({"total-variation", "sharp", "none"}));
}

void read_identification(const Entry& root, ProblemReader& reader, Job& job) {
  read_optimizer(root["optimizer"], job);
  if (!root["experiment"]) {
    const Entry measured =
        root.required("measured", "add [measured], with points = \"FILE.csv\" or a field on nodes");
    job.experiments.push_back({.measured = read_measured(measured, reader, job)});
    return;
  }
  if (root["measured"])
    throw InputError(
        root["measured"].place(),
        "with [[experiment]], give each its own [experiment.measured] in place of [measured]");
  for (const Entry& entry : root["experiment"].items()) {
    entry.allow({"fix", "load", "nodal_loads", "measured"});
    Experiment experiment;
    for (const Entry& fix : entry["fix"].items()) experiment.fixes.push_back(reader.fix(fix));
    for (const Entry& load : entry["load"].items()) experiment.loads.push_back(reader.load(load));
    if (entry["nodal_loads"]) experiment.nodal_loads = reader.array(entry["nodal_loads"]);
    experiment.measured = read_measured(
        entry.required("measured", "add [experiment.measured] below it"), reader, job);
    job.experiments.push_back(std::move(experiment));
  }
}

}  // namespace fieldgrad
