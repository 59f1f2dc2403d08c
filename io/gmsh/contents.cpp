#include "io/gmsh/contents.hpp"

#include <limits>

namespace fieldgrad::gmsh {

std::optional<int> Contents::group(const Scanner& scanner, int dimension, int tag) {
  if (tag == 0) return std::nullopt;
  if (dimension < 0 || dimension > 3 || tag == std::numeric_limits<int>::min()) {
    scanner.refuse("there can be no physical group {} of dimension {}; export the mesh again", tag,
                   dimension);
  }
  const int number = std::abs(tag);
  const auto [entry, added] =
      places.try_emplace({dimension, number}, static_cast<int>(places.size()));
  if (added) mesh.groups.push_back({.number = number, .dimension = dimension});
  return entry->second;
}

ElementBlock& Contents::block_for(Element type, std::vector<int>& groups) {
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  std::vector<ElementBlock>& blocks = mesh.blocks;
  if (blocks.empty() || blocks.back().type != type || blocks.back().groups != groups) {
    blocks.push_back({.type = type, .groups = groups});
  }
  return blocks.back();
}

}  // namespace fieldgrad::gmsh
