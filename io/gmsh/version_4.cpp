// MSH 4.1: nodes and elements in blocks, one for each entity, and entities in physical groups.
#include "io/gmsh/contents.hpp"
#include "io/gmsh/element_types.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::gmsh {
namespace {

constexpr std::size_t most_groups = 1000;  // Of one entity. Each of its blocks has a copy.

// The counts that open $Nodes or $Elements, which its blocks must add up to.
class Tally {
 public:
  Tally(Scanner& scanner, std::string_view noun)
      : scanner_(scanner),
        noun_(noun),
        blocks_(scanner.size("a count of blocks")),
        total_(scanner.size("a count")) {
    scanner.size("the lowest number");
    scanner.size("the highest number");
  }

  Index total() const { return total_; }

  bool another_block() {
    if (blocks_-- > 0) return true;
    if (read_ < total_) refuse("fewer");
    return false;
  }

  Index read_count() {
    const Index count = scanner_.size("a count");
    if (count > total_ - read_) refuse("more");
    read_ += count;
    return count;
  }

 private:
  [[noreturn]] void refuse(std::string_view comparison) const {
    scanner_.refuse(
        "the blocks hold {} than the {} that the section declares; export the mesh again",
        comparison, counted(total_, noun_));
  }

  Scanner& scanner_;
  std::string_view noun_;
  Index blocks_;
  Index total_;
  Index read_ = 0;
};

Key read_entity(Scanner& scanner) {
  const int dimension = scanner.value<int>("an entity's dimension");
  return {dimension, scanner.value<int>("an entity's number")};
}

}  // namespace

void read_entities_4(Scanner& scanner, Contents& contents) {
  if (!contents.mesh.blocks.empty())
    scanner.refuse("$Entities comes after $Elements; move it before $Nodes");
  std::array<Index, 4> counts{};
  for (Index& count : counts) count = scanner.size("a count of entities");
  for (int dimension = 0; dimension < 4; ++dimension) {
    for (Index entity = 0; entity < counts[dimension]; ++entity) {
      std::vector<int>& groups =
          contents.entities[{dimension, scanner.value<int>("an entity's number")}];
      // Its position or bounding box.
      for (int n = 0; n < (dimension == 0 ? 3 : 6); ++n) scanner.skip_real();
      for (Index n = scanner.size("a count of physical tags"); n > 0; --n) {
        const int tag = scanner.value<int>("a physical tag");
        if (const std::optional<int> group = contents.group(scanner, dimension, tag))
          groups.push_back(*group);
        if (groups.size() > most_groups)
          scanner.refuse("an entity is in over {}; use fewer",
                         counted(most_groups, "physical group"));
      }
      if (dimension == 0) continue;
      for (Index n = scanner.size("a count of bounding entities"); n > 0; --n) {
        scanner.value<int>("an entity's number");
      }
    }
  }
}

void read_nodes_4(Scanner& scanner, Nodes& nodes) {
  Tally tally(scanner, "node");
  nodes.reserve(scanner, tally.total());
  while (tally.another_block()) {
    const int dimension = read_entity(scanner).first;
    const int parameters = scanner.value<int>("0 or 1") == 0 ? 0 : dimension;
    const Index count = tally.read_count();
    for (Index node = 0; node < count; ++node) nodes.read_number(scanner);
    for (Index node = 0; node < count; ++node) {
      nodes.read_position(scanner);
      for (int n = 0; n < parameters; ++n) scanner.skip_real();
      scanner.end_record();
    }
  }
}

void read_elements_4(Scanner& scanner, Contents& contents) {
  Tally tally(scanner, "element");
  scanner.plausible(tally.total(), 2, "element");
  while (tally.another_block()) {
    const Key entity = read_entity(scanner);
    const Element type = read_element_type(scanner);
    const Index count = scanner.plausible(tally.read_count(), 1 + corners_of(type), "element");
    if (count == 0) continue;
    if (entity.first != dimension_of(type)) {
      scanner.refuse(
          "an entity of dimension {} cannot have {}D elements (type {}); export the mesh again",
          entity.first, dimension_of(type), code_of(type));
    }
    ElementBlock& block = contents.block_for(type, contents.entities[entity]);
    if (block.numbers.empty()) {
      block.numbers.reserve(count);
      block.corners.reserve(count * corners_of(type));
    }
    for (Index n = 0; n < count; ++n) {
      block.numbers.push_back(scanner.size("an element number"));
      contents.nodes.read_corners(scanner, type, block.numbers.back(), block.corners);
    }
  }
}

}  // namespace fieldgrad::gmsh
