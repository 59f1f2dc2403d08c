#include "io/image/channels.hpp"
#include "io/image/formats.hpp"
#include "io/image/stack.hpp"
#include "io/image/tiff_description.hpp"
#include "io/image/tiff_file.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

std::string describe(const PixelLayout& layout) {
  constexpr std::array formats{"unknown", "unsigned", "signed", "float", "untyped", "complex"};
  return fmt::format("{} x {} pixels of {}-bit {} values in {}", layout.width, layout.height,
                     layout.bits, formats.at(std::min<int>(layout.format, formats.size() - 1)),
                     counted(layout.channels, "channel"));
}

// The pages without masks and thumbnails.
std::vector<TiffPage> slices_among(std::vector<TiffPage> pages) {
  const auto area = [](const TiffPage& page) {
    return std::uint64_t{page.layout.width} * page.layout.height;
  };
  const std::uint64_t largest = area(std::ranges::max(pages, {}, area));
  std::erase_if(pages, [&](const TiffPage& page) {
    return (page.subfile_type & FILETYPE_MASK) != 0 ||
           ((page.subfile_type & FILETYPE_REDUCEDIMAGE) != 0 && area(page) < largest);
  });
  return pages;
}

void expect_readable(const std::filesystem::path& path, const PixelLayout& layout) {
  if (layout.photometric > PHOTOMETRIC_PALETTE) {
    refuse_file(path, "is in colour (photometric interpretation {}); {}", layout.photometric,
                colour_advice);
  }
  if (layout.channels > 1 && layout.planar == PLANARCONFIG_SEPARATE) {
    refuse_file(path,
                "stores {} colour planes; {}. If they are slices saved by tifffile, save them with "
                "photometric='minisblack'",
                layout.channels, colour_advice);
  }
  if (layout.depth > 1) {
    refuse_file(path, "has {} slices in one page (ImageDepth); save one page per slice",
                layout.depth);
  }
}

Type type_for(const std::filesystem::path& path, const PixelLayout& layout) {
  const auto is = [&](int format, int bits) {
    return layout.format == format && layout.bits == bits;
  };
  if (layout.format == SAMPLEFORMAT_UINT && layout.bits <= 16) {
    return layout.bits <= 8 ? Type::uint8 : Type::uint16;
  }
  if (is(SAMPLEFORMAT_UINT, 32)) return Type::uint32;
  if (is(SAMPLEFORMAT_UINT, 64)) return Type::uint64;
  if (is(SAMPLEFORMAT_INT, 8)) return Type::int8;
  if (is(SAMPLEFORMAT_INT, 16)) return Type::int16;
  if (is(SAMPLEFORMAT_INT, 32)) return Type::int32;
  if (is(SAMPLEFORMAT_INT, 64)) return Type::int64;
  if (is(SAMPLEFORMAT_IEEEFP, 32)) return Type::float32;
  if (is(SAMPLEFORMAT_IEEEFP, 64)) return Type::float64;
  refuse_file(path, "has {}; save it with 8 or 16-bit integers, or 32-bit floats",
              describe(layout));
}

NdArray decode_pages(TiffFile& opened, const std::vector<TiffPage>& pages, Type type,
                     Colours colours) {
  const std::filesystem::path& path = opened.file().path();
  const PixelLayout& layout = pages[0].layout;
  const Shape page_shape{layout.height, layout.width, layout.channels};
  opened.expect_room(page_shape);
  const auto decode = [&](TiffFile& tiff, Index z) {
    const NdArray pixels = allocate_for(path, page_shape, type);
    tiff.select(pages[z]);
    tiff.decode(pixels, z + 1);
    return grey_of(path, pixels, layout.photometric == PHOTOMETRIC_RGB, colours);
  };
  if (pages.size() == 1) return decode(opened, 0);

  NdArray volume = allocate_for(path, {std::ssize(pages), layout.height, layout.width}, type);
  for_each_slice(std::ssize(pages), [&, own = std::shared_ptr<TiffFile>()](Index z) mutable {
    if (!own) own = std::make_shared<TiffFile>(path);
    store_slice(volume, z, decode(*own, z));
  });
  return volume;
}

// Beyond 4 GB ImageJ writes one directory, and after it all the slices back to back.
// Returns no array unless the file is of that kind and holds the whole `shape`.
NdArray read_back_to_back(const TiffFile& tiff, const std::vector<TiffPage>& pages,
                          const Shape& shape, Type type) {
  const Index offset = tiff.plain_pixels_offset();
  const bool found =
      pages.size() == 1 && pages[0].layout.channels == 1 &&
      offset > static_cast<Index>(pages[0].directory) &&
      bytes_needed(shape, size_of(type)) <= static_cast<double>(tiff.file().size() - offset);
  return found ? tiff.file().read_array(offset, shape, type, tiff.big_endian()) : NdArray();
}

}  // namespace

Image read_tiff(const std::filesystem::path& path, Colours colours, TiffRole role) {
  TiffFile tiff(path);
  const std::vector<TiffPage> pages = slices_among(tiff.list_pages());
  if (pages.empty()) refuse_file(path, "holds only transparency masks; save it as a grey image");
  const PixelLayout& layout = pages[0].layout;
  for (std::size_t z = 0; z < pages.size(); ++z) {
    expect_readable(path, pages[z].layout);
    if (pages[z].layout == layout) continue;
    refuse_file(path, "has {} on page 1, but {}{} on page {}; slices must be alike",
                describe(layout), describe(pages[z].layout),
                pages[z].layout.photometric == layout.photometric ? "" : " of another colour model",
                z + 1);
  }
  const Type type = type_for(path, layout);

  tiff.select(pages[0]);
  const std::string description = tiff.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const Index slices = std::max(stated_slices(path, description, layout), std::ssize(pages));
  Image image{.files = {path}};
  image.spacing =
      stated_spacing(path, description,
                     {tiff.tag<float>(TIFFTAG_XRESOLUTION), tiff.tag<float>(TIFFTAG_YRESOLUTION)},
                     slices > 1 ? 3 : 2);

  if (slices > std::ssize(pages)) {
    image.values = read_back_to_back(tiff, pages, {slices, layout.height, layout.width}, type);
    if (image.values) return image;
    if (role == TiffRole::whole_image) {
      refuse_file(path,
                  "says that it has {} slices, but holds {}; it is truncated or was cut from a "
                  "larger stack, so copy or save it again",
                  slices, counted(pages.size(), "page"));
    }
  }
  image.values = decode_pages(tiff, pages, type, colours);
  return image;
}

}  // namespace fieldgrad
