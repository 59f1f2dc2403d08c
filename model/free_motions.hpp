#pragma once

#include <string>
#include <vector>

#include "kernels/voxel/rigid_ops.hpp"
#include "model/connectivity.hpp"
#include "model/loads.hpp"
#include "model/restraint.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// The rigid motions that the supports leave to each part of a body.
class FreeMotions {
 public:
  struct Part {
    int index;  ///< As Connectivity numbers it.
    Index cells;
    Site origin;
    Motions motions;
    Gram inertia = Gram::Zero();  ///< The dot product, over its nodes, of any two motions.
  };

  FreeMotions() = default;

  /// `connectivity` may be null if the body has no voids. Only the parts marked `kept` count.
  FreeMotions(const Body& body, const Connectivity* connectivity, const std::vector<bool>& kept,
              const Supports& supports);

  /// Those that have any.
  const std::vector<Part>& parts() const { return parts_; }

  /// Makes a field on the device orthogonal to every free motion.
  void remove_from(const Device& device, const Array<double>& field) const;

  /// Throws InputError, naming the motion, if the loads drive a part that bears a real share of
  /// them. From lesser parts that they drive they are taken away. Returns how many there were.
  int settle(NodalLoads& loads, double all_loads, const Body& body, const Sources& sources) const;

  /// The free motions of the largest part that has any.
  std::vector<std::string> describe() const;

 private:
  std::vector<Motion> moments(const Device& device, const RunField<double>& field) const;

  int components_ = 0;
  std::vector<Part> parts_;
  std::vector<NodeRun> runs_;
};

/// Loads drive a motion if their work on it is more than this share of what it would be if none
/// of them cancelled. Less is the rounding of numbers that were meant to balance.
inline constexpr double driving_share = 1e-6;

/// A fragment that bears less than this share of all loads is an accident of the image.
inline constexpr double fragment_share = 0.05;

}  // namespace fieldgrad
