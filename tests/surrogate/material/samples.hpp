#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "surrogate/material/model.hpp"
#include "surrogate/material/shape.hpp"

namespace fieldgrad::material {

inline Scope scope_in(int dimension, Plane plane = Plane::strain) {
  return {dimension, dimension == 2 ? std::optional(plane) : std::nullopt, {}, {0.01, 100}};
}

/// Untrained, with laminates of every kind.
inline Tree random_tree(const Scope& scope, int count) {
  Draws draws(1, 0);
  return grown(seedling(scope.dimension, {scope.void_phase}, draws), count, {scope.void_phase},
               draws);
}

/// The first phase has 30% of the volume, in layers across the last axis.
inline Problem layers(const Scope& scope) {
  const bool flat = scope.dimension == 2;
  return {.plane = scope.plane,
          .grid = {flat ? std::vector<Index>{2, 10} : std::vector<Index>{2, 2, 10}, {0.1}},
          .materials = {{}, {.where = flat ? "y > 0.3" : "z > 0.3"}}};
}

template <class Fault = InputError, class Work>
void expect_refusal(const Work& work, const std::string& words) {
  EXPECT_THAT(work, testing::ThrowsMessage<Fault>(testing::HasSubstr(words)));
}

}  // namespace fieldgrad::material
