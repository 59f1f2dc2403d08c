#include "io/picture/ticks.hpp"

#include <fmt/format.h>

#include <array>

namespace fieldgrad::picture {
namespace {

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

std::string with_minus_sign(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

std::string power_of_ten(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char digit : std::to_string(exponent)) {
    text += digit == '-' ? "⁻" : raised.at(digit - '0');
  }
  return text;
}

// Lanes keep their own extremes, because a compiler may not reorder one minimum that meets NaN.
Range range_of_block(std::span<const double> values) {
  constexpr std::size_t lanes = 32;
  std::array<double, lanes> low{};
  std::array<double, lanes> high{};
  low.fill(HUGE_VAL);
  high.fill(-HUGE_VAL);
  for (std::size_t start = 0; start < values.size(); start += lanes) {
    const std::size_t count = std::min(lanes, values.size() - start);
#pragma omp simd
    for (std::size_t lane = 0; lane < count; ++lane) {
      const double value = values[start + lane];
      const double finite = value + 0 * value;  // Infinity becomes NaN, and NaN never wins.
      low[lane] = finite < low[lane] ? finite : low[lane];
      high[lane] = finite > high[lane] ? finite : high[lane];
    }
  }
  return {std::ranges::min(low), std::ranges::max(high)};
}

}  // namespace

Range finite_range(std::span<const double> values) {
  constexpr std::size_t block = 1 << 16;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
#pragma omp parallel for reduction(min : low) reduction(max : high) if (values.size() > 4 * block)
  for (std::size_t start = 0; start < values.size(); start += block) {
    const Range range =
        range_of_block(values.subspan(start, std::min(block, values.size() - start)));
    low = std::min(low, range.low);
    high = std::max(high, range.high);
  }
  return {low, high};
}

std::string number_text(double value, Range range) {
  const int digits =
      range.is_constant() ? 4 : std::max(4, decade_of(range.magnitude() / range.span()) + 2);
  const std::string text = fmt::format("{:.{}g}", value == 0 ? 0 : value, digits);
  const std::size_t e = text.find('e');
  return with_minus_sign(text.substr(0, e)) +
         (e == std::string::npos ? "" : "×" + power_of_ten(std::stoi(text.substr(e + 1))));
}

std::string extremes_text(Range range) {
  if (range.is_constant()) return "constant " + number_text(range.high);
  return fmt::format("min {}   max {}", number_text(range.low, range),
                     number_text(range.high, range));
}

Ticks round_ticks(Range range, double intervals) {
  const double least_step = range.span() / intervals;
  if (!std::isnormal(least_step) || range.span() < 1e-12 * range.magnitude()) {
    return {.values = {range.low}, .labels = {number_text(range.low)}, .multiplier = ""};
  }
  double step = std::pow(10.0, decade_of(least_step));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (step < least_step * (1 - 1e-9)) step *= factor;
  }
  const int decade = decade_of(range.magnitude());
  const int exponent =
      decade >= -2 && decade <= 4 ? 0 : 3 * static_cast<int>(std::floor(decade / 3.0));
  const int decimals = std::max(0, exponent - decade_of(step));

  Ticks ticks;
  if (exponent != 0) ticks.multiplier = fmt::format("  (×{})", power_of_ten(exponent));
  const auto last = std::llround(std::floor(range.high / step + 1e-6));
  for (auto n = std::llround(std::ceil(range.low / step - 1e-6)); n <= last; ++n) {
    ticks.values.push_back(static_cast<double>(n) * step);
    ticks.labels.push_back(with_minus_sign(
        fmt::format("{:.{}f}", ticks.values.back() / std::pow(10.0, exponent), decimals)));
  }
  return ticks;
}

Ticks logarithmic_ticks(Range range, double intervals) {
  Ticks ticks;
  if (range.span() < 1) {
    ticks = round_ticks({std::pow(10.0, range.low), std::pow(10.0, range.high)}, intervals / 2);
    for (double& value : ticks.values) value = std::log10(value);
    return ticks;
  }
  const auto step = static_cast<int>(std::ceil(range.span() / intervals));
  const bool subdivided = 4 * range.span() < intervals;
  for (auto decade = static_cast<int>(std::floor(range.low)); decade <= range.high; ++decade) {
    for (const int digit : {1, 2, 5}) {
      const double value = decade + std::log10(digit);
      const bool wanted = digit == 1 ? decade % step == 0 : subdivided;
      if (!wanted || value < range.low || value > range.high) continue;
      ticks.values.push_back(value);
      ticks.labels.push_back((digit == 1 ? "" : fmt::format("{}×", digit)) + power_of_ten(decade));
    }
  }
  return ticks;
}

}  // namespace fieldgrad::picture
