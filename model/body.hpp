#pragma once

#include "model/composition.hpp"

namespace fieldgrad {

/// A grid and the material in each of its cells.
class Body : public Composition {
 public:
  /// Throws InputError.
  Body(const Problem& problem, const Geometry& geometry, bool solid, const Device& host);

  const Geometry& geometry() const { return geometry_; }
  int components() const { return storage().law.components(); }

  using Composition::is_solid;
  /// False outside the grid too.
  bool is_solid(const Site& cell) const;
  bool touches_material(const Site& node) const;

 private:
  Geometry geometry_;
};

}  // namespace fieldgrad
