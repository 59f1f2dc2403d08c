// The nodes of a .msh file, and the rows that their numbers stand for.
#pragma once

#include <array>
#include <unordered_map>

#include "fieldgrad/model/mesh.hpp"
#include "io/gmsh/scanner.hpp"

namespace fieldgrad::gmsh {

class Nodes {
 public:
  Index size() const { return std::ssize(numbers_); }

  /// Refuses a count that the file or a mesh cannot hold.
  void reserve(const Scanner& scanner, Index count);

  void read_number(Scanner& scanner) { numbers_.push_back(scanner.size("a node number")); }

  /// Of the first node that has a number but no position.
  void read_position(Scanner& scanner);

  /// Once all are read. Refuses a number that occurs twice.
  void index(const Scanner& scanner);

  /// Reads the rest of an element's record, and appends the rows of its corners.
  void read_corners(Scanner& scanner, Element type, Index element,
                    std::vector<std::int32_t>& corners) const;

  /// Gives them to a mesh that has its blocks. Refuses cells that leave their plane or line.
  void move_into(Mesh& mesh, int dimension);

 private:
  std::int32_t row_of(Index number) const;
  void expect_flat(const Mesh& mesh, int dimension) const;

  std::vector<Index> numbers_;
  std::vector<std::array<double, 3>> positions_;
  // Rows by number: in a table from `lowest_` on, or in a map if the table would be mostly gaps.
  Index lowest_ = 0;
  std::vector<std::int32_t> table_;
  std::unordered_map<Index, std::int32_t> map_;
};

}  // namespace fieldgrad::gmsh
