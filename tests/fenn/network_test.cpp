#include "fieldgrad/fenn/network.hpp"

#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Network);

SolverOptions tight() { return {.tolerance = 1e-12, .steps = 1}; }

// An input: its key, its size, and whether it is an array.
struct Varied {
  std::string key;
  double size;
  bool array = false;
};

// Three stripes along x. The last has a pore.
NdArray stripes(const Shape& shape) {
  NdArray image(shape, Type::uint8);
  for (Index n = 0; n < image.size(); ++n) image.values<std::uint8_t>()[n] = n % shape.back() / 2;
  image.values<std::uint8_t>().back() = 3;
  return image;
}

Problem striped(Physics physics, int dimension, Material second, Material third) {
  second.label = {1};
  third.label = {2};
  return {.physics = physics,
          .plane = dimension == 2 && physics != Physics::heat ? std::optional(Plane::strain)
                                                              : std::nullopt,
          .reference_temperature = 1,
          .grid = {.spacing = dimension == 2 ? std::vector{0.5, 0.4} : std::vector{0.5, 0.4, 0.7}},
          .image = stripes(dimension == 2 ? Shape{3, 6} : Shape{2, 2, 6}),
          .materials = {{.E = "3 + y", .nu = 0.3, .conductivity = 2, .expansion = 0.01},
                        second,
                        third,
                        {.label = {3}, .is_void = true}}};
}

const Material plain{.E = 5, .nu = 0.3, .conductivity = 4, .expansion = 0.02};

Material crystal() {
  return {.orthotropic = Orthotropic{9, 4, 5, 0.3, 0.2, 0.25, 2, 1.5, 1},
          .conductivity_tensor = {{3, 0.5, 0}, {0.5, 2, 0}, {0, 0, 1}},
          .expansion_tensor = {{0.01, 0, 0}, {0, 0.03, 0}, {0, 0, 0.02}},
          .orientation = {.euler = {25, 0, 0}}};
}

void hold_and_load(Problem& problem, int dimension) {
  const bool solid = problem.physics != Physics::heat;
  const auto vector = [&](double x, double y) {
    return dimension == 2 ? std::vector<Value>{x, y} : std::vector<Value>{x, y, 0.01};
  };
  if (solid) {
    problem.fixes = {clamp("xmin"), {.on = "xmax", .ux = 0.2}};
    if (dimension == 2) problem.fixes[0].uz = {};
    problem.loads = {{.on = "ymax", .traction = vector(0.02, -0.03), .pressure = 0.01},
                     {.on = "ymin", .force = vector(0.05, 0.02)},
                     {.body = vector(0.01, 0.04)}};
  } else {
    problem.fixes = {{.on = "xmin"}, {.on = "xmax"}};
    problem.loads = {{.on = "ymax"}, {.on = "ymin"}, {}};
  }
  if (solid && problem.physics != Physics::thermoelasticity) return;
  problem.fixes[0].temperature = 3;
  problem.fixes[1].temperature = "4 + y";
  problem.loads[0].convection = {.coefficient = 2, .ambient = "x"};
  problem.loads[1].flux = 0.7;
  problem.loads[2].source = 1.5;
}

Var joined(const std::vector<Var>& parts) {
  std::vector<Var> flat;
  for (const Var& part : parts) {
    if (part) flat.push_back(reshape(part, {part.size()}));
  }
  return concatenate(flat);
}

void check(const Device& device, const Grid& grid, const std::vector<Varied>& varied,
           const std::function<Var(const Inputs&)>& model) {
  std::vector<Tensor> values;
  for (const auto& [key, size, array] : varied) {
    const Shape shape = !array                   ? Shape{}
                        : key.starts_with("fix") ? grid.node_shape()
                                                 : grid.cell_shape();
    values.push_back(random_tensor(device, shape, values.size(), 0.9 * size, 1.1 * size));
  }
  const auto operation = [&](const std::vector<Var>& x) {
    Inputs inputs;
    for (std::size_t n = 0; n < x.size(); ++n) inputs[varied[n].key] = x[n];
    return model(inputs);
  };
  expect_right_derivatives(operation, values, 1e-6);
}

// Every output of a solve, against differences and against the plain solver.
void check_solve(const Device& device, Problem problem, int dimension,
                 const std::vector<Varied>& varied) {
  hold_and_load(problem, dimension);
  const bool solid = problem.physics != Physics::heat;
  const bool heat = !solid || problem.physics == Physics::thermoelasticity;
  std::vector<Field> fields;
  if (solid) fields = {Field::displacement, Field::stress, Field::strain};
  if (heat)
    fields.insert(fields.end(),
                  {Field::temperature, Field::heat_flux, Field::temperature_gradient});

  VoxelNetwork network(problem, device, tight());
  const Response stated = network.solve();
  const Solution solution = solve(problem, device, tight());
  for (const Field field : fields) {
    NdArray expected = solution.field(field);
    EXPECT_LT(distance(network.fields(stated).field(field), expected), 1e-9) << name_of(field);
    for (double& value : expected.values<double>()) value = std::isnan(value) ? 0 : value;
    const NdArray found = rotate_axes(stated.field(field), 1).value().to_host();
    EXPECT_LT(distance(found.reshaped(expected.shape()), expected), 1e-9) << name_of(field);
  }
  if (solid) {
    EXPECT_LT(
        distance(joined({stated.reactions()}).value().to_host(), flattened(solution.reactions)),
        1e-9);
  }
  if (heat) {
    EXPECT_THAT(stated.heat_flows().value().to_vector(), near(solution.heat_flows, 1e-9));
  }

  check(device, network.grid(), varied, [&](const Inputs& inputs) {
    const Response response = network.solve(inputs);
    std::vector<Var> outputs{solid ? response.reactions() : Var(),
                             heat ? response.heat_flows() : Var()};
    for (const Field field : fields) outputs.push_back(response.field(field));
    return joined(outputs);
  });
}

// The emulator is slow, and the two dimensions differ only in kernels that have their own test.
std::vector<int> dimensions(const Device& device) {
  return device.is_cuda() ? std::vector{2} : std::vector{2, 3};
}

const std::vector<Varied> of_solid{{"material[0].E", 3, true},
                                   {"material[1].E", 6},
                                   {"material[2].nu", 0.2, true},
                                   {"material[1].nu", 0.35},
                                   {"fix[1].ux", 0.2, true},
                                   {"fix[0].uy", 0.05},
                                   {"load[0].traction[1]", -0.03, true},
                                   {"load[0].pressure", 0.02, true},
                                   {"load[1].force[0]", 0.05},
                                   {"load[2].body[1]", 0.04, true}};

TEST_P(Network, ElasticityHasExactDerivatives) {
  for (const int d : dimensions(device()))
    check_solve(device(), striped(Physics::elasticity, d, plain, plain), d, of_solid);
}

TEST_P(Network, NeoHookeanSolidHasExactDerivatives) {
  for (const int d : dimensions(device())) {
    const Problem problem = striped(Physics::neo_hookean, d, plain, plain);
    check_solve(device(), problem, d, {of_solid[0], of_solid[3], of_solid[4], of_solid[9]});
    check_solve(device(), problem, d, {of_solid[1]});
  }
}

TEST_P(Network, HeatHasExactDerivatives) {
  for (const int d : dimensions(device())) {
    check_solve(device(), striped(Physics::heat, d, plain, plain), d,
                {{"material[1].conductivity", 4, true},
                 {"fix[0].temperature", 3},
                 {"load[0].convection.coefficient", 2},
                 {"load[0].convection.ambient", 7},
                 {"load[1].flux", 0.7, true},
                 {"load[2].source", 1.5}});
  }
}

TEST_P(Network, ThermoelasticityHasExactDerivatives) {
  for (const int d : dimensions(device())) {
    check_solve(device(), striped(Physics::thermoelasticity, d, plain, plain), d,
                {{"material[0].expansion", 0.01, true},
                 {"material[1].E", 6},
                 {"material[2].nu", 0.2},
                 {"material[2].conductivity", 3},
                 {"fix[1].temperature", 5, true}});
  }
}

const std::vector<Varied> of_crystal{
    {"material[1].orthotropic.E1", 9},  {"material[1].orthotropic.nu12", 0.3},
    {"material[1].orientation", 25},    {"material[1].conductivity[1][0]", 0.5},
    {"material[1].expansion[1]", 0.03}, {"material[2].nu", 0.2}};

TEST_P(Network, TensorsHaveExactDerivatives) {
  for (const int d : dimensions(device())) {
    Problem problem = striped(Physics::thermoelasticity, d, crystal(), plain);
    check_solve(device(), problem, d, {of_crystal[0], of_solid[0]});
    problem.materials[0].E = 3;
    check_solve(device(), problem, d, of_crystal);
  }
}

TEST_P(Network, ForcesHaveExactDerivativesAwayFromEquilibriumIn3D) {
  for (const Physics physics : {Physics::neo_hookean, Physics::thermoelasticity}) {
    Problem problem =
        striped(physics, 3, physics == Physics::neo_hookean ? plain : crystal(), plain);
    hold_and_load(problem, 3);
    if (physics == Physics::thermoelasticity) {
      problem.fixes[0].temperature = problem.fixes[1].temperature = {};
      problem.fixes.push_back({.on = "all", .temperature = 2});
    }
    VoxelNetwork network(problem, device(), tight());
    std::vector<Tensor> inputs{random_tensor(device(), network.nodal_shape(), 1, -0.03, 0.03),
                               random_tensor(device(), network.grid().cell_shape(), 2, 2, 3),
                               random_tensor(device(), network.nodal_shape(), 3)};
    if (physics == Physics::thermoelasticity)
      inputs.push_back(random_tensor(device(), network.grid().node_shape(), 4));
    const auto imbalance = [&](const std::vector<Var>& x) {
      Inputs given{{"material[2].E", x[1]}, {"nodal_loads", x[2]}};
      if (x.size() > 3) given["fix[2].temperature"] = x[3];
      return network.at(x[0], given).imbalance();
    };
    expect_right_derivatives(imbalance, inputs);
  }
}

TEST_P(Network, HomogenisationHasExactDerivatives) {
  for (const int d : dimensions(device())) {
    for (const Boundary boundary : {Boundary::periodic, Boundary::prescribed}) {
      const bool periodic = boundary == Boundary::periodic;
      const Problem problem =
          striped(Physics::thermoelasticity, d, periodic ? plain : crystal(), plain);
      const Grid grid = homogenize(problem, device(), {.boundary = boundary}).grid;
      const std::vector<Varied> varied = periodic
                                             ? std::vector<Varied>{of_solid[0],
                                                                   {"material[1].expansion", 1},
                                                                   {"material[2].conductivity", 3}}
                                             : std::vector{of_crystal[0], of_crystal[2]};
      check(device(), grid, varied, [&](const Inputs& inputs) {
        const auto [stiffness, expansion, conductivity] = homogenize(
            problem, inputs, device(), {.boundary = boundary, .solver = {.tolerance = 1e-10}});
        return joined({stiffness, 100 * expansion, conductivity});
      });
    }
  }
}

TEST_P(Network, AFloatingBodyHasExactDerivatives) {
  const Problem problem{.plane = Plane::stress,
                        .grid = {.cells = {5, 3}},
                        .materials = {plain},
                        .loads = {{.on = "xmin", .pressure = 1}, {.on = "xmax", .pressure = 1}}};
  VoxelNetwork network(problem, device(), tight());
  check(device(), network.grid(), {of_solid[0]},
        [&](const Inputs& inputs) { return network.solve(inputs).nodal_values(); });
  EXPECT_THAT([&] { network.solve({{"load[0].pressure", Tensor::scalar(device(), 2)}}); },
              throws("no support stops"));
}

TEST_P(Network, GivesTheSameInAnyUnits) {
  Problem problem{.plane = Plane::stress,
                  .grid = {.cells = {5, 3}},
                  .fixes = {{.on = "xmin", .ux = 0, .uy = 0}}};
  const auto displacement = [&](double unit) {
    problem.materials = {{.E = unit, .nu = 0.3}};
    problem.loads = {{.on = "xmax", .traction = {unit, unit}}};
    return VoxelNetwork(problem, device()).solve().nodal_values().value().to_host();
  };
  for (const double unit : {1e-20, 2e11})
    EXPECT_LT(distance(displacement(unit), displacement(1)), 1e-6);
}

TEST_P(Network, RefusesInputsThatTheProblemCouldNotHave) {
  Problem problem = striped(Physics::elasticity, 2, crystal(), plain);
  hold_and_load(problem, 2);
  VoxelNetwork network(problem, device());
  const auto with = [&](const char* key, double value, const Shape& shape = {}) {
    return [=, this, &network] { network.solve({{key, Tensor::full(device(), shape, value)}}); };
  };
  EXPECT_THAT(with("material[0].E", -1, {3, 6}), throws("E = -1, but it must be positive"));
  EXPECT_THAT(with("material[2].nu", NAN), throws("nu = nan"));
  EXPECT_THAT(with("material[1].orthotropic.nu12", 2), throws("not positive definite"));
  EXPECT_THAT(with("material[0].conductivity", 1),
              throws("there are material[0].E, material[0].nu"));
  EXPECT_THAT(with("fix[7].ux", 1), throws("keys are such as"));
  EXPECT_THAT(with("material[0].E", 1, {6, 3}), throws<UsageError>("or have shape (3, 6)"));
}

TEST(NetworkMemory, DoesNotGrowWithTheSolversIterations) {
  const Problem problem{.grid = {.cells = {24, 24, 24}},
                        .materials = {plain},
                        .fixes = {clamp("xmin"), {.on = "xmax", .ux = 1}}};
  const auto measure = [&](double tolerance) {
    const Device device = Device::cpu();
    int iterations = 0;
    VoxelNetwork network(
        problem, device,
        {.tolerance = tolerance, .progress = [&](const Progress&) { ++iterations; }});
    Tape tape;
    const Var modulus = tape.variable(random_tensor(device, {24, 24, 24}, 1, 1, 30));
    tape.gradient(sum(square(network.solve({{"material[0].E", modulus}}).nodal_values())), modulus);
    return std::pair{iterations, device.peak_bytes()};
  };
  const auto [few, little] = measure(1e-2);
  const auto [many, much] = measure(1e-12);
  EXPECT_GT(many, 3 * few);
  EXPECT_EQ(much, little);
}

}  // namespace
}  // namespace fieldgrad
