#include "fieldgrad/autodiff/sparse.hpp"
#include "tests/autodiff/derivatives.hpp"

namespace fieldgrad {
namespace {

using testing::ElementsAre;
using Vars = const std::vector<Var>&;

FIELDGRAD_DEVICE_SUITE(Taping);

struct Case {
  const char* name;
  std::vector<Shape> shapes;
  Operation operation;
};

TEST_P(Taping, EveryArrayOperationAgreesWithFiniteDifferences) {
  const SparseMap map(device(), 3, 5, {{0, 4, 2}, {2, 1, -1}, {0, 4, 0.5}, {2, 0, 3}});
  const Tensor mask = Tensor::from(device(), {1, 0, 0, 1, 1});
  const std::vector<Case> cases{
      {"add", {{3, 1, 5}, {4, 1}}, [](Vars x) { return x[0] + x[1]; }},
      {"subtract", {{}, {3, 5}}, [](Vars x) { return x[0] - x[1]; }},
      {"multiply", {{3, 5}, {5}, {}}, [](Vars x) { return x[2] * x[0] * x[1] * x[0]; }},
      {"divide", {{3, 5}, {3, 1}, {}}, [](Vars x) { return x[0] / x[1] / x[2]; }},
      {"numbers", {{7}}, [](Vars x) { return 3 / (2 - -x[0] * 4) + 1; }},
      {"exp, log", {{7}}, [](Vars x) { return exp(x[0]) * log(x[0]); }},
      {"powers", {{7}}, [](Vars x) { return sqrt(x[0]) + square(x[0]) + pow(x[0], -1.7); }},
      {"sin, cos", {{7}}, [](Vars x) { return sin(x[0]) + cos(2 * x[0]); }},
      {"tanh, sigmoid", {{7}}, [](Vars x) { return tanh(x[0]) + sigmoid(-3 * x[0]); }},
      {"abs, relu", {{9}}, [](Vars x) { return abs(x[0] - 1) + 3 * relu(x[0] - 1); }},
      {"select", {{3, 5}, {}}, [&](Vars x) { return select(mask, x[0], x[1]); }},
      {"sum, mean", {{3, 700}}, [](Vars x) { return sum(x[0]) * mean(square(x[0])); }},
      {"dot", {{3, 5}, {3, 5}}, [](Vars x) { return dot(x[0], x[1]); }},
      {"sum along", {{2, 150, 3}}, [](Vars x) { return sum(x[0], 1); }},
      {"sum_to", {{2, 4, 3}}, [](Vars x) { return sum_to(x[0], {4, 1}); }},
      {"slice, pad", {{2, 6, 3}}, [](Vars x) { return pad(slice(x[0], 1, 1, 4), 2, 2, 1); }},
      {"concatenate", {{2, 1, 3}, {2, 4, 3}}, [](Vars x) { return concatenate(x, 1); }},
      {"stack, row", {{2, 3}, {3}}, [](Vars x) { return stack({x[1], row(x[0], 1)}); }},
      {"rotate", {{2, 3, 4}}, [](Vars x) { return reshape(rotate_axes(x[0], -1), {8, 3}); }},
      {"sparse", {{2, 5}, {3}}, [&](Vars x) { return map(x[0] * map.transposed()(x[1])); }}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.name);
    std::vector<Tensor> inputs;
    std::vector<Var> narrow;
    for (const Shape& shape : one.shapes) {
      inputs.push_back(random_tensor(device(), shape, 1 + inputs.size(), 0.5, 1.5));
      narrow.push_back(cast(inputs.back(), Type::float32));
    }
    expect_right_derivatives(one.operation, inputs);
    if (std::string(one.name) == "select") continue;  // Its mask is in double.
    const Var exact = one.operation({inputs.begin(), inputs.end()});
    EXPECT_LE(norm(cast(one.operation(narrow), Type::float64) - exact), 1e-6 * norm(exact));
  }
}

TEST_P(Taping, MovesEntriesAsNumpyWould) {
  const Var x = Tensor::from(device(), {1, 2, 3, 4, 5, 6}).reshaped({2, 3});
  const auto entries = [](const Var& v) { return v.value().to_vector(); };
  EXPECT_THAT(entries(rotate_axes(x, 1)), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(entries(sum(x, 0)), ElementsAre(5, 7, 9));
  EXPECT_THAT(entries(x - slice(x, 1, 1, 2)), ElementsAre(-1, 0, 1, -1, 0, 1));
  EXPECT_THAT(entries(pad(row(x, 1), 0, 1, 0)), ElementsAre(0, 4, 5, 6));
  EXPECT_THAT(entries(concatenate({slice(x, 1, 2, 3), x}, 1)), ElementsAre(3, 1, 2, 3, 6, 4, 5, 6));
  EXPECT_THAT(entries(SparseMap(device(), 1, 3, {{0, 2, 10}, {0, 0}})(x)), ElementsAre(31, 64));
}

TEST_P(Taping, CopiesRowsLongerThanOnePiece) {
  const Var x = random_tensor(device(), {2, 20'011}, 1);
  const std::vector<double> all = x.value().to_vector();
  EXPECT_EQ(slice(x, 1, 3, 20'011).value().to_vector().back(), all.back());
  EXPECT_EQ(rotate_axes(rotate_axes(x, 1), 1).value().to_vector(), all);
  EXPECT_EQ(
      row(row(broadcast(reshape(x, {2, 1, 20'011}), {2, 2, 20'011}), 1), 1).value().to_vector(),
      row(x, 1).value().to_vector());
}

TEST_P(Taping, GradientsKeepTheirVariablesType) {
  Tape tape;
  const Var x = tape.variable(Tensor::full(device(), {2}, 3, Type::float32));
  const Var unused = tape.variable(Tensor::scalar(device(), 1));
  const auto gradients = tape.gradients(sum(square(cast(x, Type::float64))), {x, unused});
  EXPECT_EQ(gradients[0].type(), Type::float32);
  EXPECT_THAT(gradients[0].to_vector(), ElementsAre(6, 6));
  EXPECT_EQ(gradients[1].item(), 0);
}

TEST_P(Taping, TakesAUsersOperation) {
  const auto cube = [](const Var& x) {
    const Var constant = x.value();
    return record("cube", (constant * constant * constant).value(),
                  {{x, [x](const Var& gradient) { return 3 * x * x * gradient; }}});
  };
  Tape tape;
  const Var x = tape.variable(Tensor::scalar(device(), 2));
  const Var y = cube(x) + x;
  EXPECT_THAT([&] { tape.derivative(y, x, x.value()); },
              throws<UsageError>("cube: this operation"));
  EXPECT_EQ(tape.gradient(y, x).item(), 13);
}

TEST_P(Taping, FreesEachEntryAsTheBackwardPassLeavesIt) {
  Tape tape;
  const Var x = tape.variable(Tensor::scalar(device(), 2));
  std::weak_ptr<void> later;
  bool freed = false;
  Var y = record("probe", x.value(), {{x, [&](const Var& gradient) {
                                         freed = later.expired();
                                         return gradient;
                                       }}});
  y = exp(y);
  later = y.value().storage();
  y = 2 * y;
  EXPECT_FALSE(later.expired());
  tape.gradient(y, x);
  EXPECT_TRUE(freed);
}

TEST_P(Taping, ThrowsOnMisuse) {
  const auto misuse = throws<UsageError>;
  const Tensor ones = Tensor::full(device(), {3}, 1);
  Tape tape;
  Tape other;
  const Var x = tape.variable(ones);
  const Var y = other.variable(ones);
  EXPECT_THAT([&] { return x + y; }, misuse("different tapes"));
  EXPECT_THAT([&] { return x + Tape().variable(ones) * Var(); }, misuse("empty"));
  EXPECT_THAT([&] { return x + Tensor::full(device(), {2}, 1); }, misuse("(3) and (2)"));
  EXPECT_THAT([&] { return x * cast(x, Type::float32); }, misuse("float64 and float32"));
  EXPECT_THAT([&] { return slice(x, 0, 2, 4); }, misuse("2 to 4"));
  EXPECT_THAT([&] { return sum(x, 1); }, misuse("no axis 1"));
  EXPECT_THAT([&] { return reshape(x, {2, 2}); }, misuse("cannot become"));
  EXPECT_THAT([&] { tape.gradient(x, x); }, misuse("one number"));
  EXPECT_THAT([&] { tape.gradient(sum(ones), x); }, misuse("does not stem"));
  EXPECT_THAT([&] { tape.gradient(sum(x), y); }, misuse("does not stem"));
  EXPECT_THAT([&] { tape.gradient(sum(x), exp(x)); }, misuse("exp is no variable"));
  const Var orphan = Tape().variable(ones);
  EXPECT_THAT([&] { return exp(orphan); }, misuse("tape is gone"));

  const Var wrong = record("wrong", sum(ones).value(), {{x, [](const Var& v) { return v; }}});
  EXPECT_THAT([&] { tape.gradient(wrong, x); }, misuse("wrong: an input's gradient is ()"));
  EXPECT_THAT([&] { return exp(x); }, misuse("start a new one"));
}

}  // namespace
}  // namespace fieldgrad
