#include "io/gmsh/element_types.hpp"

#include <array>

namespace fieldgrad::gmsh {
namespace {

// In the order of Element.
constexpr std::array codes{15, 1, 2, 3, 4, 5};

struct Family {
  const char* name;
  // Of the second order: complete, and without inner nodes. Then those of the third to fifth.
  std::array<int, 2> second;
  std::vector<int> higher;
};

std::string name_of_type(int code) {
  if (code == 6) return "prism";
  if (code == 7) return "pyramid";
  const Family families[] = {{"line", {8, 8}, {26, 27, 28}},
                             {"triangle", {9, 9}, {20, 21, 22, 23, 24, 25}},
                             {"quadrilateral", {10, 16}, {36, 37, 38, 39, 40, 41}},
                             {"tetrahedron", {11, 11}, {29, 30, 31, 32, 33, 137}},
                             {"hexahedron", {12, 17}, {92, 93, 94, 99, 100, 101}},
                             {"prism", {13, 18}, {90, 91, 106, 111, 112, 113}},
                             {"pyramid", {14, 19}, {118, 119, 120, 125, 126, 127}}};
  for (const auto& [name, second, higher] : families) {
    if (std::ranges::count(second, code) > 0) return fmt::format("second-order {}", name);
    if (std::ranges::count(higher, code) > 0) return fmt::format("high-order {}", name);
  }
  return "high-order or unknown element";
}

}  // namespace

int code_of(Element element) { return codes.at(static_cast<int>(element)); }

Element read_element_type(Scanner& scanner) {
  const int code = scanner.value<int>("an element type");
  const auto* const found = std::ranges::find(codes, code);
  if (found != codes.end()) return static_cast<Element>(found - codes.begin());
  scanner.refuse("a {} (type {}) is not supported; {}", name_of_type(code), code,
                 code == 6 || code == 7
                     ? "mesh with tetrahedra or hexahedra alone: extrude without Recombine, or "
                       "recombine the base too"
                     : "mesh with linear elements: gmsh -order 1, or Mesh.ElementOrder = 1");
}

}  // namespace fieldgrad::gmsh
