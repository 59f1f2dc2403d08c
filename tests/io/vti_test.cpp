#include "fieldgrad/io/vti.hpp"

#include <cstring>
#include <numeric>

#include "fieldgrad/io/vtu.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

NdArray counting(const Shape& shape) {
  const NdArray array(shape, Type::float64);
  std::iota(array.values<double>().begin(), array.values<double>().end(), 1);
  return array;
}

// Follows the array's offset into the appended data, as a reader does.
template <class T = double>
std::vector<T> stored_array(const std::string& file, const std::string& name) {
  const std::size_t offset = file.find("offset=\"", file.find("Name=\"" + name + "\"")) + 8;
  const std::size_t start =
      file.find('_', file.find("<AppendedData")) + 1 + std::stoul(file.substr(offset, 20));
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &file[start], sizeof bytes);
  std::vector<T> values(bytes / sizeof(T));
  std::memcpy(values.data(), &file[start + sizeof bytes], bytes);
  return values;
}

class Vti : public testing::Test {
 protected:
  ScratchFolder folder;
  std::filesystem::path path = folder / "result.vti";
};

TEST_F(Vti, SolidFieldsComeOutInVtksOrder) {
  const Grid grid{.cells = {2, 1, 1}, .spacing = {0.5, 0.25, 1e-7}, .origin = {1, 2, -3}};
  VtiWriter writer(path, grid,
                   {{.name = "phase", .type = Type::uint8},
                    {.name = "u", .on_nodes = true, .components = 3},
                    {.name = "stress", .components = 6, .symmetric_tensor = true}});
  writer.write(NdArray({1, 1, 2}, std::vector<std::uint8_t>{7, 9}));
  writer.write(counting({2, 2, 3, 3}));
  writer.write(counting({1, 1, 2, 6}));
  writer.close();

  const std::string file = contents_of(path);
  EXPECT_THAT(file, HasSubstr(R"(WholeExtent="0 2 0 1 0 1" Origin="1 2 -3")"));
  EXPECT_THAT(file, HasSubstr(R"(Spacing="0.5 0.25 1e-07")"));
  EXPECT_THAT(file, HasSubstr(R"(type="UInt8" Name="phase")"));
  EXPECT_THAT(file, HasSubstr(R"(ComponentName3="XY")"));
  EXPECT_LT(file.find(R"(Name="u")"), file.find("</PointData>"));
  EXPECT_GT(file.find(R"(Name="stress")"), file.find("<CellData>"));
  EXPECT_THAT(stored_array<std::uint8_t>(file, "phase"), ElementsAre(7, 9));
  EXPECT_EQ(stored_array(file, "u"), entries_of(counting({36})));
  EXPECT_THAT(stored_array(file, "stress"), ElementsAre(1, 2, 3, 6, 4, 5, 7, 8, 9, 12, 10, 11));
  EXPECT_TRUE(file.ends_with("</VTKFile>\n"));
}

TEST_F(Vti, PlaneFieldsArePaddedWithZeros) {
  VtiWriter writer(path, {.cells = {100, 90}},
                   {{.name = "a<b", .on_nodes = true, .components = 2},
                    {.name = "strain", .components = 3, .symmetric_tensor = true}});
  writer.write(counting({91, 101, 2}));
  writer.write(counting({90, 100, 3}));
  writer.close();

  std::vector<double> vectors;
  for (int n = 0; n < 91 * 101; ++n) vectors.insert(vectors.end(), {2. * n + 1, 2. * n + 2, 0});
  std::vector<double> tensors;
  for (int n = 0; n < 90 * 100; ++n) {
    tensors.insert(tensors.end(), {3. * n + 1, 3. * n + 2, 0, 3. * n + 3, 0, 0});
  }
  const std::string file = contents_of(path);
  EXPECT_THAT(file, HasSubstr(R"(WholeExtent="0 100 0 90 0 0")"));
  EXPECT_EQ(stored_array(file, "a&#60;b"), vectors);
  EXPECT_EQ(stored_array(file, "strain"), tensors);
}

TEST_F(Vti, RefusesWhatWasNotDeclaredAndLeavesNoPartialFile) {
  {
    VtiWriter writer(path, {.cells = {3, 2}}, {{.name = "energy"}});
    EXPECT_TRUE(refuses([&] { writer.write(counting({3, 2})); }, {"energy", "(2, 3)", "(3, 2)"}));
    EXPECT_TRUE(refuses([&] { writer.write(scrambled({2, 3}, Type::int8)); }, {"int8"}));
    EXPECT_TRUE(refuses([&] { writer.close(); }, {"before \"energy\""}));
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Vti, AFullDiskIsAResourceError) {
  VtiWriter writer("/dev/full", {.cells = {100, 100}}, {{.name = "energy"}});
  EXPECT_TRUE(refuses<ResourceError>([&] { writer.write(counting({100, 100})); },
                                     {"/dev/full", "No space left"}));
}

using Vtu = Vti;

TEST_F(Vtu, HoldsTheCellsOfEveryTypeButNoFaces) {
  Mesh mesh = box_mesh({1, 1}, {2, 3}, Element::quadrilateral);
  mesh.blocks.push_back({.type = Element::triangle, .corners = {3, 2, 1}});
  VtuWriter writer(path, mesh, {{.name = "strain", .components = 3, .symmetric_tensor = true}});
  EXPECT_TRUE(refuses([&] { writer.write(counting({4, 3})); }, {"strain", "(2, 3)", "(4, 3)"}));
  writer.write(counting({2, 3}));
  writer.close();

  const std::string file = contents_of(path);
  EXPECT_THAT(file, HasSubstr(R"(NumberOfPoints="4" NumberOfCells="2")"));
  EXPECT_THAT(stored_array(file, "Points"), ElementsAre(0, 0, 0, 2, 0, 0, 0, 3, 0, 2, 3, 0));
  EXPECT_THAT(stored_array<std::int32_t>(file, "connectivity"), ElementsAre(0, 1, 3, 2, 3, 2, 1));
  EXPECT_THAT(stored_array<Index>(file, "offsets"), ElementsAre(4, 7));
  EXPECT_THAT(stored_array<std::uint8_t>(file, "types"), ElementsAre(9, 5));
  EXPECT_THAT(stored_array(file, "strain"), ElementsAre(1, 2, 0, 3, 0, 0, 4, 5, 0, 6, 0, 0));
}

TEST_F(Vtu, VectorsAndTensorsOnALineArePadded) {
  VtuWriter writer(path, box_mesh({1}, {2}, Element::segment),
                   {{.name = "u", .on_nodes = true, .vector = true},
                    {.name = "T", .on_nodes = true},
                    {.name = "stress", .symmetric_tensor = true}});
  for (const Shape& shape : {Shape{2, 1}, Shape{2}, Shape{1}}) writer.write(counting(shape));
  writer.close();

  const std::string file = contents_of(path);
  EXPECT_THAT(stored_array(file, "Points"), ElementsAre(0, 0, 0, 2, 0, 0));
  EXPECT_THAT(stored_array(file, "u"), ElementsAre(1, 0, 0, 2, 0, 0));
  EXPECT_THAT(stored_array(file, "T"), ElementsAre(1, 2));
  EXPECT_THAT(stored_array(file, "stress"), ElementsAre(1, 0, 0, 0, 0, 0));
}

}  // namespace
}  // namespace fieldgrad::samples
