#include "bench/measure.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/voxel/operators.hpp"
#include "tests/assembled.hpp"

namespace fieldgrad::bench {
namespace {

template <class T>
Figures measure_in(const Device& device, int size, bool sparse) {
  const Device host = device.host();
  const Medium<double> original =
      random_medium(host, make_lattice(3, {size, size, size}), {}, true, 1);
  const Eigen::VectorXd field = random_vector(original.unknowns(), 2);
  const Medium<T> medium = upload<T>(device, original);
  const Array<T> u = upload<T>(device, entries(field));
  const Array<T> out(device, u.size());
  Figures figures{
      {"seconds",
       median_seconds(device, 5, [&] { multiply(device, medium, u.data(), out.data()); })},
      {"unknowns", static_cast<double>(u.size())},
      {"bytes", static_cast<double>(2 * u.bytes() + medium.values.bytes())}};

  Eigen::VectorXd expected(field.size());
  if (sparse) {
    const SparseMatrix matrix = assemble(original);
    figures["sparse_seconds"] = median_seconds(host, 1, [&] {
      cpu::in_blocks(cpu::backend_of(host), matrix.rows(), 4096, [&](Index first, Index last) {
        expected.segment(first, last - first).noalias() =
            matrix.middleRows(first, last - first) * field;
      });
    });
  } else {
    multiply(Device::cpu({.vector_bytes = 16}), original, field.data(), expected.data());
  }
  figures["error"] = (download(out) - expected).norm() / expected.norm();
  return figures;
}

}  // namespace

Figures measure_product(const Device& device, int size, bool single, bool sparse) {
  return single ? measure_in<float>(device, size, sparse)
                : measure_in<double>(device, size, sparse);
}

}  // namespace fieldgrad::bench
