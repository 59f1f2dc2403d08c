#include "fieldgrad/io/image.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::ElementsAre;

class MetaImage : public testing::Test {
 protected:
  // `lines` start at line 4.
  std::filesystem::path header_with(const std::string& lines, const std::string& data) {
    save(folder / "scan data.raw", data);
    return save(folder / "scan.mhd", "NDims = 3\nDimSize = 4 3 2\nElementType = MET_SHORT\n" +
                                         lines + "\nElementDataFile = scan data.raw\n");
  }

  testing::AssertionResult gives_volume(const std::string& lines, const std::string& data) {
    return same_array(read_image(header_with(lines, data)).values, volume);
  }

  ScratchFolder folder;
  NdArray volume = scrambled({2, 3, 4}, Type::int16);
  std::string voxels = bytes_of(volume);
};

TEST_F(MetaImage, TheOriginIsHalfAVoxelBelowTheOffset) {
  const Image image = read_image(header_with(
      "ElementSpacing = 0.5 1 2e0\nPosition = 10 0 -1\nTransformMatrix = 1 0 0 0 1 0 0 0 1",
      voxels));
  EXPECT_THAT(image.spacing, ElementsAre(0.5, 1, 2));
  EXPECT_THAT(image.origin, ElementsAre(9.75, -0.5, -2));
  EXPECT_THAT(image.files, ElementsAre(folder / "scan.mhd", folder / "scan data.raw"));
}

TEST_F(MetaImage, HonoursByteOrderHeaderSizeAndCompression) {
  const std::string swapped = bytes_of(volume, true);
  EXPECT_TRUE(gives_volume("ElementByteOrderMSB = True", swapped));
  EXPECT_TRUE(gives_volume("HeaderSize = 3", "abc" + voxels));
  EXPECT_TRUE(gives_volume("HeaderSize = -1", "abcde" + voxels));
  EXPECT_TRUE(gives_volume("CompressedData = True\nBinaryDataByteOrderMSB = 1", deflated(swapped)));
}

TEST_F(MetaImage, ReadsAHeaderTypedByHand) {
  save(folder / "a.raw", bytes_of(volume, true));
  const auto path = save(folder / "a.MHD",
                         "\xEF\xBB\xBFndims=3\r\n\r\n# By hand\r\n DimSize =\t4  3 2 \r\n"
                         "ElementType = met_short\rElementDataFile = a.raw\r\n"
                         "Element ByteOrder_MSB = TRUE");
  EXPECT_TRUE(same_array(read_image(path).values, volume));
}

TEST_F(MetaImage, RefusesALineThatItCannotHonour) {
  for (const char* line :
       {"ElementSpacing = 0,5 0,5 0,5", "ElementSpacing = 1 1", "ElementSpacing = 1 0 1",
        "Offset = nan 0 0", "ElementSpacing 1 1 1", "ElementByteOrderMSB = yes",
        "TransformMatrix = -1 0 0 0 1 0 0 0 1", "ElementNumberOfChannels = 3", "BinaryData = False",
        "HeaderSize = -2"}) {
    EXPECT_TRUE(image_refused(header_with(line, voxels), {"scan.mhd:4", line}));
  }
  EXPECT_TRUE(image_refused(header_with("DimSize = 2 3 4", voxels), {"scan.mhd:2", "line 4"}));
  EXPECT_TRUE(image_refused(save(folder / "a.mha", "NDims = 2\n"), {"lacks", "DimSize"}));
}

TEST_F(MetaImage, RefusesDataThatAreMissingOrOfAnotherLength) {
  EXPECT_TRUE(image_refused(header_with("", voxels + "x"), {"needs 48 bytes", "has 49"}));
  const std::string packed = "CompressedData = True";
  EXPECT_TRUE(image_refused(header_with(packed, deflated("abc")), {"to 3 bytes", "need 48"}));
  EXPECT_TRUE(image_refused(header_with(packed, deflated(voxels + "x")), {"more than 48"}));
  EXPECT_TRUE(image_refused(header_with(packed, deflated(voxels).substr(0, 20)), {"truncated"}));
  std::filesystem::remove(folder / "scan data.raw");
  EXPECT_TRUE(image_refused(folder / "scan.mhd", {"there is no file", "scan data.raw"}));
}

}  // namespace
}  // namespace fieldgrad::samples
