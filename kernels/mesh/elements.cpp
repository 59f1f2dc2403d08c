#include "kernels/mesh/elements.hpp"

#include <algorithm>
#include <numeric>

#include "fieldgrad/error.hpp"
#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {

Elements::Elements(Device device, int dimension, Index nodes, const std::vector<List>& lists)
    : device_(std::move(device)), dimension_(dimension) {
  std::vector<std::int32_t> node_of_partial;
  for (const List& list : lists) {
    const Index count = std::ssize(list.cells);
    const auto corners = static_cast<int>(std::ssize(list.corners) / count);
    const int size = patch_size(corners);
    const Index patches = divide_up<Index>(count, size);
    if (count * corners > INT32_MAX)
      throw ResourceError("a mesh's elements may have 2,147,483,647 corners in all");
    std::vector<std::int32_t> by_corner(list.corners.size());
    // Each patch's corners, as the node and then the place in the buffer, sorted.
    std::vector<std::uint64_t> keys(list.corners.size());
    cpu::in_blocks(cpu::backend_of(device_.host()), count, size, [&](Index first, Index last) {
      for (Index n = first * corners; n < last * corners; ++n) {
        by_corner[n % corners * count + n / corners] = list.corners[n];
        keys[n] = static_cast<std::uint64_t>(list.corners[n]) << 16U |
                  (n % corners * size + n / corners - first);
      }
      std::sort(keys.begin() + first * corners, keys.begin() + last * corners);
    });
    std::vector<std::uint16_t> places(keys.begin(), keys.end());
    std::vector<std::uint16_t> ends;
    std::vector<std::int32_t> first_partial{0};
    for (Index n = 0, within = 1; n < std::ssize(keys); ++n, ++within) {
      const bool ends_patch = within == size * corners || n + 1 == std::ssize(keys);
      if (!ends_patch && keys[n] >> 16U == keys[n + 1] >> 16U) continue;
      ends.push_back(static_cast<std::uint16_t>(within));
      node_of_partial.push_back(static_cast<std::int32_t>(keys[n] >> 16U));
      if (!ends_patch) continue;
      first_partial.push_back(static_cast<std::int32_t>(ends.size()));
      within = 0;
    }
    batches_.push_back({list.simplex,
                        {device_, by_corner},
                        {device_, list.cells},
                        {device_, first_partial},
                        {device_, places},
                        {device_, ends},
                        std::ssize(node_of_partial) - std::ssize(ends)});
    patches_ += patches;
  }

  std::vector<std::int32_t> starts(nodes + 2);
  std::vector<std::int32_t> of_nodes(node_of_partial.size());
  for (const std::int32_t node : node_of_partial) ++starts[node + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::int32_t n = 0; n < std::ssize(of_nodes); ++n)
    of_nodes[starts[node_of_partial[n] + 1]++] = n;
  starts_ = {device_, starts};
  partials_of_nodes_ = {device_, of_nodes};
}

void Elements::run(MeshPass pass, double* energy, double* of_values, double* of_positions) const {
  const bool sums = pass.kind == MeshPass::Kind::gradients;
  const int components = pass.law.solid ? dimension_ : 1;
  const int rows =
      pass.kind == MeshPass::Kind::by_constant ? 0 : components + (sums ? dimension_ : 0);
  const Array<double> partials(device_, rows * partials_of_nodes_.size());
  const Array<double> energies(device_, sums ? patches_ : 0);
  pass.energies = sums ? energies.data() : energy;
  for (const Batch& batch : batches_) {
    pass.patches = {static_cast<int>(batch.first_partial.size()) - 1,
                    batch.cells.size(),
                    batch.corners.data(),
                    batch.cells.data(),
                    batch.first_partial.data(),
                    batch.places.data(),
                    batch.ends.data()};
    pass.partials = partials.data() + rows * batch.partials_before;
    visit_cell_type(dimension_, batch.simplex, [&]<class Cell>(Cell) {
      if constexpr (with_cuda) {
        if (device_.is_cuda())
          return (pass.changes ? cuda::run_pass<Cell, Dual> : cuda::run_pass<Cell, double>)(device_,
                                                                                            pass);
      }
      (pass.changes ? cpu::run_pass<Cell, Dual> : cpu::run_pass<Cell, double>)(device_, pass);
    });
    if (sums) pass.energies += pass.patches.count;
  }
  if (rows == 0) return;
  for_each(device_, pass.nodes,
           SumPartials{starts_.data(), partials_of_nodes_.data(), partials.data(), rows, components,
                       pass.nodes, of_values, of_positions});
  if (sums && energy != nullptr) reduce(device_, patches_, Total{energies.data()}, energy);
}

}  // namespace fieldgrad
