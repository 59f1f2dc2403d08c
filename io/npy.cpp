#include "fieldgrad/io/npy.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "io/file.hpp"
#include "io/words.hpp"

namespace fieldgrad {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  Shape shape{};
  Type type{};                  // In memory.
  std::size_t entry_bytes = 0;  // In the file.
  bool big_endian = false;
  bool fortran_order = false;
  Index data_offset = 0;
};

// Such as "f8".
std::string code_of(Type type) { return fmt::format("{}{}", name_of(type)[0], size_of(type)); }

std::optional<Type> type_for(std::string_view code) {
  if (code == "b1") return Type::uint8;
  if (code == "f2") return Type::float32;
  if (code == fmt::format("f{}", sizeof(long double))) return Type::float64;
  for (int n = 0; n <= static_cast<int>(Type::float64); ++n) {
    if (code == code_of(static_cast<Type>(n))) return static_cast<Type>(n);
  }
  return std::nullopt;
}

[[noreturn]] void refuse_type(const InputFile& file, std::string_view code) {
  if (code.starts_with('c')) {
    refuse_file(file.path(), "holds complex numbers (type {}); save array.real or abs(array)",
                code);
  }
  refuse_file(file.path(), "holds {} (type {}), not numbers; save array.astype(float)",
              code.starts_with('O') ? "Python objects" : "text, times or bytes", code);
}

// The header is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }
Header parse_header(const InputFile& file, std::string text) {
  std::erase(text, ' ');
  std::ranges::replace(text, '"', '\'');
  if (text_after(text, "'descr':[")) {
    refuse_file(file.path(), "holds a structured array; save one of its fields, array['name']");
  }
  const auto descr = text_after(text, "'descr':'", "'");
  const auto order = text_after(text, "'fortran_order':", ",}");
  // Python 2 wrote "(2L, 3L)".
  const auto shape = parse_numbers<Index>(text_after(text, "'shape':(", ")").value_or("?"), ",L");
  if (!descr || (order != "True" && order != "False") || !shape ||
      std::ranges::any_of(*shape, [](Index extent) { return extent < 0; })) {
    refuse_file(file.path(), "has a damaged header, {:?}; save it again with numpy.save",
                trimmed(text).substr(0, 100));
  }
  const std::string_view code = trimmed(*descr, "<>|=");
  const std::optional<Type> type = type_for(code);
  if (!type) refuse_type(file, code);
  return {.shape = *shape,
          .type = *type,
          .entry_bytes = *parse_number<std::size_t>(code.substr(1)),
          .big_endian = descr->starts_with('>'),
          .fortran_order = order == "True"};
}

Header read_header(const InputFile& file) {
  const std::string start = file.read_up_to(0, std::ssize(magic));
  if (start.starts_with("PK")) {
    refuse_file(file.path(),
                "is an .npz archive, not an .npy file; save one array with numpy.save");
  }
  if (start != magic) {
    refuse_file(file.path(), "is not an .npy file: it begins with {:?}; save it with numpy.save",
                start);
  }
  std::uint8_t version = 0;
  file.read(6, &version, 1);
  if (version < 1 || version > 3) {
    refuse_file(file.path(), "has .npy format version {}; save it as version 1, 2 or 3", version);
  }
  const Index length_bytes = version == 1 ? 2 : 4;
  Index length = 0;
  file.read(8, &length, length_bytes);
  const Index data_offset = 8 + length_bytes + length;
  file.expect_size(static_cast<double>(data_offset));

  Header header = parse_header(file, file.read_up_to(8 + length_bytes, length));
  header.data_offset = data_offset;
  return header;
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

void read_stored(const InputFile& file, const Header& header, Index first, Index count, void* out) {
  const auto bytes = static_cast<Index>(header.entry_bytes);
  file.read(header.data_offset + first * bytes, out, count * bytes);
  if (header.big_endian) swap_bytes(out, count, header.entry_bytes);
}

template <class Stored, class T>
void read_converted(const InputFile& file, const Header& header, Index first, std::span<T> out,
                    auto convert) {
  std::vector<Stored> chunk(1 << 16);
  for (Index done = 0; done < std::ssize(out); done += std::ssize(chunk)) {
    const Index count = std::min(std::ssize(chunk), std::ssize(out) - done);
    read_stored(file, header, first + done, count, chunk.data());
    std::transform(chunk.begin(), chunk.begin() + count, out.begin() + done, convert);
  }
}

// Fills `out` with the file's entries from number `first` on.
void read_entries(const InputFile& file, const Header& header, Index first, const NdArray& out) {
  if (header.entry_bytes == size_of(out.type())) {
    read_stored(file, header, first, out.size(), out.data());
  } else if (out.type() == Type::float32) {
    read_converted<std::uint16_t>(file, header, first, out.values<float>(), from_half);
  } else {
    read_converted<long double>(file, header, first, out.values<double>(),
                                [](long double value) { return static_cast<double>(value); });
  }
}

// The C-order position of what Fortran order puts at `position`.
Index c_position(Index position, std::span<const Index> extents) {
  Index result = 0;
  for (const Index extent : extents) {
    result = result * extent + position % extent;
    position /= extent;
  }
  return result;
}

// In Fortran order each index of the last axis is one contiguous plane of the file. Planes are read
// a slab at a time and transposed in tiles, so that both sides use whole cache lines.
void read_transposed(const InputFile& file, const Header& header, const NdArray& array) {
  const Index rows = header.shape.front();
  const Index planes = header.shape.back();
  const Index plane = array.size() / planes;
  const Index middle = plane / rows;
  const auto middle_extents = std::span(header.shape).subspan(1, header.shape.size() - 2);
  const auto tile = static_cast<Index>(64 / size_of(header.type));
  const Index slab_planes = std::min(planes, std::max(tile, (Index{1} << 18) / plane));
  const NdArray buffer = allocate_for(file.path(), {slab_planes, plane}, header.type);

  for (Index first = 0; first < planes; first += slab_planes) {
    const Index count = std::min(slab_planes, planes - first);
    const NdArray slab({count, plane}, header.type, {buffer.data(), [](void*) {}});
    read_entries(file, header, first * plane, slab);
    slab.visit([&]<class T>(std::span<T> source) {
      T* const destination = array.values<T>().data() + first;
#pragma omp parallel for collapse(2) if (slab.size() > 1 << 18)
      for (Index m = 0; m < middle; ++m) {
        for (Index top = 0; top < rows; top += tile) {
          T* const out = destination + c_position(m, middle_extents) * planes;
          const T* const in = source.data() + m * rows;
          const Index bottom = std::min(top + tile, rows);
          for (Index row = top; row < bottom; ++row) {
            for (Index p = 0; p < count; ++p) out[row * middle * planes + p] = in[p * plane + row];
          }
        }
      }
    });
  }
}

}  // namespace

NdArray read_npy(const std::filesystem::path& path) {
  const InputFile file(path);
  const Header header = read_header(file);
  file.expect_size(static_cast<double>(header.data_offset) +
                   bytes_needed(header.shape, header.entry_bytes));
  NdArray array = allocate_for(path, header.shape, header.type);
  if (header.fortran_order && header.shape.size() > 1 && array.size() > 0) {
    read_transposed(file, header, array);
  } else {
    read_entries(file, header, 0, array);
  }
  return array;
}

void write_npy(const std::filesystem::path& path, const NdArray& array) {
  if (!array) refuse_file(path, "cannot be written from an array that was never given a shape");
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(array.type()) == 1 ? '|' : '<', code_of(array.type()),
                  fmt::join(array.shape(), ", "), array.shape().size() == 1 ? "," : "");
  // The entries start at a multiple of 64 bytes. Ten come before the text.
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  const std::array<std::uint16_t, 2> version_and_length{1, static_cast<std::uint16_t>(text.size())};

  OutputFile file(path);
  file.write(magic);
  file.write(version_and_length.data(), sizeof version_and_length);
  file.write(text);
  file.write(array.data(), array.bytes());
  file.close();
}

}  // namespace fieldgrad
