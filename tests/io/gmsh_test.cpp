#include "fieldgrad/io/gmsh.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "fieldgrad/model/mesh_shapes.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

enum class Encoding { text, little_endian, big_endian };

// Builds a file in which numbers are stored as their C++ types are.
struct Stream {
  Encoding encoding;
  std::string bytes{};

  Stream& line(const std::string& text) {
    bytes += text + "\n";
    return *this;
  }

  Stream& record(auto... numbers) {
    if (encoding == Encoding::text)
      return line(fmt::format("{}", fmt::join(std::tuple(numbers...), " ")));
    ((bytes += bytes_of(NdArray({1}, std::vector{numbers}), encoding == Encoding::big_endian)),
     ...);
    return *this;
  }

  Stream& end(const std::string& name) {
    return line((encoding == Encoding::text ? "$End" : "\n$End") + name);
  }

  Stream(Encoding chosen, const std::string& version) : encoding(chosen) {
    line("$MeshFormat").line(version + (encoding == Encoding::text ? " 0 8" : " 1 8"));
    if (encoding != Encoding::text) record(1);
    end("MeshFormat").line("$Comments\n$Nodes $EndCommentsNot\n$EndComments");
    line("$PhysicalNames\n2\n1 7 \"left edge\"\n2 7 \"007\"\n$EndPhysicalNames");
  }
};

// A square and a triangle at z = 2 with an edge, and an unused node elsewhere.
std::string version_2(Encoding encoding, bool parametric = false) {
  Stream file(encoding, "2.2");
  const std::string section = parametric ? "ParametricNodes" : "Nodes";
  file.line("$" + section).line("6");
  const auto node = [&](int number, double x, double y, double z) {
    if (!parametric) file.record(number, x, y, z);
    if (parametric && number % 2 == 0) file.record(number, x, y, z, 2, 1, 0.5, 0.5);
    if (parametric && number % 2 == 1) file.record(number, x, y, z, 3, 1);
  };
  node(40, 0, 0, 2), node(3, 1, 0, 2), node(2000000000, 1, 1, 2), node(5, 0, 1, 2);
  node(9, 7, 7, 7), node(6, 2.5, 0, 2);
  file.end(section).line("$Elements\n4");
  const auto element = [&](int number, int type, int tag, auto... corners) {
    if (encoding == Encoding::text) return file.record(number, type, 2, tag, 1, corners...);
    return file.record(type, 1, 2, number, tag, 1, corners...);
  };
  element(11, 1, -7, 5, 40), element(12, 3, 7, 40, 3, 2000000000, 5);
  element(14, 2, 0, 3, 6, 2000000000), element(13, 3, 8, 5, 2000000000, 3, 40);
  return file.end("Elements").bytes;
}

std::string version_4(Encoding encoding) {
  Stream file(encoding, "4.1");
  file.line("$Entities").record(1L, 1L, 2L, 0L).record(1, 0., 0., 2., 0L);
  file.record(1, 0., 0., 2., 0., 1., 2., 1L, -7, 2L, 1, -1);
  file.record(1, 0., 0., 2., 1., 1., 2., 2L, 8, 7, 0L).record(2, 1., 0., 2., 2.5, 1., 2., 0L, 0L);
  file.end("Entities").line("$Nodes").record(2L, 6L, 3L, 2000000000L);
  file.record(1, 1, 1, 2L).record(40L).record(3L).record(0., 0., 2., 0.5).record(1., 0., 2., 0.5);
  file.record(2, 1, 0, 4L).record(2000000000L).record(5L).record(9L).record(6L);
  file.record(1., 1., 2.).record(0., 1., 2.).record(7., 7., 7.).record(2.5, 0., 2.);
  file.end("Nodes").line("$Elements").record(3L, 3L, 11L, 14L);
  file.record(1, 1, 1, 1L).record(11L, 5L, 40L);
  file.record(2, 1, 3, 1L).record(12L, 40L, 3L, 2000000000L, 5L);
  file.record(2, 2, 2, 1L).record(14L, 3L, 6L, 2000000000L);
  return file.end("Elements").bytes;
}

std::vector<std::string> every_encoding() {
  std::vector<std::string> files;
  for (const Encoding encoding : {Encoding::text, Encoding::little_endian, Encoding::big_endian}) {
    files.insert(files.end(),
                 {version_2(encoding), version_2(encoding, true), version_4(encoding)});
  }
  return files;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string described(const Mesh& mesh) {
  std::string text = fmt::format("{} {}\n", entries_of(mesh.nodes), mesh.node_numbers);
  for (const auto& [name, number, dimension] : mesh.groups)
    text += fmt::format("{}D {} <{}>\n", dimension, number, name);
  for (const auto& [type, corners, groups, numbers] : mesh.blocks) {
    text += fmt::format("{}D {} in {} as {}\n", dimension_of(type), corners, groups, numbers);
  }
  return text;
}

const std::string expected = R"([0, 0, 1, 0, 1, 1, 0, 1, 7, 7, 2.5, 0] [40, 3, 2000000000, 5, 9, 6]
1D 7 <left edge>
2D 7 <007>
2D 8 <>
1D [3, 0] in [0] as [11]
2D [0, 1, 2, 3] in [1, 2] as [12]
2D [1, 5, 2] in [] as [14]
)";

class Gmsh : public testing::Test {
 protected:
  Mesh read(const std::string& bytes) const {
    std::filesystem::remove(path);  // Overwriting a file makes some file systems wait for the disk.
    return read_gmsh(save(path, bytes));
  }

  testing::AssertionResult refused(const std::string& bytes, std::vector<std::string> parts) const {
    parts.emplace_back("part.msh");
    return refuses([&] { read(bytes); }, parts);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "part.msh";
  std::string two = version_2(Encoding::text);
  std::string four = version_4(Encoding::text);
};

TEST_F(Gmsh, EveryEncodingGivesTheSameMesh) {
  for (const std::string& file : every_encoding()) EXPECT_EQ(described(read(file)), expected);
  for (const std::string& file : {two, four}) {
    EXPECT_EQ(described(read("\xEF\xBB\xBF" + replaced(file, "\n", " \r\n"))), expected);
    EXPECT_EQ(described(read(file.substr(0, file.size() - 1))), expected);
    for (const std::string number : {"41", "9000000000000000000"}) {
      EXPECT_EQ(described(read(replaced(file, "2000000000", number))),
                replaced(expected, "2000000000", number));
    }
  }
}

TEST_F(Gmsh, ALineNeedsNoGroups) {
  const std::string line =
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 4 0\n2 +1e0 4 0\n3 3 4 0\n$EndNodes\n"
      "$Elements\n2\n1 1 0 1 2\n2 1 0 2 3\n$EndElements\n";
  EXPECT_EQ(described(read(line)), "[0, 1, 3] [1, 2, 3]\n1D [0, 1, 1, 2] in [] as [1, 2]\n");
  EXPECT_TRUE(refused(replaced(line, "3 3 4", "3 3 5"), {"along x", "node 3 has y = 5"}));
  EXPECT_TRUE(refused(replaced(line, "2\n1 1 0 1 2\n2 1 0 2 3", "0"), {"no elements"}));
  EXPECT_TRUE(refused(replaced(line, "2\n1 1 0 1 2\n2 1 0 2 3", "1\n1 15 0 1"), {"but points"}));
}

TEST_F(Gmsh, TruncationIsRefusedAtEveryLength) {
  for (const std::string& file : every_encoding()) {
    for (std::size_t size = 0; size + 1 < file.size(); ++size) {
      ASSERT_TRUE(refused(file.substr(0, size), {size == 0 ? "empty" : "truncated"})) << size;
    }
  }
}

TEST_F(Gmsh, FormsThatAreNotReadAreNamed) {
  EXPECT_TRUE(refused(replaced(four, "4.1 0", "4 0"), {"MSH 4.0", "-format msh41"}));
  EXPECT_TRUE(refused("$NOD\n0\n$ENDNOD\n", {"MSH 1.0"}));
  EXPECT_TRUE(refused("solid part\n", {"not a Gmsh mesh", "\"solid\""}));
  EXPECT_TRUE(refused(replaced(four, "Entities", "PartitionedEntities"), {"partitioned"}));
  EXPECT_TRUE(refused(replaced(two, "14 2 2", "14 9 2"),
                      {":25:", "second-order triangle (type 9)", "-order 1"}));
  EXPECT_TRUE(refused(replaced(four, "2 2 2 1\n", "3 2 6 1\n"), {"prism (type 6)"}));
  EXPECT_TRUE(refused(replaced(two, "14 2 2", "14 7 2"), {"pyramid (type 7)"}));
  EXPECT_TRUE(refused(replaced(two, "2.5 0 2", "2.5 0 3"), {"constant z", "node 6 has z = 3"}));
  EXPECT_TRUE(refused(replaced(two, "\n", "\r"), {"CR alone"}));
  EXPECT_TRUE(refused(two + two, {"second $Nodes"}));
}

TEST_F(Gmsh, FaultsAreLocated) {
  EXPECT_TRUE(refused(replaced(two, "1 3 6 ", "1 3 66 "), {":25:", "element 14", "node 66"}));
  EXPECT_TRUE(refused(replaced(two, "9 7 7 7", "3 7 7 7"), {"node 3 twice"}));
  EXPECT_TRUE(refused(replaced(four, "7 7 7", "7 nan 7"), {"node 9 has y = nan"}));
  EXPECT_TRUE(refused(replaced(two, "2.5", "2,5"), {":19:", "a coordinate", "\"2,5\""}));
  EXPECT_TRUE(refused(replaced(two, "7 7 7", "7 7 7 8"), {":18:", "the end of the line"}));
  EXPECT_TRUE(refused(replaced(two, "\"007\"", "007"), {":10:", "double quotes"}));
  EXPECT_TRUE(refused(replaced(two, "$Elements\n4", "$Elements\n3"), {":26:", "$EndElements"}));
  EXPECT_TRUE(refused(replaced(four, "2 6 3 ", "2 7 3 "), {"fewer than the 7 nodes"}));
  EXPECT_TRUE(refused(replaced(four, "3 3 11", "3 2 11"), {"more than the 2 elements"}));
  EXPECT_TRUE(refused(replaced(two, "$Nodes\n6", "$Nodes\n2000000000"),
                      {"cannot hold 2,000,000,000 nodes"}));
  EXPECT_TRUE(refused(replaced(four, "2 6 3 ", "2 2147483648 3 "), {"limit of 2,147,483,647"}));
  EXPECT_TRUE(refused(replaced(four, "3 3 11", "3 99999999999 11"), {"99,999,999,999 elements"}));
}

TEST_F(Gmsh, AWrittenMeshReadsBackBitForBit) {
  const Mesh mesh = read(two);
  std::ranges::copy(std::vector{-0., 1. / 3, 5e-324, 1e300}, mesh.nodes.values<double>().begin());
  write_gmsh(path, mesh);
  EXPECT_EQ(described(read_gmsh(path)), described(mesh));
  EXPECT_TRUE(same_array(read_gmsh(path).nodes, mesh.nodes));
}

TEST_F(Gmsh, WhatHasNoNumberGetsAnUnusedOne) {
  for (Mesh mesh :
       {box_mesh({3}, {1}, Element::segment), ring_mesh({2, 3, 1}, {1, 2, 3}, Element::tetrahedron),
        ring_mesh({2, 3, 1}, {1, 2, 3}, Element::hexahedron)}) {
    Index next = 50;
    const auto number = [&](ElementBlock& block) {
      while (std::ssize(block.numbers) < block.size()) block.numbers.push_back(next++);
    };
    number(mesh.blocks.back());
    write_gmsh(path, mesh);
    std::ranges::for_each(mesh.blocks, number);
    for (Index n = 1; n <= mesh.node_count(); ++n) mesh.node_numbers.push_back(n);
    EXPECT_EQ(described(read_gmsh(path)), described(mesh));
  }
}

TEST_F(Gmsh, AnUnsoundMeshIsNotWritten) {
  const auto refused_after = [&](auto spoil, const std::string& part) {
    Mesh mesh = read(two);
    spoil(mesh);
    return refuses([&] { write_gmsh(path, mesh); }, {part});
  };
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh = {}; }, "float64 of shape"));
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh.blocks.resize(1); }, "no 2D elements"));
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh.blocks[1].corners[0] = 6; }, "node 6"));
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh.blocks[0].groups = {1}; }, "1D elements"));
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh.groups[2].number = 7; }, "its own positive"));
  EXPECT_TRUE(refused_after([](Mesh& mesh) { mesh.groups[2].name = "a\nb"; }, "line break"));
}

}  // namespace
}  // namespace fieldgrad::samples
