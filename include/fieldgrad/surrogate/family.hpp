// A problem whose materials, supports, loads and shape have parameters. See docs/surrogates.md.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "fieldgrad/model/mesh.hpp"
#include "fieldgrad/model/parameters.hpp"

namespace fieldgrad {

struct FamilyParameter {
  /// It is one number, or has one of its own for each node or cell.
  enum class Per { problem, node, cell };

  std::string name;
  double low = 0, high = 0;
  Per per = Per::problem;
};

/// Which nodes are held and which cells are void must be the same for all of its members.
struct Family {
  std::vector<FamilyParameter> parameters{};
  /// Its expressions and conditions may name the parameters.
  Problem problem{};
  /// Empty if the problem is on a grid.
  Mesh mesh{};
  /// For each axis, where a node of the mesh goes, in terms of where it is. May be empty.
  std::vector<std::string> map{};
  /// Names for expressions, which other expressions may use.
  std::map<std::string, std::string> definitions{};
  /// Expressions for what a Problem holds as plain numbers, by keys such as "thickness",
  /// "reference_temperature", "grid.spacing[0]", "grid.origin[0]" or "material[0].orthotropic.E1".
  std::map<std::string, std::string> numbers{};
  /// Changes the materials or loads further, given one row of parameters. Many threads call it.
  std::function<void(std::span<const double>, Problem&)> adjust{};
};

}  // namespace fieldgrad
