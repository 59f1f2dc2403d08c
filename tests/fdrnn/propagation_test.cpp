#include "tests/fdrnn/samples.hpp"

namespace fieldgrad {
namespace {

using enum Side;

FIELDGRAD_DEVICE_SUITE(Waves);

const std::array mixed{free, rigid, rigid, absorbing, absorbing, free};
const std::array other{absorbing, free, absorbing, rigid, rigid, absorbing};

std::vector<Survey> awkward_surveys() {
  return {awkward({37}, 2, mixed),
          awkward({40}, 8),
          awkward({19, 9}, 4),
          awkward({17, 8}, 6, mixed),
          awkward({14, 11}, 8, other),
          awkward({9, 6, 5}, 2, other, 8),
          awkward({9, 5, 6}, 8, mixed, 8),
          with_density(awkward({37}, 6, mixed)),
          with_density(awkward({19, 9}, 4, other, 12)),
          with_density(awkward({9, 6, 5}, 2, mixed, 4)),
          as_solid(awkward({19, 9}, 2, other, 12)),
          as_solid(awkward({21, 12}, 4, {}, 12), false),
          as_solid(awkward({17, 11}, 8, mixed, 12)),
          as_solid(awkward({12, 6, 7}, 4, {free, rigid, free, absorbing, free, absorbing}, 4))};
}

std::string name_of(const Survey& survey) {
  return std::to_string(survey.grid.dimension()) + "D, order " + std::to_string(survey.order) +
         (survey.physics == WavePhysics::elastic ? ", elastic"
          : survey.materials[0].density          ? ", density"
                                                 : "");
}

const std::map<std::string, Var WaveInputs::*> inputs_by_name{{"velocity", &WaveInputs::velocity},
                                                              {"vp", &WaveInputs::vp},
                                                              {"vs", &WaveInputs::vs},
                                                              {"density", &WaveInputs::density},
                                                              {"indicator", &WaveInputs::indicator},
                                                              {"stencil", &WaveInputs::stencil}};

// With the stencil, if there is one.
std::map<std::string, Tensor> weights_in(const WaveNetwork& network) {
  std::map<std::string, Tensor> all = network.medium();
  if (all.size() == 1) all["stencil"] = network.stencil();
  return all;
}

// Flat: that of each weight in turn. Outputs count by their squares.
Tensor gradient_of(const WaveNetwork& network, WaveInputs inputs = {},
                   WaveOutputs* outputs = nullptr, bool stencil = true) {
  Tape tape;
  std::vector<Var> variables;
  for (const auto& [name, values] : stencil ? weights_in(network) : network.medium())
    variables.push_back(inputs.*inputs_by_name.at(name) = tape.variable(values));
  const WaveOutputs out = network.propagate(inputs);
  if (outputs != nullptr) *outputs = {out.traces.value(), out.state.value(), {}};
  Var loss = dot(out.traces, out.traces);
  if (out.state) loss = loss + dot(out.state, out.state);
  std::vector<Var> parts;
  for (const Tensor& part : tape.gradients(loss, variables))
    parts.push_back(reshape(part, {part.size()}));
  return concatenate(parts).value();
}

TEST_P(Waves, BackwardPassIsTheExactTransposeForWaveletsAndState) {
  for (const Survey& survey : awkward_surveys()) {
    const WaveNetwork network(survey, device(), in_double);
    ASSERT_GT(network.outline().substeps, 1);
    const Shape shape = network.propagate({.keep_state = true}).state.shape();
    Tape tape;
    const Var wavelets = tape.variable(random_tensor(device(), {4, survey.samples}, 1));
    const Var state = tape.variable(random_tensor(device(), shape, 2));
    const WaveOutputs out =
        network.propagate({.wavelets = wavelets, .state = state, .keep_state = true});
    const Var product = dot(out.traces, random_tensor(device(), out.traces.shape(), 3)) +
                        0.01 * dot(out.state, random_tensor(device(), shape, 4));
    const std::vector<Tensor> back = tape.gradients(product, {wavelets, state});
    EXPECT_NEAR((dot(back[0], wavelets.value()).item() + dot(back[1], state.value()).item()) /
                    product.item(),
                1, 1e-12)
        << name_of(survey);
  }
}

TEST_P(Waves, EachGradientAgreesWithDifferences) {
  for (const Survey& survey : awkward_surveys()) {
    // Differences take four runs for each weight, which the emulator has no time for in 3D.
    const WaveNetwork network(survey, device(), in_double), plain(survey, Device::cpu(), in_double);
    const Tensor all = gradient_of(network, {.keep_state = true});
    Index first = 0;
    for (const auto& [name, values] : weights_in(plain)) {
      const auto loss = [&, input = inputs_by_name.at(name)](const Var& changed) {
        WaveInputs inputs{.keep_state = true};
        inputs.*input = changed;
        const WaveOutputs out = plain.propagate(inputs);
        return dot(out.traces, out.traces) + dot(out.state, out.state);
      };
      const Var own = values,
                change = 1e-4 * own * random_tensor(own.device(), own.shape(), 5, 0, 1);
      const Var gradient =
          Tensor::from(own.device(), slice(all, 0, first, first + own.size()).value().to_host())
              .reshaped(own.shape());
      first += own.size();
      const auto across = [&](double steps) {
        return loss(own + steps * change).item() - loss(own - steps * change).item();
      };
      EXPECT_NEAR((8 * across(1) - across(2)) / 12 / dot(gradient, change).item(), 1, 1e-9)
          << name_of(survey) << ": " << name;

      Tape tape;
      const Var variable = tape.variable(own.value());
      EXPECT_LT(relative(tape.gradient(loss(variable), variable), gradient), 1e-12)
          << name_of(survey) << ": " << name << " alone";
    }
  }
}

TEST_P(Waves, GradientIsTheSameForAnyMemory) {
  for (const Survey& survey :
       {awkward({12, 7}, 4, other, 41), as_solid(awkward({12, 7}, 4, other, 15))}) {
    const auto gradient = [&](const WaveOptions& options, bool stencil = false) {
      return gradient_of({survey, device(), options}, {}, nullptr, stencil);
    };
    const WaveOutline outline = WaveNetwork(survey, device(), in_double).outline();
    const Tensor expected = gradient(in_double);
    WaveOptions options = in_double;
    for (options.memory = outline.least_bytes; options.memory < outline.usual_bytes;
         options.memory *= 1.9)
      EXPECT_LT(relative(gradient(options), expected), 1e-14) << options.memory;
    options.memory = 1.2 * outline.least_bytes;
    EXPECT_LT(relative(gradient(options, true), gradient(in_double, true)), 1e-14);
    options.memory = outline.least_bytes - 1;
    EXPECT_THAT([&] { gradient(options); }, throws<ResourceError>("needs at least"));
  }
}

TEST_P(Waves, ARunCanBeContinuedFromItsState) {
  for (Survey survey : awkward_surveys()) {
    const WaveNetwork whole(survey, device(), in_double);
    const WaveOutputs expected = whole.propagate({.snapshots = survey.samples / 2});
    survey.samples /= 2;
    const WaveNetwork half(survey, device(), in_double);
    const Index steps = half.wavelets().shape()[1];
    const Var state = whole.propagate({.keep_state = true}).state;
    const WaveOutputs first =
        half.propagate({.wavelets = slice(whole.wavelets(), 1, 0, steps), .keep_state = true});
    const WaveOutputs second =
        half.propagate({.wavelets = slice(whole.wavelets(), 1, steps, 2 * steps),
                        .state = first.state,
                        .keep_state = true});
    EXPECT_LT(relative(concatenate({first.traces, second.traces}, 2), expected.traces), 1e-13)
        << name_of(survey);
    EXPECT_LT(relative(second.state, state), 1e-13) << name_of(survey);
    if (survey.physics == WavePhysics::elastic) continue;
    const Var field = half.field_of(first.state);
    EXPECT_LT(relative(field, reshape(slice(expected.snapshots, 1, 1, 2), field.shape())), 1e-13);
  }
}

// These are large enough for several steps per pass, tiles and bands.
TEST_P(Waves, EveryTraversalGivesWhatOneThreadGivesInDouble) {
  const auto wide = [](int order, std::array<Side, 6> sides) {
    return awkward({150, 70}, order, sides, 12);
  };
  Survey dense = wide(8, mixed);
  for (WaveMaterial& material : dense.materials) material.density = "2 + sin(x * y)";
  for (auto [survey, precision] :
       {std::pair{wide(2, mixed), Type::float32},
        {wide(4, {}), Type::float32},
        {wide(8, mixed), Type::float32},
        {wide(4, {}), Type::float64},
        {dense, Type::float32},
        {as_solid(awkward({190, 70}, 4, other, 5), false), Type::float32},
        {as_solid(awkward({20, 24, 22}, 2, {}, 2)), Type::float32}}) {
    survey.shots.resize(1);
    const WaveNetwork plain(survey, Device::cpu({.threads = 1}), in_double);
    const Tensor start = random_tensor(plain.velocity().device(),
                                       plain.propagate({.keep_state = true}).state.shape(), 1);
    const auto results = [&](const WaveNetwork& network) {
      WaveOutputs out;
      const Tensor gradient = gradient_of(
          network,
          {.state = Tensor::from(network.velocity().device(), start.to_host()), .keep_state = true},
          &out, false);
      return std::array{out.traces.value().to_host(), out.state.value().to_host(),
                        gradient.to_host()};
    };
    const auto expected = results(plain);
    const auto found = results({survey, device(), {.precision = precision, .fuse = true}});
    for (std::size_t n = 0; n < found.size(); ++n)
      EXPECT_LT(distance(found.at(n), expected.at(n)), precision == Type::float32 ? 1e-5 : 1e-13)
          << name_of(survey) << ", result " << n;
  }
}

TEST_P(Waves, SkippingWhatNoWaveHasReachedChangesNothing) {
  if (device().is_cuda()) GTEST_SKIP() << "a GPU steps all points";
  for (Survey survey : {awkward({500}, 8, mixed, 90), awkward({200, 150}, 4, mixed, 30),
                        as_solid(awkward({200, 150}, 4, other, 30)),
                        with_density(awkward({90, 70, 80}, 2, {}, 6))}) {
    // Three shots make bands of each, and two do not.
    survey.shots.resize(survey.physics == WavePhysics::elastic ? 3 : 2);
    const WaveNetwork network(survey, device());
    const Var skipped = network.propagate({.keep_state = true}).state;
    EXPECT_LT(
        relative(skipped, network.propagate({.state = 0 * skipped, .keep_state = true}).state),
        1e-30)
        << name_of(survey);
  }
}

TEST_P(Waves, TinyAndHugeUnitsDoNotLeaveFloat) {
  const WaveNetwork network(awkward({19, 9}, 4), device());
  const auto gradient = [&](double unit, double weight) {
    Tape tape;
    const Var velocity = tape.variable(network.velocity());
    const Var traces = cast(
        network.propagate({.velocity = velocity, .wavelets = unit * network.wavelets()}).traces,
        Type::float64);
    return tape.gradient(weight * dot(traces, traces), velocity) / (unit * unit * weight);
  };
  EXPECT_LT(relative(gradient(1e-30, 1), gradient(1, 1)), 1e-5);
  EXPECT_LT(relative(gradient(1e30, 1), gradient(1, 1)), 1e-5);
}

}  // namespace
}  // namespace fieldgrad
