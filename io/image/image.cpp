#include "fieldgrad/io/image.hpp"

#include "fieldgrad/io/npy.hpp"
#include "io/file.hpp"
#include "io/image/formats.hpp"
#include "io/words.hpp"

namespace fieldgrad {
namespace {

Image read_npy_image(const std::filesystem::path& path) {
  const NdArray values = read_npy(path);
  if (values.shape().size() < 2 || values.shape().size() > 3 || values.size() == 0) {
    refuse_file(path, "has shape {}, but an image needs (y, x) or (z, y, x), none of them zero",
                describe_shape(values.shape()));
  }
  return {.values = values, .files = {path}};
}

}  // namespace

Image read_image(const std::filesystem::path& path, const RawLayout& layout, Colours colours) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return read_slices(path, colours);
  if (error) refuse_file(path, "cannot be read: {}", error.message());

  const auto is = [extension = extension_of(path)](auto... candidates) {
    return ((extension == candidates) || ...);
  };
  if (is(".npy", ".npz")) return read_npy_image(path);
  if (is(".tif", ".tiff", ".btf", ".tf8")) return read_tiff(path, colours);
  if (is(".png")) return read_png(path, colours);
  if (is(".mhd", ".mha")) return read_metaimage(path);
  if (is(".raw", ".bin", ".vol", ".dat", ".img") || layout.type) return read_raw(path, layout);
  refuse_file(path,
              "has the extension \"{}\", which is not a known image format; use .npy, .tif, .png, "
              ".mhd, .mha or a folder of slices, or give cells and type to read it as RAW",
              path.extension().string());
}

}  // namespace fieldgrad
