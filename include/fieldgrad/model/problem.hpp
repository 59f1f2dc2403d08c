// A problem on a voxel grid. Names and meanings are those of the problem file: see
// docs/problem-files.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fieldgrad/model/grid.hpp"
#include "fieldgrad/model/value.hpp"

namespace fieldgrad {

enum class Physics { heat, elasticity, thermoelasticity, neo_hookean };
enum class Plane { stress, strain };

/// A list of rows.
using Matrix = std::vector<std::vector<double>>;

/// On the material's own axes. nu12 is the contraction along 2 per extension along 1. Plane stress
/// needs only E1, E2, nu12 and G12.
struct Orthotropic {
  std::optional<double> E1{}, E2{}, E3{}, nu12{}, nu13{}, nu23{}, G12{}, G13{}, G23{};
};

inline constexpr std::pair<const char*, std::optional<double> Orthotropic::*>
    orthotropic_constants[]{
        {"E1", &Orthotropic::E1},     {"E2", &Orthotropic::E2},     {"E3", &Orthotropic::E3},
        {"nu12", &Orthotropic::nu12}, {"nu13", &Orthotropic::nu13}, {"nu23", &Orthotropic::nu23},
        {"G12", &Orthotropic::G12},   {"G13", &Orthotropic::G13},   {"G23", &Orthotropic::G23}};

/// How the material's axes lie in the grid. Give at most one of these.
struct Orientation {
  /// Bunge's angles in degrees: about z, then the new x, then the new z.
  std::vector<double> euler{};
  /// The same as an array of shape (n, 3), whose row i is for label i.
  NdArray euler_by_label{};
  /// The directions of the material's first axis and, optionally, its second.
  Matrix axes{};
};

struct Material {
  /// It fills the cells that have one of these labels and whose centres satisfy `where`. Either
  /// may be empty, to mean all. Later materials win.
  std::vector<std::int64_t> label{};
  std::string where{};
  bool is_void = false;

  Value E{}, nu{}, conductivity{}, expansion{};

  /// In place of E and nu: orthotropic constants, or a matrix with engineering shear strain.
  std::optional<Orthotropic> orthotropic{};
  Matrix stiffness{};
  /// In place of the scalars.
  Matrix conductivity_tensor{}, expansion_tensor{};
  Orientation orientation{};
  /// On a mesh: groups of cells by name, beside those that `label` gives by number.
  std::vector<std::string> groups{};
};

/// Nodes, and the faces between them that part material from void or from the outside.
struct Selection {
  Selection() = default;
  /// "xmin" to "zmax", "all", or a mesh's group.
  Selection(const char* side) : sides{side} {}
  Selection(std::initializer_list<std::string> names) : sides(names) {}

  explicit operator bool() const { return !sides.empty() || !condition.empty() || mask; }

  std::vector<std::string> sides;
  std::string condition;
  /// One entry per node, which selects it unless it is zero.
  NdArray mask;
};

/// The nodes that satisfy a condition, such as "x < 0.1 && y > 2".
inline Selection where(std::string condition) {
  Selection selection;
  selection.condition = std::move(condition);
  return selection;
}

struct Fix {
  Selection on{};
  Value ux{}, uy{}, uz{}, temperature{};
};

struct Convection {
  Value coefficient{}, ambient{};
};

/// `body` and `source` act on all material, or `on` a mesh's groups of cells. The others need `on`.
struct Load {
  Selection on{};
  std::vector<Value> traction{};
  Value pressure{};
  /// A total, spread evenly over what is selected.
  std::vector<Value> force{};
  /// Positive into the body.
  Value flux{};
  std::optional<Convection> convection{};
  std::vector<Value> body{};
  Value source{};
};

/// Where each part of a problem was stated, for messages.
struct Sources {
  /// From a key such as "material[0].E" to a place such as "beam.toml:12". The empty key stands
  /// for the whole problem.
  std::map<std::string, std::string> places{};

  /// The place of that key, else of the nearest key that holds it, else the key itself.
  std::string operator()(const std::string& key) const;
};

struct Problem {
  Physics physics = Physics::elasticity;
  /// Required for solids in 2D.
  std::optional<Plane> plane{};
  /// In 2D. In 1D it is the area.
  double thickness = 1;
  /// The temperature of no thermal strain.
  double reference_temperature = 0;

  Grid grid{};
  /// One label or grey value per cell.
  NdArray image{};
  /// Rising grey values. If there are any, a cell's label is how many of them it reaches.
  std::vector<double> thresholds{};

  std::vector<Material> materials{};
  std::vector<Fix> fixes{};
  std::vector<Load> loads{};

  Sources sources{};
};

}  // namespace fieldgrad
