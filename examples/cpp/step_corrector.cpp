// Corrects a coarse scheme for transient heat conduction, so that it follows one on a grid four
// times as fine, which takes 256 times the arithmetic.
#include <cstdio>
#include <fieldgrad/autodiff/arithmetic.hpp>
#include <fieldgrad/autodiff/layers.hpp>
#include <fieldgrad/autodiff/shaping.hpp>
#include <fieldgrad/fenn/network.hpp>
#include <fieldgrad/surrogate/corrector.hpp>

namespace {

using namespace fieldgrad;

constexpr Index cells = 16;

// A quarter of a unit of time by Euler's method, with each cell cut `cuts` times along each axis.
CoarseScheme conduction(const Device& device, Index cuts) {
  const double spacing = 1 / static_cast<double>(cuts);
  const auto plate = std::make_shared<VoxelNetwork>(
      Problem{.physics = Physics::heat,
              .grid = {{cuts * cells, cuts * cells}, {spacing}},
              .materials = {{.conductivity = 1}},
              .fixes = {{.on = {"xmin", "xmax", "ymin", "ymax"}, .temperature = 0}}},
      device);
  // The time step and a node's heat capacity both go with the square of the spacing.
  const Var rate = plate->free_values() / 4;
  const auto step = [=](Var t) {
    for (Index n = 0; n < cuts * cuts; ++n) t = t - rate * plate->at(t).imbalance();
    return t;
  };
  return {step, plate->free_values()};
}

// Keeps the nodes of the coarse grid.
Var coarsen(const Var& t) {
  const Index n = cells + 1, cuts = t.shape()[1] / cells;
  const Var padded = pad(pad(t, 1, 0, cuts - 1), 2, 0, cuts - 1);
  return reshape(slice(slice(reshape(padded, {n, cuts, n, cuts}), 1, 0, 1), 3, 0, 1), {1, n, n});
}

// A random sum of the 6 x 6 longest waves.
Tensor initial(const Device& device, Index cuts, std::uint64_t seed) {
  const Index last = cuts * cells;
  std::vector<double> sines;
  for (Index node = 0; node <= last; ++node) {
    for (Index mode = 1; mode <= 6; ++mode)
      sines.push_back(sin(M_PI * static_cast<double>(mode * node) / static_cast<double>(last)));
  }
  const Var modes = Tensor::from(device, sines).reshaped({last + 1, 6});
  return stack({dense(matmul(modes, Tensor::random(device, {6, 6}, seed)), modes)}).value();
}

}  // namespace

int main() try {
  const Device device = Device::automatic();
  const CoarseScheme coarse = conduction(device, 1), fine = conduction(device, 4);
  StepCorrector corrector(1, 2, 2, device);
  corrector.train(coarse, {fine.step, coarsen}, {initial(device, 4, 1), initial(device, 4, 2)},
                  {.symmetry = ChannelSymmetry::scalars});

  const auto unseen = [&](const StateMap& step, Index cuts) {
    Var t = initial(device, cuts, 3);
    for (int n = 0; n < 12; ++n) t = step(t);
    return coarsen(t);
  };
  const Var truth = unseen(fine.step, 4);
  const auto report = [&](const char* name, const Var& t) {
    const double error = sqrt(sum(square(t - truth)) / sum(square(truth))).item();
    std::printf("%-34s error %.1e\n", name, error);
    return error;
  };
  const double plain = report("coarse", unseen(coarse.step, 1));
  report("twice as fine, 16 times the work", unseen(conduction(device, 2).step, 2));
  return report("coarse and corrected", unseen(corrector.corrected(coarse), 1)) < plain / 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
