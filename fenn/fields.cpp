#include "fieldgrad/fenn/fields.hpp"

#include "fenn/solved_state.hpp"
#include "fieldgrad/io/picture.hpp"
#include "physics/field_kinds.hpp"

namespace fieldgrad {

Fields::Fields(Grid grid, std::shared_ptr<const SolvedState> solid,
               std::shared_ptr<const SolvedState> heat)
    : grid_(std::move(grid)), solid_(std::move(solid)), heat_(std::move(heat)) {}

const SolvedState& Fields::state_of(Field which) const { return state_with(which, solid_, heat_); }

NdArray Fields::field(Field which) const {
  const CellQuantity quantity = kind_of(which).quantity;
  NdArray all = quantity == CellQuantity::value ? state_of(which).on_nodes()
                                                : state_of(which).on_cells(quantity);
  if (grid_.dimension() > 1) return all;
  NdArray line({all.shape()[1]}, Type::float64);
  const Index entries = all.size() / all.shape()[0] / line.size();
  for (Index n = 0; n < line.size(); ++n) {
    // Of two principal values, one is zero.
    const bool principal =
        quantity == CellQuantity::principal_strain || quantity == CellQuantity::principal_stress;
    line.values<double>()[n] = all[n * entries] + (principal ? all[n * entries + 1] : 0);
  }
  return line;
}

void Fields::keep_first_axis() {
  grid_ = {{grid_.cells[0]}, {grid_.spacing[0]}, {grid_.origin[0]}};
}

std::vector<Statistics> Fields::statistics() const {
  std::vector<Statistics> all;
  for (const auto& state : {heat_, solid_}) {
    if (!state) continue;
    const Lattice& lattice = state->field.lattice;
    add_statistics(all, state->groups, state->totals(), state->law, lattice.cell_volume());
    for (Statistics& group : all)
      group.volume_fraction =
          static_cast<double>(group.cells) / static_cast<double>(lattice.cells.count());
  }
  for (Statistics& group : all) {
    for (std::vector<double>* mean :
         {&group.mean_stress, &group.mean_strain, &group.mean_heat_flux}) {
      if (grid_.dimension() == 1 && !mean->empty()) *mean = {mean->front()};
    }
  }
  return all;
}

void Fields::write(const std::vector<Field>& which, const std::filesystem::path& npy_folder,
                   const std::filesystem::path& vti_file,
                   const std::function<void()>& after_each) const {
  for (const Field name : which) state_of(name);
  const SolvedState& main = state_of(Field::energy_density);
  std::function<NdArray()> regions;
  if (!main.materials.phase.empty()) regions = [&] { return main.regions(); };
  const auto open = [&](const std::vector<VtiField>& declared) {
    return vti_file.empty() || grid_.dimension() == 1
               ? nullptr
               : std::make_unique<VtiWriter>(vti_file, grid_, declared);
  };
  write_fields(*this, grid_.dimension(), which, npy_folder, open,
               main.groups.front().label ? "label" : "material", regions, after_each);
}

void Fields::draw(Field which, const std::filesystem::path& file, const std::string& title) const {
  const SolvedState& state = state_of(which);
  if (grid_.dimension() == 1) {
    const NdArray values = field(which);
    Series line{std::string(kind_of(which).caption)};
    for (Index n = 0; n < values.size(); ++n) {
      line.x.push_back(grid_.origin[0] +
                       grid_.spacing[0] *
                           (static_cast<double>(n) + (values.size() > grid_.cells[0] ? 0 : 0.5)));
      line.y.push_back(values[n]);
    }
    return draw_curve(file, line.x, line.y, title, "x", line.name);
  }
  // A pore of one cell has material at all of its nodes, so it shows only in a field on cells.
  const bool by_cell = which == Field::temperature && !state.materials.phase.empty();
  const NdArray values = by_cell ? state.on_cells(CellQuantity::value) : field(which);
  draw_field(file, grid_, pictured(which, values, grid_.dimension(), grid_.dimension()), title,
             kind_of(which).caption);
}

}  // namespace fieldgrad
