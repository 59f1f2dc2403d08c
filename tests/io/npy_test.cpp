#include "fieldgrad/io/npy.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::ElementsAre;

class Npy : public testing::Test {
 protected:
  std::filesystem::path file_with(const std::string& descr, const std::string& shape,
                                  const std::string& data, bool fortran = false, char version = 1) {
    const std::string text = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                         descr, fortran ? "True" : "False", shape);
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(text.size());
    return save(path, fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', length, text, data));
  }

  testing::AssertionResult refused(std::vector<std::string> parts) {
    parts.push_back(path);
    return refuses([&] { read_npy(path); }, parts);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "array.npy";
};

TEST_F(Npy, WritesWhatNumPyWrites) {
  write_npy(path, NdArray({2}, std::vector<std::int16_t>{1, -2}));
  const std::string text = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(contents_of(path), std::string("\x93NUMPY\1\0\x76\0", 10) +
                                   fmt::format("{:117}\n", text) + std::string("\1\0\xFE\xFF", 4));
}

TEST_F(Npy, EveryTypeAndRankSurvivesARoundTrip) {
  for (int type = 0; type <= static_cast<int>(Type::float64); ++type) {
    for (const Shape& shape : std::vector<Shape>{{}, {5}, {0, 3}, {2, 3, 5, 7}}) {
      const NdArray array = scrambled(shape, static_cast<Type>(type));
      write_npy(path, array);
      EXPECT_TRUE(same_array(read_npy(path), array));
    }
  }
}

TEST_F(Npy, ReadsBigEndianEntriesInEveryVersion) {
  const NdArray array = scrambled({2, 3}, Type::float64);
  for (const char version : {1, 2, 3}) {
    file_with("'>f8'", "(2L, 3L)", bytes_of(array, true), false, version);
    EXPECT_TRUE(same_array(read_npy(path), array));
  }
}

TEST_F(Npy, FortranOrderGivesTheSameArray) {
  // The last shape takes more than one slab, and ends within a tile.
  for (const Shape& shape : std::vector<Shape>{{37, 5}, {3, 1, 4}, {2, 3, 4, 5}, {67, 61, 70}}) {
    const NdArray array = scrambled(shape, Type::uint32);
    const NdArray stored(shape, Type::uint32);
    for (Index n = 0; n < array.size(); ++n) {
      Index position = 0;
      Index rest = n;
      for (auto extent = shape.rbegin(); extent != shape.rend(); rest /= *extent++) {
        position = position * *extent + rest % *extent;
      }
      stored.values<std::uint32_t>()[position] = array.values<std::uint32_t>()[n];
    }
    file_with("'>u4'", describe_shape(shape), bytes_of(stored, true), true);
    EXPECT_TRUE(same_array(read_npy(path), array));
  }
}

TEST_F(Npy, ConvertsBoolHalfAndLongDouble) {
  EXPECT_TRUE(same_array(read_npy(file_with("'|b1'", "(2,)", {1, 0})),
                         NdArray({2}, std::vector<std::uint8_t>{1, 0})));

  const NdArray halves({6}, std::vector<std::uint16_t>{0x3C00, 0xC100, 1, 0x7BFF, 0xFC00, 0x7E00});
  const NdArray floats = read_npy(file_with("'<f2'", "(6,)", bytes_of(halves)));
  EXPECT_EQ(floats.type(), Type::float32);
  EXPECT_THAT(entries_of(floats),
              ElementsAre(1, -2.5, 0x1p-24, 65504, -HUGE_VAL, testing::IsNan()));

  static constexpr std::array<long double, 2> wide{0.1L, -3};
  file_with(fmt::format("'<f{}'", sizeof(long double)), "(2,)",
            {reinterpret_cast<const char*>(wide.data()), sizeof wide});
  EXPECT_THAT(entries_of(read_npy(path)), ElementsAre(0.1, -3));
}

TEST_F(Npy, RefusesWhatIsNotPlainNumbers) {
  file_with("'<c16'", "(0,)", "");
  EXPECT_TRUE(refused({"complex", "c16", "array.real"}));
  file_with("'|O'", "(0,)", "");
  EXPECT_TRUE(refused({"Python objects"}));
  file_with("'<U3'", "(0,)", "");
  EXPECT_TRUE(refused({"text", "U3"}));
  file_with("[('a', '<f8')]", "(0,)", "");
  EXPECT_TRUE(refused({"structured"}));
}

TEST_F(Npy, RefusesMissingForeignAndDamagedFiles) {
  EXPECT_TRUE(refused({"No such file"}));
  save(path, "PK\3\4 and so on");
  EXPECT_TRUE(refused({".npz", "numpy.save"}));
  save(path, "1,2,3\n");
  EXPECT_TRUE(refused({"not an .npy file", "1,2,3"}));
  file_with("'<f8'", "(-1, 2)", "");
  EXPECT_TRUE(refused({"damaged header"}));
  file_with("'<f8'", "(0,)", "", false, 4);
  EXPECT_TRUE(refused({"version 4"}));
}

TEST_F(Npy, RefusesEveryTruncation) {
  write_npy(path, scrambled({3}, Type::uint16));
  while (std::filesystem::file_size(path) > 6) {
    cut_short(path, 1);
    ASSERT_TRUE(refused({"truncated"}));
  }
}

TEST_F(Npy, RefusesAShapeBeyondTheFileBeforeAllocating) {
  file_with("'<f8'", "(4294967296, 4294967296)", "12345678");
  EXPECT_TRUE(refused({"truncated", "147,573,952,589,676,412,928"}));
}

TEST_F(Npy, WriteFailuresNameThePathAndTheReason) {
  const NdArray array = scrambled({3}, Type::uint8);
  EXPECT_TRUE(refuses<ResourceError>([&] { write_npy(folder / "absent/a.npy", array); },
                                     {"absent/a.npy", "No such file"}));
  // So small a file fails only when it is closed.
  EXPECT_TRUE(refuses<ResourceError>([&] { write_npy("/dev/full", array); }, {"No space left"}));
}

}  // namespace
}  // namespace fieldgrad::samples
