#include "fieldgrad/io/segy.hpp"

#include <cmath>
#include <random>

#include "tests/io/sample_files.hpp"

namespace fieldgrad {
namespace {

using namespace samples;
using testing::ElementsAre;
using testing::HasSubstr;

// A file under construction. Bytes count from 1, as in the standard.
struct Bytes {
  bool big_endian = true;
  std::string data = std::string(3600, '\0');
  std::size_t last_trace = 0;

  Bytes& set(std::size_t byte, int size, auto value) {
    for (int n = 0; n < size; ++n) {
      data.at(byte - 1 + (big_endian ? size - 1 - n : n)) =
          static_cast<char>(static_cast<std::uint64_t>(value) >> 8 * n);
    }
    return *this;
  }

  Bytes& add_trace(const std::vector<std::uint64_t>& words, int size = 2) {
    last_trace = data.size();
    data.append(240, '\0');
    for (const std::uint64_t word : words) {
      data.append(size, '\0');
      set(data.size() - size + 1, size, word);
    }
    return *this;
  }

  Bytes& in_trace(std::size_t byte, int size, auto value) {
    return set(last_trace + byte, size, value);
  }
};

Bytes start(int samples, int format = 3, bool big_endian = true) {
  return Bytes{.big_endian = big_endian}
      .set(3217, 2, 2000)
      .set(3221, 2, samples)
      .set(3225, 2, format);
}

Bytes revision_2(int samples) { return start(samples).set(3501, 1, 2); }

class SegyFile : public testing::Test {
 protected:
  Segy read(const Bytes& bytes) const { return read_segy(save(path, bytes.data)); }

  testing::AssertionResult refused(const Bytes& bytes, std::vector<std::string> parts) const {
    parts.push_back(path.string());
    return refuses([&] { read(bytes); }, parts);
  }

  Segy round_trip(const Segy& segy) const {
    write_segy(path, segy);
    return read_segy(path);
  }

  static Segy one_trace(const SegyTrace& trace, double interval = 1e-3) {
    return {.samples = scrambled({1, 3}, Type::float32), .interval = interval, .traces = {trace}};
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "survey.sgy";
};

TEST_F(SegyFile, EveryFormatDecodesInEitherByteOrder) {
  struct Case {
    int format;
    int size;
    std::uint64_t word;
    float value;
  };
  constexpr std::uint64_t minus_300 = -300;
  for (const auto& [format, size, word, value] :
       std::vector<Case>{{1, 4, 0xC276A000, -118.625},
                         {1, 4, 0x42000100, 1.0F / 256},  // Not normalised.
                         {1, 4, 0x60FFFFFF, 0x1.FFFFFEp127F},
                         {1, 4, 0x7FFFFFFF, INFINITY},
                         {1, 4, 0x00100000, 0},
                         {2, 4, minus_300, -300},
                         {3, 2, minus_300, -300},
                         {5, 4, 0xBFC00000, -1.5},
                         {6, 8, 0xBFF8000000000000, -1.5},
                         {7, 3, minus_300, -300},
                         {8, 1, 0xFE, -2},
                         {9, 8, minus_300, -300},
                         {10, 4, 0x80000000, 0x1p31F},
                         {11, 2, 0x8001, 32769},
                         {12, 8, 1ULL << 63, 0x1p63F},
                         {15, 3, 0x800001, 8388609},
                         {16, 1, 0xFE, 254}}) {
    for (const bool big_endian : {true, false}) {
      const Segy segy =
          read(start(2, format, big_endian).add_trace({word, 0}, size).add_trace({0, word}, size));
      EXPECT_THAT(entries_of(segy.samples), ElementsAre(value, 0, 0, value)) << format;
      EXPECT_EQ(segy.interval, 0.002);
      EXPECT_TRUE(segy.notes.empty());
    }
  }
}

TEST_F(SegyFile, ScalarsApplyToPositionsAndTimes) {
  Bytes bytes = start(1, 3, false).set(3501, 1, 1).add_trace({7});
  bytes.in_trace(9, 4, 12).in_trace(29, 2, 3).in_trace(189, 4, 5).in_trace(193, 4, -6);
  bytes.in_trace(41, 4, -4).in_trace(45, 4, 3).in_trace(49, 4, 1).in_trace(69, 2, 10);
  bytes.in_trace(71, 2, -100).in_trace(73, 4, 150).in_trace(77, 4, -250).in_trace(81, 4, 25);
  bytes.in_trace(85, 4, 50).in_trace(181, 4, 75).in_trace(185, 4, 100);
  bytes.in_trace(109, 2, -250).in_trace(215, 2, -10);
  const SegyTrace trace = read(bytes).traces.at(0);
  EXPECT_THAT(trace.source, ElementsAre(1.5, -2.5, -20));
  EXPECT_THAT(trace.receiver, ElementsAre(0.25, 0.5, 40));
  EXPECT_THAT(trace.midpoint, ElementsAre(0.75, 1));
  EXPECT_THAT((std::array{trace.record, trace.in_line, trace.cross_line}), ElementsAre(12, 5, -6));
  EXPECT_TRUE(trace.dead);
  EXPECT_EQ(trace.delay, -0.025);
  EXPECT_EQ(read(bytes.set(3501, 1, 0)).traces[0].delay, -0.25);
  EXPECT_EQ(read(bytes.in_trace(71, 2, 0)).traces[0].source[0], 150);
}

TEST_F(SegyFile, AnglesBecomeDegrees) {
  for (const auto& [unit, stored] : {std::pair(2, -3780900), {3, -1050}, {4, -10300900}}) {
    const Segy segy = read(start(1)
                               .add_trace({0})
                               .in_trace(71, 2, -100)
                               .in_trace(73, 4, stored)
                               .in_trace(89, 2, unit));
    EXPECT_TRUE(segy.geographic);
    const double expected = unit == 3 ? -10.5 : -10.5025;
    EXPECT_DOUBLE_EQ(segy.traces[0].source[0], expected);
    EXPECT_DOUBLE_EQ(round_trip(segy).traces[0].source[0], expected);
  }
}

TEST_F(SegyFile, ExtendedTextIsSkipped) {
  for (const auto& [count, stanza] :
       {std::pair(2, ""),
        {-1, "((SEG: EndText))"},
        {-1, "\x4D\x4D\xE2\xC5\xC7\x7A\xC5\x95\x84\xE3\x85\xA7\xA3"}}) {
    Bytes bytes = start(1).set(3505, 2, count);
    bytes.data.append(3200, ' ').append(stanza).resize(10000, ' ');
    EXPECT_THAT(entries_of(read(bytes.add_trace({9})).samples), ElementsAre(9));
  }
  EXPECT_TRUE(refused(start(1).set(3505, 2, -1).add_trace({9}), {"EndText"}));
  EXPECT_TRUE(refused(start(1).set(3505, 2, 9).add_trace({9}), {"9 extended text headers"}));
}

TEST_F(SegyFile, WhatRevision2AddsAroundTracesIsSkipped) {
  Bytes bytes = revision_2(1).set(3507, 4, 1).set(3521, 8, 3700).set(3529, 4, 1);
  bytes.data.resize(3700);
  bytes.add_trace({}).add_trace({4}).add_trace({}).add_trace({5}).data.append(3200, 'x');
  EXPECT_THAT(entries_of(read(bytes).samples), ElementsAre(4, 5));
  EXPECT_THAT(read(bytes).notes, ElementsAre(HasSubstr("2 headers")));
  EXPECT_TRUE(refused(bytes.set(3529, 4, -1), {"trailer"}));
  EXPECT_THAT(entries_of(read(bytes.set(3513, 8, 2)).samples), ElementsAre(4, 5));
}

TEST_F(SegyFile, OlderRevisionsMayHoldAnythingInTheNewFields) {
  const Bytes bytes = start(1).set(3269, 4, 77).set(3273, 8, -1).set(3513, 8, 5).add_trace({4});
  EXPECT_THAT(entries_of(read(bytes).samples), ElementsAre(4));
}

TEST_F(SegyFile, ALongCountIsReadInEitherOrderFromALittleEndianFile) {
  for (const int stored : {0x00011170, 0x70110100}) {
    Bytes bytes = start(0x1170, 16, false).set(3502, 1, 2).set(3269, 4, stored);
    EXPECT_EQ(read(bytes.add_trace(std::vector<std::uint64_t>(70000), 1)).samples.size(), 70000);
  }
}

TEST_F(SegyFile, TheCountOfSamplesThatTheTracesBearOutWins) {
  // With 124 samples, two traces of 2 would look like one.
  for (const auto& [in_file, in_traces] : {std::pair(2, 462), {2, 124}, {124, 2}, {0, 2}, {9, 2}}) {
    Bytes bytes = start(in_file);
    for (int n = 0; n < 2; ++n) bytes.add_trace({1, 2}).in_trace(115, 2, in_traces);
    const Segy segy = read(bytes);
    EXPECT_THAT(segy.samples.shape(), ElementsAre(2, 2));
    EXPECT_THAT(segy.notes, ElementsAre(HasSubstr("read with 2")));
  }
}

TEST_F(SegyFile, TheBinaryHeadersIntervalWinsUnlessItIsZero) {
  Bytes bytes = start(1).add_trace({0}).in_trace(117, 2, 40000);
  EXPECT_THAT(read(bytes).notes, ElementsAre(HasSubstr("read with 2000")));
  EXPECT_EQ(read(bytes.set(3217, 2, 0)).interval, 0.04);
  EXPECT_TRUE(refused(bytes.add_trace({0}).in_trace(117, 2, 500), {"intervals", "trace 2"}));
  EXPECT_THAT(read(start(1).set(3217, 2, 0).add_trace({0})).notes,
              ElementsAre(HasSubstr("no sample interval")));
}

TEST_F(SegyFile, VaryingLengthsAreNamed) {
  Bytes bytes = start(2).add_trace({1, 2}).in_trace(115, 2, 2);
  EXPECT_TRUE(refused(bytes.add_trace({1, 2, 3}).in_trace(115, 2, 3), {"varying", "trace 2"}));
  // Now the size of the file gives no hint.
  EXPECT_TRUE(refused(bytes.add_trace({1}).in_trace(115, 2, 1), {"varying", "trace 2"}));
}

TEST_F(SegyFile, DamageIsNamed) {
  EXPECT_TRUE(refused({.data = "short"}, {"truncated"}));
  EXPECT_TRUE(refused({.data = std::string(5000, 'a')}, {"not a SEG-Y file"}));
  EXPECT_TRUE(refused(start(1), {"no traces"}));
  EXPECT_TRUE(refused(start(0).add_trace({}), {"no number of samples"}));
  EXPECT_TRUE(refused(start(3).add_trace({1, 2}), {"truncated", "3 samples"}));
  EXPECT_TRUE(refused(start(1, 4).add_trace({0}, 4), {"fixed point"}));
  const auto with = [](int byte, int size, std::int64_t value) {
    return revision_2(1).set(byte, size, value).add_trace({0});
  };
  EXPECT_TRUE(refused(with(3297, 4, 0x02010403), {"pairs"}));
  EXPECT_TRUE(refused(with(3269, 4, -1), {"4,294,967,295 samples"}));
  EXPECT_TRUE(refused(with(3273, 8, -1), {"interval"}));
  EXPECT_TRUE(refused(with(3507, 4, -1), {"truncated"}));
  EXPECT_TRUE(refused(with(3513, 8, -1), {"3513"}));
  EXPECT_TRUE(refused(with(3521, 8, -1), {"3521"}));
  EXPECT_TRUE(refused(with(3529, 4, 0x7FFFFFFF), {"truncated"}));
}

TEST_F(SegyFile, WritesBigEndianFloatsWhereTheStandardPutsThem) {
  write_segy(path, {.samples = NdArray({1, 1}, std::vector{-1.5}),
                    .interval = 0.0016,
                    .traces = {{.record = 8, .source = {2.5, 0, 3}, .receiver = {6.5, 3, 4}}}});
  Bytes expected = revision_2(1).set(3213, 2, 1).set(3217, 2, 1600).set(3225, 2, 5);
  expected.set(3269, 4, 1).set(3273, 8, 0x4099000000000000).set(3297, 4, 0x01020304);
  expected.set(3503, 2, 1).set(3513, 8, 1).set(3521, 8, 3600).add_trace({0xBFC00000}, 4);
  for (const auto& [byte, value] : {std::pair(1, 1),
                                    {5, 1},
                                    {9, 8},
                                    {13, 1},
                                    {37, 5},
                                    {41, -4},
                                    {49, 3},
                                    {73, 25},
                                    {81, 65},
                                    {85, 30}}) {
    expected.in_trace(byte, 4, value);
  }
  for (const auto& [byte, value] :
       {std::pair(29, 1), {69, 1}, {71, -10}, {89, 1}, {115, 1}, {117, 1600}, {215, 1}}) {
    expected.in_trace(byte, 2, value);
  }
  EXPECT_EQ(contents_of(path).substr(3200), expected.data.substr(3200));
  EXPECT_EQ(contents_of(path).substr(0, 4), "\xC3\x40\xF1\x40");  // "C 1 " in EBCDIC.
}

TEST_F(SegyFile, UltrasoundSurvivesARoundTrip) {
  // Over eight blocks, so that threads share the reading.
  Segy segy{.samples = scrambled({20, 70001}, Type::float32), .interval = 1e-7};
  for (int n = 0; n < 20; ++n) segy.traces.push_back({.receiver = {n * 0.25e-3}, .delay = 2.3e-6});
  const Segy again = round_trip(segy);
  EXPECT_TRUE(same_array(again.samples, segy.samples));
  EXPECT_DOUBLE_EQ(again.interval, 1e-7);
  EXPECT_DOUBLE_EQ(again.traces[19].receiver[0], 4.75e-3);
  EXPECT_DOUBLE_EQ(again.traces[19].delay, 2.3e-6);
  EXPECT_TRUE(again.notes.empty());
}

TEST_F(SegyFile, PositionsKeepTheDocumentedResolution) {
  for (const auto& [x, error] :
       {std::pair(0.0123456, 16e-6), {1234.567891, 5e-5}, {6074232.987654, 5e-3}, {3.3e12, 5e3}}) {
    EXPECT_NEAR(round_trip(one_trace({.source = {x}})).traces[0].source[0], x, error);
  }
}

TEST_F(SegyFile, WhatItCannotHoldIsRefused) {
  const auto unwritable = [&](const Segy& segy, const std::string& cause) {
    return refuses([&] { write_segy(path, segy); }, {path.string(), cause});
  };
  EXPECT_TRUE(unwritable({}, "shape"));
  EXPECT_TRUE(
      unwritable({.samples = scrambled({2, 3}, Type::float32), .traces = {{}}}, "1 header"));
  EXPECT_TRUE(unwritable(one_trace({}, -1), "interval"));
  EXPECT_TRUE(unwritable(one_trace({.source = {NAN}}), "coordinate"));
  EXPECT_TRUE(unwritable(one_trace({.receiver = {0, 0, 1e20}}), "depth"));
  EXPECT_TRUE(unwritable(one_trace({.source = {3e-6}}), "smaller unit"));
  EXPECT_TRUE(unwritable(one_trace({.delay = 1.23456}, 1e-6), "start"));
  EXPECT_FALSE(exists(path));
}

Segy random_survey(std::mt19937& random) {
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const double step = std::pow(10.0, 3 - up_to(7));
  const auto place = [&] { return step * (up_to(2000000) - 1000000); };
  Segy segy{.samples = scrambled({up_to(9), up_to(300)}, Type::float32),
            .interval = up_to(100000) * std::pow(10.0, -4 - up_to(6))};
  for (Index n = 0; n < segy.samples.shape()[0]; ++n) {
    segy.traces.push_back({.record = up_to(3),
                           .source = {place(), place(), place()},
                           .receiver = {place(), place(), place()},
                           .delay = 1e-4 * (up_to(2000) - 1000),
                           .midpoint = {place(), place()},
                           .in_line = up_to(99),
                           .cross_line = -up_to(99),
                           .dead = up_to(2) == 1});
  }
  return segy;
}

std::vector<double> numbers_of(const Segy& segy) {
  std::vector<double> numbers{segy.interval};
  for (const SegyTrace& t : segy.traces) {
    numbers.insert(numbers.end(),
                   {t.source[0], t.source[1], t.source[2], t.receiver[0], t.receiver[1],
                    t.receiver[2], t.delay, t.midpoint[0], t.midpoint[1]});
    for (const int whole : {t.record, t.in_line, t.cross_line, int{t.dead}})
      numbers.push_back(whole);
  }
  return numbers;
}

TEST_F(SegyFile, AnySurveyComesBackAndAnyTruncationOfItIsRefused) {
  std::mt19937 random(1);
  for (int n = 0; n < 200; ++n) {
    const Segy segy = random_survey(random);
    const Segy again = round_trip(segy);
    ASSERT_TRUE(same_array(again.samples, segy.samples));
    ASSERT_THAT(numbers_of(again), testing::Pointwise(testing::DoubleEq(), numbers_of(segy)));
    const std::size_t whole_trace = 240 + 4 * segy.samples.shape()[1];
    cut_short(path, n % 2 == 0 ? whole_trace : 1 + random() % file_size(path));
    ASSERT_TRUE(refuses([&] { read_segy(path); }, {"truncated"}));
  }
}

// Such a file does not say how many traces it has.
TEST_F(SegyFile, ATruncatedOldFileIsRefusedUnlessItEndsWithATrace) {
  Bytes bytes = start(3);
  for (int n = 0; n < 4; ++n) bytes.add_trace({1, 2, 3}).in_trace(115, 2, 200);
  for (; bytes.data.size() > 3590; bytes.data.pop_back()) {
    const Index length = std::ssize(bytes.data) - 3600;
    if (length > 0 && length % 246 == 0) {
      ASSERT_THAT(read(bytes).samples.shape(), ElementsAre(length / 246, 3));
    } else {
      ASSERT_TRUE(refused(bytes, {"truncated"})) << length;
    }
  }
}

TEST_F(SegyFile, AnyDamageToTheHeadersIsReadOrRefused) {
  std::mt19937 random(2);
  int refusals = 0;
  for (int n = 0; n < 1000; ++n) {
    write_segy(path, random_survey(random));
    Bytes bytes{.data = contents_of(path)};
    for (int k = 0; k < 8; ++k) bytes.set(3201 + random() % 640, 1, random());
    try {
      const Segy segy = read(bytes);
      ASSERT_EQ(segy.samples.shape()[0], std::ssize(segy.traces));
    } catch (const InputError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 100);
}

TEST(SegyName, IsKnownInAnyLetterCase) {
  EXPECT_TRUE(is_segy_name("a/shots.SGY"));
  EXPECT_TRUE(is_segy_name("vp.SegY"));
  EXPECT_FALSE(is_segy_name("a.sgy/vp.npy"));
}

}  // namespace
}  // namespace fieldgrad
