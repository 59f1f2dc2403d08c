#include <rapidcheck.h>

#include "kernels/voxel/operators.hpp"
#include "tests/assembled.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {
namespace {

using Eigen::VectorXd;

FIELDGRAD_DEVICE_SUITE(StiffnessProduct);

std::vector<LawKind> all_laws() {
  std::vector<LawKind> laws(8);
  for (int n = 0; n < 8; ++n) laws[n] = {2 + n % 2, (n & 2) != 0, (n & 4) != 0};
  return laws;
}

template <class T>
VectorXd product(const Device& device, const Medium<double>& medium, const VectorXd& u) {
  const Array<T> in = upload<T>(device, entries(u));
  const Array<T> out = upload<T>(device, entries(VectorXd::Constant(u.size(), NAN)));
  multiply(device, upload<T>(device, medium), in.data(), out.data());
  return download(out);
}

double distance(const VectorXd& got, const VectorXd& expected) {
  return (got - expected).norm() / std::max(expected.norm(), 1.0);
}

TEST_P(StiffnessProduct, EqualsTheAssembledMatrixForEveryLaw) {
  for (const LawKind law : all_laws()) {
    for (const bool periodic : {false, true}) {
      const Lattice lattice = make_lattice(law.dimension, {37, 9, 5}, periodic, {0.7, 1.1, 0.4});
      const Medium<double> medium = random_medium(device().host(), lattice, law, false, 1);
      const VectorXd u = random_vector(medium.unknowns(), 2);
      const VectorXd expected = assemble(medium) * u;
      EXPECT_LT(distance(product<double>(device(), medium, u), expected), 1e-14);
      EXPECT_LT(distance(product<float>(device(), medium, u), expected), 1e-6);
    }
  }
}

// Sizes around the widths of vectors, warps and blocks, down to one cell along any axis.
TEST_P(StiffnessProduct, EqualsTheAssembledMatrixForAnySize) {
  setenv("RC_PARAMS", "seed=7 max_success=60", 0);
  const auto property = [&] {
    const LawKind law = *rc::gen::elementOf(all_laws());
    const Extents cells{*rc::gen::element(1, 2, 7, 8, 15, 16, 17, 30, 31, 32, 62, 65, 130),
                        *rc::gen::element(1, 2, 6, 7, 8, 15, 16, 33),
                        *rc::gen::element(1, 2, 3, 9)};
    const bool cubic = *rc::gen::element(false, true);
    const Lattice lattice = make_lattice(law.dimension, cells, *rc::gen::element(false, true),
                                         {0.5, cubic ? 0.5 : 0.3, cubic ? 0.5 : 0.9});
    const Medium<double> medium =
        random_medium(device().host(), lattice, law,
                      law.solid && law.isotropic && *rc::gen::element(false, true), 3);
    const VectorXd u = random_vector(medium.unknowns(), 4);
    const VectorXd expected = assemble(medium) * u;
    RC_ASSERT(distance(product<double>(device(), medium, u), expected) < 1e-14);
    RC_ASSERT(distance(product<float>(device(), medium, u), expected) < 1e-6);
  };
  EXPECT_TRUE(rc::check(property));
}

TEST_P(StiffnessProduct, ReadsAnisotropicConstantsByPhase) {
  const LawKind law{3, true, false};
  Medium<double> medium = random_medium(device().host(), make_lattice(3, {3, 1, 1}), law, false, 5);
  medium.lattice = make_lattice(3, {35, 4, 3});
  medium.phase = Array<PhaseIndex>(device().host(), medium.lattice.cells.count());
  for (Index cell = 0; cell < medium.phase.size(); ++cell) medium.phase[cell] = cell * cell / 7 % 3;
  const VectorXd u = random_vector(medium.unknowns(), 6);
  EXPECT_LT(distance(product<double>(device(), medium, u), assemble(medium) * u), 1e-14);
}

TEST_P(StiffnessProduct, IsSymmetricAndPositive) {
  for (const LawKind law : all_laws()) {
    const Medium<double> medium = random_medium(
        device().host(), make_lattice(law.dimension, {11, 6, 3}, false, {1, 2, 3}), law, false, 7);
    const VectorXd u = random_vector(medium.unknowns(), 8);
    const VectorXd v = random_vector(medium.unknowns(), 9);
    const VectorXd of_u = product<double>(device(), medium, u);
    EXPECT_NEAR(v.dot(of_u), u.dot(product<double>(device(), medium, v)),
                1e-14 * v.norm() * of_u.norm());
    EXPECT_GT(u.dot(of_u), 0);
  }
}

TEST_P(StiffnessProduct, GivesNoForceForRigidMotions) {
  for (const LawKind law : all_laws()) {
    const Lattice lattice = make_lattice(law.dimension, {9, 4, 3}, false, {0.5, 0.25, 2});
    const Medium<double> medium = random_medium(device().host(), lattice, law, false, 10);
    const Eigen::Vector3d spin(law.dimension == 3 ? 3 : 0, law.dimension == 3 ? -2 : 0,
                               law.solid ? 5 : 0);
    VectorXd u(medium.unknowns());
    const Extents nodes = lattice.nodes;
    for (Index i = 0; i < u.size(); ++i) {
      const Index c = i / nodes.count();
      const Eigen::Array3i site(i % nodes.x, i / nodes.x % nodes.y, i / nodes.plane() % nodes.z);
      const Eigen::Array3d p = site.cast<double>() * Eigen::Array3d(lattice.spacing);
      u[i] =
          1.0 + static_cast<double>(c) +
          (law.solid ? spin[(c + 1) % 3] * p[(c + 2) % 3] - spin[(c + 2) % 3] * p[(c + 1) % 3] : 0);
    }
    EXPECT_LT(product<double>(device(), medium, u).norm(), 1e-14 * u.norm());
  }
}

TEST_P(StiffnessProduct, SumsTheEnergyOfAFloatFieldInDouble) {
  const Medium<double> medium =
      random_medium(device().host(), make_lattice(3, {33, 17, 20}), {}, true, 11);
  const VectorXd u = random_vector(medium.unknowns(), 12);
  const Array<double> out(device(), u.size());
  const Array<double> energy(device(), 1);
  multiply(device(), upload<double>(device(), medium), upload<float>(device(), entries(u)).data(),
           out.data(), energy.data());
  const VectorXd expected = product<double>(Device::cpu(), medium, u);
  EXPECT_LT(distance(download(out), expected), 1e-14);
  EXPECT_NEAR(download(energy)[0] / u.dot(expected), 1, 1e-13);
}

TEST_P(StiffnessProduct, RelaxesOnlyTheFreeComponents) {
  const Medium<double> medium =
      random_medium(device().host(), make_lattice(3, {19, 8, 4}), {}, false, 13);
  const Index volume = medium.lattice.nodes.count();
  std::vector<Diagonal> diagonal(volume, Diagonal::from(4));
  VectorXd is_free = VectorXd::Ones(3 * volume);
  for (Index i = 0; i < 3 * volume; i += 7) {
    diagonal[i % volume].bits |= 1U << i / volume;
    is_free[i] = 0;
  }
  const VectorXd u = random_vector(3 * volume, 14).cwiseProduct(is_free);
  const VectorXd previous = random_vector(3 * volume, 15).cwiseProduct(is_free);
  const VectorXd b = random_vector(3 * volume, 16);
  const VectorXd springs = random_vector(3 * volume, 17).cwiseAbs();
  const VectorXd residual =
      (b - assemble(medium) * u - springs.cwiseProduct(u)).cwiseProduct(is_free);
  const VectorXd expected =
      1.25 * u - 0.25 * previous + (0.5 * residual.array() / (4 + springs.array())).matrix();

  const auto on_device = [&](const VectorXd& values) {
    return upload<float>(device(), entries(values));
  };
  const Array<float> out = on_device(previous);
  const Array<double> sum(device(), 1);
  relax(device(), upload<float>(device(), medium),
        {on_device(u).data(), out.data(), on_device(b).data(),
         Array<Diagonal>(device(), diagonal).data(), on_device(springs).data(), out.data(), 1.25F,
         0.25F, 0.5F},
        sum.data());
  EXPECT_LT(distance(download(out), expected), 2e-6);
  EXPECT_NEAR(download(sum)[0], b.dot(expected), 1e-6 * b.norm() * expected.norm());
}

TEST(StiffnessProductOnThreads, GivesTheSameBitsForAnyNumber) {
  for (const Lattice& lattice :
       {make_lattice(3, {150, 131, 6}), make_lattice(3, {20, 21, 70}, true),
        make_lattice(2, {300, 200})}) {
    const Medium<double> medium =
        random_medium(Device::cpu(), lattice, {lattice.dimension}, false, 18);
    const VectorXd u = random_vector(medium.unknowns(), 19);
    const auto run = [&](int threads) {
      VectorXd out(u.size() + 1);
      multiply(Device::cpu({.threads = threads}), medium, u.data(), out.data(), &out[u.size()]);
      return out;
    };
    for (const int threads : {2, 3, 7}) EXPECT_TRUE(run(threads) == run(1)) << threads;
  }
}

}  // namespace
}  // namespace fieldgrad
