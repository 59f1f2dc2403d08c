// A tree of laminates on many pairs of phases, with one pair in each vector lane of the CPU.
#pragma once

#include <array>
#include <vector>

#include "fieldgrad/kernels/device.hpp"
#include "kernels/material/laminate.hpp"

namespace fieldgrad::material {

struct Tree {
  int dimension = 3;
  /// Each comes after its parts, and is a part of just one other. The last is the root.
  std::vector<Laminate> laminates;

  int size() const { return static_cast<int>(laminates.size()); }
  int components() const { return triangle(dimension); }
  int entries() const { return triangle(components()); }

  /// Its fraction and then, unless it is parallel, its normal along each of its tangents.
  int freedoms(const Laminate& laminate) const { return laminate.is_parallel() ? 1 : dimension; }
  Index freedoms() const {
    Index count = 0;
    for (const Laminate& laminate : laminates) count += freedoms(laminate);
    return count;
  }
};

/// Numbers for many samples, with the samples last and padded to whole vectors.
class Batch {
 public:
  static constexpr Index lanes = 8;

  Batch() = default;
  Batch(Index rows, Index samples)
      : samples_(samples), pitch_(divide_up(samples, lanes) * lanes), values_(rows * pitch_) {}

  Index samples() const { return samples_; }
  Index pitch() const { return pitch_; }
  double& operator()(Index row, Index sample) { return values_[row * pitch_ + sample]; }
  const double& operator()(Index row, Index sample) const { return values_[row * pitch_ + sample]; }

 private:
  Index samples_ = 0, pitch_ = 0;
  std::vector<double> values_;
};

/// Orthonormal directions across a normal. In 2D only the first counts.
std::array<std::array<double, 3>, 2> tangents_of(const Laminate& laminate, int dimension);

// `pairs` holds each phase's packed stiffness, one after the other. Derivatives for a fraction are
// with respect to its logit.

/// The root's packed stiffness C.
Batch stiffness_of(const Device& host, const Tree& tree, const Batch& pairs);

/// The derivatives of the packed E' C E, where row i * components + m of `strains` is E(m, i). They
/// go to out[freedom][entry][pairs.pitch()], with those off the diagonal times the root of two.
void jacobian_of(const Device& host, const Tree& tree, const Batch& pairs, const Batch& strains,
                 float* out);

struct TreeGradient {
  /// Summed over the samples.
  std::vector<double> freedoms;
  Batch pairs;
};

/// From a loss's derivative for each packed entry of C to those for the freedoms and the pairs.
TreeGradient pull_back(const Device& host, const Tree& tree, const Batch& pairs,
                       const Batch& gradient);

}  // namespace fieldgrad::material
