#include "kernels/voxel/neo_hookean.hpp"

#include "kernels/cpu/parallel.hpp"
#include "kernels/voxel/operators.hpp"
#include "tests/assembled.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {
namespace {

using Eigen::VectorXd;

FIELDGRAD_DEVICE_SUITE(NeoHookeanKernel);

Medium<double> sample(const Device& device, int dimension) {
  return random_medium(device.host(), make_lattice(dimension, {18, 5, 3}, false, {1, 1.2, 0.9}),
                       {dimension}, false, 1);
}

VectorXd forces(const Device& device, const Medium<double>& medium, const VectorXd& u) {
  const Array<double> out(device, u.size());
  const Array<double> work(device, 1);
  internal_forces(device, upload<double>(device, medium), upload<double>(device, entries(u)).data(),
                  out.data(), work.data());
  return download(out);
}

TEST_P(NeoHookeanKernel, IsLinearElasticityAtTinyStrain) {
  for (const int dimension : {2, 3}) {
    const Medium<double> medium = sample(device(), dimension);
    const VectorXd u = 1e-12 * random_vector(medium.unknowns(), 2);
    const VectorXd expected = assemble(medium) * u;
    EXPECT_LT((forces(device(), medium, u) - expected).norm(), 1e-11 * expected.norm());
  }
}

TEST_P(NeoHookeanKernel, TangentIsTheDerivativeOfTheForces) {
  for (const int dimension : {2, 3}) {
    const Medium<double> medium = sample(device(), dimension);
    const VectorXd u = random_vector(medium.unknowns(), 3) / 8;
    const VectorXd p = random_vector(medium.unknowns(), 4);
    const VectorXd expected =
        (forces(device(), medium, u + 1e-5 * p) - forces(device(), medium, u - 1e-5 * p)) / 2e-5;
    const Array<double> out(device(), u.size());
    const Array<double> curvature(device(), 1);
    const Array<float> cells(device(), (2 + dimension * dimension) * medium.lattice.cells.count());
    linearise_cells(device(), upload<double>(device(), medium), 1,
                    upload<double>(device(), entries(u)).data(), cells.data(),
                    Array<float>(device(), cells.size()).data());
    tangent_product(device(), medium.lattice, cells.data(),
                    upload<float>(device(), entries(u)).data(),
                    upload<float>(device(), entries(p)).data(), out.data(), curvature.data());
    EXPECT_LT((download(out) - expected).norm(), 1e-6 * expected.norm());
    EXPECT_NEAR(download(curvature)[0] / p.dot(expected), 1, 1e-6);
  }
}

TEST_P(NeoHookeanKernel, GivesNanForAnInvertedCell) {
  const Medium<double> medium = sample(device(), 3);
  VectorXd u = VectorXd::Zero(medium.unknowns());
  u[medium.lattice.nodes.at(7, 2, 1)] = 3;
  EXPECT_TRUE(forces(device(), medium, u).hasNaN());
}

TEST(VectorLogarithm, AgreesWithTheLibrary) {
  for (const double x : {-0.999999, -0.5, -0.29, -1e-9, 1e-300, 1e-5, 0.41, 0.42, 1.0, 1e6}) {
    const auto single = static_cast<float>(x);
    EXPECT_NEAR(log_of_one_plus<double>(broadcast<cpu::Vector<double, 2>>(x))[1], std::log1p(x),
                1e-15 * std::abs(std::log1p(x)));
    EXPECT_NEAR(log_of_one_plus<float>(broadcast<cpu::Vector<float, 4>>(single))[3],
                std::log1p(single), 3e-7 * std::abs(std::log1p(single)));
  }
}

}  // namespace
}  // namespace fieldgrad
