#include "fieldgrad/io/safetensors.hpp"

#include <sys/resource.h>

#include <csignal>

#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

std::string file_with(const std::string& header, const std::string& data) {
  return bytes_of(NdArray({}, std::vector<std::uint64_t>{header.size()})) + header + data;
}

class Safetensors : public testing::Test {
 protected:
  testing::AssertionResult refused(const std::string& bytes, std::vector<std::string> parts) const {
    parts.push_back(save(path, bytes));
    return refuses([&] { read_safetensors(path); }, parts);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "state.safetensors";
  const Archive small{.arrays = {{"a", NdArray({1}, std::vector<std::uint8_t>{7})},
                                 {"b", NdArray({}, std::vector<std::int16_t>{-2})}},
                      .metadata = {{"step", "3"}}};
};

TEST_F(Safetensors, PadsTheHeaderAndPutsWideTypesFirst) {
  write_safetensors(path, small);
  EXPECT_EQ(contents_of(path),
            file_with(R"({"__metadata__":{"step":"3"},)"
                      R"("a":{"data_offsets":[2,3],"dtype":"U8","shape":[1]},)"
                      R"("b":{"data_offsets":[0,2],"dtype":"I16","shape":[]}}   )",
                      "\xFE\xFF\7"));
}

TEST_F(Safetensors, KeepsEveryTypeScalarsAndEmptyArrays) {
  Archive archive{.metadata = {{"note", "µ \"quoted\"\n"}}};
  for (int n = 0; n <= static_cast<int>(Type::float64); ++n) {
    for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{3, 5}}) {
      archive.arrays[std::to_string(n) + describe_shape(shape)] =
          scrambled(shape, static_cast<Type>(n));
    }
  }
  write_safetensors(path, archive);
  const Archive back = read_safetensors(path);
  EXPECT_EQ(back.metadata, archive.metadata);
  ASSERT_EQ(back.arrays.size(), archive.arrays.size());
  for (const auto& [name, array] : archive.arrays)
    EXPECT_TRUE(same_array(back.arrays.at(name), array));

  write_safetensors(path, {});
  EXPECT_TRUE(read_safetensors(path).arrays.empty());
}

TEST_F(Safetensors, RefusesAFileCutAnywhere) {
  write_safetensors(path, small);
  const std::string whole = contents_of(path);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(refused(whole.substr(0, size), {"truncated"}));
  }
  EXPECT_TRUE(refused(whole + "x", {"1 byte too many"}));
}

TEST_F(Safetensors, RefusesADamagedHeader) {
  const auto entry = [](const std::string& type, const std::string& shape,
                        const std::string& offsets) {
    return file_with(R"({"a":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" +
                         offsets + "}}",
                     "1234");
  };
  EXPECT_TRUE(refused("x,y,ux,uy\n", {"not a safetensors file"}));
  EXPECT_TRUE(refused(file_with("{\"a\":", ""), {"JSON"}));
  EXPECT_TRUE(refused(file_with(R"({"a":1})", ""), {"\"a\" is malformed"}));
  EXPECT_TRUE(refused(file_with(R"({"__metadata__":{"a":1}})", ""), {"malformed"}));
  EXPECT_TRUE(refused(entry("BF16", "[2]", "[0,4]"), {"\"BF16\"", "F32"}));
  EXPECT_TRUE(refused(entry("U8", "[-2,-2]", "[0,4]"), {"shape of \"a\""}));
  EXPECT_TRUE(refused(entry("F32", "[4611686018427387905]", "[0,4]"), {"do not fit"}));
  EXPECT_TRUE(refused(entry("U8", "[3]", "[1,4]"), {"starts at byte 1"}));
}

TEST_F(Safetensors, AFailedWriteLeavesTheEarlierFileAndNoOther) {
  write_safetensors(path, small);
  const std::string earlier = contents_of(path);
  const Archive large{.arrays = {{"a", scrambled({1000}, Type::float64)}}};

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{.rlim_cur = 1000, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto result = refuses<ResourceError>([&] { write_safetensors(path, large); }, {path});
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(result);
  EXPECT_TRUE(refuses([&] { write_safetensors(path, {.arrays = {{"a", {}}}}); }, {"\"a\""}));
  EXPECT_TRUE(refuses([&] { write_safetensors(path, {.metadata = {{"a", "\xFF"}}}); }, {"UTF-8"}));
  EXPECT_EQ(contents_of(path), earlier);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace fieldgrad::samples
