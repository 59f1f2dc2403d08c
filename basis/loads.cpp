#include "basis/loads.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "model/surface_integrals.hpp"

namespace fieldgrad {
namespace {

// In cells, for a formula's slope.
constexpr double nudge = 1e-4;

class Integrator {
 public:
  Integrator(const Problem& problem, const Body& body, const BasisSpace& space,
             const Positions& positions, const std::vector<Given>& inputs)
      : problem_(problem),
        body_(body),
        space_(space),
        positions_(positions),
        inputs_(inputs),
        nodal_(body.geometry().grid().node_shape()) {
    nodal_.insert(nodal_.begin(), 1);
  }

  void add(int index, BasisLoads& loads) {
    selected_.reset();
    sides_.clear();
    if (problem_.loads[index].on) select(index);
    for (const Slot& slot : slots_of(problem_, Slot::Part::load, index)) {
      const auto put = [&](const Var& nodal, int component) {
        loads.applied =
            loads.applied + pad(nodal, 0, component, body_.components() - 1 - component);
      };
      const int component = std::max(slot.row, 0);
      if (slot.name == "convection.ambient") continue;
      if (slot.name == "body" || slot.name == "source") {
        for (const PointSet& slab : space_.slabs)
          put(spread(slab, value_of(slot, slab) * measure(slab)), component);
      } else if (sides_.empty()) {
        put(on_nodes(slot), component);
      }
      for (const auto& [side, points, area] : sides_) {
        const Var weighted = value_of(slot, points) * area;
        if (slot.name == "convection.coefficient") {
          const Slot ambient =
              find_slot(problem_, fmt::format("load[{}].convection.ambient", index));
          loads.cooled.push_back(
              {index, points, weighted, spread(points, weighted * value_of(ambient, points))});
        } else if (slot.name == "pressure") {
          put(spread(points, side % 2 == 0 ? weighted : -weighted), side / 2);
        } else {
          put(spread(points, slot.name == "force" ? weighted / area_ : weighted), component);
        }
      }
    }
  }

 private:
  struct Side {
    int index;
    PointSet points;
    Var area;  // Zero where it is not selected.
  };

  Var measure(const PointSet& points) const {
    return points.measure(positions_) * (points.axes.size() == 2 ? problem_.thickness : 1);
  }

  Var spread(const PointSet& points, const Var& weighted) const {
    Shape shape = points.shape();
    shape.insert(shape.begin(), 1);
    return points.spread(reshape(weighted, shape), nodal_);
  }

  void select(int index) {
    selected_.emplace(problem_.loads[index].on, fmt::format("load[{}].on", index), problem_.sources,
                      body_);
    std::map<int, std::vector<Site>> cells;
    for (const Face& face : selected_->faces())
      cells[2 * face.axis + (face.upper ? 1 : 0)].push_back(face.cell);
    area_ = {};
    for (auto& [side, sites] : cells) {
      std::ranges::sort(sites);
      const PointSet points = space_.side(side);
      const Tensor mask = points.sample(space_.device, [&own = sites] {
        return [&own](const Site& cell, const Point& /*local*/) {
          return std::ranges::binary_search(own, cell) ? 1.0 : 0.0;
        };
      });
      accumulate(area_, sum(sides_.emplace_back(side, points, mask * measure(points)).area));
    }
  }

  Var input_for(const Slot& slot) const {
    const auto found =
        std::ranges::find(inputs_, slot.key, [](const Given& input) { return input.slot.key; });
    if (found == inputs_.end()) return {};
    if (!found->is_scalar())
      throw UsageError(slot.key +
                       " must be one number with a basis; give a field through nodal_loads");
    return found->value;
  }

  Sampler sampler_of(const Value& value, const Slot& slot) const {
    return {value,
            slot.key,
            problem_.sources,
            body_.geometry(),
            {.flat_axis = selected_ ? selected_->flat_axis() : -1}};
  }

  // A force on edges or points has no smooth answer for a higher order to keep.
  Var on_nodes(const Slot& slot) const {
    const Var input = input_for(slot);
    Sampler total = sampler_of(input ? Value(1) : value_at(problem_, slot), slot);
    const std::vector<double> shares = SurfaceIntegrals(*selected_, body_).spread(total);
    std::vector<double> all(body_.geometry().nodes().count());
    for (std::size_t n = 0; n < shares.size(); ++n) all[selected_->nodes()[n]] = shares[n];
    const Var loads = Tensor::from(space_.device, all).reshaped(nodal_);
    return input ? input * loads : loads;
  }

  // A formula stays in space as the nodes move, and an array moves with them.
  Var value_of(const Slot& slot, const PointSet& points) const {
    if (Var input = input_for(slot)) return input;
    const Value value = value_at(problem_, slot);
    const Sampler sampler = sampler_of(value, slot);
    if (sampler.constant()) return Tensor::scalar(space_.device, *sampler.constant());
    const auto sample = [&](const std::vector<std::vector<double>>& places) -> Var {
      return points.sample(space_.device, [&] { return Sampler(sampler); }, places);
    };
    if (value.expression() == nullptr) return sample({});

    const Grid& grid = body_.geometry().grid();
    std::vector<Var> indices;
    std::vector<std::vector<double>> places;
    for (int d = 0; d < grid.dimension(); ++d) {
      const AxisPoints& axis = points.axes[d];
      indices.push_back(
          (axis.values(slice(positions_[d], 0, axis.low, axis.high), 0) - grid.origin[d]) /
          grid.spacing[d]);
      std::vector<double>& own = places.emplace_back(indices[d].value().to_vector());
      for (Index n = 0; n < axis.size(); ++n) {
        const Index cell = axis.first_cell + n / std::ssize(axis.rule.points);
        own[n] -= static_cast<double>(cell);
      }
    }
    Var values = sample(places);
    for (int d = 0; d < grid.dimension(); ++d) {
      if (indices[d].is_constant()) continue;
      const auto nudged = [&](double by) {
        std::vector<std::vector<double>> moved = places;
        for (double& place : moved[d]) place += by;
        return sample(moved);
      };
      values = values + (nudged(nudge) - nudged(-nudge)) / (2 * nudge) *
                            points.along(indices[d] - indices[d].value(), d);
    }
    return values;
  }

  const Problem& problem_;
  const Body& body_;
  const BasisSpace& space_;
  const Positions& positions_;
  const std::vector<Given>& inputs_;
  Shape nodal_;  // Of one component.
  std::optional<Selected> selected_;
  std::vector<Side> sides_;
  Var area_;
};

}  // namespace

BasisLoads::BasisLoads(const Problem& problem, const Body& body, const BasisSpace& space,
                       const Positions& positions, const std::vector<Given>& inputs) {
  Shape shape = body.geometry().grid().node_shape();
  shape.insert(shape.begin(), body.components());
  applied = Tensor::full(space.device, shape, 0);
  Integrator integrator(problem, body, space, positions, inputs);
  for (int index = 0; index < std::ssize(problem.loads); ++index) integrator.add(index, *this);
}

Var BasisLoads::Cooled::loss(const Var& u) const {
  return points.spread(conductance * points.values(u), u.shape());
}

}  // namespace fieldgrad
