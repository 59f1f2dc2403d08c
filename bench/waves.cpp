#include "bench/measure.hpp"
#include "fieldgrad/fieldgrad.hpp"

namespace fieldgrad::bench {

Figures measure_waves(const Device& device, const Survey& survey, const WaveOptions& options,
                      bool gradient) {
  double answer = 0;
  const double seconds = median_seconds(device, 1, [&] {
    const WaveNetwork network(survey, device, options);
    Tape tape;
    const Var velocity = gradient ? tape.variable(network.velocity()) : network.velocity();
    const Var traces = network.propagate({.velocity = velocity}).traces;
    const Var energy = dot(traces, traces);
    const Var slope = gradient ? tape.gradient(energy, velocity) : Var();
    answer = gradient ? std::sqrt(dot(slope, slope).item()) : energy.item();
  });
  return {{"seconds", seconds},
          {"answer", answer},
          {"peak_bytes", static_cast<double>(device.peak_bytes())}};
}

}  // namespace fieldgrad::bench
