#include "hidenn/separated/interval.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fieldgrad::separated {
namespace {

using std::numbers::pi;

constexpr Interval anything{-HUGE_VAL, HUGE_VAL};

bool holds(const Interval& range, double value) {
  return range.low <= value && value <= range.high;
}

bool holds_any(const Interval& range, double first, double period) {
  return first + period * std::ceil((range.low - first) / period) <= range.high;
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Of what is monotonic in each argument between the ends and any zero: most operations.
Interval by_ends(const Expression::Step& step, std::span<const Interval> arguments) {
  Interval range{HUGE_VAL, -HUGE_VAL};
  const auto ends = [](const Interval& of) {
    return std::array{of.low, of.high, std::clamp(0.0, of.low, of.high)};
  };
  for (const double a : ends(arguments.front())) {
    for (const double b : ends(arguments.back())) {
      const double value = step.value(std::array{a, b}.data());
      // Such as the root of a negative end, which the true values need not reach.
      if (!std::isnan(value)) range = {std::min(range.low, value), std::max(range.high, value)};
      if (arguments.size() == 1) break;
    }
  }
  return range.low <= range.high ? range : anything;
}

}  // namespace

bool jumps(const Expression::Step& step) {
  return is_among(step.name, {"<", "<=", ">", ">=", "==", "!=", "sign", "rint"});
}

Interval enclose(const Expression::Step& step, std::span<const Interval> arguments) {
  const std::string_view name = step.name;
  const Interval& a = arguments.front();
  const Interval& b = arguments.back();
  if (name == "?") {
    const Interval& chosen = arguments[1];
    if (!holds(a, 0)) return chosen;
    if (a.width() == 0) return b;
    return {std::min(chosen.low, b.low), std::max(chosen.high, b.high)};
  }
  if (is_among(name, {"min", "max", "sum", "avg"})) {
    std::vector<double> lows(arguments.size());
    std::vector<double> highs(arguments.size());
    std::ranges::transform(arguments, lows.begin(), &Interval::low);
    std::ranges::transform(arguments, highs.begin(), &Interval::high);
    return {step.value(lows.data()), step.value(highs.data())};
  }
  if (a.width() == 0 && b.width() == 0) return by_ends(step, arguments);
  if (is_among(name, {"==", "!="}) && a.low <= b.high && b.low <= a.high) return {0, 1};
  if ((name == "/" && holds(b, 0)) || (name == "^" && holds(a, 0) && b.low < 0) ||
      (name == "tan" && holds_any(a, pi / 2, pi)))
    return anything;
  if (name == "atan2" && holds(a, 0) && b.low <= 0) return {-pi, pi};
  if (is_among(name, {"asin", "acos", "atanh"}))
    return by_ends(
        step, std::array{Interval{std::clamp(a.low, -1.0, 1.0), std::clamp(a.high, -1.0, 1.0)}});
  if (name == "acosh")
    return by_ends(step, std::array{Interval{std::max(a.low, 1.0), std::max(a.high, 1.0)}});
  Interval range = by_ends(step, arguments);
  if (is_among(name, {"sin", "cos"})) {
    const double peak = name == "sin" ? pi / 2 : 0;
    if (holds_any(a, peak, 2 * pi)) range.high = 1;
    if (holds_any(a, peak + pi, 2 * pi)) range.low = -1;
  }
  return range;
}

}  // namespace fieldgrad::separated
