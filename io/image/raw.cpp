#include <fmt/ranges.h>

#include "io/file.hpp"
#include "io/image/formats.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {

Image read_raw(const std::filesystem::path& path, const RawLayout& layout) {
  const InputFile file(path);
  const std::vector<Index>& cells = layout.cells;
  if (cells.empty() || !layout.type) {
    refuse_file(path,
                "is a RAW file of {}, which does not describe itself; give cells = [x, y, z] and "
                "type, such as \"uint8\"",
                counted(file.size(), "byte"));
  }
  if (cells.size() < 2 || cells.size() > 3 || std::ranges::min(cells) < 1) {
    refuse_file(path, "cannot have cells = {}; give 2 or 3 positive numbers", cells);
  }
  if (layout.header_bytes < 0) {
    refuse_file(path, "cannot have header_bytes = {}; give 0 or more", layout.header_bytes);
  }

  const Shape shape(cells.rbegin(), cells.rend());
  const double needed =
      static_cast<double>(layout.header_bytes) + bytes_needed(shape, size_of(*layout.type));
  if (needed != static_cast<double>(file.size())) {
    const bool header = layout.header_bytes > 0;
    refuse_file(path, "has {}, but cells = {} of type \"{}\"{} needs {}; check {}",
                counted(file.size(), "byte"), cells, name_of(*layout.type),
                header ? fmt::format(" after header_bytes = {}", layout.header_bytes) : "",
                with_commas(needed), header ? "cells, type and header_bytes" : "cells and type");
  }
  return {.values = file.read_array(layout.header_bytes, shape, *layout.type, layout.big_endian),
          .files = {path}};
}

}  // namespace fieldgrad
