// MSH 4.1 with an entity for each block. In 2.2 an element in two groups would need two numbers.
#include <fmt/compile.h>

#include <array>
#include <limits>
#include <set>

#include "fieldgrad/io/gmsh.hpp"
#include "io/gmsh/element_types.hpp"
#include "io/sound_mesh.hpp"

namespace fieldgrad {
namespace gmsh {
namespace {

class Printer {
 public:
  explicit Printer(const std::filesystem::path& path) : file_(path) {}

  void operator()(const auto& format, const auto&... arguments) {
    fmt::format_to(fmt::appender(buffer_), format, arguments...);
    if (buffer_.size() > 1 << 16) flush();
  }

  void close() {
    flush();
    file_.close();
  }

 private:
  void flush() {
    file_.write(buffer_.data(), buffer_.size());
    buffer_.clear();
  }

  OutputFile file_;
  fmt::memory_buffer buffer_;
};

void expect_groups(const std::filesystem::path& path, const Mesh& mesh) {
  std::set<std::pair<int, int>> seen;
  for (const auto& [name, number, dimension] : mesh.groups) {
    if (number < 1 || dimension < 0 || dimension > 3 || !seen.emplace(dimension, number).second) {
      refuse_file(path,
                  "cannot hold \"{}\" as group {} of dimension {}; give each group of a dimension "
                  "from 0 to 3 its own positive number",
                  name, number, dimension);
    }
    if (name.find('\n') == std::string::npos) continue;
    refuse_file(path, "cannot hold the line break in the name of group {}; rename it", number);
  }
  for (const ElementBlock& block : mesh.blocks) {
    for (const int place : block.groups) {
      const MeshGroup& group = mesh.groups[place];
      if (group.dimension == dimension_of(block.type)) continue;
      refuse_file(path, "cannot hold {}D elements in group {} of dimension {}; give them their own",
                  dimension_of(block.type), group.number, group.dimension);
    }
  }
}

// Appends `count` numbers: those given, and then zeros.
void append(std::vector<Index>& numbers, const std::vector<Index>& given, Index count) {
  const Index end = std::ssize(numbers) + count;
  numbers.insert(numbers.end(), given.begin(), given.end());
  numbers.resize(end);
}

// Gmsh needs positive numbers, so the others are replaced by new ones.
void fill_in(std::vector<Index>& numbers) {
  Index highest = std::max<Index>(std::ranges::max(numbers), 0);
  if (highest > std::numeric_limits<Index>::max() - std::ssize(numbers)) {
    std::ranges::fill(numbers, highest = 0);  // There is no room above, so all are new.
  }
  for (Index& number : numbers) {
    if (number < 1) number = ++highest;
  }
}

std::array<double, 3> position_of(const Mesh& mesh, Index row) {
  std::array<double, 3> position{};
  std::copy_n(&mesh.nodes.values<double>()[row * mesh.dimension()], mesh.dimension(),
              position.begin());
  return position;
}

// Points have a position, and other entities a bounding box.
void print_entity(Printer& print, const Mesh& mesh, const ElementBlock& block, int number) {
  std::array<double, 3> low = position_of(mesh, block.corners[0]);
  std::array<double, 3> high = low;
  for (const std::int32_t row : block.corners) {
    const std::array<double, 3> position = position_of(mesh, row);
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], position[axis]);
      high[axis] = std::max(high[axis], position[axis]);
    }
  }
  const bool point = block.type == Element::point;
  print(FMT_COMPILE("{} {} {} {}"), number, low[0], low[1], low[2]);
  if (!point) print(FMT_COMPILE(" {} {} {}"), high[0], high[1], high[2]);
  print(FMT_COMPILE(" {}"), block.groups.size());
  for (const int place : block.groups) print(FMT_COMPILE(" {}"), mesh.groups[place].number);
  print(FMT_COMPILE("{}\n"), point ? "" : " 0");
}

// The entities of a dimension count from 1. Returns how many there are in all.
Index print_entities(Printer& print, const Mesh& mesh) {
  std::array<std::vector<const ElementBlock*>, 4> entities;
  for (const ElementBlock& block : mesh.blocks) {
    if (block.size() > 0) entities[dimension_of(block.type)].push_back(&block);
  }
  print(FMT_COMPILE("$Entities\n{} {} {} {}\n"), entities[0].size(), entities[1].size(),
        entities[2].size(), entities[3].size());
  Index count = 0;
  for (const auto& blocks : entities) {
    int number = 0;
    for (const ElementBlock* block : blocks) print_entity(print, mesh, *block, ++number);
    count += number;
  }
  print(FMT_COMPILE("$EndEntities\n"));
  return count;
}

// All on the first entity of cells, which keeps their order. Returns their numbers.
std::vector<Index> print_nodes(Printer& print, const Mesh& mesh) {
  std::vector<Index> numbers;
  append(numbers, mesh.node_numbers, mesh.node_count());
  fill_in(numbers);
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  print(FMT_COMPILE("$Nodes\n1 {} {} {}\n{} 1 0 {}\n"), numbers.size(), lowest, highest,
        mesh.dimension(), numbers.size());
  for (const Index number : numbers) print(FMT_COMPILE("{}\n"), number);
  for (Index row = 0; row < mesh.node_count(); ++row) {
    const auto [x, y, z] = position_of(mesh, row);
    print(FMT_COMPILE("{} {} {}\n"), x, y, z);
  }
  print(FMT_COMPILE("$EndNodes\n"));
  return numbers;
}

void print_elements(Printer& print, const Mesh& mesh, Index entity_count,
                    const std::vector<Index>& node_numbers) {
  std::vector<Index> numbers;
  for (const ElementBlock& block : mesh.blocks) append(numbers, block.numbers, block.size());
  fill_in(numbers);
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  print(FMT_COMPILE("$Elements\n{} {} {} {}\n"), entity_count, numbers.size(), lowest, highest);
  std::array<int, 4> entities{};
  auto number = numbers.begin();
  for (const ElementBlock& block : mesh.blocks) {
    if (block.size() == 0) continue;
    const int dimension = dimension_of(block.type);
    print(FMT_COMPILE("{} {} {} {}\n"), dimension, ++entities[dimension], code_of(block.type),
          block.size());
    for (auto corner = block.corners.begin(); corner != block.corners.end();) {
      print(FMT_COMPILE("{}"), *number++);
      for (int n = 0; n < corners_of(block.type); ++n)
        print(FMT_COMPILE(" {}"), node_numbers[*corner++]);
      print(FMT_COMPILE("\n"));
    }
  }
  print(FMT_COMPILE("$EndElements\n"));
}

}  // namespace
}  // namespace gmsh

void write_gmsh(const std::filesystem::path& path, const Mesh& mesh) {
  using namespace gmsh;
  expect_sound(path, mesh);
  expect_groups(path, mesh);
  Printer print(path);
  // Groups without a name are listed too, which keeps the order of all.
  print(FMT_COMPILE("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$PhysicalNames\n{}\n"),
        mesh.groups.size());
  for (const MeshGroup& group : mesh.groups) {
    print(FMT_COMPILE("{} {} \"{}\"\n"), group.dimension, group.number, group.name);
  }
  print(FMT_COMPILE("$EndPhysicalNames\n"));
  const Index entity_count = print_entities(print, mesh);
  print_elements(print, mesh, entity_count, print_nodes(print, mesh));
  print.close();
}

}  // namespace fieldgrad
