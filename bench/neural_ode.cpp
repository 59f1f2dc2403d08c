// Times one training step of a neural ODE, or finds the memory of a gradient. neural_odes.py is the
// front to it.
#include <fmt/format.h>

#include "bench/measure.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/network.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "fieldgrad/surrogate/ode.hpp"

namespace fieldgrad::bench {
namespace {

constexpr Index filter = 5;

// The folder has the weights, the times, and the states that are to be met, with time first.
void run(const std::filesystem::path& folder, Index width, double step, const Device& device) {
  const auto read = [&](const char* name) { return Tensor::from(device, read_npy(folder / name)); };
  const Tensor start = read("start.npy"), target = read("target.npy");
  const std::vector<double> times = read("times.npy").to_vector();
  const bool field = start.shape().size() == 3;
  const Index components = start.shape()[1], inner = field ? 1 : 0;
  const Network network(field ? Shape{components, filter} : Shape{components},
                        {{width, Activation::tanh, field ? filter : 0, Padding::valid},
                         {width, Activation::tanh, inner},
                         {components, Activation::none, inner}});
  const RightHandSide f = [&](double /*t*/, const Var& y, const Var& weights) {
    return network(weights, field ? wrap(y, 2, filter / 2) : y);
  };
  const OdeOptions options{.method = step > 0 ? OdeMethod::rk4 : OdeMethod::dopri5,
                           .step = step,
                           .tolerance = 1e-5,
                           .absolute_tolerance = 1e-6};
  const Objective loss = [&](const Var& weights) {
    return mean(square(integrate(f, weights, start, times, options) - target));
  };

  Tape tape;
  const Var weights = tape.variable(read("weights.npy"));
  write_npy(folder / "gradient.npy", tape.gradient(loss(weights), weights).to_host());
  const std::size_t peak = device.peak_bytes();
  // At a rate of zero every step does the same work.
  Adam adam(weights.value(), {.rate = 0});
  const double seconds = times.size() > 2 ? least_seconds(device, [&] { adam.step(loss); }) : 0;
  fmt::print(R"({{"seconds": {}, "peak_bytes": {}, "device": "{}"}})", seconds, peak,
             device.name());
}

}  // namespace
}  // namespace fieldgrad::bench

int main(int count, char** arguments) try {
  if (count != 5)
    throw fieldgrad::UsageError("usage: fieldgrad_ode_bench FOLDER WIDTH STEP DEVICE");
  fieldgrad::bench::run(arguments[1], std::stol(arguments[2]), std::stod(arguments[3]),
                        fieldgrad::Device::named(arguments[4]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
