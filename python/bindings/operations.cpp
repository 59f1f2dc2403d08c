#include "python/bindings/operations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "fdrnn/layout.hpp"
#include "fdrnn/medium.hpp"
#include "model/geometry.hpp"

namespace fieldgrad::python {
namespace {

using Names = std::vector<std::string>;

Shape with_first(Index count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

Var take(Inputs& inputs, const std::string& name) {
  auto entry = inputs.extract(name);
  return entry ? entry.mapped() : Var();
}

template <class Find>
std::vector<Var> each(const Names& names, const Find& find) {
  std::vector<Var> all(names.size());
  std::ranges::transform(names, all.begin(), find);
  return all;
}

Var derive(const Response& response, const std::string& name) {
  if (name == "internal_forces") return response.internal_forces();
  if (name == "imbalance") return response.imbalance();
  if (name == "reactions") return response.reactions();
  if (name == "heat_flows") return response.heat_flows();
  for (const Field field : fields_of(Physics::thermoelasticity)) {
    if (name == name_of(field)) return response.field(field);
  }
  return response.nodal_values();
}

template <class Network>
std::vector<Var> evaluate_on(Network& network, Inputs& inputs, const Names& outputs) {
  const Var given = take(inputs, "nodal_values");
  std::optional<Response> kept;
  const auto response = [&]() -> const Response& {
    return kept ? *kept : kept.emplace(given ? network.at(given, inputs) : network.solve(inputs));
  };
  return each(outputs, [&](const std::string& name) {
    if (std::is_same_v<Network, BasisNetwork> && name == "potential_energy")
      return BasisNetwork::potential_energy(response());
    if constexpr (std::is_same_v<Network, MeshNetwork>) {
      const auto values = [&] { return given ? given : response().nodal_values(); };
      if (name == "strain_energy") return network.strain_energy(values(), inputs);
      if (name == "potential_energy") return network.potential_energy(values(), inputs);
      if (name == "with_supports") return network.with_supports(values(), inputs);
      if (name == "volumes")
        return network.volumes(inputs.contains(positions_key) ? inputs.at(positions_key)
                                                              : network.positions());
    }
    return name == "free_values" ? Var(network.free_values()) : derive(response(), name);
  });
}

std::vector<Var> evaluate_on(WaveNetwork& network, Inputs& inputs, const Names& outputs) {
  WaveInputs given{.wavelets = take(inputs, "wavelets"),
                   .state = take(inputs, "state"),
                   .keep_state = std::ranges::count(outputs, "traces") < std::ssize(outputs),
                   .stencil = take(inputs, "stencil")};
  for (const WaveProperty& property : wave_properties)
    given.*property.input = take(inputs, property.name);
  if (!inputs.empty())
    throw UsageError(fmt::format("waves have no input \"{}\"; they have {}, wavelets and state",
                                 inputs.begin()->first,
                                 fmt::join(std::views::keys(network.medium()), ", ")));
  const WaveOutputs found = network.propagate(given);
  return each(outputs, [&](const std::string& name) {
    return name == "traces"  ? found.traces
           : name == "state" ? found.state
                             : network.field_of(found.state);
  });
}

}  // namespace

Ports::Ports(const Job& job, bool components_first)
    : of_vectors_(components_first ? Layout::plain : Layout::components) {
  if (job.separated)
    throw UsageError(
        "a network takes a basis of an order alone; for modes or a tolerance, call solve");
  if (job.waves) {
    add_waves(job.waves->survey);
    return;
  }
  if (job.mesh) {
    cells = {job.mesh.cell_count()};
    nodes = {job.mesh.node_count()};
  } else {
    const Grid grid = Geometry(job.problem).grid();
    cells = grid.cell_shape();
    nodes = grid.node_shape();
  }
  const Index dimension = job.mesh ? job.mesh.dimension() : std::ssize(cells);
  job.task == Task::homogenize ? add_properties(job, dimension) : add_fields(job, dimension);
}

void Ports::add_waves(const Survey& survey) {
  const PointGrid grid = resolved_grid(survey);
  const Index shots = std::ssize(survey.shots);
  cells = nodes = grid.shape();
  outputs_["traces"].shape = traces_shape_of(survey);
  const WaveLattice lattice = lattice_of(survey, grid);
  outputs_["field"].shape = field_shape_of(lattice, shots);
  inputs_["state"].shape = outputs_["state"].shape = state_shape_of(lattice, shots);
}

void Ports::add_properties(const Job& job, Index dimension) {
  const Problem& problem = job.problem;
  std::set cases(job.options.cases.begin(), job.options.cases.end());
  const bool whole = cases.empty();
  cases.erase("thermal");
  const Index rows = !whole                             ? std::ssize(cases)
                     : problem.physics == Physics::heat ? dimension
                                                        : dimension * (dimension + 1) / 2;
  outputs_["effective"].shape = {rows, rows};
  if (problem.physics == Physics::thermoelasticity)
    outputs_["expansion"].shape = outputs_["conductivity"].shape = {dimension, dimension};
}

void Ports::add_fields(const Job& job, Index dimension) {
  const Physics physics = job.problem.physics;
  const Port vector{of_vectors_, with_first(dimension, nodes)};
  const Port scalar{Layout::one_component, with_first(1, nodes)};
  const Port& nodal = physics == Physics::heat ? scalar : vector;
  const Index fixes = std::ssize(job.problem.fixes);
  inputs_["nodal_values"] = inputs_[nodal_loads_key] = nodal;
  for (const char* name : {"nodal_values", "internal_forces", "imbalance", "free_values"})
    outputs_[name] = nodal;
  if (physics != Physics::heat) {
    outputs_["displacement"] = vector;
    outputs_["stress"] =
        outputs_["strain"] = {of_vectors_, with_first(dimension * (dimension + 1) / 2, cells)};
    outputs_["reactions"].shape = {fixes, dimension};
  }
  if (physics == Physics::heat || physics == Physics::thermoelasticity) {
    outputs_["temperature"] = scalar;
    outputs_["heat_flux"] =
        outputs_["temperature_gradient"] = {of_vectors_, with_first(dimension, cells)};
    outputs_["heat_flows"].shape = Shape{fixes};
  }
  if (job.basis.order > 0) outputs_["potential_energy"].shape = Shape{};
  if (!job.mesh) return;
  inputs_[positions_key] = vector;
  outputs_["strain_energy"].shape = outputs_["potential_energy"].shape = Shape{};
  outputs_["with_supports"] = nodal;
  outputs_["volumes"].shape = cells;
}

Port Ports::input(const std::string& name) const {
  const auto found = inputs_.find(name);
  return found != inputs_.end() ? found->second : Port();
}

const Port& Ports::output(const std::string& name) const {
  if (const auto found = outputs_.find(name); found != outputs_.end()) return found->second;
  throw UsageError(fmt::format("this problem has no output \"{}\"; it has {}", name,
                               fmt::join(std::views::keys(outputs_), ", ")));
}

Operations::Operations(std::shared_ptr<const Job> job, const Device& device)
    : job_(std::move(job)), device_(device) {
  if (job_->waves) {
    network_.emplace<WaveNetwork>(job_->waves->survey, device, job_->waves->options.waves);
  } else if (job_->mesh) {
    network_.emplace<MeshNetwork>(job_->mesh, job_->problem, device, job_->options.solver);
  } else if (job_->basis.order > 0) {
    network_.emplace<BasisNetwork>(job_->problem, job_->basis, device, job_->options.solver);
  } else if (job_->task != Task::homogenize) {
    network_.emplace<VoxelNetwork>(job_->problem, device, job_->options.solver);
  }
}

std::vector<Var> Operations::evaluate(Inputs inputs, const Names& outputs) {
  return std::visit(
      [&]<class Network>(Network& network) {
        if constexpr (std::is_same_v<Network, std::monostate>) {
          const TapedProperties found = homogenize(job_->problem, inputs, device_, job_->options);
          return each(outputs, [&](const std::string& name) {
            Var matrix = name == "effective"   ? found.effective
                         : name == "expansion" ? found.expansion
                                               : found.conductivity;
            if (!matrix) throw UsageError("these materials and cases give no " + name);
            return matrix;
          });
        } else {
          return evaluate_on(network, inputs, outputs);
        }
      },
      network_);
}

std::optional<Type> Operations::input_type() const {
  return job_->waves ? std::nullopt : std::optional(Type::float64);
}

void Operations::forget() {
  std::visit(
      [](auto& network) {
        if constexpr (requires { network.starts(); }) network.set_starts({});
      },
      network_);
}

WaveOutline Operations::outline() const {
  const auto* waves = std::get_if<WaveNetwork>(&network_);
  return waves != nullptr ? waves->outline() : WaveOutline();
}

}  // namespace fieldgrad::python
