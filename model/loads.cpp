#include "model/loads.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "kernels/voxel/element.hpp"
#include "model/rows.hpp"

namespace fieldgrad {
namespace {

struct Kind {
  const char* name;
  bool given;
  bool thermal;
  bool on_surface;
  std::size_t entries;  // Of a vector. Zero for a scalar.
};

std::array<Kind, 7> kinds_of(const Load& load) {
  return {{{"traction", !load.traction.empty(), false, true, load.traction.size()},
           {"pressure", static_cast<bool>(load.pressure), false, true, 0},
           {"force", !load.force.empty(), false, true, load.force.size()},
           {"body", !load.body.empty(), false, false, load.body.size()},
           {"flux", static_cast<bool>(load.flux), true, true, 0},
           {"convection", load.convection.has_value(), true, true, 0},
           {"source", static_cast<bool>(load.source), true, false, 0}}};
}

// The integrals of the value times each corner's shape function, over a cell of unit volume.
template <int Corners>
void integrate_cell(Sampler& value, const Site& cell, double (&shares)[Corners]) {
  if (value.is_constant_in_cells()) {
    std::ranges::fill(shares, value(cell) / Corners);
    return;
  }
  constexpr double offset = 0.28867513459481287;  // Of two Gauss points from the centre.
  for (int q = 0; q < Corners; ++q) {
    const auto side = [&](int d) { return (q >> d & 1) != 0 ? 0.5 + offset : 0.5 - offset; };
    shares[q] = value(cell, {side(0), side(1), side(2)});
  }
  to_modes(shares);
  for (int m = 0; m < Corners; ++m) {
    shares[m] /= Corners * Corners;
    for (int k = 0; k < order_of(m); ++k) shares[m] *= 2 * offset;
  }
  to_corners(shares);
}

template <int D>
void add_volume_load(const Sampler& shared, const Body& body, double* out) {
  const Lattice lattice = body.geometry().lattice();
  // Layers of cells that share no nodes can be added to at the same time: even blocks, then odd.
  const Index rows_in_layer = D == 3 ? lattice.cells.y : 1;
  const Index block = divide_up(rows_per_block(lattice.cells), rows_in_layer) * rows_in_layer;
  const Index rows = Index{lattice.cells.y} * lattice.cells.z;
  for (const Index skip : {Index{0}, block}) {
    cpu::in_blocks(cpu::backend_of(body.host()), rows, 2 * block, [&](Index first, Index last) {
      Sampler value = shared;
      Rows{lattice.cells, first + skip, std::min(first + skip + block, last), 0}.each(
          [&](const Site& site, Index cell) {
            if (!body.is_solid(cell)) return;
            double shares[1 << D];
            integrate_cell(value, site, shares);
            for (int corner = 0; corner < 1 << D; ++corner) {
              out[offset_of(lattice.nodes, corner_of(site, corner))] +=
                  lattice.cell_volume() * shares[corner];
            }
          });
    });
  }
}

// One [[load]] on one body.
class LoadReader {
 public:
  LoadReader(const Problem& problem, std::size_t index, const Body& body)
      : problem_(problem),
        load_(problem.loads[index]),
        key_(fmt::format("load[{}].", index)),
        body_(body) {}

  void add_to(NodalLoads& loads) {
    if (!body_.storage().law.solid) {
      if (load_.flux) add_surface(loads, load_.flux, "flux", 0);
      if (load_.source) add_volume(loads, load_.source, "source", 0);
      return;
    }
    for (int c = 0; c < body_.components(); ++c) {
      if (!load_.traction.empty()) add_surface(loads, load_.traction[c], "traction", c);
      if (load_.pressure) add_surface(loads, load_.pressure, "pressure", c);
      if (!load_.force.empty()) add_surface(loads, load_.force[c], "force", c);
      if (!load_.body.empty()) add_volume(loads, load_.body[c], "body", c);
    }
  }

  std::vector<CellShare> by_cell(const Slot& slot) {
    const SurfaceIntegrals& integrals = surface(true);
    const bool normal = slot.name == "pressure";
    const double scale = slot.name == "force" ? 1 / integrals.area() : 1;
    std::vector<CellShare> all;
    for (int c = 0; c < body_.components(); ++c) {
      if (slot.row >= 0 && slot.row != c) continue;
      for (const auto& [node, cell, share] : integrals.by_cell(normal ? c : -1))
        all.push_back({c * body_.geometry().nodes().count() + node, cell, scale * share});
    }
    return all;
  }

  void convect(Convected& out) {
    const SurfaceIntegrals& integrals = surface(true);
    Sampler coefficient = sampler(load_.convection->coefficient, "convection.coefficient");
    Sampler ambient = sampler(load_.convection->ambient, "convection.ambient");
    out.matrix = integrals.mass(coefficient);
    out.row_sums.add(selected_->nodes(), integrals.load(coefficient));
    out.ambient.add(selected_->nodes(), integrals.load(ambient, &coefficient));
  }

 private:
  Sampler sampler(const Value& value, const std::string& name) const {
    return {value,
            key_ + name,
            problem_.sources,
            body_.geometry(),
            {.flat_axis = selected_ ? selected_->flat_axis() : -1}};
  }

  const SurfaceIntegrals& surface(bool needs_faces) {
    if (!selected_) {
      selected_.emplace(load_.on, key_ + "on", problem_.sources, body_);
      integrals_.emplace(*selected_, body_);
    }
    if (needs_faces && !integrals_->has_faces()) {
      throw InputError(
          problem_.sources(key_ + "on"),
          fmt::format("where = \"{}\" selects no whole face on the material's surface; widen it{}",
                      load_.on.condition,
                      body_.storage().law.solid
                          ? ", or use force, which also acts on edges and nodes"
                          : ""));
    }
    return *integrals_;
  }

  void add_surface(NodalLoads& loads, const Value& value, const std::string& name, int component) {
    const SurfaceIntegrals& integrals = surface(name != "force");
    Sampler density = sampler(value, name);
    if (density.constant() == 0) return;
    loads.sparse.add(selected_->nodes(),
                     name == "force"
                         ? integrals.spread(density)
                         : integrals.load(density, nullptr, name == "pressure" ? component : -1),
                     component * body_.geometry().nodes().count());
  }

  void add_volume(NodalLoads& loads, const Value& value, const std::string& name,
                  int component) const {
    const Sampler density = sampler(value, name);
    if (density.constant() == 0) return;
    const Index volume = body_.geometry().nodes().count();
    loads.make_dense(body_.host(), body_.components() * volume);
    visit_dimension(body_.geometry().dimension(), [&]<int D>() {
      add_volume_load<D>(density, body_, loads.dense.data() + component * volume);
    });
  }

  const Problem& problem_;
  const Load& load_;
  std::string key_;
  const Body& body_;
  std::optional<Selected> selected_;
  std::optional<SurfaceIntegrals> integrals_;
};

}  // namespace

void SparseVector::add(const std::vector<Index>& places, const std::vector<double>& more,
                       Index offset, double scale) {
  SparseVector both;
  const auto append = [&](Index unknown, double value) {
    if (value == 0) return;
    both.unknowns.push_back(unknown);
    both.values.push_back(value);
  };
  std::size_t old = 0;
  for (std::size_t n = 0; n < places.size(); ++n) {
    const Index unknown = places[n] + offset;
    for (; old < unknowns.size() && unknowns[old] < unknown; ++old)
      append(unknowns[old], values[old]);
    const bool listed = old < unknowns.size() && unknowns[old] == unknown;
    append(unknown, scale * more[n] + (listed ? values[old++] : 0));
  }
  for (; old < unknowns.size(); ++old) append(unknowns[old], values[old]);
  *this = std::move(both);
}

double SparseVector::sum() const { return std::reduce(values.begin(), values.end()); }

void NodalLoads::make_dense(const Device& host, Index unknowns) {
  if (dense.empty()) dense = Array<double>::zeros(host, unknowns);
  for (std::size_t n = 0; n < sparse.unknowns.size(); ++n)
    dense[sparse.unknowns[n]] += sparse.values[n];
  sparse = {};
}

void check_load_keys(const Problem& problem, int dimension, bool has_groups) {
  const auto applies = [&](const Kind& kind) {
    return problem.physics == Physics::thermoelasticity ||
           kind.thermal == (problem.physics == Physics::heat);
  };
  std::string usable;
  for (const Kind& kind : kinds_of({})) {
    if (applies(kind)) usable += (usable.empty() ? "" : ", ") + std::string(kind.name);
  }
  for (std::size_t index = 0; index < problem.loads.size(); ++index) {
    const Load& load = problem.loads[index];
    const auto kinds = kinds_of(load);
    if (std::ranges::none_of(kinds, &Kind::given)) {
      throw InputError(problem.sources(fmt::format("load[{}]", index)),
                       "this load is empty; give it one of " + usable);
    }
    for (const Kind& kind : kinds) {
      if (!kind.given) continue;
      const auto refuse = [&](const std::string& why) {
        throw InputError(problem.sources(fmt::format("load[{}].{}", index, kind.name)),
                         kind.name + why);
      };
      if (!applies(kind)) refuse(" is no load of this physics, which takes " + usable);
      if (!kind.on_surface && load.on && !has_groups) {
        refuse(
            " acts on all material and takes no on; to confine it, use an expression such as \"x < "
            "1 ? 5 : 0\"");
      }
      if (kind.entries != 0 && std::cmp_not_equal(kind.entries, dimension)) {
        refuse(fmt::format(" has {} components, but a problem in {}D needs {}", kind.entries,
                           dimension, dimension));
      }
    }
  }
}

std::vector<Convected> resolve_convection(const Problem& problem, const Body& body) {
  std::vector<Convected> all;
  for (std::size_t index = 0; index < problem.loads.size() && !body.storage().law.solid; ++index) {
    if (!problem.loads[index].convection) continue;
    all.push_back({static_cast<int>(index), {}, {}, {}});
    LoadReader(problem, index, body).convect(all.back());
  }
  return all;
}

std::vector<CellShare> surface_load_by_cell(const Problem& problem, const Slot& slot,
                                            const Body& body) {
  return LoadReader(problem, slot.index, body).by_cell(slot);
}

NodalLoads resolve_loads(const Problem& problem, const Body& body) {
  NodalLoads loads;
  for (std::size_t index = 0; index < problem.loads.size(); ++index)
    LoadReader(problem, index, body).add_to(loads);
  return loads;
}

}  // namespace fieldgrad
