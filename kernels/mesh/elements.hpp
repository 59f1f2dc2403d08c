#pragma once

#include "kernels/array.hpp"
#include "kernels/mesh/pass.hpp"

namespace fieldgrad {

/// A mesh's elements on a device, laid out in patches.
class Elements {
 public:
  /// Those of one type, in an order whose runs of patch_size are compact.
  struct List {
    bool simplex;
    std::vector<std::int32_t> corners{};  ///< [element][corner]
    std::vector<std::int32_t> cells{};
  };

  Elements(Device device, int dimension, Index nodes, const std::vector<List>& lists);

  /// Runs a pass whose patches and sums are not yet set. Each output is for the kinds that give it.
  /// With `by_constant`, `energy` is on cells, and those that are not listed are left alone.
  void run(MeshPass pass, double* energy, double* of_values, double* of_positions) const;

 private:
  struct Batch {
    bool simplex;
    Array<std::int32_t> corners, cells, first_partial;
    Array<std::uint16_t> places, ends;
    Index partials_before;
  };

  Device device_;
  int dimension_;
  std::vector<Batch> batches_;
  Index patches_ = 0;
  Array<std::int32_t> starts_, partials_of_nodes_;
};

}  // namespace fieldgrad
