// Sentences on a body's parts, which grids and meshes share.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "fieldgrad/error.hpp"
#include "fieldgrad/kernels/memory.hpp"
#include "fieldgrad/model/grid.hpp"
#include "kernels/text.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// For a solid of linear elements, if its cells are long enough to lock.
inline std::optional<std::string> stretched_cells_note(const Grid& grid) {
  // Beyond this, the elements' own error is large enough to mislead.
  constexpr double locking_aspect = 4;
  const auto [shortest, longest] = std::ranges::minmax(grid.spacing);
  if (longest <= locking_aspect * shortest) return {};
  return fmt::format(
      "Cells are {:.3g} times as long as they are thick, which makes them too stiff in bending; "
      "compare with more equal spacings.",
      longest / shortest);
}

inline std::string left_out_note(Index cells, bool solid, bool coupled) {
  return fmt::format(
      "Left out, with any loads on them: {} that no chain of shared nodes joins to {}.",
      counted(cells, "cell"),
      coupled ? "both a support and a temperature"
      : solid ? "a support"
              : "a fixed temperature or convection");
}

/// If there are several fixes, and no part has two of them. `part_of` takes a node.
template <class PartOf>
std::optional<std::string> apart_note(const Supports& supports, bool solid, int parts,
                                      const PartOf& part_of) {
  std::vector<int> fix_of_part(parts, -1);
  int first = -1;
  bool several = false;
  for (const std::vector<Prescribed>& entries : supports) {
    for (const Prescribed& entry : entries) {
      int& fix = fix_of_part[part_of(entry.node)];
      if (fix >= 0 && fix != entry.fix) return {};
      fix = entry.fix;
      if (first < 0) first = fix;
      several = several || fix != first;
    }
  }
  if (!several) return {};
  return fmt::format(
      "No connected path of material joins one fix to another, so no {} passes between them.",
      solid ? "force" : "heat");
}

inline std::string free_motions_note(const std::vector<std::string>& motions, std::size_t parts) {
  return fmt::format(
      "No support stops {}{}; the result is free of {}.", fmt::join(motions, ", "),
      parts > 1 ? fmt::format(" (in the largest of {} that can move)", counted(parts, "part")) : "",
      parts > 1 || motions.size() > 1 ? "these motions" : "it");
}

inline std::string as_stated(const Selection& selection) {
  if (selection.mask) return "the mask";
  return selection.condition.empty()
             ? fmt::format("on = \"{}\"", fmt::join(selection.sides, "\", \""))
             : fmt::format("where = \"{}\"", selection.condition);
}

inline InputError unknown_thermal_strain(const std::string& source) {
  return {source,
          "nothing sets the temperature, so the thermal strain is unknown; add convection, or a "
          "[[fix]] with temperature (on = \"all\" makes it uniform)"};
}

}  // namespace fieldgrad
