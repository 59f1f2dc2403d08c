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
          awkward({9, 5, 6}, 8, mixed, 8)};
}

std::string name_of(const Survey& survey) {
  return std::to_string(survey.grid.dimension()) + "D, order " + std::to_string(survey.order);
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

TEST_P(Waves, VelocitysGradientAgreesWithDifferences) {
  for (const Survey& survey : awkward_surveys()) {
    const WaveNetwork network(survey, device(), in_double);
    const auto loss = [&](const Var& velocity) {
      const WaveOutputs out = network.propagate({.velocity = velocity, .keep_state = true});
      return dot(out.traces, out.traces) + dot(out.state, out.state);
    };
    Tape tape;
    const Var velocity = tape.variable(network.velocity());
    const Var change = 2e-4 * random_tensor(device(), velocity.shape(), 5, 0, 1);
    const double slope = dot(tape.gradient(loss(velocity), velocity), change).item();
    const auto across = [&](double steps) {
      return loss(network.velocity() + steps * change).item() -
             loss(network.velocity() - steps * change).item();
    };
    EXPECT_NEAR((8 * across(1) - across(2)) / 12 / slope, 1, 1e-9) << name_of(survey);
  }
}

Tensor gradient_of(const WaveNetwork& network) {
  Tape tape;
  const Var velocity = tape.variable(network.velocity());
  const Var traces = network.propagate({.velocity = velocity}).traces;
  return tape.gradient(dot(traces, traces), velocity);
}

TEST_P(Waves, GradientIsTheSameForAnyMemory) {
  const Survey survey = awkward({12, 7}, 4, other, 41);
  const WaveNetwork roomy(survey, device(), in_double);
  const Tensor expected = gradient_of(roomy);
  WaveOptions options = in_double;
  for (options.memory = roomy.outline().least_bytes; options.memory < roomy.outline().usual_bytes;
       options.memory *= 1.9)
    EXPECT_LT(relative(gradient_of({survey, device(), options}), expected), 1e-14)
        << options.memory;
  options.memory = roomy.outline().least_bytes - 1;
  EXPECT_THAT([&] { gradient_of({survey, device(), options}); },
              throws<ResourceError>("needs at least"));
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
    const Var field = half.field_of(first.state);
    EXPECT_LT(relative(field, reshape(slice(expected.snapshots, 1, 1, 2), field.shape())), 1e-13);
  }
}

// These are large enough for several steps per pass, tiles and bands.
TEST_P(Waves, EveryTraversalGivesWhatOneThreadGivesInDouble) {
  for (const auto& [order, precision] :
       {std::pair{2, Type::float32}, {4, Type::float32}, {8, Type::float32}, {4, Type::float64}}) {
    Survey survey = awkward({150, 70}, order, order == 4 ? std::array<Side, 6>{} : mixed, 12);
    survey.shots.resize(1);
    const WaveNetwork plain(survey, Device::cpu({.threads = 1}), in_double);
    const Tensor start = random_tensor(plain.velocity().device(),
                                       plain.propagate({.keep_state = true}).state.shape(), 1);
    const auto results = [&](const WaveNetwork& network) {
      Tape tape;
      const Var velocity = tape.variable(network.velocity());
      const WaveOutputs out =
          network.propagate({.velocity = velocity,
                             .state = Tensor::from(velocity.device(), start.to_host()),
                             .keep_state = true});
      const Tensor gradient =
          tape.gradient(dot(out.traces, out.traces) + dot(out.state, out.state), velocity);
      return std::array{out.traces.value().to_host(), out.state.value().to_host(),
                        gradient.to_host()};
    };
    const auto expected = results(plain);
    const auto found = results({survey, device(), {.precision = precision, .fuse = true}});
    for (std::size_t n = 0; n < found.size(); ++n)
      EXPECT_LT(distance(found.at(n), expected.at(n)), precision == Type::float32 ? 1e-5 : 1e-13)
          << "order " << order << ", result " << n;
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
