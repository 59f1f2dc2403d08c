#include "cli/job.hpp"

#include <fmt/format.h>

#include <climits>

#include "cli/entry.hpp"
#include "fieldgrad/io/image.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/model/image_ops.hpp"
#include "io/words.hpp"

namespace fieldgrad::cli {
namespace {

const std::vector<std::string_view> task_names{"solve", "homogenize"};
const std::vector<std::string_view> physics_names{"heat", "elasticity", "thermoelasticity",
                                                  "neo-hookean"};

Matrix diagonal(const std::vector<double>& entries) {
  Matrix rows(entries.size(), std::vector<double>(entries.size()));
  for (std::size_t n = 0; n < entries.size(); ++n) rows[n][n] = entries[n];
  return rows;
}

std::string condition(const Entry& entry) {
  if (trimmed(entry.text()).empty()) entry.refuse("is empty; give a condition such as \"x < 0.1\"");
  return entry.text();
}

Selection selection(const Entry& entry) {
  if (entry.is_table()) {
    return where(condition(
        entry.allow({"where"}).required("where", "give a condition such as \"x < 0.1\"")));
  }
  Selection sides;
  for (const Entry& side : entry.items()) sides.sides.push_back(lower_case(trimmed(side.text())));
  return sides;
}

Orthotropic orthotropic(const Entry& entry) {
  entry.allow({"E1", "E2", "E3", "nu12", "nu13", "nu23", "G12", "G13", "G23"});
  const auto get = [&](std::string_view key) {
    return entry[key] ? std::optional(entry[key].number()) : std::nullopt;
  };
  return {get("E1"),   get("E2"),  get("E3"),  get("nu12"), get("nu13"),
          get("nu23"), get("G12"), get("G13"), get("G23")};
}

void read_solver(const Entry& solver, Job& job) {
  solver.allow({"tolerance", "iterations", "steps"});
  SolverOptions& options = job.options.solver;
  const auto count = [](const Entry& entry) {
    return static_cast<int>(std::clamp<std::int64_t>(entry.integer(), INT_MIN, INT_MAX));
  };
  if (solver["tolerance"]) options.tolerance = solver["tolerance"].number();
  if (solver["iterations"]) options.iterations = count(solver["iterations"]);
  if (solver["steps"]) options.steps = count(solver["steps"]);
}

void read_output(const Entry& output, Job& job) {
  output.allow({"fields", "formats", "picture"});
  const Physics physics = job.problem.physics;
  const std::vector<Field> available = fields_of(physics);
  std::vector<std::string_view> names(available.size());
  std::ranges::transform(available, names.begin(), [](Field field) { return name_of(field); });

  OutputChoice& choice = job.output;
  choice.picture = physics == Physics::heat ? Field::temperature : Field::von_mises;
  if (output["picture"]) choice.picture = available[output["picture"].choice(names)];

  names.emplace_back("all");
  std::vector<std::size_t> picked;
  for (const Entry& item : output["fields"].items()) picked.push_back(item.choice(names));
  const std::vector<Field> usual{Field::displacement, Field::temperature, Field::stress,
                                 Field::strain,       Field::von_mises,   Field::heat_flux};
  for (std::size_t n = 0; n < available.size(); ++n) {
    const bool wanted =
        output["fields"]
            ? std::ranges::count(picked, n) + std::ranges::count(picked, available.size()) > 0
            : job.task == Task::solve && std::ranges::count(usual, available[n]) > 0;
    if (wanted) choice.fields.push_back(available[n]);
  }

  if (!output["formats"]) return;
  const std::array formats{&choice.npy, &choice.vti, &choice.png};
  for (bool* format : formats) *format = false;
  for (const Entry& item : output["formats"].items())
    *formats.at(item.choice({"npy", "vti", "png"})) = true;
}

// The parts of the file that may name other files.
class ProblemReader {
 public:
  explicit ProblemReader(Job& job) : job_(job), problem_(job.problem) {}

  void read_grid(const Entry& grid) {
    grid.allow({"cells", "spacing", "origin", "image", "type", "byte_order", "header_bytes", "crop",
                "smooth", "thresholds"});
    problem_.grid = {grid["cells"].integers(), grid["spacing"].numbers(), grid["origin"].numbers()};
    problem_.thresholds = grid["thresholds"].numbers();
    if (grid["image"]) {
      read_image_of(grid);
    } else {
      for (const char* key :
           {"type", "byte_order", "header_bytes", "crop", "smooth", "thresholds"}) {
        if (grid[key])
          grid[key].refuse("applies to an image, and there is none; give image, or leave it out");
      }
    }
    if (problem_.grid.spacing.empty())
      grid.required("spacing", "give the size of a cell, such as spacing = 0.001");
  }

  Material material(const Entry& entry) {
    entry.allow({"label", "where", "void", "E", "nu", "conductivity", "expansion", "orthotropic",
                 "stiffness", "orientation"});
    Material m{.label = entry["label"].integers(),
               .E = value(entry["E"]),
               .nu = value(entry["nu"]),
               .stiffness = entry["stiffness"].matrix()};
    if (entry["where"]) m.where = condition(entry["where"]);
    if (entry["void"]) m.is_void = entry["void"].flag();
    if (entry["orthotropic"]) m.orthotropic = orthotropic(entry["orthotropic"]);
    scalar_or_tensor(entry["conductivity"], m.conductivity, m.conductivity_tensor);
    scalar_or_tensor(entry["expansion"], m.expansion, m.expansion_tensor);
    if (entry["orientation"]) m.orientation = orientation(entry["orientation"]);
    return m;
  }

  Fix fix(const Entry& entry) {
    entry.allow({"on", "ux", "uy", "uz", "temperature"});
    return {selection(entry["on"]), value(entry["ux"]), value(entry["uy"]), value(entry["uz"]),
            value(entry["temperature"])};
  }

  Load load(const Entry& entry) {
    entry.allow({"on", "traction", "pressure", "force", "flux", "convection", "body", "source"});
    Load result{selection(entry["on"]), vector(entry["traction"]), value(entry["pressure"]),
                vector(entry["force"]), value(entry["flux"]),      std::nullopt,
                vector(entry["body"]),  value(entry["source"])};
    if (const Entry convection = entry["convection"]) {
      convection.allow({"coefficient", "ambient"});
      result.convection = {value(convection["coefficient"]), value(convection["ambient"])};
    }
    return result;
  }

 private:
  std::filesystem::path input(const Entry& entry) {
    if (entry.text().empty()) entry.refuse("is empty; give a path, from the problem file's folder");
    return job_.inputs.emplace_back(job_.file.parent_path() / entry.text());
  }

  NdArray array(const Entry& file) {
    const std::filesystem::path path = input(file);
    return file.blame([&] { return read_npy(path); });
  }

  static Entry file_of(const Entry& entry) {
    return entry.allow({"file"}).required("file", "name a .npy file");
  }

  Value value(const Entry& entry) {
    if (!entry) return {};
    if (entry.is_text()) return entry.text();
    if (entry.is_table()) return {array(file_of(entry)), file_of(entry).text()};
    if (entry.is_list())
      entry.refuse("must be one number, an expression in quotes, or { file = \"...\" }");
    return entry.number();
  }

  std::vector<Value> vector(const Entry& entry) {
    std::vector<Value> components;
    if (entry.is_table()) {
      const NdArray whole = array(file_of(entry));
      const Index count = whole.shape().empty() ? 0 : whole.shape().back();
      if (count != 2 && count != 3) {
        file_of(entry).refuse(
            fmt::format("has shape {}, but its last axis must hold the 2 or 3 components",
                        describe_shape(whole.shape())));
      }
      for (Index c = 0; c < count; ++c)
        components.emplace_back(whole.component(c), "each component of " + file_of(entry).text());
    } else if (entry) {
      if (!entry.is_list() || entry.items().empty())
        entry.refuse("must be a list with one value per axis, such as [0, -1, 0]");
      for (const Entry& item : entry.items()) components.push_back(value(item));
    }
    return components;
  }

  void scalar_or_tensor(const Entry& entry, Value& scalar, Matrix& tensor) {
    if (!entry.is_list()) {
      scalar = value(entry);
    } else {
      tensor = std::ranges::any_of(entry.items(), &Entry::is_list) ? entry.matrix()
                                                                   : diagonal(entry.numbers());
    }
  }

  Orientation orientation(const Entry& entry) {
    if (!entry.is_table() && !entry.is_list()) return {.euler = {entry.number(), 0, 0}};
    entry.allow({"euler", "axes"});
    Orientation result{.axes = entry["axes"].matrix()};
    if (entry["euler"].is_table()) {
      result.euler_by_label = array(file_of(entry["euler"]));
    } else {
      result.euler = entry["euler"].numbers();
    }
    return result;
  }

  static RawLayout raw_layout(const Entry& grid) {
    RawLayout layout{.cells = grid["cells"].integers()};
    if (grid["type"]) {
      std::vector<std::string_view> names;
      for (int type = 0; type <= static_cast<int>(Type::float64); ++type)
        names.push_back(name_of(static_cast<Type>(type)));
      layout.type = static_cast<Type>(grid["type"].choice(names));
    }
    if (grid["byte_order"]) layout.big_endian = grid["byte_order"].choice({"little", "big"}) == 1;
    if (grid["header_bytes"]) layout.header_bytes = grid["header_bytes"].integer();
    return layout;
  }

  void read_image_of(const Entry& grid) {
    const std::filesystem::path path = input(grid["image"]);
    const RawLayout layout = raw_layout(grid);
    Image image = grid["image"].blame([&] {
      return read_image(path, layout,
                        grid["thresholds"] ? Colours::to_brightness : Colours::refuse);
    });
    job_.inputs.insert(job_.inputs.end(), image.files.begin(), image.files.end());
    Grid& out = problem_.grid;
    if (out.spacing.empty()) out.spacing = image.spacing;

    // A stated size is that of the file, before any cropping.
    if (!out.cells.empty() && image.values.shape() != out.cell_shape()) {
      grid["cells"].refuse(
          fmt::format("needs an image of shape {}, but it has shape {}; images are (z, y, x), and "
                      "cells may be left out",
                      describe_shape(out.cell_shape()), describe_shape(image.values.shape())));
    }
    out.cells.clear();
    if (const Entry ranges = grid["crop"]) {
      std::vector<std::array<Index, 2>> kept;
      for (const Entry& range : ranges.items()) {
        const std::vector<Index> ends = range.integers();
        if (ends.size() != 2)
          ranges.refuse("must give [first, end] for each axis, in x, y, z order");
        kept.push_back({ends[0], ends[1]});
      }
      image.values = ranges.blame([&] { return crop(image.values, kept); });
      for (std::size_t d = 0; d < std::min(image.origin.size(), image.spacing.size()); ++d) {
        image.origin[d] += static_cast<double>(kept[d][0]) * image.spacing[d];
      }
    }
    if (const Entry deviation = grid["smooth"]) {
      const bool labelled = std::ranges::any_of(problem_.materials,
                                                [](const Material& m) { return !m.label.empty(); });
      if (labelled && problem_.thresholds.empty())
        deviation.refuse(
            "blurs labels into grey values; give thresholds to turn those into labels again");
      const std::vector<double> cells = deviation.numbers();
      image.values = deviation.blame([&] { return smooth(image.values, cells); });
    }
    // The file's origin is in the units of the file's spacing.
    if (out.origin.empty() && !grid["spacing"]) out.origin = image.origin;
    problem_.image = image.values;
  }

  Job& job_;
  Problem& problem_;
};

}  // namespace

std::string_view name_of(Task task) { return task_names[static_cast<std::size_t>(task)]; }
std::string_view name_of(Physics physics) {
  return physics_names[static_cast<std::size_t>(physics)];
}

Job read_job(const std::filesystem::path& file) {
  const toml::table table = parse_file(file);
  Job job;
  job.file = file;
  job.inputs = {file};
  Problem& problem = job.problem;
  const Entry root(table, file.string(), problem.sources);
  if (root["task"]) job.task = static_cast<Task>(root["task"].choice(task_names));
  root.allow({"task", "physics", "plane", "thickness", "reference_temperature", "boundary", "cases",
              "grid", "material", "fix", "load", "solver", "output"});
  problem.physics = static_cast<Physics>(
      root.required("physics", "give one such as physics = \"elasticity\" above the first [table]")
          .choice(physics_names));
  if (root["plane"]) problem.plane = static_cast<Plane>(root["plane"].choice({"stress", "strain"}));
  if (root["thickness"]) problem.thickness = root["thickness"].number();
  if (root["reference_temperature"]) {
    problem.reference_temperature = root["reference_temperature"].number();
  } else if (problem.physics == Physics::thermoelasticity && job.task == Task::solve) {
    root.required("reference_temperature",
                  "give the temperature at which there is no thermal strain");
  }
  for (const char* key : {"boundary", "cases"}) {
    if (root[key] && job.task != Task::homogenize)
      root[key].refuse("is for task = \"homogenize\"; leave it out");
  }
  if (root["boundary"])
    job.options.boundary =
        static_cast<Boundary>(root["boundary"].choice({"periodic", "prescribed"}));
  for (const Entry& name : root["cases"].items())
    job.options.cases.push_back(lower_case(name.text()));
  read_solver(root["solver"], job);
  read_output(root["output"], job);

  ProblemReader reader(job);
  for (const Entry& entry : root["material"].items())
    problem.materials.push_back(reader.material(entry));
  for (const Entry& entry : root["fix"].items()) problem.fixes.push_back(reader.fix(entry));
  for (const Entry& entry : root["load"].items()) problem.loads.push_back(reader.load(entry));
  reader.read_grid(root.required("grid", "add a [grid] with spacing, and cells or an image"));
  return job;
}

}  // namespace fieldgrad::cli
