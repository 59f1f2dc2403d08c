#include "fieldgrad/io/points.hpp"

#include <fmt/format.h>

#include <cmath>

#include "fieldgrad/io/table.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

class PointFile : public testing::Test {
 protected:
  Points read(const std::string& text, const PointLayout& layout = {}, int dimension = 2,
              Quantity quantity = Quantity::displacement) const {
    return read_points(save(path, text), dimension, quantity, layout);
  }

  // Every file below holds this one point.
  void expect_point(const std::string& text, const PointLayout& layout = {},
                    Index dropped = 0) const {
    SCOPED_TRACE(text);
    const Points points = read(text, layout);
    EXPECT_THAT(entries_of(points.positions), ElementsAre(1.5, 2));
    EXPECT_THAT(entries_of(points.values), ElementsAre(0.25, -4));
    EXPECT_EQ(points.dropped, dropped);
  }

  testing::AssertionResult refused(const std::string& text, std::vector<std::string> parts,
                                   const PointLayout& layout = {}, int dimension = 2) const {
    parts.push_back(path);
    return refuses([&] { read(text, layout, dimension); }, parts);
  }

  const PointLayout numbered{.columns = {{"x", "1"}, {"y", "2"}, {"ux", "3"}, {"uy", "4"}}};
  ScratchFolder folder;
  std::filesystem::path path = folder / "dic.csv";
};

TEST_F(PointFile, KeepsTheLinesAndSaysWhichColumnsItTook) {
  const Points points = read("id,V,U,y,x\n7,4,3,2,1\n\n8,8,7,6,5\n");
  EXPECT_THAT(points.positions.shape(), ElementsAre(2, 2));
  EXPECT_THAT(entries_of(points.positions), ElementsAre(1, 2, 5, 6));
  EXPECT_THAT(entries_of(points.values), ElementsAre(3, 4, 7, 8));
  EXPECT_THAT(points.lines, ElementsAre(2, 4));
  EXPECT_EQ(points.file, path);
  EXPECT_THAT(points.notes, ElementsAre(HasSubstr("ux from column 3 \"U\"")));
}

TEST_F(PointFile, ReadsAnySeparatorQuotingAndLineEnd) {
  expect_point("x,y,ux,uy\n1.5,2,0.25,-4");
  expect_point("\xEF\xBB\xBFx;y;ux;uy\r\n1,5;2;0,25;-4\r\n;;;\r\n");
  expect_point("x\ty\tux\tuy\r1,5\t2\t2,5E-1\t-4\r");
  expect_point("  x   y  ux uy \n 1,5 \t 2,0  0,25 -4,0\n   \n");
  expect_point("\"x\", \"y\", \"ux\", \"uy\"\n\"1,5\", \"2\", \"0,25\", \"-4\"\n");
  expect_point("x,y,ux,uy,\n+1.5,2.,.25,-4e0\n");
  expect_point("x,y,ux,uy\n1.5,2,0.25,-4,,\n");
  expect_point("note,x,y,ux,uy,who\n\"a, \"\"b\"\", c\",1.5,2,0.25,-4,5\" plate\n");
  expect_point("x,y,note,ux,uy\n1.5,2,\"two\r\n\n# lines\",0.25,-4\n");
  expect_point("\tx\ty\tux\tuy\n\t1.5\t2\t0.25\t-4\n");
}

TEST_F(PointFile, FindsTheHeaderAmongTitlesAndComments) {
  expect_point("Plate 3\nSize,100,200,300,400\n\nx,y,u,v\n% a\n1.5,2,0.25,-4\n// b\n*** c\n");
  expect_point("*** Step size: x 35 y 35\nposition,,motion,\nx,y,u,v\n# x y u v\n1.5,2,0.25,-4\n");
  expect_point("# x y u v follow\n# y x u v\n2,1.5,0.25,-4\n");
  expect_point("% x  y  u (mm)  v (mm)\n1.5 2 0.25 -4\n");
  expect_point("#,x,y,u,v\n1,1.5,2,0.25,-4\n");
}

TEST_F(PointFile, KnowsTheUsualNames) {
  for (const std::string header :
       {"X,Y,U,V", "COORDINATE_X,COORDINATE_Y,DISPLACEMENT_X,DISPLACEMENT_Y", "x,y,disp_x,disp_y",
        "x_mm,y_mm,u_x,u_y", "x/mm,y/mm,dX(mm),dY(mm)", "Xpos,Ypos,Xdisp,Ydisp",
        "x [mm],y [mm],x-displacement [mm],y-displacement [mm]",
        "coor.X [Pixel],coor.Y [px],disp.Horizontal Displacement U,disp.Vertical Displacement V"}) {
    expect_point(header + "\n1.5,2,0.25,-4\n");
  }
}

TEST_F(PointFile, TakesTheColumnsThatTheUserNamesOrNumbers) {
  const std::string row = "1.5,2,0.25,-4\n";
  expect_point("Title\nx,y,Weg 1 [mm],b\n" + row, {.columns = {{"ux", "weg 1"}, {"uy", "4"}}});
  expect_point(row, numbered);
  expect_point("Plate 3 of 12 March\n" + row, numbered);
  expect_point("a,b,c,d\nmm,mm,mm,um\n1.5,2,0.25,-4000\n", numbered);
  expect_point("nan,nan,,\n" + row, numbered, 1);
  EXPECT_TRUE(refused(row, {":1:", "no header", "x = 1"}));
  EXPECT_TRUE(refused("1,2,3\n", {"uy = 4", "1 to 3"}, numbered));
  EXPECT_TRUE(refused("x,y,u,v\n" + row, {"column 2 \"y\" would be both x and y"},
                      {.columns = {{"x", "y"}}}));
  EXPECT_TRUE(refused("x,y,u,v\n" + row, {"no column \"a\" for ux"}, {.columns = {{"ux", "a"}}}));
  EXPECT_TRUE(refused("x,y,u,v\n" + row, {"\"u\"", "ux, uy"}, {.columns = {{"u", "3"}}}));
}

TEST_F(PointFile, RefusesAmbiguousColumnsUntilOneIsNamedExactly) {
  const std::string both = "X,Y,U,V,x,y,u,v\n1.5,2,0.25,-4,10,20,30,40\n";
  EXPECT_TRUE(refused(both, {":1:", "column 1 \"X\" or column 5 \"x\""}));
  expect_point(both, {.columns = {{"x", "X"}, {"y", "Y"}, {"ux", "U"}, {"uy", "V"}}});
  EXPECT_TRUE(refused("x,y,u,v,dx\n1,2,3,4,5\n", {"ux could be", "\"dx\""}));
  EXPECT_TRUE(refused("x,y,u,v,v\n1,2,3,4,5\n", {"column 4 \"v\" or column 5"},
                      {.columns = {{"uy", "v"}}}));
}

TEST_F(PointFile, AColumnMayBeMissingOnlyIfTheUserSaysSo) {
  const std::string text = "Title\nx,y,u,v\n1,2,3,4\n";
  EXPECT_TRUE(refused(text, {":2:", "for z among \"x\", \"y\", \"u\", \"v\"", "z = \"\""}, {}, 3));
  const Points points = read(text, {.columns = {{"z", ""}, {"ux", ""}, {"uz", ""}}}, 3);
  EXPECT_THAT(entries_of(points.positions), ElementsAre(1, 2, IsNan()));
  EXPECT_THAT(entries_of(points.values), ElementsAre(IsNan(), 4, IsNan()));
  EXPECT_TRUE(refused(text, {"at least one of ux, uy"}, {.columns = {{"ux", ""}, {"uy", ""}}}));
}

TEST_F(PointFile, DropsAndCountsFailedPoints) {
  expect_point(
      "x,y,u,v,e\n,,,,1\n#N/"
      "A,2,3,4,5\n1,2,NaN,4,5\n1,2,3,-inf,5\n1,2,3,-1.#IND,5\n1.5,2,0.25,-4,nan\n",
      {}, 5);
  expect_point("x,y,u,v,sigma,MATCH\n1,2,0,0,-1,0\n1,2,0,0,0.1,-1.0E+00\n1.5,2,0.25,-4,0,0\n", {},
               2);
  expect_point("x,y,u,v,isValid\n1,2,0,0,0\n1,2,0,0,FALSE\n1.5,2,0.25,-4,True\n", {}, 2);
  expect_point("x,y,u,v,ok\n1,2,0,0,0\n1.5,2,0.25,-4,1\n", {.columns = {{"valid", "ok"}}}, 1);
  expect_point("x,y,u,v,sigma\n1.5,2,0.25,-4,-1\n", {.columns = {{"valid", ""}}});
  EXPECT_TRUE(refused("x,y,u,v,sigma\n1,2,3,4,-1\n", {"no usable point", "\"sigma\" is -1"}));
  EXPECT_TRUE(refused("x,y,u,v,valid\n1,2,3,4,maybe\n", {":2:", "\"maybe\""}));
}

TEST_F(PointFile, ConvertsLengthsToTheUnitOfThePositions) {
  const std::string mixed = "x [mm],y [cm],u [µm],v [um]\n1.5,0.2,250,-4000\n";
  expect_point(mixed);
  EXPECT_THAT(read(mixed).notes, Contains("Converted uy from um to mm."));
  expect_point("id;x;y;u;v\n;[mm];[mm];[um];[mm]\n1;1,5;2;250;-4\n");
  expect_point("x,y,u,v\n-,-,-,-\n1.5,2,0.25,-4\n");
  expect_point("x,y,u,v,a,b,c,d\nmm,mm,um,mm,-,-,-,-\n1.5,2,250,-4,0,0,0,0\n");
  expect_point("# x y u v\n# mm mm um mm\n1.5 2 250 -4\n");
  EXPECT_TRUE(refused("x [px],y [px],u [mm],v [mm]\n1,2,3,4\n", {":1:", "\"mm\"", "\"px\""}));
  EXPECT_TRUE(refused("x,y,u,v\nm,m,m/s,m/s\n1,2,3,4\n", {"\"m/s\""}));
}

TEST_F(PointFile, ScalesAndFlipsPositionsAndDisplacementsButNotTemperatures) {
  const std::string text = "x,y,u,v,T [°C]\n13,96,0.5,8,21\n";
  const PointLayout pixels{.scale = 0.5, .y_down = true, .origin = {10, 100}};
  expect_point(text, pixels);
  const Points warm = read(text, pixels, 2, Quantity::temperature);
  EXPECT_THAT(entries_of(warm.positions), ElementsAre(1.5, 2));
  EXPECT_THAT(entries_of(warm.values), ElementsAre(21));
  EXPECT_TRUE(refused(text, {"scale = 0"}, {.scale = 0}));
  EXPECT_TRUE(refused(text, {"origin = [1]", "2 finite"}, {.origin = {1}}));
}

TEST_F(PointFile, NeverGuessesAtThousands) {
  EXPECT_TRUE(refused("x\ty\tu\tv\n1,234\t2\t3\t4\n", {":2:", "\"1,234\"", "thousands"}));
  EXPECT_TRUE(refused("x;y;u;v\n1.234;2;3;4\n1;2;0,5;4\n", {":3:", "\"1.234\" in line 2"}));
  EXPECT_TRUE(refused("x;y;u;v\n1.234,5;2;3;4\n", {":2:", "\"1.234,5\""}));
  expect_point("x\ty\tu\tv\n1,500\t2,000\t0,250\t-4,000\n");
}

TEST_F(PointFile, RefusesDamagedRowsByLine) {
  EXPECT_TRUE(refused("x,y,u,v\n1,2,3,4\n1,2,3\n", {":3:", "3 cells", "line 1 has 4"}));
  EXPECT_TRUE(refused("x,y,u,v\n1,5,2,5,3,5,4,5\n", {":2:", "8 cells", "decimal commas"}));
  EXPECT_TRUE(refused("x,y,u,v\r\n1,2,ca. 3,4\r\n", {":2:", "column 3 \"u\" has \"ca. 3\""}));
  EXPECT_TRUE(refused("x,y,u,v,note\n1,2,3,4,\"a\n1,2,3,4,b\n", {":2:", "not closed"}));
  EXPECT_TRUE(refused("x,y,u,v\nbad,bad,bad,bad\n1,2,3,4\n", {":2:", "\"bad\""}));
}

TEST_F(PointFile, RefusesWhatIsNoTable) {
  EXPECT_TRUE(refused("\n", {"is empty"}));
  EXPECT_TRUE(refused("x,y,u,v\n", {"no rows"}));
  EXPECT_TRUE(refused("x|y|u|v\n1|2|3|4\n", {"no table", "\"x|y|u|v\""}));
  EXPECT_TRUE(refused(std::string("\xFF\xFEx\0,\0y\0", 8), {"NUL", "UTF-8"}));
  EXPECT_TRUE(refused(std::string(1 << 20, '1'), {":1:", "65,536 bytes"}));
}

TEST_F(PointFile, CountsLinesAcrossBlocks) {
  constexpr Index rows = 40000;
  // With rows of 13 bytes, some title puts the end of the first block at each place in a row.
  for (int title = 0; title < 13; ++title) {
    std::string text = std::string(title, '#') + "\r\nx,y,u,v\r\n";
    for (Index n = 0; n < rows; ++n) text += fmt::format("1,2,3,{:05}\r\n", n);
    const Points points = read(text);
    ASSERT_EQ(std::ssize(points.lines), rows);
    for (Index n = 0; n < rows; ++n) {
      ASSERT_TRUE(points.lines[n] == n + 3 && points.values[2 * n + 1] == n) << n;
    }
  }
}

TEST_F(PointFile, WritesTheFewestDigitsThatReadBack) {
  write_table(path, {"x", "a, \"b\""},
              NdArray({2, 2}, std::vector<double>{0.1, NAN, 1.0 / 3, -2e-30}));
  EXPECT_EQ(contents_of(path), "x,\"a, \"\"b\"\"\"\n0.1,\n0.3333333333333333,-2e-30\n");
  EXPECT_TRUE(refuses([&] { write_table(path, {"x"}, NdArray({1, 2}, Type::float64)); },
                      {"(1, 2)", "1 name"}));
}

TEST(Table, SkipsTheUnitsOfParametersAndNamesAMissingColumn) {
  const ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return entries_of(read_table(save(folder / "a.csv", text), {"E", "load"}));
  };
  for (const std::string units : {"GPa,kN", "-,N/mm", "-,"})
    EXPECT_THAT(read("E,load\n" + units + "\n1,2\n"), testing::ElementsAre(1, 2));
  EXPECT_TRUE(refuses([&] { read("E,load\n3,N/A\n1,2\n"); }, {":2:", "lacks a finite number"}));
  EXPECT_TRUE(refuses([&] { read("E\n1\n2\n"); }, {"no column is named load"}));
}

}  // namespace
}  // namespace fieldgrad::samples
