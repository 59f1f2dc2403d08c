#include "bench/measure.hpp"
#include "fieldgrad/fieldgrad.hpp"

namespace fieldgrad::bench {

Figures measure_waves(const Device& device, const Survey& survey, const WaveOptions& options,
                      bool gradient) {
  double answer = 0;
  const double seconds = median_seconds(device, 1, [&] {
    const WaveNetwork network(survey, device, options);
    Tape tape;
    const bool elastic = survey.physics == WavePhysics::elastic;
    std::vector<Var> medium;
    for (const char* name : elastic ? std::vector{"vp", "vs", "density"} : std::vector{"velocity"})
      medium.push_back(gradient ? tape.variable(network.medium().at(name))
                                : network.medium().at(name));
    const Var traces =
        network
            .propagate(elastic ? WaveInputs{.density = medium[2], .vp = medium[0], .vs = medium[1]}
                               : WaveInputs{.velocity = medium[0]})
            .traces;
    const Var energy = dot(traces, traces);
    const Var slope = gradient ? tape.gradients(energy, medium)[0] : Var();
    answer = gradient ? std::sqrt(dot(slope, slope).item()) : energy.item();
  });
  return {{"seconds", seconds},
          {"answer", answer},
          {"peak_bytes", static_cast<double>(device.peak_bytes())}};
}

}  // namespace fieldgrad::bench
