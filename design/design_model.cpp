#include "design/design_model.hpp"

#include <fmt/format.h>

#include "fenn/voxel_system.hpp"
#include "fieldgrad/hidenn/convolution.hpp"
#include "kernels/text.hpp"
#include "model/sampler.hpp"

namespace fieldgrad {
namespace {

constexpr double usual_radius = 2.5;  // In the longest sides of a cell.
// A poor conductor still carries its own source's heat away, as a filler would.
constexpr double solid_floor = 1e-6, heat_floor = 1e-3, least_floor = 1e-9;
// In float64 for each cell, at the peak of an update; and what a network's layers add to that.
constexpr double fields_per_cell = 24, network_per_cell = 24;

void require(bool holds, const Sources& sources, const std::string& key, double value,
             const std::string& requirement) {
  if (!holds)
    throw InputError(sources(key), fmt::format("{} = {} must be {}", key.substr(key.rfind('.') + 1),
                                               value, requirement));
}

void check_request(const Problem& problem, const OptimizeOptions& options) {
  const Sources& sources = problem.sources;
  if (problem.physics != Physics::heat && problem.physics != Physics::elasticity)
    throw InputError(sources("physics"), R"(only "elasticity" and "heat" can be optimized)");
  require(options.volume > 0 && options.volume < 1, sources, "design.volume", options.volume,
          "between 0 and 1, since it is the share of the body that the design may fill");
  if (const auto radius = options.filter_radius)
    require(*radius > 0 && std::isfinite(*radius), sources, "design.filter_radius", *radius,
            "a positive length");
  if (const auto floor = options.floor)
    require(*floor >= least_floor && *floor < 1, sources, "design.floor", *floor,
            fmt::format("at least {:g}, and below 1", least_floor));
  require(options.iterations >= 1, sources, "optimizer.iterations", options.iterations,
          "at least 1");
  require(options.tolerance > 0 && options.tolerance < 1, sources, "optimizer.tolerance",
          options.tolerance, "between 0 and 1");
}

Problem with_case(Problem problem, const DesignCase& own, const std::string& prefix) {
  const Sources stated = problem.sources;
  const auto append = [&](auto& list, const auto& more, const char* name) {
    for (std::size_t n = 0; n < more.size(); ++n) {
      const std::string from = fmt::format("{}.{}[{}]", prefix, name, n);
      const std::string to = fmt::format("{}[{}]", name, list.size());
      problem.sources.places[to] = stated(from);
      for (const auto& [key, place] : stated.places) {
        if (key.starts_with(from)) problem.sources.places[to + key.substr(from.size())] = place;
      }
      list.push_back(more[n]);
    }
  };
  append(problem.fixes, own.fixes, "fix");
  append(problem.loads, own.loads, "load");
  for (std::size_t n = 0; n < problem.loads.size(); ++n) {
    if (!problem.loads[n].body.empty())
      throw InputError(problem.sources(fmt::format("load[{}].body", n)),
                       "a body force would change with the design, which cannot be optimized; "
                       "apply the weight as a force or a traction");
  }
  return problem;
}

// Otherwise a stiffer body could have a greater compliance.
void check_prescribed(const Problem& problem, const VoxelModel& model) {
  const bool heat = problem.physics == Physics::heat;
  std::optional<double> common = heat ? std::nullopt : std::optional(0.0);
  const auto expect = [&](double value, const char* list, int index) {
    if (!common) common = value;
    if (std::abs(value - *common) <= 1e-9 * std::abs(*common)) return;
    throw InputError(
        problem.sources(fmt::format("{}[{}]", list, index)),
        heat ? fmt::format("the temperatures {:g} and {:g} differ, but compliance is measured from "
                           "one; give all fixes and ambients the same, and heat by flux or source",
                           *common, value)
             : fmt::format("this fix prescribes a displacement of {:g}, but compliance needs "
                           "supports that stay still; set it to 0, and apply a force",
                           value));
  };
  for (const std::vector<Prescribed>& entries : model.supports) {
    for (const Prescribed& entry : entries) expect(entry.value, "fix", entry.fix);
  }
  for (const Convected& surface : model.convection) {
    const auto& [nodes, sums] = surface.row_sums;
    SparseVector ambient = surface.ambient;
    ambient.add(nodes, sums, 0, 0);
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      if (sums[n] != 0) expect(ambient.values[n] / sums[n], "load", surface.load);
    }
  }
}

// Each fix must hold, and each load on a surface must meet, a cell that may have material.
void check_contact(const DesignModel& design, const DesignModel::Case& own,
                   const std::string& key) {
  const Geometry& geometry = design.geometry();
  const VoxelModel& model = own.models.main();
  const Sources& sources = own.problem.sources;
  const Index volume = geometry.nodes().count();
  const auto is_bare = [&](Index node) {
    for (int corner = 0; corner < geometry.lattice().corners(); ++corner) {
      const Site site = cell_with_corner(site_of(geometry.nodes(), node), corner);
      const Index cell = offset_of(geometry.cells(), site);
      if (model.body.is_solid(site) && design.free[cell] + design.solid[cell] > 0) return false;
    }
    return true;
  };
  std::vector<bool> held(model.body.components() * volume);
  std::map<int, bool> holds;
  for (int c = 0; c < model.body.components(); ++c) {
    for (const Prescribed& entry : model.supports[c]) {
      held[c * volume + entry.node] = true;
      holds[entry.fix] = holds[entry.fix] || !is_bare(entry.node);
    }
  }
  for (const auto& [fix, anything] : holds) {
    if (!anything)
      throw InputError(sources(fmt::format("fix[{}]", fix)),
                       "this fix lies within the empty region, where it holds nothing; move it, or "
                       "change [design] empty");
  }

  bool works = false;
  const auto meet = [&](Index unknown, double value, bool needs_material) {
    if (value == 0 || held[unknown]) return;
    works = true;
    if (needs_material && design.outline.empty_cells > 0 && is_bare(unknown % volume))
      throw InputError(
          sources("design.empty"),
          fmt::format(
              "a load acts at {}, within the empty region, where nothing can carry it; "
              "move the load, or change empty",
              geometry.describe(geometry.position(site_of(geometry.nodes(), unknown % volume)))));
  };
  const auto& [sparse, dense] = model.loads;
  for (std::size_t n = 0; n < sparse.values.size(); ++n)
    meet(sparse.unknowns[n], sparse.values[n], true);
  for (Index n = 0; n < dense.size(); ++n) meet(n, dense[n], own.problem.physics != Physics::heat);
  if (!works)
    throw InputError(sources(key),
                     "there is no load, except perhaps on what is fixed, so every design has the "
                     "compliance zero; add a [[load]]");
}

void mark_regions(DesignModel& design, const Problem& problem, const OptimizeOptions& options) {
  const Geometry& geometry = design.geometry();
  const auto sampler_of = [&](const Value& value, const char* key) {
    return Sampler(value ? value : 0, key, problem.sources, geometry,
                   {.on_nodes = false, .image = problem.image});
  };
  Sampler solid = sampler_of(options.solid, "design.solid");
  Sampler empty = sampler_of(options.empty, "design.empty");
  DesignOutline& outline = design.outline;
  design.free.resize(geometry.cells().count());
  design.solid.resize(design.free.size());
  for (Index cell = 0; cell < geometry.cells().count(); ++cell) {
    if (std::ranges::none_of(design.cases, [&](const DesignModel::Case& own) {
          return own.models.main().body.is_solid(cell);
        }))
      continue;
    const Site site = options.solid || options.empty ? site_of(geometry.cells(), cell) : Site{};
    const bool stays_solid = solid(site, cell_centre) != 0;
    const bool stays_empty = empty(site, cell_centre) != 0;
    if (stays_solid && stays_empty)
      throw InputError(problem.sources("design.empty"),
                       fmt::format("the cell at {} is both solid and empty; keep the two apart",
                                   geometry.describe(geometry.position(site, cell_centre))));
    ++(stays_solid ? outline.solid_cells : stays_empty ? outline.empty_cells : outline.free_cells);
    if (!stays_empty) (stays_solid ? design.solid : design.free)[cell] = 1;
  }

  const auto require_cells = [&](const Value& value, Index cells, const std::string& name) {
    if (value && cells == 0)
      throw InputError(
          problem.sources("design." + name),
          fmt::format("{} holds at the centre of no cell with material; the grid has {}", name,
                      geometry.describe_extent()));
  };
  require_cells(options.solid, outline.solid_cells, "solid");
  require_cells(options.empty, outline.empty_cells, "empty");
  const auto all =
      static_cast<double>(outline.free_cells + outline.solid_cells + outline.empty_cells);
  const double least = static_cast<double>(outline.solid_cells) / all;
  const double most = static_cast<double>(outline.solid_cells + outline.free_cells) / all;
  require(options.volume > least, problem.sources, "design.volume", options.volume,
          fmt::format("above {:.4g}, which the solid region already takes", least));
  require(options.volume < most, problem.sources, "design.volume", options.volume,
          fmt::format("below {:.4g}, which is all that the empty region leaves", most));
}

double bytes_of(const DesignModel& design, const OptimizeOptions& options) {
  const Geometry& geometry = design.geometry();
  const auto cells = static_cast<double>(geometry.cells().count());
  const Body& body = design.cases.front().models.main().body;
  const int constants = body.storage().proportional ? 1 : body.storage().law.constants();
  double numbers = cells * (fields_per_cell + (options.network ? network_per_cell : 0));
  double bytes = 0;
  for (std::size_t n = 0; n < design.cases.size(); ++n) {
    numbers += static_cast<double>(body.components() * geometry.nodes().count());
    if (design.cases[n].same_as != n) continue;
    bytes += design.cases[n].models.bytes;
    numbers += cells * constants * (keeps_table(body.storage()) ? 2.5 : 1);
  }
  return bytes + sizeof(double) * numbers;
}

}  // namespace

DesignModel::DesignModel(const Problem& problem, const Device& device,
                         const OptimizeOptions& options) {
  check_request(problem, options);
  const auto key_of = [&](std::size_t n) {
    return options.cases.empty() ? "load" : fmt::format("load_case[{}]", n);
  };
  std::optional<std::size_t> first_plain;
  for (const DesignCase& own : options.cases.empty() ? std::vector<DesignCase>(1) : options.cases) {
    const std::size_t n = cases.size();
    require(own.weight > 0 && std::isfinite(own.weight), problem.sources, key_of(n) + ".weight",
            own.weight, "positive");
    const bool plain = own.fixes.empty() && std::ranges::none_of(own.loads, [](const Load& load) {
                         return load.convection.has_value();
                       });
    if (plain && !first_plain) first_plain = n;
    const Problem whole = with_case(problem, own, key_of(n));
    cases.push_back({whole, Models(whole, device, options.solver), own.weight,
                     plain ? first_plain.value_or(n) : n});
    check_prescribed(whole, cases.back().models.main());
    add_new(outline.notes, cases.back().models.notes());
  }

  outline.grid = geometry().grid();
  basis = options.basis;
  if (basis.order > 0) check_solve(cases.front().problem, basis, device, options.solver);
  outline.bytes = bytes_of(*this, options);
  if (const auto available = static_cast<double>(device.available_bytes());
      outline.bytes > available)
    throw ResourceError(fmt::format("{}: the design needs {}, but {} are free; use fewer cells",
                                    problem.sources("grid.cells"), describe_bytes(outline.bytes),
                                    describe_bytes(available)));
  mark_regions(*this, problem, options);
  for (std::size_t n = 0; n < cases.size(); ++n) check_contact(*this, cases[n], key_of(n));

  const double longest = std::ranges::max(outline.grid.spacing);
  outline.filter_radius = options.filter_radius.value_or(usual_radius * longest);
  outline.floor =
      options.floor.value_or(problem.physics == Physics::heat ? heat_floor : solid_floor);
  double extent = 0;
  for (int d = 0; d < outline.grid.dimension(); ++d)
    extent = std::max(extent, geometry().cells()[d] * outline.grid.spacing_along(d));
  require(
      outline.filter_radius < extent || !options.filter_radius, problem.sources,
      "design.filter_radius", outline.filter_radius,
      fmt::format("below the grid's length, {:g}; it is a length, not a count of cells", extent));
  if (outline.filter_radius <= longest)
    outline.notes.push_back(
        fmt::format("The filter radius is no more than a cell's side, {:g}, so the design may be a "
                    "chequerboard, whose stiffness is false. Use at least 1.5 sides.",
                    longest));
}

DesignOutline check_optimize(const Problem& problem, const Device& device,
                             const OptimizeOptions& options) {
  return DesignModel(problem, device, options).outline;
}

}  // namespace fieldgrad
