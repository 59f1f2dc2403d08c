// Finds a hidden hole in an aluminium plate from four transducers on one edge: once with a value
// for each point, and once with a network as the field.
//
// The data come from a grid three times as fine, with a true void, and have noise.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

using namespace fieldgrad;

namespace {

// In millimetres and microseconds.
constexpr double width = 50, height = 25, spacing = 0.5;
constexpr std::array hole{31.3, 14.6};

// The field is a displacement, so its slope is zero at an edge that is free of stress.
Survey plate(int refinement, std::vector<WaveMaterial> materials) {
  const double h = spacing / refinement;
  Survey survey{.grid = {{std::lround(width / h) + 1, std::lround(height / h) + 1}, {h}},
                .materials = std::move(materials),
                .step = 0.035,
                .samples = 600,
                .wavelet = {.burst = 0.45, .cycles = 2},
                .sides = {Side::rigid, Side::rigid, Side::rigid, Side::rigid}};
  const std::vector<Receiver> transducers{
      {{7, 0}, {2, 0}}, {{19, 0}, {2, 0}}, {{31, 0}, {2, 0}}, {{43, 0}, {2, 0}}};
  for (const Receiver& one : transducers)
    survey.shots.push_back({{{one.position, one.size}}, transducers});
  return survey;
}

// The mean position of the points that are more void than solid.
std::array<double, 2> centre_of(const NdArray& indicator) {
  double x = 0, y = 0, count = 0;
  for (Index row = 0; row < indicator.shape()[0]; ++row) {
    for (Index column = 0; column < indicator.shape()[1]; ++column) {
      if (indicator[row * indicator.shape()[1] + column] >= 0.5) continue;
      x += spacing * static_cast<double>(column);
      y += spacing * static_cast<double>(row);
      ++count;
    }
  }
  return {x / count, y / count};
}

}  // namespace

int main() try {
  const Device device = Device::automatic();
  const std::string inside =
      "(x - " + std::to_string(hole[0]) + ")^2 + (y - " + std::to_string(hole[1]) + ")^2 < 2.5^2";
  const Var clean =
      cast(WaveNetwork(plate(3, {{.velocity = 6.32}, {.where = inside, .is_void = true}}), device)
               .propagate()
               .traces,
           Type::float64);
  const double level = 0.01 * std::sqrt(mean(square(clean)).item());
  const Var seen = clean + level * std::sqrt(3.0) * Tensor::random(device, clean.shape(), 1);

  bool near = true;
  for (const auto& [name, kind] :
       {std::pair{"field", Unknown::Kind::field}, {"network", Unknown::Kind::network}}) {
    const Inversion found =
        identify(plate(1, {{.velocity = 6.32, .indicator = 1}}), {{"material[0].indicator", kind}},
                 {.traces = seen.value().to_host()}, device);
    const NdArray& indicator = found.medium.at("indicator");
    draw_section(std::string(name) + ".png", indicator, {spacing}, {}, false, {}, {}, name,
                 "indicator");
    const auto [x, y] = centre_of(indicator);
    const double cells = std::hypot(x - hole[0], y - hole[1]) / spacing;
    std::printf("%s: the hole is at (%.2f, %.2f), %.2f cells from the truth, after %d iterations\n",
                name, x, y, cells, found.iterations);
    near = near && cells < 2;
  }
  return near ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
