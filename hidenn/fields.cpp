#include <numeric>

#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vtu.hpp"
#include "hidenn/respond.hpp"
#include "kernels/cpu/parallel.hpp"
#include "physics/field_kinds.hpp"

namespace fieldgrad {

/// One solved field on the host, with the materials that give it meaning.
class MeshResult {
 public:
  explicit MeshResult(const MeshState& state)
      : body(state.body),
        topology(*body->topology),
        positions(to_host_vectors(state.energy.positions.value())),
        composition_(
            compose(with_materials(body->model.of_materials, {topology.cells()}, state.inputs),
                    topology, law().solid, body->device.host())),
        large_(state.energy.large),
        u_(to_host_vectors(state.u.value())),
        rise_(state.rise ? to_host_vectors(state.rise.value()) : Positions()) {}

  LawKind law() const { return body->model.law; }
  const std::vector<Group>& groups() const { return composition_.groups(); }
  int group_of(Index cell) const { return composition_.arrays().view().row(cell).group; }

  NdArray on_nodes() const {
    const int components = law().components();
    const NdArray values(
        law().solid ? Shape{topology.nodes(), components} : Shape{topology.nodes()}, Type::float64);
    const std::span out = values.values<double>();
    for (Index n = 0; n < values.size(); ++n)
      out[n] =
          body->model.surface.touches[n / components] ? u_[n / components][n % components] : NAN;
    return values;
  }

  NdArray on_cells(CellQuantity quantity) const {
    const int entries = entries_of(quantity, law().dimension, law().components());
    const bool scalar = quantity == CellQuantity::von_mises || quantity == CellQuantity::energy;
    const NdArray values(scalar ? Shape{topology.cells()} : Shape{topology.cells(), entries},
                         Type::float64);
    const std::span out = values.values<double>();
    std::ranges::fill(out, NAN);
    visit_types([&]<int D, class Energy>() {
      cpu::in_blocks(cpu::backend_of(body->device.host()), topology.cells(), 2048,
                     [&](Index first, Index last) {
                       for (Index cell = first; cell < last; ++cell) {
                         if (body->model.composition.is_solid(cell))
                           write_quantity<D, Energy::components>(
                               state_of<D, Energy>(cell, quantity == CellQuantity::energy).first,
                               quantity, &out[cell * entries]);
                       }
                     });
    });
    return values;
  }

  /// Each cell counts by its volume, and `volumes` gets those of all cells, solid or not.
  std::vector<GroupTotals> totals(std::vector<double>& volumes) const {
    std::vector<GroupTotals> sums(groups().size());
    volumes.assign(sums.size(), 0);
    visit_types([&]<int D, class Energy>() {
      for (Index cell = 0; cell < topology.cells(); ++cell) {
        const auto [state, volume] = state_of<D, Energy>(cell, true);
        volumes[group_of(cell)] += volume;
        if (!body->model.composition.is_solid(cell)) continue;
        const double size = von_mises<D, Energy::components>(state);
        GroupTotals one{volume,
                        volume * state.energy,
                        volume * size,
                        size,
                        volume * centre_of(topology.cell(cell), u_)[0],
                        {},
                        {}};
        for (int k = 0; k < 6; ++k) {
          one.strain[k] = volume * state.strain[k];
          one.stress[k] = volume * state.stress[k];
        }
        sums[group_of(cell)].add(one);
      }
    });
    return sums;
  }

  const std::shared_ptr<const MeshBody> body;
  const Topology& topology;
  const Positions positions;

 private:
  template <class Visitor>
  void visit_types(const Visitor& visitor) const {
    visit_cell_type(law().dimension, true, [&]<class Cell>(Cell) {
      visit_energy<Cell::dimension>(law(), large_, [&]<class Energy>(Energy) {
        visitor.template operator()<Cell::dimension, Energy>();
      });
    });
  }

  template <int D, class Energy>
  CellState state_at(const Piece& cell, const ReferencePoint& point, const CellPoint& here) const {
    const CellMaterials materials = composition_.arrays().view();
    const Matrix3d found = here.gradient_of(cell, u_);
    double gradient[Energy::components][D];
    for (int n = 0; n < Energy::components * D; ++n) gradient[n / D][n % D] = found(n / D, n % D);
    if constexpr (Energy::large) {
      double lame[2];
      materials.constants<Elasticity<D>>(materials.row(cell.cell), cell.cell, lame);
      CellState state = NeoHookeanState<D>::at(lame, gradient);
      state.energy = Deformation<D, double, double>(gradient).energy(lame, gradient);
      return state;
    } else {
      using Law = typename Energy::Material;
      const PhaseRow& row = materials.row(cell.cell);
      return LinearPoint<Law>(materials, row, cell.cell, !rise_.empty())
          .state(gradient, rise_.empty() ? 0 : interpolate(cell, rise_, point)[0]);
    }
  }

  // At its centre and, if `whole`, with its mean energy and its volume.
  template <int D, class Energy>
  std::pair<CellState, double> state_of(Index index, bool whole) const {
    const Piece cell = topology.cell(index);
    const ReferencePoint& centre = gauss_rule(cell.type, 1).front();
    const CellPoint middle(cell, positions, centre);
    CellState state = state_at<D, Energy>(cell, centre, middle);
    if (!whole || (is_simplex(cell.type) && rise_.empty())) return {state, middle.volume};
    double volume = 0;
    state.energy = 0;
    for (const ReferencePoint& point : gauss_rule(cell.type, body->options.gauss_points)) {
      const CellPoint here(cell, positions, point);
      volume += here.volume;
      state.energy += here.volume * state_at<D, Energy>(cell, point, here).energy;
    }
    state.energy /= volume;
    return {state, volume};
  }

  Composition composition_;  // With no cell left out.
  bool large_;
  Positions u_, rise_;
};

MeshFields MeshNetwork::fields(const Response& response) const {
  const auto result_of =
      [](const std::shared_ptr<const FieldState>& any) -> std::shared_ptr<const MeshResult> {
    const auto* state = dynamic_cast<const MeshState*>(any.get());
    if (any && state == nullptr) throw UsageError("fields: this response is of a grid");
    return any ? std::make_shared<MeshResult>(*state) : nullptr;
  };
  return {result_of(response.solid), result_of(response.heat)};
}

MeshFields::MeshFields(std::shared_ptr<const MeshResult> solid,
                       std::shared_ptr<const MeshResult> heat)
    : solid_(std::move(solid)), heat_(std::move(heat)) {
  const MeshResult& main = state_with(Field::energy_density, solid_, heat_);
  Mesh moved = main.topology.mesh;
  moved.nodes = NdArray(moved.nodes.shape(), Type::float64);
  const std::span out = moved.nodes.values<double>();
  for (Index n = 0; n < moved.nodes.size(); ++n)
    out[n] = main.positions[n / moved.dimension()][n % moved.dimension()];
  mesh_ = std::make_shared<Mesh>(std::move(moved));
}

NdArray MeshFields::field(Field which) const {
  const CellQuantity quantity = kind_of(which).quantity;
  const MeshResult& state = state_with(which, solid_, heat_);
  return quantity == CellQuantity::value ? state.on_nodes() : state.on_cells(quantity);
}

std::vector<Statistics> MeshFields::statistics() const {
  std::vector<Statistics> all;
  std::vector<double> volumes;
  for (const auto& state : {heat_, solid_}) {
    if (state)
      add_statistics(all, state->groups(), state->totals(volumes), state->law(),
                     state->body->problem.thickness);
  }
  const double whole = std::reduce(volumes.begin(), volumes.end());
  for (std::size_t n = 0; n < all.size(); ++n) all[n].volume_fraction = volumes[n] / whole;
  return all;
}

void MeshFields::write(const std::vector<Field>& which, const std::filesystem::path& npy_folder,
                       const std::filesystem::path& vtu_file,
                       const std::function<void()>& after_each) const {
  for (const Field name : which) state_with(name, solid_, heat_);
  const MeshResult& main = state_with(Field::energy_density, solid_, heat_);
  const auto regions = [&] {
    std::vector<double> values(main.topology.cells());
    for (Index cell = 0; cell < std::ssize(values); ++cell) {
      const Group& group = main.groups()[main.group_of(cell)];
      values[cell] = main.body->model.composition.is_solid(cell)
                         ? static_cast<double>(group.label.value_or(group.material))
                         : NAN;
    }
    return NdArray({std::ssize(values)}, values);
  };
  const auto open = [&](const std::vector<VtiField>& declared) {
    return vtu_file.empty() ? nullptr : std::make_unique<VtuWriter>(vtu_file, *mesh_, declared);
  };
  write_fields(*this, mesh_->dimension(), which, npy_folder, open,
               main.groups().front().label ? "label" : "material", regions, after_each);
}

void MeshFields::draw(Field which, const std::filesystem::path& file,
                      const std::string& title) const {
  const NdArray values = field(which);
  draw_mesh(file, *mesh_,
            mesh_->dimension() == 1 ? values.reshaped({values.size()})
                                    : pictured(which, values, 1, mesh_->dimension()),
            title, mesh_->dimension() == 1 ? std::string(name_of(which)) : kind_of(which).caption);
}

}  // namespace fieldgrad
