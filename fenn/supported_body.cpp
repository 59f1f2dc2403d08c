#include "fenn/supported_body.hpp"

#include <numeric>

#include "kernels/dot.hpp"
#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "physics/reactions.hpp"

namespace fieldgrad {
namespace {

double typical_temperature(const VoxelModel& model) {
  if (!model.supports[0].empty()) {
    const auto [low, high] = std::ranges::minmax(model.supports[0], {}, &Prescribed::value);
    return std::midpoint(low.value, high.value);
  }
  double weighted = 0;
  double weight = 0;
  for (const Convected& surface : model.convection) {
    weighted += surface.ambient.sum();
    weight += surface.row_sums.sum();
  }
  return weight > 0 ? weighted / weight : 0;
}

}  // namespace

SupportedBody::SupportedBody(const Device& device, const VoxelModel& model,
                             const Array<double>& rise)
    : device_(device),
      model_(model),
      system_(device, model.body, model.body.geometry().lattice(), model.supports,
              model.convection),
      offset_(model.body.storage().law.solid ? 0 : typical_temperature(model)),
      rise_(rise),
      dense_loads_(model.loads.dense.on(device)),
      plates_(find_plates()) {
  SparseVector sparse = model.loads.sparse;
  for (const Convected& surface : model.convection) {
    sparse.add(surface.ambient.unknowns, surface.ambient.values);
    sparse.add(surface.row_sums.unknowns, surface.row_sums.values, 0, -offset_);
  }
  // Loads that balance to rounding must balance exactly, or the equations have no solution.
  Array<double> dense = dense_loads_;
  if (!dense.empty()) model.free_motions.remove_from(device, dense);
  if (!rise.empty()) {
    const Array<double> thermal = system_.thermal_load(rise);
    if (!dense.empty())
      for_each(device, dense.size(),
               Combine{1, dense.data(), 1, thermal.data(), 0, thermal.data()});
    dense = thermal;
  }
  system_.set_loads(dense, sparse);
}

Array<double> SupportedBody::prescribed() const {
  const Index volume = model_.body.geometry().nodes().count();
  std::vector<Index> unknowns;
  std::vector<double> values;
  for (int c = 0; c < model_.body.components(); ++c) {
    for (const Prescribed& entry : model_.supports[c]) {
      if (entry.value == offset_) continue;
      unknowns.push_back(c * volume + entry.node);
      values.push_back(entry.value - offset_);
    }
  }
  auto u = Array<double>::zeros(device_, model_.body.components() * volume);
  const Array<Index> where(device_, unknowns);
  const Array<double> what(device_, values);
  for_each(device_, where.size(), ScatterAdd<double>{where.data(), what.data(), 1, u.data()});
  return u;
}

bool SupportedBody::is_determinate(int component) const {
  const std::vector<Prescribed>& entries = model_.supports[component];
  const bool one_fix = std::ranges::all_of(
      entries, [&](const Prescribed& entry) { return entry.fix == entries.front().fix; });
  return model_.convection.empty() && (one_fix || (model_.apart && model_.gross_load == 0));
}

Matrix SupportedBody::reactions(const Array<double>& residual, double load_factor) const {
  Matrix sums(model_.fixes, std::vector<double>(model_.body.components()));
  for (int c = 0; c < model_.body.components(); ++c) {
    if (model_.supports[c].empty()) continue;
    if (is_determinate(c)) {
      sums[model_.supports[c].front().fix][c] -= load_factor * model_.applied_load[c];
      continue;
    }
    const std::vector<double> values = gather(
        device_, residual, unknowns_of(model_.supports, c, model_.body.geometry().nodes().count()));
    for (std::size_t n = 0; n < values.size(); ++n) sums[model_.supports[c][n].fix][c] -= values[n];
  }
  return sums;
}

std::optional<SupportedBody::Plates> SupportedBody::find_plates() const {
  if (model_.gross_load != 0 || !model_.convection.empty() || !rise_.empty() || model_.apart)
    return {};
  std::optional<Plates> found;
  for (int c = 0; c < model_.body.components(); ++c) {
    const std::vector<Prescribed>& entries = model_.supports[c];
    if (entries.empty()) continue;
    const auto [low, high] = std::ranges::minmax(entries, {}, &Prescribed::value);
    if (low.value == high.value) continue;
    const bool two_plates =
        low.fix != high.fix &&
        std::ranges::all_of(entries, [ends = std::array{low, high}](const Prescribed& entry) {
          const Prescribed& end = ends[entry.fix == ends[0].fix ? 0 : 1];
          return entry.fix == end.fix && entry.value == end.value;
        });
    if (found || !two_plates) return {};
    found = {c, {low.fix, high.fix}, high.value - low.value};
  }
  return found;
}

Matrix SupportedBody::linear_reactions(const Array<double>& residual) const {
  Matrix sums = reactions(residual);
  if (plates_) {
    const double force = system_.stiffness_energy() / plates_->travel;
    sums[plates_->fixes[0]][plates_->component] = -force;
    sums[plates_->fixes[1]][plates_->component] = force;
  }
  return sums;
}

Matrix SupportedBody::reaction_moments(const Array<double>& residual,
                                       const Array<double>& u) const {
  const Lattice& lattice = model_.body.geometry().lattice();
  return fieldgrad::reaction_moments(
      device_, model_.supports, model_.fixes, residual, u, [&](Index node) -> Eigen::Vector3d {
        return lattice.spacing[0] * lever(lattice, {}, site_of(lattice.nodes, node));
      });
}

double SupportedBody::reaction_error(const Array<double>& residual) const {
  const Index volume = model_.body.geometry().nodes().count();
  const Matrix of_fixes = linear_reactions(residual);
  double imbalance = 0;
  double size = 0;
  for (int c = 0; c < model_.body.components(); ++c) {
    for (const std::vector<double>& reaction : of_fixes)
      size = std::max(size, std::abs(reaction[c]));
    if (model_.supports[c].empty() || is_determinate(c) || (plates_ && plates_->component == c))
      continue;
    double net = reduce(device_, volume, Total{residual.data() + c * volume}).value[0];
    for (const std::vector<double>& reaction : of_fixes) net += reaction[c];
    imbalance = std::hypot(imbalance, net);
  }
  // Reactions that vanish, as under a pure moment, are measured against the nodal forces at work.
  const double typical =
      std::sqrt(std::abs(system_.stiffness_energy()) * system_.multigrid().unit());
  return imbalance == 0 ? 0 : 2 * imbalance / std::max(size, imbalance > 0.1 * size ? typical : 0);
}

double SupportedBody::work(const Array<double>& u) const {
  const SparseVector& sparse = model_.loads.sparse;
  const std::vector<double> values = gather(device_, u, sparse.unknowns);
  return std::inner_product(values.begin(), values.end(), sparse.values.begin(), 0.0) +
         dot(device_, dense_loads_, u);
}

std::shared_ptr<SolvedState> SupportedBody::state(const Array<double>& u) const {
  auto state = std::make_shared<SolvedState>(device_, model_.body, system_.medium().lattice,
                                             system_.materials(), u);
  state->rise = rise_;
  state->field.rise = rise_.data();
  state->field.offset = offset_;
  return state;
}

}  // namespace fieldgrad
