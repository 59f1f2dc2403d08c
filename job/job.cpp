#include "job/job.hpp"

#include "hidenn/axis.hpp"
#include "io/words.hpp"
#include "job/basis_reader.hpp"
#include "job/learning/learner.hpp"

namespace fieldgrad {
namespace {

const std::vector<std::string_view> task_names{"solve", "homogenize", "identify", "gradient",
                                               "adapt", "simulate",   "train",    "optimize"};
const std::vector<std::string_view> physics_names{"heat",        "elasticity", "thermoelasticity",
                                                  "neo-hookean", "acoustic",   "elastic-wave"};
const std::vector<std::string_view> model_names{"surrogate", "material-network", "neural-ode"};
constexpr std::size_t first_of_waves = 4;

void read_solver(const Entry& solver, Job& job) {
  solver.allow({"tolerance", "iterations", "steps", "method", "gauss_points"});
  SolverOptions& options = job.options.solver;
  if (solver["tolerance"]) options.tolerance = solver["tolerance"].number();
  if (solver["iterations"]) options.iterations = solver["iterations"].count();
  if (solver["steps"]) options.steps = solver["steps"].count();
  if (const Entry points = solver["gauss_points"]) {
    if (!job.mesh || job.task == Task::adapt)
      points.refuse("is for a mesh whose nodes stay where they are; leave it out");
    options.gauss_points = points.count();
  }
  if (!solver["method"]) return;
  options.method =
      static_cast<LinearMethod>(solver["method"].choice({"auto", "direct", "iterative"}));
  if (options.method == LinearMethod::direct && !job.mesh)
    solver["method"].refuse("is for meshes; a grid is solved by multigrid");
}

void read_order(const Entry& basis, Job& job) {
  if (!basis) return;
  if (job.mesh) basis.refuse("is for a [grid]; on a mesh, leave it out");
  if (job.task != Task::solve && job.task != Task::optimize)
    basis.refuse(R"(is for task = "solve" or "optimize"; leave it out)");
  job.basis = read_basis(basis);
  check(job.basis, {}, job.problem.sources);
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
            : job.task != Task::homogenize && std::ranges::count(usual, available[n]) > 0;
    if (wanted) choice.fields.push_back(available[n]);
  }

  read_formats(output["formats"], job);
}

}  // namespace

void read_formats(const Entry& formats, Job& job) {
  if (!formats) return;
  OutputChoice& choice = job.output;
  const std::array flags{&choice.npy, &choice.vtk, &choice.vtk, &choice.png, &choice.segy};
  std::vector<std::string_view> names{"npy", "vti", "vtu", "png"};
  if (job.waves) names.emplace_back("segy");
  for (bool* flag : flags) *flag = false;
  for (const Entry& item : formats.items()) *flags.at(item.choice(names)) = true;
}

OutputChoice meaningful(OutputChoice choice, const Job& job, const Identification& result) {
  if (std::ranges::all_of(result.unknowns, &Estimate::determined)) return choice;
  const auto needs_moduli = [](Field field) {
    return field == Field::stress || field == Field::principal_stress ||
           field == Field::von_mises || field == Field::energy_density || field == Field::heat_flux;
  };
  std::erase_if(choice.fields, needs_moduli);
  if (needs_moduli(choice.picture))
    choice.picture =
        job.problem.physics == Physics::heat ? Field::temperature : Field::principal_strain;
  return choice;
}

std::string_view name_of(Task task) { return task_names[static_cast<std::size_t>(task)]; }
std::string_view physics_of(const Job& job) {
  if (job.learner && !job.learner->has_physics()) return "";
  if (job.training) return physics_names[first_of_waves];
  return physics_names[job.waves
                           ? first_of_waves + static_cast<std::size_t>(job.waves->survey.physics)
                           : static_cast<std::size_t>(job.problem.physics)];
}

void read_problem(const Entry& root, ProblemReader& reader, Job& job,
                  const std::vector<std::string_view>& own_keys) {
  std::vector<std::string_view> keys{
      "task",      "physics",  "plane",      "thickness", "reference_temperature",
      "boundary",  "cases",    "area",       "grid",      "mesh",
      "exact",     "material", "fix",        "load",      "solver",
      "output",    "measured", "experiment", "optimizer", "design",
      "load_case", "basis",    "parameters"};
  keys.insert(keys.end(), own_keys.begin(), own_keys.end());
  root.allow(keys);
  Problem& problem = job.problem;
  problem.physics = static_cast<Physics>(
      root.required("physics", "give one such as physics = \"elasticity\" above the first [table]")
          .choice(physics_names));
  if (root["plane"]) problem.plane = static_cast<Plane>(root["plane"].choice({"stress", "strain"}));
  if (root["thickness"]) problem.thickness = reader.number(root["thickness"]);
  if (root["reference_temperature"]) {
    problem.reference_temperature = reader.number(root["reference_temperature"]);
  } else if (problem.physics == Physics::thermoelasticity && job.task != Task::homogenize) {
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
  read_mesh(root, reader, job);
  read_solver(root["solver"], job);
  if (job.task == Task::train || !read_separated(root, reader, job)) {
    read_order(root["basis"], job);
    if (std::ranges::count(own_keys, "output") == 0) read_output(root["output"], job);
  }

  for (const Entry& entry : root["material"].items())
    problem.materials.push_back(reader.material(entry));
  for (const Entry& entry : root["fix"].items()) problem.fixes.push_back(reader.fix(entry));
  for (const Entry& entry : root["load"].items()) problem.loads.push_back(reader.load(entry));
  if (!job.mesh)
    reader.read_grid(
        root.required("grid", "add a [grid] with spacing, and cells or an image; or a [mesh]"));
  read_optimization(root, reader, job);
  read_adaptation(root, reader, job);
}

Job read_job(const std::filesystem::path& file) {
  return read_job(Statement{parse_file(file), file});
}

Job read_job(const Statement& statement) {
  Job job;
  job.file = statement.file;
  job.inputs = {statement.file};
  const Entry root(statement, job.problem.sources);
  if (root["task"]) job.task = static_cast<Task>(root["task"].choice(task_names));
  const std::size_t physics = root["physics"] ? root["physics"].choice(physics_names) : 0;
  const bool waves = physics >= first_of_waves;
  ProblemReader reader(job);
  if (job.task == Task::train) {
    if (physics > first_of_waves || (root["recordings"] && !waves))
      root.required("physics", "give physics = \"acoustic\"")
          .refuse("cannot be trained on recordings; use \"acoustic\"");
    const std::array readers{read_surrogate, read_material_network, read_neural_ode};
    const std::size_t model = root["model"] ? root["model"].choice(model_names) : 0;
    (waves ? read_training : readers.at(model))(root, reader, job);
    return job;
  }
  for (const std::string key : {"recordings", "training", "network", "model", "trajectories"}) {
    if (root[key])
      throw InputError(root[key].place(),
                       key + " is for task = \"train\"; set the task, or leave it out");
  }
  if (waves && !root["task"]) job.task = Task::simulate;
  if (!fits(job.task) && root["physics"] && waves != (job.task == Task::simulate))
    root["task"].refuse(
        waves
            ? "is not for waves, which take \"simulate\", \"gradient\", \"identify\" and \"train\""
            : "is for physics = \"acoustic\" or \"elastic-wave\"; use \"solve\"");
  for (const char* key : {"measured", "experiment", "optimizer"}) {
    if (root[key] && !fits(job.task) &&
        ((job.task != Task::adapt && job.task != Task::optimize) ||
         key != std::string("optimizer")))
      throw InputError(
          root[key].place(),
          std::string(key) +
              " is for task = \"identify\" or \"gradient\"; set the task, or leave it out");
  }
  if (waves) {
    job.waves.emplace().survey.physics = static_cast<WavePhysics>(physics - first_of_waves);
    read_survey(root, reader, job);
    return job;
  }
  if (root["wave"] || root["shot"])
    root.required("physics", "give physics = \"acoustic\" above the first [table]")
        .refuse("has no [wave] and no [[shot]]");
  read_problem(root, reader, job);
  if (fits(job.task)) read_identification(root, reader, job);
  return job;
}

}  // namespace fieldgrad
