#include "fenn/solved_state.hpp"

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {
namespace {

template <class Visitor>
void visit_state(const SolvedState& state, const Visitor& visitor) {
  if (state.large_deformation) {
    visit_dimension(state.law.dimension, [&]<int D>() { visitor(NeoHookeanState<D>{}); });
  } else {
    visit_law(state.law, [&]<class Law>(Law) { visitor(LinearState<Law>{}); });
  }
}

NdArray to_host(const Device& device, const Array<double>& values, int dimension, Extents extents,
                int entries) {
  Shape shape{extents.y, extents.x};
  if (dimension == 3) shape.insert(shape.begin(), extents.z);
  if (entries > 1) shape.push_back(entries);
  return {shape, Type::float64, values.on(device.host()).storage()};
}

}  // namespace

SolvedState::SolvedState(Device on, const Body& body, const Lattice& lattice,
                         MaterialArrays materials_there, Array<double> unknowns)
    : device(std::move(on)),
      law(body.storage().law),
      groups(body.groups()),
      materials(std::move(materials_there)),
      u(std::move(unknowns)),
      field{lattice, materials.view(), u.data()} {}

NdArray SolvedState::on_nodes() const {
  WriteNodes op{field, law.components(), nullptr};
  const Array<double> values(device, op.extents().count() * law.components());
  op.out = values.data();
  for_each(device, op.extents(), op);
  return to_host(device, values, law.dimension, op.extents(), law.components());
}

NdArray SolvedState::on_cells(CellQuantity quantity) const {
  const Extents cells = field.lattice.cells;
  const int entries = entries_of(quantity, law.dimension, law.components());
  const Array<double> values(device, cells.count() * entries);
  visit_state(*this, [&]<class State>(State) {
    for_each(device, cells, WriteCells<State>{field, quantity, values.data()});
  });
  return to_host(device, values, law.dimension, cells, entries);
}

NdArray SolvedState::regions() const {
  const Device host = device.host();
  const Extents cells = field.lattice.cells;
  std::vector<double> table;
  for (const PhaseRow& row : materials.rows.to_vector()) {
    const Group& group = groups[row.group];
    table.push_back(row.solid ? static_cast<double>(group.label.value_or(group.material)) : NAN);
  }
  const Array<double> values(host, cells.count());
  const Array<PhaseIndex> phase = materials.phase.on(host);
  for_each(host, cells.count(), LookUp{phase.data(), table.data(), values.data()});
  return to_host(host, values, law.dimension, cells, 1);
}

std::vector<GroupTotals> SolvedState::totals() const {
  const Index cells = field.lattice.cells.count();
  const auto count = static_cast<int>(groups.size());
  const Workers workers(device, cells, count);
  const auto of_workers = Array<GroupTotals>::zeros(device, workers.count * count);
  visit_state(*this, [&]<class State>(State) {
    for_each(device, workers.count, TallyGroups<State>{field, workers, count, of_workers.data()});
  });
  const Array<GroupTotals> local = of_workers.on(device.host());
  std::vector<GroupTotals> sums(count);
  for (Index n = 0; n < local.size(); ++n) sums[n % count].add(local[n]);
  return sums;
}

double SolvedState::energy() const {
  double sum = 0;
  for (const GroupTotals& group : totals()) sum += group.energy;
  return sum * field.lattice.cell_volume();
}

}  // namespace fieldgrad
