#include "fenn/tape/loads.hpp"

#include "fenn/tape/operators.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

bool is_convection(const Slot& slot) { return slot.name.starts_with("convection"); }

SparseMap as_map(const Device& device, const SparseRows& matrix, Index size) {
  std::vector<SparseMap::Entry> entries;
  for (std::size_t n = 0; n < matrix.rows.size(); ++n) {
    for (Index k = matrix.starts[n]; k < matrix.starts[n + 1]; ++k)
      entries.push_back({matrix.rows[n], matrix.columns[k], matrix.entries[k]});
  }
  return {device, size, size, entries};
}

}  // namespace

LoadLayer::LoadLayer(const Problem& problem, const VoxelModel& model,
                     const MaterialLayer& materials, const Device& device,
                     const std::vector<Given>& inputs)
    : model_(model),
      materials_(materials),
      device_(device),
      shape_(nodal_shape(model.body.geometry().lattice(), model.body.components())) {
  Problem rest = problem;
  for (const Given& input : inputs) {
    const bool convection = is_convection(input.slot);
    set_value(rest, input.slot, convection ? 1 : 0);
    terms_.push_back(
        {input.slot.key, input.is_scalar(), convection ? LinearMap() : load_of(problem, input)});
  }
  const NodalLoads stated = inputs.empty() ? model.loads : resolve_loads(rest, model.body);
  Var sum;
  if (!stated.dense.empty()) sum = as_tensor(device, stated.dense.on(device), shape_);
  if (!stated.sparse.unknowns.empty())
    accumulate(sum, on_nodes(stated.sparse, Tensor::scalar(device, 1)));
  stated_ = sum.value();

  convection_ = inputs.empty() ? model.convection : resolve_convection(rest, model.body);
  for (const Convected& surface : convection_)
    matrices_.push_back(as_map(device, surface.matrix, model.body.geometry().nodes().count()));
}

Var LoadLayer::on_nodes(const SparseVector& load, const Var& factor) const {
  return Picker(device_, shape_, load.unknowns).put(Tensor::from(device_, load.values) * factor);
}

LinearMap LoadLayer::load_of(const Problem& problem, const Given& input) const {
  const Slot& slot = input.slot;
  const Body& body = model_.body;
  const Lattice lattice = body.geometry().lattice();
  if (slot.name == "body" || slot.name == "source") {
    return [this, lattice, c = std::max(slot.row, 0)](const Var& value) {
      const Var density = materials_.within_solid(broadcast(value, {lattice.cells.count()}));
      return pad(volume_load(lattice, density), 0, c, shape_[0] - c - 1);
    };
  }
  if (input.is_scalar()) {
    Problem unit = problem;
    for (int index = 0; index < std::ssize(unit.loads); ++index) {
      for (const Slot& other : slots_of(unit, slot.part, index))
        set_value(unit, other, other.key == slot.key ? 1 : 0);
    }
    return [this, load = resolve_loads(unit, body).sparse](const Var& value) {
      return on_nodes(load, value);
    };
  }
  std::vector<SparseMap::Entry> entries;
  for (const auto& [unknown, cell, share] : surface_load_by_cell(problem, slot, body))
    entries.push_back({unknown, cell, share});
  const SparseMap map(device_, body.components() * lattice.nodes.count(), lattice.cells.count(),
                      entries);
  return [this, map](const Var& value) { return reshape(map(value), shape_); };
}

bool LoadLayer::takes(const std::vector<Given>& inputs) const {
  return std::ranges::equal(inputs, terms_, [](const Given& input, const Term& term) {
    return input.slot.key == term.key && input.is_scalar() == term.scalar;
  });
}

Var LoadLayer::operator()(const std::vector<Given>& inputs, Cooling& cooling) const {
  Var loads = stated_;
  cooling = {{}, convection_};
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (terms_[n].load) accumulate(loads, terms_[n].load(inputs[n].value));
  }
  for (std::size_t n = 0; n < convection_.size(); ++n) {
    Convected& surface = cooling.for_solver[n];
    const auto factor = [&](const std::string& name) -> Var {
      for (const Given& input : inputs) {
        if (input.slot.index == surface.load && input.slot.name == name) return input.value;
      }
      return Tensor::scalar(device_, 1);
    };
    const Var coefficient = factor("convection.coefficient");
    const double value = coefficient.item();
    if (!(value > 0))
      throw InputError("an input gives a convection coefficient that is not positive");
    accumulate(loads, on_nodes(surface.ambient, coefficient * factor("convection.ambient")));
    cooling.on_tape.push_back({matrices_[n], coefficient});
    for (double& entry : surface.matrix.entries) entry *= value;
    for (double& entry : surface.row_sums.values) entry *= value;
  }
  return loads;
}

}  // namespace fieldgrad
