#include "fieldgrad/io/image.hpp"

#include <fmt/format.h>

#include "fieldgrad/io/npy.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::ElementsAre;

TEST(ReadImage, OneVolumeInEveryFormatGivesTheSameArray) {
  const ScratchFolder folder;
  const NdArray volume = scrambled({11, 19, 37}, Type::uint16);
  write_npy(folder / "a.NPY", volume);
  save_tiff(folder / "a.TIF", volume);
  save(folder / "a.raw", bytes_of(volume));
  const std::string header = "NDims = 3\nDimSize = 37 19 11\nElementType = MET_USHORT\n";
  save(folder / "a.mhd", header + "ElementDataFile = a.raw\n");
  save(folder / "a.mha",
       header + "CompressedData = True\nElementDataFile = LOCAL\n" + deflated(bytes_of(volume)));
  std::filesystem::create_directory(folder / "png");
  std::filesystem::create_directory(folder / "tiff");
  for (Index z = 0; z < 11; ++z) {
    save_png(folder / fmt::format("png/{}.png", z), slice_of(volume, z));
    save_tiff(folder / fmt::format("tiff/scan2_{:03}_16bit.tiff", z + 95),
              slice_of(volume, z).reshaped({1, 19, 37}),
              {.description = "ImageJ=1.54\nimages=11\n"});
  }

  for (const char* name : {"a.NPY", "a.TIF", "a.raw", "a.mhd", "a.mha", "png", "tiff/"}) {
    const Image image = read_image(folder / name, {.cells = {37, 19, 11}, .type = Type::uint16});
    EXPECT_TRUE(same_array(image.values, volume)) << name;
    EXPECT_TRUE(image.spacing.empty() && image.origin.empty()) << name;
  }
}

TEST(ReadImage, RefusesMissingFilesUnknownFormatsAndOtherRanks) {
  const ScratchFolder folder;
  EXPECT_TRUE(image_refused(folder / "scan", {"No such file"}));
  EXPECT_TRUE(image_refused(save(folder / "scan.jpg", "x"), {"\".jpg\"", "cells and type"}));
  write_npy(folder / "list.npy", scrambled({7}, Type::uint8));
  EXPECT_TRUE(image_refused(folder / "list.npy", {"(7)", "(z, y, x)"}));
}

TEST(RawImage, HonoursByteOrderAndHeaderUnderAnyExtension) {
  const ScratchFolder folder;
  for (const Type type : {Type::int16, Type::float32, Type::float64}) {
    const NdArray plane = scrambled({3, 5}, type);
    const auto path = save(folder / "scan.xyz", "abc" + bytes_of(plane, true));
    const RawLayout layout{.cells = {5, 3}, .type = type, .big_endian = true, .header_bytes = 3};
    EXPECT_TRUE(same_array(read_image(path, layout).values, plane));
  }
}

TEST(RawImage, RefusesALayoutThatIsMissingOrDoesNotFit) {
  const ScratchFolder folder;
  const auto path = save(folder / "scan.raw", std::string(1000, 'x'));
  const auto reading = [&](const std::vector<Index>& cells) {
    return [&path, cells] { read_image(path, {.cells = cells, .type = Type::uint8}); };
  };
  EXPECT_TRUE(image_refused(path, {"1,000 bytes", "cells", "type"}));
  EXPECT_TRUE(refuses(reading({10, 10, 9}), {"scan.raw has 1,000 bytes, but cells = [10, 10, 9] of "
                                             "type \"uint8\" needs 900; check cells and type"}));
  EXPECT_TRUE(refuses(reading({100000, 100000, 100000}), {"needs 1,000,000,000,000,000"}));
  EXPECT_TRUE(refuses(reading({-10, -10, 10}), {"positive"}));
}

class PngImage : public testing::Test {
 protected:
  NdArray read_back(const NdArray& pixels, PngOptions options = {}) {
    return read_image(save_png(path, pixels, options)).values;
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "micrograph.png";
};

TEST_F(PngImage, GivesValuesAndPaletteIndicesAsStored) {
  for (const int bits : {1, 2, 4, 8, 16}) {
    const NdArray pixels = scrambled({9, 13}, bits == 16 ? Type::uint16 : Type::uint8, bits);
    EXPECT_TRUE(same_array(read_back(pixels, {.bits = bits}), pixels));
    EXPECT_TRUE(same_array(
        read_back(pixels, {.bits = bits, .palette = bits < 16, .interlaced = true}), pixels));
  }
}

TEST_F(PngImage, EqualChannelsAreGrey) {
  const NdArray rgba({1, 2, 4}, std::vector<std::uint8_t>{5, 5, 5, 255, 9, 9, 9, 255});
  EXPECT_TRUE(same_array(read_back(rgba), NdArray({1, 2}, std::vector<std::uint8_t>{5, 9})));
}

TEST_F(PngImage, RefusesColourAndAPictureHeldInTransparency) {
  save_png(path, NdArray({1, 2, 3}, std::vector<std::uint8_t>{5, 5, 5, 9, 9, 200}));
  EXPECT_TRUE(image_refused(path, {"colour", "x = 1, y = 0 is (9, 9, 200)", "grey"}));
  save_png(path, NdArray({1, 2, 2}, std::vector<std::uint8_t>{0, 0, 0, 255}));
  EXPECT_TRUE(image_refused(path, {"transparency"}));
}

TEST_F(PngImage, GivesTheBrightnessOfColoursOnRequest) {
  save_png(path, NdArray({1, 2, 3}, std::vector<std::uint8_t>{5, 5, 5, 100, 9, 200}));
  const NdArray grey = read_image(path, {}, Colours::to_brightness).values;
  EXPECT_EQ(grey[0], 5);
  EXPECT_EQ(grey[1], 58);
}

TEST_F(PngImage, RefusesTruncatedAndForeignFiles) {
  save_png(path, scrambled({9, 13}, Type::uint8));
  EXPECT_TRUE(image_refused(cut_short(path, 30), {"truncated"}));
  EXPECT_TRUE(image_refused(save(path, "GIF89a and more"), {"Not a PNG"}));
}

class SliceFolder : public testing::Test {
 protected:
  void add(std::initializer_list<const char*> names, const Shape& shape = {2, 3},
           Type type = Type::uint8) {
    for (const char* name : names) save_png(folder / name, scrambled(shape, type));
  }

  ScratchFolder folder;
};

TEST_F(SliceFolder, ListsSlicesInNaturalOrderAndIgnoresOtherFiles) {
  add({"s10.png", "s9.png", "S11.PNG"});
  save(folder / "._s9.png", "a resource fork");
  save(folder / "scan.log", "settings");
  EXPECT_THAT(read_image(folder.path()).files,
              ElementsAre(folder / "s9.png", folder / "s10.png", folder / "S11.PNG"));
}

TEST_F(SliceFolder, RefusesAnEmptyFolderAndAGap) {
  EXPECT_TRUE(image_refused(folder.path(), {"no .tif"}));
  add({"s1.png", "s2.png", "s5.png"});
  EXPECT_TRUE(image_refused(folder.path(), {"lacks slice 3", "s2.png and s5.png"}));
}

TEST_F(SliceFolder, RefusesAMixOfSeries) {
  add({"a1_1.png", "a1_2.png"});
  for (const char* stray : {"preview.png", "a2_3.png", "a1_02.png", "a1_01.png", "a1_3.tif"}) {
    add({stray});
    EXPECT_TRUE(image_refused(folder.path(), {"more than one series", stray}));
    std::filesystem::remove(folder / stray);
  }
}

TEST_F(SliceFolder, NamesTheFirstSliceThatDiffers) {
  add({"1.png", "2.png"});
  add({"3.png", "4.png"}, {3, 2});
  EXPECT_TRUE(image_refused(folder.path(), {"3.png holds", "(3, 2)", "(2, 3)"}));
  add({"2.png"}, {2, 3}, Type::uint16);
  EXPECT_TRUE(image_refused(folder.path(), {"2.png holds uint16"}));
}

TEST_F(SliceFolder, RefusesStacksAsSlices) {
  for (const char* name : {"1.tif", "2.tif"}) {
    save_tiff(folder / name, scrambled({4, 2, 3}, Type::uint8));
  }
  EXPECT_TRUE(image_refused(folder.path(), {"1.tif is a stack of 4 pages"}));
}

}  // namespace
}  // namespace fieldgrad::samples
