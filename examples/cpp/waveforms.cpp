// Full-waveform inversion of a marine survey, from a smooth start and from low frequencies to high.
//
//   waveforms                    makes a model of its own: folded layers, a fault and a gas pocket
//   waveforms MODEL SPACING      takes one such as Marmousi: velocities (depth, x) in m/s, as .npy
//   or
//                                SEG-Y, with water on top and points every SPACING metres
//
// The data come from a stencil of higher order than the inversion's, and have noise.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>
#include <span>

using namespace fieldgrad;

namespace {

constexpr double water = 1500;

NdArray own_model(const Device& device) {
  const std::string depth = "(y - 90 * sin(x / 650) + 110 * (x > 2500 + 0.5 * y))";
  const Survey earth{
      .grid = {{201, 81}, {20}},
      .materials = {{.velocity =
                         "1650 + 0.9 * " + depth + " + 230 * (sin(" + depth + " / 55) > 0)"},
                    {.where = "((x - 1300) / 330)^2 + ((y - 640) / 70)^2 < 1", .velocity = 1750},
                    {.where = "y < 200", .velocity = water}},
      .step = 0.002,
      .samples = 1,
      .wavelet = {.ricker = 5},
      .shots = {{{{{0, 0}}}}}};
  return WaveNetwork(earth, device).velocity().to_host();
}

// A blur of the slowness over about ten points to each side. The water is known.
Var smoothed(const Var& velocity, const Tensor& solid) {
  Var slowness = 1 / velocity;
  for (int pass = 0; pass < 400; ++pass) {
    const int axis = pass % 2;
    const Index n = slowness.shape()[axis];
    const auto part = [&](Index from, Index to) { return slice(slowness, axis, from, to); };
    slowness = slowness / 2 + (concatenate({part(0, 1), part(0, n - 1)}, axis) +
                               concatenate({part(1, n), part(n - 1, n)}, axis)) /
                                  4;
  }
  return select(solid, 1 / slowness, velocity);
}

Survey survey_of(const NdArray& velocity, double spacing) {
  const double width = spacing * static_cast<double>(velocity.shape().at(1) - 1);
  const double depth = spacing * static_cast<double>(velocity.shape().at(0) - 1);
  Survey survey{.grid = {.spacing = {spacing}},
                .materials = {{.velocity = velocity}},
                .step = spacing / 10'000,
                .wavelet = {.ricker = water / (14 * spacing)}};
  survey.samples = std::lround((0.5 * width + 1.5 * depth) / 2000 / survey.step);
  const int shots = 4 + static_cast<int>(width / spacing / 40);
  for (int n = 0; n < shots; ++n) {
    Shot& shot = survey.shots.emplace_back(Shot{{{{(n + 0.5) * width / shots, 2 * spacing}}}});
    for (Index x = 0; x < velocity.shape()[1]; x += 2)
      shot.receivers.push_back({{static_cast<double>(x) * spacing, 2 * spacing}});
  }
  return survey;
}

double norm(const Var& values) { return std::sqrt(dot(values, values).item()); }

}  // namespace

int main(int count, char** words) try {
  const std::span arguments(words, count);
  if (count != 1 && count != 3) throw InputError("waveforms", "usage: waveforms [MODEL SPACING]");
  const Device device = Device::automatic();
  const double spacing = count == 1 ? 20 : std::stod(arguments[2]);
  const NdArray model = count == 1                   ? own_model(device)
                        : is_segy_name(arguments[1]) ? read_segy_model(arguments[1])
                                                     : read_npy(arguments[1]);
  const Var truth = cast(Tensor::from(device, model), Type::float64);
  const Var start = smoothed(truth, (truth - water).value());

  Survey survey = survey_of(model, spacing);
  survey.order = 8;
  const Var clean = cast(WaveNetwork(survey, device).propagate().traces, Type::float64);
  const double level = 0.01 * norm(clean) / std::sqrt(static_cast<double>(clean.size()));
  const Var seen = clean + level * std::sqrt(3.0) * Tensor::random(device, clean.shape(), 1);

  survey.order = 4;
  survey.materials[0].velocity = start.value().to_host();
  const double peak = *survey.wavelet.ricker;
  const auto report = [](int iteration, double misfit) {
    if (iteration % 10 == 0) std::printf("iteration %d: misfit %.3g\n", iteration, misfit);
  };
  const Inversion found =
      identify(survey, {{"material[0].velocity", Unknown::Kind::field, {{1000, 4800}}}},
               {.traces = seen.value().to_host()}, device,
               {.fit = {.iterations = 60, .progress = report},
                .bands = {0.55 * peak, peak},
                .known = select((truth - water).value(), 0 * truth, truth).value().to_host()});

  for (const auto& [name, velocity] : {std::pair{"truth", model},
                                       {"start", start.value().to_host()},
                                       {"found", found.medium.at("velocity")}})
    draw_section(std::string(name) + ".png", velocity, {spacing}, {}, false, {}, {}, name, "m/s");
  const double before = norm(start - truth) / norm(truth);
  const double after =
      norm(Tensor::from(device, found.medium.at("velocity")) - truth) / norm(truth);
  std::printf("%zu shots of %td samples: the model's error fell from %.2f%% to %.2f%%\n",
              survey.shots.size(), survey.samples, 100 * before, 100 * after);
  return after < 0.7 * before ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
