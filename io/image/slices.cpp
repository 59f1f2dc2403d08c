#include "io/file.hpp"
#include "io/image/formats.hpp"
#include "io/image/stack.hpp"
#include "io/words.hpp"

namespace fieldgrad {
namespace {

// "Scan2_0017.tif" has the pattern "scan/_/.tif" and the numbers 2 and 17.
struct SliceName {
  std::string pattern;
  std::vector<Index> numbers;
  std::string name;

  auto operator<=>(const SliceName&) const = default;
};

SliceName take_apart(const std::string& name) {
  SliceName result{.pattern = "", .numbers = {}, .name = name};
  const std::string lower = lower_case(name);
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::optional<Index> number = parse_number<Index>(digits);
    if (number) result.numbers.push_back(*number);
    result.pattern += number ? '/' : rest.front();
    rest.remove_prefix(number ? digits.size() : 1);
  }
  return result;
}

std::vector<SliceName> sorted_names(const std::filesystem::path& folder) {
  std::vector<SliceName> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      const std::string extension = extension_of(name);
      const bool image = extension == ".tif" || extension == ".tiff" || extension == ".png";
      if (image && !name.starts_with('.')) names.push_back(take_apart(name));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    refuse_file(folder, "cannot be read: {}", error.code().message());
  }
  if (names.empty()) refuse_file(folder, "is a folder with no .tif, .tiff or .png slices in it");
  std::ranges::sort(names);
  return names;
}

// The names of a series differ in one number only, which counts up by one.
void expect_one_series(const std::filesystem::path& folder, const std::vector<SliceName>& names) {
  const auto refuse_mix = [&](const SliceName& one, const SliceName& other) {
    refuse_file(folder, "holds more than one series of slices, such as {} and {}; keep only one",
                one.name, other.name);
  };
  if (names.size() == 1) return;
  if (names.front().pattern != names.back().pattern) refuse_mix(names.front(), names.back());

  const std::vector<Index>& first = names[0].numbers;
  const auto counter = std::ranges::mismatch(first, names[1].numbers).in1 - first.begin();
  if (counter == std::ssize(first)) refuse_mix(names[0], names[1]);
  for (std::size_t n = 1; n < names.size(); ++n) {
    std::vector<Index> expected = names[n - 1].numbers;
    const Index step = names[n].numbers[counter] - expected[counter];
    expected[counter] += step;
    if (names[n].numbers != expected || step == 0) refuse_mix(names[n - 1], names[n]);
    if (step > 1) {
      refuse_file(folder, "lacks slice {}, between {} and {}; restore it, or renumber the slices",
                  expected[counter] - step + 1, names[n - 1].name, names[n].name);
    }
  }
}

}  // namespace

Image read_slices(const std::filesystem::path& folder, Colours colours) {
  const std::vector<SliceName> names = sorted_names(folder);
  expect_one_series(folder, names);
  const auto read = [&](const std::filesystem::path& path) {
    if (extension_of(path) == ".png") return read_png(path, colours);
    return read_tiff(path, colours, names.size() > 1 ? TiffRole::slice : TiffRole::whole_image);
  };
  Image image = read(folder / names[0].name);
  if (names.size() == 1) return image;

  const NdArray first = image.values;
  if (first.shape().size() != 2) {
    refuse_file(folder / names[0].name,
                "is a stack of {} pages, not one slice; name that file instead of its folder",
                first.shape()[0]);
  }
  image = {.values = allocate_for(folder, {std::ssize(names), first.shape()[0], first.shape()[1]},
                                  first.type())};
  for (const SliceName& slice : names) image.files.push_back(folder / slice.name);

  for_each_slice(std::ssize(names), [&](Index z) {
    const NdArray slice = z == 0 ? first : read(image.files[z]).values;
    if (slice.shape() != first.shape() || slice.type() != first.type()) {
      refuse_file(image.files[z],
                  "holds {} of shape {}, but {} holds {} of shape {}; slices must be alike",
                  name_of(slice.type()), describe_shape(slice.shape()), names[0].name,
                  name_of(first.type()), describe_shape(first.shape()));
    }
    store_slice(image.values, z, slice);
  });
  return image;
}

}  // namespace fieldgrad
