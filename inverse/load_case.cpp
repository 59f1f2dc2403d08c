#include "inverse/load_case.hpp"

#include <fmt/format.h>

#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "inverse/checkpoint.hpp"
#include "io/words.hpp"

namespace fieldgrad {
namespace {

Var flat(const Var& x) { return reshape(x, {x.size()}); }

double squared(const Var& x) { return dot(x, x).item(); }

// "fix[2].ux" becomes "fix[5].ux" if three fixes go in front. Any other key is unchanged.
std::string renumbered(const std::string& key, std::size_t fixes, std::size_t loads) {
  const std::size_t open = key.find('['), close = key.find(']');
  const std::optional<std::size_t> index =
      parse_number<std::size_t>(text_after(key, "[", "]").value_or(""));
  const std::string part = key.substr(0, open);
  if (!index || close == std::string::npos || (part != "fix" && part != "load")) return key;
  return fmt::format("{}[{}{}", part, *index + (part == "fix" ? fixes : loads), key.substr(close));
}

// Returns the values that are to be measured, and puts zero in their place.
std::vector<Slot> take_measured(Problem& problem) {
  std::vector<Slot> slots;
  for (int fix = 0; fix < std::ssize(problem.fixes); ++fix) {
    for (const Slot& slot : slots_of(problem, Slot::Part::fix, fix)) {
      const Value value = value_at(problem, slot);
      if (value.expression() == nullptr || lower_case(trimmed(*value.expression())) != as_measured)
        continue;
      if (!slot.acts_on(problem.physics != Physics::heat)) {
        throw InputError(
            problem.sources(slot.key),
            slot.name +
                " cannot take measured values, since this physics is fitted to another field");
      }
      slots.push_back(slot);
      set_value(problem, slot, 0);
    }
  }
  return slots;
}

Problem combined(Problem problem, const Experiment& experiment, const std::string& prefix,
                 std::vector<Slot>& measured) {
  for (const auto& [key, place] : Sources(problem.sources).places) {
    if (key.starts_with(prefix) && key.find('[', prefix.size()) != std::string::npos)
      problem.sources.places[renumbered(key.substr(prefix.size()), problem.fixes.size(),
                                        problem.loads.size())] = place;
  }
  problem.fixes.insert(problem.fixes.end(), experiment.fixes.begin(), experiment.fixes.end());
  problem.loads.insert(problem.loads.end(), experiment.loads.begin(), experiment.loads.end());
  measured = take_measured(problem);
  return problem;
}

bool may_turn(const Problem& problem, const Measured& measured, const std::vector<Slot>& taken) {
  if (problem.physics == Physics::heat || problem.physics == Physics::neo_hookean) return false;
  std::ptrdiff_t held = 0;
  for (int fix = 0; fix < std::ssize(problem.fixes); ++fix)
    held += std::ranges::count_if(slots_of(problem, Slot::Part::fix, fix),
                                  [](const Slot& slot) { return slot.acts_on(true); });
  return measured.remove_rigid_motion || held == std::ssize(taken);
}

}  // namespace

LoadCase::LoadCase(const Problem& shared, const Experiment& experiment, int index,
                   MakeSpecimen make)
    : prefix_(fmt::format("experiment[{}].", index)),
      measured_key_(shared.sources.places.contains("measured") ? "measured" : prefix_ + "measured"),
      shared_fixes_(shared.fixes.size()),
      shared_loads_(shared.loads.size()),
      make_(std::move(make)),
      problem_(combined(shared, experiment, prefix_, measured_slots_)),
      specimen_(make_(problem_)),
      observations_(experiment.measured, *specimen_, problem_.sources, measured_key_,
                    may_turn(problem_, experiment.measured, measured_slots_)),
      supports_(measured_supports(*specimen_, measured_slots_)) {
  place_reactions(experiment.measured);
  find_rigid_motions(experiment.measured.remove_rigid_motion);
  if (!experiment.nodal_loads) return;
  Shape shape = specimen_->node_shape();
  shape.push_back(specimen_->components());
  const NdArray& loads = experiment.nodal_loads;
  if (loads.shape() != shape && (shape.back() > 1 || loads.shape() != specimen_->node_shape())) {
    throw InputError(problem_.sources(prefix_ + "nodal_loads"),
                     fmt::format("nodal_loads has shape {}, but needs {}",
                                 describe_shape(loads.shape()), describe_shape(shape)));
  }
  nodal_loads_ =
      rotate_axes(cast(Tensor::from(specimen_->device(), loads).reshaped(shape), Type::float64), -1)
          .value();
  if (!std::isfinite(squared(nodal_loads_)))
    throw InputError(problem_.sources(prefix_ + "nodal_loads"),
                     "nodal_loads must hold finite numbers");
}

std::string LoadCase::local_key(const std::string& key) const {
  if (!key.starts_with("experiment[")) return key;
  return key.starts_with(prefix_)
             ? renumbered(key.substr(prefix_.size()), shared_fixes_, shared_loads_)
             : "";
}

LoadCase::Supports LoadCase::measured_supports(const Specimen& specimen,
                                               const std::vector<Slot>& slots) {
  Supports supports;
  for (const Slot& slot : slots)
    supports[slot.key] = observations_.interpolation(slot.component(), specimen.nodes_of(slot),
                                                     problem_.sources(slot.key));
  return supports;
}

void LoadCase::place_reactions(const Measured& measured) {
  const auto is_fixed_there = [&](const Selection& on, int component) {
    return std::ranges::any_of(problem_.fixes, [&](const Fix& fix) {
      const Value& value = problem_.physics == Physics::heat
                               ? fix.temperature
                               : *std::array{&fix.ux, &fix.uy, &fix.uz}.at(component);
      return value && (fix.on.sides.empty() ||
                       std::ranges::find_first_of(fix.on.sides, on.sides) != fix.on.sides.end());
    });
  };
  const Shape shape = specimen_->node_shape();
  const Index volume = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  std::vector<SparseMap::Entry> entries;
  for (const auto& [on, component, value] : measured.reactions) {
    const std::string key = measured_key_ + ".reactions";
    if (component < 0 || component >= specimen_->components() || !std::isfinite(value))
      throw InputError(problem_.sources(key),
                       "a reaction must be a finite number, along an axis that the problem has");
    std::vector<Index> nodes;
    const std::vector<Index> selected = specimen_->nodes_on(on, key);
    std::ranges::set_intersection(selected, specimen_->held_nodes(component),
                                  std::back_inserter(nodes));
    // The edge of a side is often held by the next side's fix.
    if (nodes.empty() || (!on.sides.empty() && !is_fixed_there(on, component) &&
                          2 * nodes.size() < selected.size())) {
      throw InputError(problem_.sources(key),
                       "a reaction is measured where no [[fix]] holds that component; add one "
                       "there, which may take \"measured\" values");
    }
    for (const Index node : nodes)
      entries.push_back({std::ssize(reactions_), component * volume + node});
    reactions_.push_back(value);
    reaction_nodes_.push_back(static_cast<double>(nodes.size()));
  }
  if (!reactions_.empty())
    reaction_sums_ = {specimen_->device(), std::ssize(reactions_), specimen_->components() * volume,
                      entries};
}

void LoadCase::find_rigid_motions(bool all) {
  const int components = specimen_->components();
  const Index count = observations_.count();
  Specimen::Freedom freedom = specimen_->freedom();
  if (all) freedom.motions = Restraint().free_motions(components);
  for (Index m = 0; m < freedom.motions.cols() && count > 0; ++m) {
    std::vector<double> values(components * count);
    for (Index n = 0; n < count; ++n) {
      const Point point = point_at(observations_.points().positions, n);
      const Eigen::Vector3d arm =
          (Eigen::Vector3d(point.data()) - Eigen::Vector3d(freedom.origin.data())) / freedom.length;
      for (int c = 0; c < components; ++c)
        values[c * count + n] = probe(arm, c).dot(freedom.motions.col(m));
    }
    const Var motion = Tensor::from(specimen_->device(), values) * flat(observations_.present());
    const Var rest = without_rigid_motion(without_rigid_motion(motion));
    if (squared(rest) > 1e-20 * squared(motion)) rigid_.push_back(rest / std::sqrt(squared(rest)));
  }
}

Var LoadCase::without_rigid_motion(Var residuals) const {
  for (const Var& motion : rigid_) residuals = residuals - motion * dot(motion, residuals);
  return residuals;
}

double LoadCase::spread() const {
  if (observations_.count() == 0) return 0;
  const Var present = observations_.present();
  const Shape each{specimen_->components(), 1};
  const Var means = sum_to(observations_.data(), each) / (sum_to(present, each) + 1e-300);
  const Var about = without_rigid_motion(flat((observations_.data() - means) * present));
  return std::sqrt(squared(about) / sum(present).item());
}

double LoadCase::largest_reaction() const {
  double largest = 0;
  for (const double reaction : reactions_) largest = std::max(largest, std::abs(reaction));
  return largest;
}

void LoadCase::set_noise(double of_field, double of_reactions) {
  noise_ = of_field;
  reaction_noise_ = of_reactions;
}

Inputs LoadCase::with_data(Inputs inputs, const Supports& supports, const Var& data) const {
  for (const auto& [key, map] : supports) inputs[key] = map(flat(data));
  if (nodal_loads_) inputs[nodal_loads_key] = nodal_loads_;
  return inputs;
}

Var LoadCase::predicted_reactions(const Var& imbalance) const {
  return reaction_sums_(flat(imbalance));
}

Var LoadCase::residuals(Method method, const Inputs& unknowns, const Var& noise,
                        Accuracy accuracy) {
  const Device& device = specimen_->device();
  const Index values = observations_.data().size();
  const bool direct = method == Method::measurements;
  Var data = flat(observations_.data());
  if (noise) data = data + noise_ * slice(noise, 0, 0, values);
  const Specimen::Outcome outcome =
      (direct ? specimen_ : held_)
          ->solve(with_data(unknowns, direct ? supports_ : held_supports_, data), accuracy);
  const Var imbalance = direct && reactions_.empty() ? Var() : outcome.imbalance();

  const Var field = direct
                        ? without_rigid_motion((flat(observations_.sample(outcome.values)) - data) *
                                               flat(observations_.present()))
                        : held_rows_(flat(imbalance));
  if (reactions_.empty()) return field / noise_;
  Var forces = predicted_reactions(imbalance) - Tensor::from(device, reactions_);
  if (noise) forces = forces - reaction_noise_ * slice(noise, 0, values, data_size());
  // Among the nodes' imbalances, a reaction counts as the sum of as many as it has nodes.
  return concatenate(
      {field / noise_, direct ? forces / reaction_noise_
                              : forces / (noise_ * sqrt(Tensor::from(device, reaction_nodes_)))});
}

double LoadCase::signal(Method method, const Inputs& unknowns) {
  double square = 0;
  if (method == Method::measurements) {
    square = std::pow(spread() / noise_, 2) * sum(observations_.present()).item();
    for (const double reaction : reactions_) square += std::pow(reaction / reaction_noise_, 2);
    return std::sqrt(square);
  }
  // With the body at rest, the imbalance is minus the loads.
  const Tensor rest = Tensor::full(specimen_->device(), observations_.data().shape(), 0);
  Inputs inputs = with_data(unknowns, held_supports_, rest);
  for (int fix = 0; fix < std::ssize(problem_.fixes); ++fix) {
    for (const Slot& slot : slots_of(problem_, Slot::Part::fix, fix))
      inputs[slot.key] = Tensor::scalar(rest.device(), 0);
  }
  square = squared(held_rows_(flat(held_->solve(inputs, {}).imbalance())));
  for (std::size_t n = 0; n < reactions_.size(); ++n)
    square += reactions_[n] * reactions_[n] / reaction_nodes_[n];
  return std::sqrt(square) / noise_;
}

bool LoadCase::is_complete() const {
  const Shape shape = specimen_->node_shape();
  const Index volume = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  for (int c = 0; c < specimen_->components(); ++c) {
    std::vector<bool> known(volume);
    for (const std::vector<Index>& nodes :
         {observations_.measured_nodes(c), specimen_->held_nodes(c)}) {
      for (const Index node : nodes) known[node] = true;
    }
    for (Index node = 0; node < volume; ++node) {
      if (!known[node] && specimen_->touches_material(node)) return false;
    }
  }
  return true;
}

void LoadCase::prepare_equilibrium() {
  Problem problem = problem_;
  std::vector<Slot> slots = measured_slots_;
  std::vector<SparseMap::Entry> rows;
  Index volume = 0;
  for (int c = 0; c < specimen_->components(); ++c) {
    Fix fix;
    fix.on.mask = NdArray(specimen_->node_shape(), Type::uint8);
    const std::span mask = fix.on.mask.values<std::uint8_t>();
    volume = std::ssize(mask);
    std::ranges::fill(mask, 0);
    std::vector<Index> nodes;
    std::ranges::set_difference(observations_.measured_nodes(c), specimen_->held_nodes(c),
                                std::back_inserter(nodes));
    for (const Index node : nodes) {
      mask[node] = 1;
      rows.push_back({std::ssize(rows), c * volume + node});
    }
    if (nodes.empty()) continue;
    *(problem.physics == Physics::heat ? &fix.temperature
                                       : std::array{&fix.ux, &fix.uy, &fix.uz}.at(c)) = 0;
    problem.fixes.push_back(fix);
    slots.push_back(
        slots_of(problem, Slot::Part::fix, static_cast<int>(problem.fixes.size()) - 1).front());
  }
  if (rows.empty()) {
    throw InputError(problem.sources("optimizer.method"),
                     "method = \"equilibrium\" needs values that are measured on free nodes, and "
                     "none between nodes");
  }
  held_ = make_(problem);
  held_supports_ = measured_supports(*held_, slots);
  held_rows_ = {specimen_->device(), std::ssize(rows), specimen_->components() * volume, rows};
}

Comparison LoadCase::compare(const Inputs& unknowns) {
  const Specimen::Outcome outcome = specimen_->solve(all_inputs(unknowns), {});
  const Tensor& present = observations_.present();
  const Var residuals = without_rigid_motion(
      flat((observations_.sample(outcome.values) - observations_.data()) * present));
  const Var marked =
      select(present, reshape(residuals, present.shape()), Tensor::scalar(present.device(), NAN));
  const NdArray at_points = rotate_axes(marked, 1).value().to_host();
  return {observations_.points(), at_points, observations_.as_field(at_points),
          std::sqrt(squared(residuals) / std::max(sum(present).item(), 1.0)),
          reactions_.empty() ? reactions_
                             : predicted_reactions(outcome.imbalance()).value().to_vector()};
}

void LoadCase::check_signs(const Inputs& unknowns) {
  const bool driven =
      !problem_.loads.empty() || nodal_loads_ || problem_.physics == Physics::thermoelasticity ||
      std::ranges::any_of(unknowns,
                          [](const auto& input) { return input.first.starts_with("fix"); });
  if (driven || largest_reaction() == 0) return;
  const std::vector<double> predicted = compare(unknowns).reactions;
  const auto n = std::ranges::max_element(reactions_, {}, [](double r) { return std::abs(r); }) -
                 reactions_.begin();
  if (predicted[n] * reactions_[n] >= 0) return;
  throw InputError(problem_.sources(measured_key_ + ".reactions"),
                   fmt::format("the reaction {} has the wrong sign: for these prescribed values "
                               "the model's is {}. It is "
                               "what the support exerts on the body, along the grid's axes",
                               reactions_[n], predicted[n] < 0 ? "negative" : "positive"));
}

OptimiserState LoadCase::state() const {
  OptimiserState state;
  nest(state, "free.", specimen_->state());
  if (held_) nest(state, "held.", held_->state());
  return state;
}

void LoadCase::restore(const OptimiserState& state) {
  specimen_->restore(unnest(state, "free."));
  if (held_) held_->restore(unnest(state, "held."));
}

}  // namespace fieldgrad
