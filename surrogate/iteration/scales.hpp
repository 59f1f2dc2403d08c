#pragma once

#include <cstdint>

#include "fenn/supported_body.hpp"
#include "kernels/voxel/transfer.hpp"
#include "surrogate/iteration/residual_network.hpp"

namespace fieldgrad::residual {

/// A body's stiffness K as the network sees it: at strides of 1, 2, 4 and so on, each scaled by the
/// diagonal of P^T K P, where P interpolates from that stride to the free unknowns.
///
/// Fields are float32 of shape (1, component, [z,] y, x), in the multigrid's units, and zero where
/// they are held. It must outlive its blocks, and any tape that it has been on.
class Scales {
 public:
  explicit Scales(const SupportedBody& body);
  Scales(const Scales&) = delete;
  Scales& operator=(const Scales&) = delete;

  int count() const { return static_cast<int>(levels_.size()); }
  const Shape& shape() const { return levels_.front().shape; }
  /// One over the root of that diagonal, or zero where nothing is free.
  const Tensor& scaling(int scale) const { return levels_[scale].scaling; }

  /// Without the reactions that a residual has where it is held.
  Var on_free(const Var& r) const;
  /// r - K x. Either may be empty, for zero.
  Var remainder(const Var& r, const Var& x) const;
  /// x . K x
  Var energy(const Var& x) const;
  /// With about the same energy at every scale.
  Tensor random_error(std::uint64_t seed) const;

  /// A float32 filter for each scale, from the model's two. Each is as strong as the model asks,
  /// relative to the strength at which its block would begin to amplify an error of this body.
  std::vector<Var> tuned(const Var& filters) const;
  /// N(r): one block for each scale, from the coarsest to the finest.
  Var network(const std::vector<Var>& tuned, const Var& r) const;

  /// The arithmetic of all that it has done, in products with K.
  double work() const { return work_; }

 private:
  struct Level {
    Lattice lattice;
    Shape shape;
    Array<Diagonal> held;
    Tensor scaling{};
  };

  Tensor restricted(int scale, Tensor fine) const;
  Tensor prolonged(int scale, Tensor coarse) const;
  /// P^T and P.
  Var down(int scale, const Var& fine) const;
  Var up(int scale, const Var& coarse) const;
  Tensor diagonal(int scale) const;
  Var noise(int scale, std::uint64_t seed) const;
  Block block(int scale, const Var& filter, const Var& r) const;
  void charge(const Var& field, double operations_per_entry) const;

  Device device_;
  Medium<float> medium_;
  Array<float> springs_;
  std::vector<Level> levels_;
  Tensor zero_;
  mutable double work_ = 0;
};

}  // namespace fieldgrad::residual
