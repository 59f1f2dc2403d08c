// Where SEG-Y keeps each number. Bytes count from 1, as in the standard.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad::segy {

inline constexpr Index text_bytes = 3200;
inline constexpr Index file_header_bytes = 3600;
inline constexpr Index trace_header_bytes = 240;
inline constexpr std::uint32_t order_marker = 0x01020304;

/// Traces pass through buffers of about this size, which stay in the cache.
inline constexpr Index block_bytes = 1 << 19;

template <class T>
struct Field {
  int byte = 0;
};

namespace binary {
inline constexpr Field<std::uint16_t> ensemble_traces{3213};
inline constexpr Field<std::uint16_t> interval{3217};
inline constexpr Field<std::uint16_t> samples{3221};
inline constexpr Field<std::uint16_t> format{3225};
inline constexpr Field<std::uint8_t> major_revision{3501};
inline constexpr Field<std::uint8_t> minor_revision{3502};
inline constexpr Field<std::int16_t> fixed_length{3503};
inline constexpr Field<std::int16_t> extended_texts{3505};
// From revision 2 on.
inline constexpr Field<std::uint32_t> extended_samples{3269};
inline constexpr Field<double> extended_interval{3273};
inline constexpr Field<std::uint32_t> byte_order{3297};
inline constexpr Field<std::uint32_t> extra_headers{3507};
inline constexpr Field<std::uint16_t> extra_headers_2_1{3507};
inline constexpr Field<std::uint64_t> traces{3513};
inline constexpr Field<std::uint64_t> first_trace{3521};
inline constexpr Field<std::int32_t> trailers{3529};
}  // namespace binary

namespace trace {
inline constexpr Field<std::int32_t> number_in_line{1};
inline constexpr Field<std::int32_t> number_in_file{5};
inline constexpr Field<std::int32_t> record{9};
inline constexpr Field<std::int32_t> number_in_record{13};
inline constexpr Field<std::int16_t> identification{29};
inline constexpr Field<std::int32_t> offset{37};
inline constexpr Field<std::int32_t> receiver_elevation{41};
inline constexpr Field<std::int32_t> surface_elevation{45};
inline constexpr Field<std::int32_t> source_depth{49};
inline constexpr Field<std::int16_t> elevation_scalar{69};
inline constexpr Field<std::int16_t> coordinate_scalar{71};
inline constexpr std::array<Field<std::int32_t>, 2> source{{{73}, {77}}};
inline constexpr std::array<Field<std::int32_t>, 2> receiver{{{81}, {85}}};
inline constexpr Field<std::int16_t> coordinate_unit{89};
inline constexpr Field<std::int16_t> delay{109};
inline constexpr Field<std::uint16_t> samples{115};
inline constexpr Field<std::uint16_t> interval{117};
inline constexpr std::array<Field<std::int32_t>, 2> midpoint{{{181}, {185}}};
inline constexpr Field<std::int32_t> in_line{189};
inline constexpr Field<std::int32_t> cross_line{193};
inline constexpr Field<std::int16_t> time_scalar{215};
}  // namespace trace

enum Identification : std::int16_t { live = 1, dead = 2, dummy = 3 };
constexpr bool is_auxiliary(int code) {
  return (code >= 4 && code <= 10) || (code >= 18 && code <= 22);
}
enum CoordinateUnit : std::int16_t { length = 1, arc_seconds = 2, degrees = 3, sexagesimal = 4 };

template <class T>
T reversed(T value) {
  if constexpr (sizeof(T) == 2) {
    return std::bit_cast<T>(__builtin_bswap16(std::bit_cast<std::uint16_t>(value)));
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  } else {
    return value;
  }
}

template <class T>
T load(const char* bytes, bool big_endian) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return big_endian ? reversed(value) : value;
}

/// Big-endian.
template <class T>
void store(char* bytes, T value) {
  value = reversed(value);
  std::memcpy(bytes, &value, sizeof value);
}

template <class T>
void put(char* header, Field<T> field, auto value) {
  store(header + field.byte - 1, static_cast<T>(value));
}

/// A view of the file's header or of a trace's.
struct Header {
  const char* bytes = nullptr;
  bool big_endian = true;

  template <class T>
  T operator[](Field<T> field) const {
    return load<T>(bytes + field.byte - 1, big_endian);
  }
};

/// A positive scalar multiplies, a negative one divides, and zero counts as 1.
inline double scaled(double stored, int scalar) {
  return scalar < 0 ? stored / -scalar : stored * std::max(scalar, 1);
}

/// Letters, digits, full stops, hyphens and underscores. Anything else becomes a blank.
inline std::string in_ebcdic(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, int>, 10> runs{{{"abcdefghi", 0x81},
                                                                   {"jklmnopqr", 0x91},
                                                                   {"stuvwxyz", 0xA2},
                                                                   {"ABCDEFGHI", 0xC1},
                                                                   {"JKLMNOPQR", 0xD1},
                                                                   {"STUVWXYZ", 0xE2},
                                                                   {"0123456789", 0xF0},
                                                                   {".", 0x4B},
                                                                   {"-", 0x60},
                                                                   {"_", 0x6D}}};
  std::string result(text.size(), 0x40);
  for (std::size_t n = 0; n < text.size(); ++n) {
    for (const auto& [letters, first] : runs) {
      const std::size_t place = letters.find(text[n]);
      if (place != std::string_view::npos) result[n] = static_cast<char>(first + place);
    }
  }
  return result;
}

}  // namespace fieldgrad::segy
