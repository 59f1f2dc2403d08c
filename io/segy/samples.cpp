#include "io/segy/samples.hpp"

#include "io/segy/fields.hpp"

namespace fieldgrad::segy {
namespace {

// A sign, 7 bits of exponent and 24 of fraction: fraction / 2^24 * 16^(exponent - 64). That is
// exact in double, so only what float cannot hold is rounded.
float from_ibm(std::uint32_t word) {
  const std::uint32_t high = (word & 0x80000000) | (((word & 0x7F000000) >> 2) + (743U << 20));
  const auto power = std::bit_cast<double>(std::uint64_t{high} << 32);
  return static_cast<float>(static_cast<std::int32_t>(word & 0xFFFFFF) * power);
}

template <class Stored, bool BigEndian>
void decode_plain(const char* stored, std::span<float> samples) {
  for (std::size_t n = 0; n < samples.size(); ++n) {
    samples[n] = static_cast<float>(load<Stored>(stored + n * sizeof(Stored), BigEndian));
  }
}

// In two passes, since the second vectorises and a swap of bytes does not on every processor.
template <bool BigEndian>
void decode_ibm(const char* stored, std::span<float> samples) {
  decode_plain<float, BigEndian>(stored, samples);
  for (float& sample : samples) sample = from_ibm(std::bit_cast<std::uint32_t>(sample));
}

template <class Word, bool BigEndian>
void decode_three_bytes(const char* stored, std::span<float> samples) {
  for (std::size_t n = 0; n < samples.size(); ++n) {
    std::array<char, 4> word{};  // Its lowest byte stays zero.
    std::memcpy(word.data() + (BigEndian ? 0 : 1), stored + 3 * n, 3);
    samples[n] = static_cast<float>(load<Word>(word.data(), BigEndian) >> 8);
  }
}

template <bool BigEndian>
std::optional<SampleFormat> format_for(int code) {
  constexpr std::array<std::pair<int, SampleFormat>, 13> formats{{
      {1, {4, decode_ibm<BigEndian>}},
      {2, {4, decode_plain<std::int32_t, BigEndian>}},
      {3, {2, decode_plain<std::int16_t, BigEndian>}},
      {5, {4, decode_plain<float, BigEndian>}},
      {6, {8, decode_plain<double, BigEndian>}},
      {7, {3, decode_three_bytes<std::int32_t, BigEndian>}},
      {8, {1, decode_plain<std::int8_t, BigEndian>}},
      {9, {8, decode_plain<std::int64_t, BigEndian>}},
      {10, {4, decode_plain<std::uint32_t, BigEndian>}},
      {11, {2, decode_plain<std::uint16_t, BigEndian>}},
      {12, {8, decode_plain<std::uint64_t, BigEndian>}},
      {15, {3, decode_three_bytes<std::uint32_t, BigEndian>}},
      {16, {1, decode_plain<std::uint8_t, BigEndian>}},
  }};
  for (const auto& [known, format] : formats) {
    if (known == code) return format;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SampleFormat> sample_format(int code, bool big_endian) {
  return big_endian ? format_for<true>(code) : format_for<false>(code);
}

}  // namespace fieldgrad::segy
