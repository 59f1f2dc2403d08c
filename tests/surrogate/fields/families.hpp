#pragma once

#include "fieldgrad/model/mesh_shapes.hpp"
#include "fieldgrad/surrogate/surrogate.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {

/// A bar under its own weight, whose end is moved. Its nodal values are exact.
inline Family hanging_bar() {
  return {{{"length", 1, 3}, {"E", 1, 10}, {"end", -1, 2}},
          {.materials = {{.E = "E"}},
           .fixes = {{.on = "xmin", .ux = 0}, {.on = "xmax", .ux = "sin(end * x)"}},
           .loads = {{.body = {2}}}},
          box_mesh({6}, {1}, Element::segment),
          {"length * x"}};
}

inline double hanging_bar_at(double share, double length, double modulus, double end) {
  return share * std::sin(end * length) + length * length * share * (1 - share) / modulus;
}

inline Family short_beam() {
  return {{{"slenderness", 2, 3}, {"load", -1, 3}, {"E", 1e6, 1e7}, {"nu", 0, 0.45}},
          {.plane = Plane::stress,
           .materials = {{.E = "E", .nu = "nu"}},
           .fixes = {{.on = "xmin", .ux = 0, .uy = 0}},
           .loads = {{.on = "xmax", .force = {0, "-load"}}}},
          box_mesh({6, 3}, {1, 1}, Element::triangle),
          {"slenderness * x", "y"}};
}

inline SurrogateOptions quick(int steps) {
  return {.samples = 200, .test_samples = 40, .layers = {24, 24}, .steps = steps, .batch = 32};
}

inline NdArray one_row(const std::vector<double>& values) {
  return {{1, std::ssize(values)}, values};
}

inline const SurrogateError& error_of(const Surrogate& model, const std::string& name) {
  return model.errors().at(std::ranges::find(model.errors(), name, &SurrogateError::name) -
                           model.errors().begin());
}

}  // namespace fieldgrad
