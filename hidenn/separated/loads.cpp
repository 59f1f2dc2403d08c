#include "model/loads.hpp"

#include <fmt/format.h>

#include <deque>

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {
namespace {

constexpr Index most_terms = 200, most_of_convection = 20;

// The whole box, or the faces of one side that a load selects.
class Domain {
 public:
  Domain(System& system, std::size_t index, int side, bool whole, int flat_axis)
      : system_(system),
        key_(fmt::format("load[{}].", index)),
        side_(side),
        flat_axis_(flat_axis),
        stations_(system.stations(side)) {
    const Selection& on = system.setting.problem.loads[index].on;
    // A face counts if all its corners do.
    for (int corner = 0; !whole && corner < 1 << system.dimension(); ++corner) {
      if ((corner >> side / 2 & 1) != side % 2) continue;
      std::vector<Stations> corners = stations_;
      for (int d = 0; d < system.dimension(); ++d) {
        for (Station& at : corners[d]) at = system.unmoved(d, at.cell + (corner >> d & 1), 0);
      }
      corners_.emplace_back(on.mask ? Value(on.mask, "the mask") : Value(on.condition), key_ + "on",
                            system.setting, corners, SamplerOptions{.on_cells = false});
    }
    selected_ = separate({}, "on", most_terms);
    for (int d = 0; d < selected_.axes(); ++d) {
      const MatrixXd& factor = selected_.factors[d];
      for (Index s = 1; s < factor.rows(); ++s) {
        if (factor.row(s).isApprox(factor.row(s - 1))) continue;
        if (d >= system.dimension())
          throw InputError(source("on"),
                           "where cannot use a parameter, since an edge that moves does not "
                           "separate; use a smooth expression as the load's value");
        system.pinned[d].insert(stations_[d][s].cell);
      }
    }
  }

  int side() const { return side_; }
  bool empty() const { return selected_.terms() == 0; }

  double area() const {
    Sum everywhere;
    everywhere.add(system_.ones());
    double area = dot(integrals(selected_), everywhere);
    for (int d = system_.dimension(); d < system_.axes(); ++d) area /= system_.lines[d].size();
    return area;
  }

  Sum load(const Value& value, const std::string& name) {
    const Quantity density = quantity(value, name);
    return integrals(separate({&density}, name, most_terms));
  }

  Exchange exchange(std::size_t index, const Convection& convection) {
    const Quantity coefficient = quantity(convection.coefficient, "convection.coefficient");
    const Quantity ambient = quantity(convection.ambient, "convection.ambient");
    const Sum weights =
        separate({&coefficient}, "convection.coefficient", most_of_convection, true);
    Exchange exchange{
        index, side_, {}, integrals(separate({&coefficient, &ambient}, "convection", most_terms))};
    for (Index r = 0; r < weights.terms(); ++r) {
      std::vector<Band> product;
      for (int d = 0; d < system_.axes(); ++d) {
        const VectorXd weight = weights.factors[d].col(r);
        product.push_back(d == side_ / 2 ? Band{on_side(weight)} : system_.lines[d].matrix(weight));
      }
      product[0].entries *= system_.setting.problem.thickness;
      exchange.matrix.add(product);
    }
    return exchange;
  }

 private:
  std::string source(const std::string& name) const {
    return system_.setting.problem.sources(key_ + name);
  }

  Quantity quantity(const Value& value, const std::string& name) {
    Quantity read(value, key_ + name, system_.setting, stations_, {.flat_axis = flat_axis_});
    system_.pin(read, key_ + name);
    return read;
  }

  // The product of the values, where it is selected.
  Sum separate(const std::vector<const Quantity*>& values, const std::string& name, Index most,
               bool is_coefficient = false) const {
    std::vector<const Quantity*> all = values;
    for (const Quantity& corner : corners_) all.push_back(&corner);
    const auto product = [&](const Place& place) {
      if (std::ranges::any_of(corners_, [&](const Quantity& holds) { return holds(place) == 0; }))
        return 0.0;
      double result = 1;
      for (const Quantity* value : values) result *= (*value)(place);
      if (is_coefficient && result < 0) values[0]->refuse(result, place, "must not be negative");
      return result;
    };
    return Sampling(all, stations_, name == "on" ? "the loaded surface" : name, source(name),
                    system_.accuracy)
        .separate(product, 0, most);
  }

  MatrixXd on_side(const MatrixXd& row) const {
    MatrixXd all = MatrixXd::Zero(system_.lines[side_ / 2].size(), row.cols());
    all.row(system_.node_of(side_)) = row;
    return all;
  }

  Sum integrals(Sum density) const {
    for (int d = 0; d < density.axes(); ++d) {
      MatrixXd& factor = density.factors[d];
      factor = side_ >= 0 && d == side_ / 2 ? on_side(factor) : system_.lines[d].integrals(factor);
      if (d == 0) factor *= system_.setting.problem.thickness;
    }
    return density;
  }

  System& system_;
  std::string key_;
  int side_, flat_axis_;
  std::vector<Stations> stations_;
  std::deque<Quantity> corners_;
  Sum selected_;
};

std::deque<Domain> surfaces_of(System& system, std::size_t index) {
  const Selection& on = system.setting.problem.loads[index].on;
  const std::string key = fmt::format("load[{}].on", index);
  const std::vector<int> named = sides_of(on, key, system);
  const bool conditional = !on.condition.empty() || on.mask;
  std::deque<Domain> surfaces;
  for (int side = 0; side < 2 * system.dimension(); ++side) {
    const bool whole = std::ranges::count(named, side) > 0;
    if (!whole && !conditional) continue;
    surfaces.emplace_back(system, index, side, whole,
                          named.size() == 1 && !conditional ? side / 2 : -1);
    if (surfaces.back().empty()) surfaces.pop_back();
  }
  if (surfaces.empty()) {
    throw InputError(system.setting.problem.sources(key),
                     "on selects no whole face of the box's sides, which a separated solution "
                     "needs; the grid spans " +
                         system.setting.geometry.describe_extent());
  }
  return surfaces;
}

void add_surface_loads(System& system, std::size_t index) {
  const Load& load = system.setting.problem.loads[index];
  std::deque<Domain> surfaces = surfaces_of(system, index);
  double area = 0;
  for (const Domain& surface : surfaces) area += surface.area();
  for (Domain& surface : surfaces) {
    const int side = surface.side();
    if (load.flux) system.applied.add(surface.load(load.flux, "flux"));
    if (load.pressure)
      system.applied.add(surface.load(load.pressure, "pressure").in(side / 2),
                         side % 2 == 0 ? 1 : -1);
    for (int c = 0; c < std::ssize(load.traction); ++c)
      system.applied.add(surface.load(load.traction[c], "traction").in(c));
    for (int c = 0; c < std::ssize(load.force); ++c)
      system.applied.add(surface.load(load.force[c], "force").in(c), 1 / area);
    if (load.convection) system.exchanges.push_back(surface.exchange(index, *load.convection));
  }
}

}  // namespace

void separate_loads(System& system) {
  const Problem& problem = system.setting.problem;
  check_load_keys(problem, system.dimension());
  for (std::size_t index = 0; index < problem.loads.size(); ++index) {
    const Load& load = problem.loads[index];
    if (load.flux || load.pressure || load.convection || !load.traction.empty() ||
        !load.force.empty()) {
      add_surface_loads(system, index);
      continue;
    }
    Domain box(system, index, -1, true, -1);
    if (load.source) system.applied.add(box.load(load.source, "source"));
    for (int c = 0; c < std::ssize(load.body); ++c)
      system.applied.add(box.load(load.body[c], "body").in(c));
  }
  system.applied.tidy();
  system.load = system.applied;
  std::erase_if(system.exchanges, [](const Exchange& one) { return one.matrix.terms.empty(); });
  for (const Exchange& exchange : system.exchanges) {
    system.whole.add(exchange.matrix);
    system.load.add(exchange.ambient);
  }
}

}  // namespace fieldgrad::separated
