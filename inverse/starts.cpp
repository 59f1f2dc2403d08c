#include "inverse/starts.hpp"

namespace fieldgrad {
namespace {

constexpr double poisson = 0.25;
constexpr double fibre_ratio = 6;

bool is_angle(const Slot& slot) { return slot.name.starts_with("orientation"); }

// In an isotropic material whose modulus is one, or one that is `along` times as stiff on axis 1.
double typical_modulus(const Slot& slot, int dimension, double along) {
  if (slot.name.starts_with("orthotropic.G") || (slot.name == "stiffness" && slot.row >= dimension))
    return 1 / (2 + 2 * poisson);
  return slot.name == "orthotropic.E1" || slot.row == 0 ? along : 1;
}

// The geometric mean of the moduli that are known or, if there are none, of all. And their number.
std::pair<double, int> usual_modulus(const Problem& problem, const std::vector<Slot>& unknown) {
  std::array<double, 2> logs{};
  std::array<int, 2> counts{};
  for (int m = 0; m < std::ssize(problem.materials); ++m) {
    for (const Slot& slot : slots_of(problem, Slot::Part::material, m)) {
      const Value value = value_at(problem, slot);
      if (!is_modulus(slot) || value.number() == nullptr ||
          !slot.acts_on(problem.physics != Physics::heat))
        continue;
      const auto kind = std::ranges::count(unknown, slot.key, &Slot::key);
      logs.at(kind) += std::log(*value.number());
      ++counts.at(kind);
    }
  }
  const int kind = counts[0] > 0 ? 0 : 1;
  return {std::exp(logs.at(kind) / std::max(counts.at(kind), 1)), counts[0] + counts[1]};
}

}  // namespace

bool is_modulus(const Slot& slot) {
  return slot.name == "E" || slot.name.starts_with("orthotropic.E") ||
         slot.name.starts_with("orthotropic.G") ||
         ((slot.name == "stiffness" || slot.name == "conductivity") && slot.row == slot.column);
}

std::vector<std::vector<double>> plausible_starts(const Problem& problem,
                                                  const std::vector<Slot>& slots,
                                                  const std::vector<Parameter>& parameters) {
  const auto [modulus, moduli] = usual_modulus(problem, slots);
  const bool turns = std::ranges::any_of(slots, is_angle);
  if (!turns && (moduli < 2 || std::ranges::none_of(slots, is_modulus))) return {};
  const bool tensors = std::ranges::any_of(
      slots, [](const Slot& slot) { return is_modulus(slot) && slot.is_number; });

  const auto start = [&](double along, double angle) {
    std::vector<double> values;
    for (std::size_t n = 0; n < slots.size(); ++n) {
      const Slot& slot = slots[n];
      double value = parameters[n].start.item();
      if (is_modulus(slot)) {
        value = modulus *
                typical_modulus(
                    slot, std::ssize(problem.materials[slot.index].stiffness) == 3 ? 2 : 3, along);
      } else if (slot.name == "nu" || slot.name.starts_with("orthotropic.nu")) {
        value = poisson;
      } else if (slot.name == "stiffness" || slot.name == "conductivity") {
        value = 0;
      } else if (is_angle(slot)) {
        value = angle;
      }
      values.push_back(value);
    }
    return values;
  };
  if (turns)
    return {start(fibre_ratio, 20), start(fibre_ratio, 65), start(fibre_ratio, -25),
            start(fibre_ratio, -70)};
  if (tensors) return {start(1, 0), start(fibre_ratio, 0), start(1 / fibre_ratio, 0)};
  return {start(1, 0)};
}

}  // namespace fieldgrad
