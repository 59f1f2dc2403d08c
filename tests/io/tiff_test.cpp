#include "fieldgrad/io/image.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::ElementsAre;

class TiffImage : public testing::Test {
 protected:
  testing::AssertionResult survives(const NdArray& values, const TiffOptions& options) {
    return same_array(read_image(save_tiff(path, values, options)).values, values);
  }

  // One directory that promises more slices, which then follow the first without a break.
  void save_back_to_back(const std::string& description) {
    const auto word = [](std::uint32_t value) {
      return bytes_of(NdArray({1}, std::vector{value}), true);
    };
    const auto entry = [&](ttag_t tag, TIFFDataType type, std::uint32_t count,
                           std::uint32_t value) {
      return word(tag << 16 | type) + word(count) + word(value);
    };
    constexpr int text_offset = 8 + 2 + 6 * 12 + 4;
    const auto text_bytes = static_cast<std::uint32_t>(description.size() + 1);
    save(path, std::string("MM\0*\0\0\0\x08\0\x06", 10) +
                   entry(TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, 37) +
                   entry(TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, 19) +
                   entry(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, 16 << 16) +
                   entry(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, text_bytes, text_offset) +
                   entry(TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, text_offset + text_bytes) +
                   entry(TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, 37 * 19 * 2) + word(0) +
                   description + '\0' + bytes_of(volume, true));
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "scan.tif";
  NdArray volume = scrambled({5, 19, 37}, Type::uint16);
};

TEST_F(TiffImage, ReadsEveryTypeInEveryContainer) {
  for (int type = 0; type <= static_cast<int>(Type::float64); ++type) {
    for (const char* mode : {"wl", "wb", "wl8", "wb8"}) {
      EXPECT_TRUE(survives(scrambled({3, 5, 7}, static_cast<Type>(type)), {.mode = mode})) << mode;
    }
  }
}

TEST_F(TiffImage, ReadsCompressedStripsAndTiles) {
  for (const int compression : {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
    EXPECT_TRUE(survives(volume, {.compression = compression}));
    EXPECT_TRUE(survives(volume, {.compression = compression, .tiled = true}));
  }
}

TEST_F(TiffImage, UnpacksValuesNarrowerThanTheirType) {
  for (const int bits : {1, 2, 4, 12}) {
    const NdArray values = scrambled({2, 19, 37}, bits > 8 ? Type::uint16 : Type::uint8, bits);
    EXPECT_TRUE(survives(values, {.bits = bits}));
    EXPECT_TRUE(survives(values, {.bits = bits, .tiled = true}));
  }
}

TEST_F(TiffImage, SkipsThumbnailsAndRefusesOtherPagesThatDiffer) {
  const auto thumbnail = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
  };
  save_tiff(path, scrambled({1, 2, 4, 3}, Type::uint8), {.more_tags = thumbnail});
  EXPECT_TRUE(survives(volume, {.mode = "a"}));
  save_tiff(path, scrambled({1, 2, 4}, Type::uint16), {.mode = "a"});
  EXPECT_TRUE(image_refused(path, {"37 x 19", "4 x 2", "page 6"}));
}

TEST_F(TiffImage, OnePageOfEqualChannelsIsAGreyPlane) {
  save_tiff(path, NdArray({1, 1, 2, 3}, std::vector<std::uint8_t>{5, 5, 5, 9, 9, 9}));
  EXPECT_TRUE(
      same_array(read_image(path).values, NdArray({1, 2}, std::vector<std::uint8_t>{5, 9})));
  EXPECT_TRUE(image_refused(save_tiff(path, scrambled({2, 4, 4, 3}, Type::uint8)), {"colour"}));
}

TEST_F(TiffImage, TakesImageJsSpacingOnlyWithAUnit) {
  const auto spacing = [&](const std::string& lines) {
    const auto resolution = [](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / 0.003);
      TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / 0.007);
    };
    save_tiff(path, volume, {.description = "ImageJ=1.54\n" + lines, .more_tags = resolution});
    return read_image(path).spacing;
  };
  EXPECT_THAT(spacing("unit=mm\nspacing=0.5\n"), ElementsAre(0.003, 0.007, 0.5));
  EXPECT_THAT(spacing("unit=mm\n"), ElementsAre(0.003, 0.007, 1));
  EXPECT_THAT(spacing("unit=mm\nzunit=\\u00B5m\nspacing=4\n"),
              ElementsAre(0.003, 0.007, testing::DoubleEq(0.004)));
  EXPECT_THAT(spacing("spacing=0.5\n"), testing::IsEmpty());
  EXPECT_THAT(spacing("unit=pixel\n"), testing::IsEmpty());
}

TEST_F(TiffImage, ReadsAWholeStackBehindOneDirectory) {
  for (const char* description :
       {"ImageJ=1.54\nimages=5\nslices=5\n", R"({"shape": [5, 19, 37]})"}) {
    save_back_to_back(description);
    EXPECT_TRUE(same_array(read_image(path).values, volume));
    EXPECT_TRUE(image_refused(cut_short(path, 1), {"truncated"}));
  }
}

TEST_F(TiffImage, RefusesHyperstacksAndMissingSlices) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"ImageJ=1.54\nimages=5\nchannels=5\n", "5 channels"},
      {"ImageJ=1.54\nimages=5\nframes=5\n", "5 time frames"},
      {R"(<OME><Pixels SizeC="1" SizeT="5" SizeZ="1"/></OME>)", "5 time frames"},
      {R"({"shape": [2, 3, 19, 37]})", "shape (2, 3, 19, 37)"},
      {"ImageJ=1.54\nimages=9\n", "9 slices, but holds 5 pages"}};
  for (const auto& [description, cause] : cases) {
    EXPECT_TRUE(image_refused(save_tiff(path, volume, {.description = description}), {cause}));
  }
}

TEST_F(TiffImage, NoTruncationIsReadAsAShorterStackOrPrintsAnything) {
  save_tiff(path, scrambled({3, 2, 3}, Type::uint8));
  testing::internal::CaptureStderr();
  while (std::filesystem::file_size(path) > 0) {
    EXPECT_TRUE(image_refused(cut_short(path, 1), {"truncated"})) << file_size(path);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(TiffImage, RefusesDamagedPixelsNamingThePage) {
  save_tiff(path, volume, {.compression = COMPRESSION_ADOBE_DEFLATE});
  save(path, contents_of(path).replace(8, 16, 16, '\xFF'));
  EXPECT_TRUE(image_refused(path, {"unreadable pixels on page 1"}));
}

TEST_F(TiffImage, RefusesAPageBeyondItsFileOrMemoryByName) {
  const auto save_packed_with = [&](int scheme) {
    TIFF* const tiff = TIFFOpen(path.c_str(), "w");
    for (const ttag_t tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH})
      TIFFSetField(tiff, tag, 1 << 24);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, scheme);
    char byte = 0;
    TIFFWriteRawStrip(tiff, 0, &byte, 1);
    TIFFClose(tiff);
  };
  save_packed_with(COMPRESSION_LZW);
  EXPECT_TRUE(image_refused(path, {"truncated"}));
  save_packed_with(COMPRESSION_LZMA);
  EXPECT_TRUE(refuses<ResourceError>([&] { read_image(path); }, {path, "281,474,976,710,656"}));
}

}  // namespace
}  // namespace fieldgrad::samples
