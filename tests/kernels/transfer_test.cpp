#include "kernels/voxel/transfer.hpp"

#include "tests/assembled.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {
namespace {

using Eigen::VectorXd;

FIELDGRAD_DEVICE_SUITE(Transfers);

VectorXd prolonged(const Device& device, const Transfer& transfer, const VectorXd& coarse) {
  const Array<Diagonal> diagonal(device, std::vector(transfer.fine.count(), Diagonal::from(1)));
  const auto fine = Array<float>::zeros(device, transfer.components * transfer.fine.count());
  add_prolonged(device, transfer, upload<float>(device, entries(coarse)).data(), diagonal.data(),
                fine.data());
  return download(fine);
}

TEST_P(Transfers, RestrictionIsTheTransposeOfProlongation) {
  const std::vector<std::pair<Extents, Extents>> levels{{{38, 6, 4}, {19, 3, 2}},
                                                        {{37, 5, 3}, {19, 3, 2}},
                                                        {{2, 7, 1}, {1, 4, 1}},
                                                        {{9, 8, 5}, {9, 4, 5}},
                                                        {{1, 3, 6}, {1, 3, 3}}};
  for (const auto& [fine, coarse] : levels) {
    for (int variant = 0; variant < 4; ++variant) {
      const int dimension = 2 + variant % 2;
      const Transfer transfer(make_lattice(dimension, fine, variant > 1),
                              make_lattice(dimension, coarse, variant > 1), dimension);
      const VectorXd r = random_vector(dimension * transfer.fine.count(), 1);
      const VectorXd x = random_vector(dimension * transfer.coarse.count(), 2);
      const Array<float> restricted(device(), x.size());
      restrict_to(device(), transfer, upload<float>(device(), entries(r)).data(),
                  restricted.data());
      EXPECT_NEAR(download(restricted).dot(x), r.dot(prolonged(device(), transfer, x)),
                  1e-6 * r.norm() * x.norm());
      EXPECT_TRUE(prolonged(device(), transfer, VectorXd::Ones(x.size())).isOnes(0));
    }
  }
}

TEST_P(Transfers, ProlongationKeepsALinearField) {
  const Transfer transfer(make_lattice(3, {7, 4, 5}), make_lattice(3, {4, 2, 3}), 1);
  const auto linear = [](Extents nodes, int step) -> VectorXd {
    return VectorXd::NullaryExpr(nodes.count(), [=](Index i) {
      const Index value = i % nodes.x + 3 * (i / nodes.x % nodes.y) - 5 * (i / nodes.plane());
      return static_cast<double>(step * value);
    });
  };
  EXPECT_EQ(prolonged(device(), transfer, linear(transfer.coarse, 2)), linear(transfer.fine, 1));
}

}  // namespace
}  // namespace fieldgrad
