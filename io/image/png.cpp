#include <cstring>

#include "io/file.hpp"
#include "io/image/channels.hpp"
#include "io/image/formats.hpp"
#include "io/png_errors.hpp"

namespace fieldgrad {
namespace {

struct Decoder {
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  std::string reason;
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &reason, keep_png_error, ignore_png_warning);
  png_infop info = png_create_info_struct(png);
};

void take_bytes(png_structp png, png_bytep destination, std::size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > unread.size()) png_error(png, "it is truncated");
  std::memcpy(destination, unread.data(), count);
  unread.remove_prefix(count);
}

}  // namespace

Image read_png(const std::filesystem::path& path, Colours colours) {
  const InputFile file(path);
  const std::string bytes = file.read_up_to(0, file.size());
  std::string_view unread = bytes;
  Decoder decoder;
  if (decoder.info == nullptr) throw std::bad_alloc();
  png_struct* const png = decoder.png;
  png_info* const info = decoder.info;
  const auto decode = [&](const auto& calls) {
    if (png_succeeds(png, calls)) return;
    refuse_file(path, "cannot be read as PNG: {}; copy or save it again", decoder.reason);
  };

  int passes = 0;
  bool animated = false;
  decode([&] {
    png_set_read_fn(png, &unread, take_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>("acTL"), 1);
    png_read_info(png, info);
    png_unknown_chunkp kept = nullptr;
    animated = png_get_unknown_chunks(png, info, &kept) > 0;
    png_set_packing(png);  // One byte for each value of 1, 2 or 4 bits, without scaling.
    png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  if (animated) refuse_file(path, "is an animated PNG; save it as a TIFF stack or as slices");

  const Index height = png_get_image_height(png, info);
  const Index channels = png_get_channels(png, info);
  const Shape shape{height, png_get_image_width(png, info), channels};
  file.expect_size(bytes_needed(shape, 1) / 8 / most_unpacked);  // A value has at least one bit.
  const NdArray pixels =
      allocate_for(path, shape, png_get_bit_depth(png, info) == 16 ? Type::uint16 : Type::uint8);
  decode([&] {
    const std::size_t row_bytes = png_get_rowbytes(png, info);
    for (Index row = 0; row < passes * height; ++row) {
      png_read_row(png, static_cast<png_bytep>(pixels.data()) + row % height * row_bytes, nullptr);
    }
    png_read_end(png, nullptr);
  });
  return {.values = grey_of(path, pixels, channels >= 3, colours), .files = {path}};
}

}  // namespace fieldgrad
