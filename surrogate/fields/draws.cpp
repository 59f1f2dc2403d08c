#include "surrogate/fields/draws.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace fieldgrad::surrogate {
namespace {

constexpr double wide_range = 4;
// Samples keep off the very ends, where two parameters together may leave no problem to solve.
constexpr double reach = 0.999;

bool is_wide(const FamilyParameter& parameter) {
  return parameter.per == Per::problem && parameter.low > 0 &&
         parameter.high > wide_range * parameter.low;
}

double evenly(const FamilyParameter& parameter, double place) {
  return std::lerp(parameter.low, parameter.high, (place + 1) / 2);
}

double from_feature(const FamilyParameter& parameter, double feature) {
  return is_wide(parameter)
             ? parameter.low * std::pow(parameter.high / parameter.low, (feature + 1) / 2)
             : evenly(parameter, feature);
}

// Of each node or cell, from 0 to 1 along each axis. A cell lies at one of its corners.
std::vector<Point> places_of(const Domain& domain, Per per) {
  std::vector<Point> all;
  if (per == Per::cell && domain.mesh) {
    for (const ElementBlock& block : domain.mesh.blocks) {
      for (Index n = 0; n < block.size() && dimension_of(block.type) == domain.dimension(); ++n)
        all.push_back(domain.reference(block.corners[n * corners_of(block.type)]));
    }
  } else {
    all.resize(domain.count(per));
    for (Index n = 0; n < std::ssize(all); ++n) all[n] = domain.reference(domain.place_of(per, n));
  }
  for (int d = 0; d < 3; ++d) {
    const auto [low, high] = std::ranges::minmax(all, {}, [d](const Point& at) { return at[d]; });
    for (Point& at : all) at[d] = high[d] > low[d] ? (at[d] - low[d]) / (high[d] - low[d]) : 0;
  }
  return all;
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  // From -1 to 1.
  double operator()() {
    return static_cast<double>(static_cast<std::int64_t>(random_())) * 0x1p-63;
  }

  // At an end with that chance.
  double feature(double chance) {
    const double place = (*this)();
    return std::abs((*this)()) < chance ? std::copysign(reach, place) : place;
  }

  // A level, a long wave and noise, in random shares.
  void field(const FamilyParameter& parameter, const std::vector<Point>& places, double chance,
             std::span<double> values) {
    const double level = feature(chance), rest = 1 - std::abs(level), noise = std::abs((*this)());
    const Point wave{7 * (*this)(), 7 * (*this)(), 7 * (*this)()};
    const double phase = std::numbers::pi * (*this)();
    for (std::size_t n = 0; n < values.size(); ++n) {
      const auto [x, y, z] = places[n];
      const double smooth = std::cos(phase + wave[0] * x + wave[1] * y + wave[2] * z);
      values[n] = evenly(parameter, level + rest * std::lerp(smooth, (*this)(), noise));
    }
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace

double feature_of(const FamilyParameter& parameter, double value) {
  const double low = parameter.low, high = parameter.high;
  return 2 * (is_wide(parameter) ? std::log(value / low) / std::log(high / low)
                                 : (value - low) / (high - low)) -
         1;
}

NdArray draw(const Domain& domain, Index rows, Purpose purpose, std::uint64_t seed) {
  NdArray table({rows, domain.columns()}, Type::float64);
  Dice dice(8 * seed + static_cast<int>(purpose));
  const bool uniform = purpose == Purpose::test || purpose == Purpose::scaling;
  for (std::size_t p = 0; p < domain.parameters.size(); ++p) {
    const FamilyParameter& parameter = domain.parameters[p];
    const Index column = domain.first_column(p), count = domain.count(parameter.per);
    const std::vector<Point> places = uniform || parameter.per == Per::problem
                                          ? std::vector<Point>()
                                          : places_of(domain, parameter.per);
    for (Index row = 0; row < rows; ++row) {
      const std::span<double> values = row_of(table, row).subspan(column, count);
      // For each parameter, the chance of an end.
      const double chance = purpose == Purpose::edges ? std::array{1.0, 0.5, 0.0}.at(row % 3)
                                                      : std::array{0.0, 0.1, 0.3, 0.7}.at(row % 4);
      if (uniform || (purpose != Purpose::edges && row % 4 == 0)) {
        for (double& value : values) value = evenly(parameter, dice());
      } else if (parameter.per == Per::problem) {
        values[0] = from_feature(parameter, dice.feature(chance));
      } else {
        dice.field(parameter, places, chance, values);
      }
    }
  }
  return table;
}

}  // namespace fieldgrad::surrogate
