#pragma once

#include <string>
#include <vector>

#include "model/supports.hpp"

namespace fieldgrad {

/// A body that stands for a material: periodic, or with all of its sides prescribed.
class UnitCell {
 public:
  /// Leaves out the cells that can bear nothing.
  UnitCell(Body whole, bool periodic);

  const Body& body() const { return body_; }
  const Lattice& lattice() const { return lattice_; }
  const Supports& supports() const { return supports_; }

  /// False if no part has paths across the period along both axes, so that a uniform strain ij,
  /// or with i = j a gradient along i, meets no resistance.
  bool resists(int i, int j) const;

 private:
  Body body_;
  Lattice lattice_;
  Supports supports_;
  std::array<bool, 8> spans_{};  // Whether a part is endless along just that set of axes.
};

}  // namespace fieldgrad
