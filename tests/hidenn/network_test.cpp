#include "tests/hidenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(MeshTape);

const SolverOptions precise{.tolerance = 1e-12, .steps = 1};

template <class Check>
void for_each_problem(const Check& check) {
  for (const Element type : cell_types) {
    for (const Physics physics : {Physics::heat, Physics::elasticity, Physics::neo_hookean}) {
      if (physics == Physics::neo_hookean && type == Element::segment) continue;
      SCOPED_TRACE("element " + std::to_string(static_cast<int>(type)) + ", physics " +
                   std::to_string(static_cast<int>(physics)));
      check(jittered_box(type, 2), loaded(physics, dimension_of(type)),
            physics == Physics::heat ? "material[0].conductivity" : "material[0].E");
    }
  }
}

TEST_P(MeshTape, EnergyHasRightDerivativesForValuesPositionsAndMaterial) {
  for_each_problem([&](const Mesh& mesh, const Problem& problem, const char* modulus) {
    MeshNetwork network(mesh, problem, device());
    expect_right_derivatives(
        [&](const std::vector<Var>& in) {
          return network.potential_energy(in[0], {{positions_key, in[1]}, {modulus, in[2]}});
        },
        {random_tensor(device(), network.nodal_shape(), 1, -0.03, 0.03), network.positions(),
         random_tensor(device(), {mesh.cell_count()}, 2, 50, 150)},
        1e-6);
  });
}

TEST_P(MeshTape, SolveStressAndReactionsHaveRightDerivativesForPositions) {
  for_each_problem([&](const Mesh& mesh, const Problem& problem, const char* modulus) {
    MeshNetwork network(mesh, problem, device(), precise);
    const bool heat = problem.physics == Physics::heat;
    expect_right_derivatives(
        [&](const std::vector<Var>& in) {
          const Response response = network.solve({{positions_key, in[0]}, {modulus, in[1]}});
          std::vector<Var> parts{100 * response.nodal_values(),
                                 response.field(heat ? Field::heat_flux : Field::stress),
                                 heat ? response.heat_flows() : response.reactions()};
          for (Var& part : parts) part = reshape(part, {part.size()});
          return concatenate(parts);
        },
        {network.positions(), random_tensor(device(), {mesh.cell_count()}, 2, 50, 150)}, 1e-6);
  });
}

TEST_P(MeshTape, EnergyIsLeastAtTheSolutionAndRepeatsToTheBit) {
  const Mesh mesh = jittered_box(Element::tetrahedron, 7);  // Several patches.
  MeshNetwork network(mesh, loaded(Physics::elasticity, 3), device(), {.tolerance = 1e-10});
  const auto gradient_at = [&](const Tensor& values) {
    Tape tape;
    const Var u = tape.variable(values);
    return tape.gradient(network.potential_energy(network.with_supports(u)), u);
  };
  const Tensor u = network.solve().nodal_values().value();
  EXPECT_LT(norm(gradient_at(u)), 1e-8 * norm(gradient_at((0 * Var(u)).value())));
  EXPECT_EQ(gradient_at(u).to_vector(), gradient_at(u).to_vector());
}

TEST_P(MeshTape, ShapeFunctionsReproduceLinearFieldsAndHaveRightDerivatives) {
  for (const Element type : cell_types) {
    const Mesh mesh = jittered_box(type, 2);
    const ShapeFunctions layer(mesh);
    const Tensor positions = rotate_axes(Tensor::from(device(), mesh.nodes), -1).value();
    const Tensor points = random_tensor(device(), {mesh.dimension(), 4}, 5, 0.05, 0.95);
    EXPECT_LT(norm(layer(positions, positions, points) - points), 1e-12);
    expect_right_derivatives(
        [&](const std::vector<Var>& in) { return layer(in[0], in[1], in[2]); },
        {random_tensor(device(), {2, mesh.node_count()}, 3), positions, points}, 1e-6);
    EXPECT_THAT([&] { layer(positions, positions, points + 1); }, throws("outside"));
  }
}

TEST_P(MeshTape, FusedLayerIsTheHatFunctionOfReluMultiplyAndInvert) {
  const Mesh mesh = jittered_box(Element::segment, 6);
  const auto hats = [](const Var& u, const Var& x, const Var& points) {
    Var total = 0 * points;
    for (Index n = 1; n < 6; ++n) {
      const auto node = [&](Index offset) { return slice(x, 1, n + offset, n + offset + 1); };
      const Var rising = relu(1 - relu(node(0) - points) * reciprocal(node(0) - node(-1)));
      const Var falling = relu(1 - relu(points - node(0)) * reciprocal(node(1) - node(0)));
      total = total + slice(u, 1, n, n + 1) * (rising + falling - 1);
    }
    return total;
  };
  const auto evaluate = [&](const auto& layer) {
    Tape tape;
    const Var inner = tape.variable(random_tensor(device(), {1, 5}, 1));
    const Var x = tape.variable(Tensor::from(device(), mesh.nodes).reshaped({1, 7}));
    const Var points = tape.variable(random_tensor(device(), {1, 40}, 2, 0, 1));
    const Var values = layer(pad(inner, 1, 1, 1), x, points);
    std::vector<Tensor> all = tape.gradients(dot(values, values), {inner, x, points});
    all.push_back(values.value());
    return all;
  };
  const std::vector<Tensor> built = evaluate(hats);
  const std::vector<Tensor> fused = evaluate(ShapeFunctions(mesh));
  for (std::size_t n = 0; n < built.size(); ++n)
    EXPECT_LT(norm(Var(built[n]) - fused[n]), 1e-12 * norm(built[n])) << n;
}

TEST_P(MeshTape, AdaptationLowersTheEnergy) {
  Problem problem = empty_problem(Physics::heat, 2);
  problem.fixes = {{.on = "notch", .temperature = 0}};
  problem.loads = {{.source = 1}};
  const Adapted result =
      adapt(l_shape_mesh({4, 4}, {2, 2}, Element::triangle), problem, device(), {.iterations = 5});
  EXPECT_LT(result.after.potential_energy, 1.02 * result.before.potential_energy);
}

}  // namespace
}  // namespace fieldgrad
