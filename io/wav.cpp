#include "fieldgrad/io/wav.hpp"

#include <sndfile.h>

#include <climits>
#include <cmath>

#include "io/file.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;

constexpr sf_count_t block_frames = 4096;
// libsndfile also unpacks FLAC, of which a small file can hold days of silence.
constexpr Index most_frames = 100'000'000;
// A program that writes to a pipe cannot know the size, and declares one above this.
constexpr Index unknown_size = 0x7FFF0000;

struct CloseSound {
  void operator()(SNDFILE* file) const { sf_close(file); }
};
using SoundFile = std::unique_ptr<SNDFILE, CloseSound>;

// libsndfile reads what is left of such a file, and says so only in its log.
void refuse_truncated(const fs::path& path, SNDFILE* file) {
  std::string log(1 << 14, '\0');
  sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
  const std::string_view line = text_after(log, "\ndata : ", "\n").value_or("");
  const auto declared = parse_number<Index>(line.substr(0, line.find('(')));
  const auto present = parse_number<Index>(text_after(line, "should be", ")").value_or(""));
  if (declared && present && *present < *declared && *declared < unknown_size)
    refuse_file(path, "is truncated: it has {} of its {} bytes of samples", *present, *declared);
}

template <class T>
void add_frames(Sound& sound, std::span<T> entries, Index channels) {
  for (; !entries.empty(); entries = entries.subspan(channels)) {
    double sum = 0;
    for (const T entry : entries.first(channels)) sum += static_cast<double>(entry);
    sound.samples.push_back(static_cast<float>(sum / static_cast<double>(channels)));
  }
}

std::string prefix_of(const fs::path& file) {
  const std::string name = file.filename();
  const std::size_t end = name.find('_');
  return end == std::string::npos ? "" : name.substr(0, end);
}

// `within` holds the folders that lead here, so that a link to one of them is not followed.
void add_wavs(const fs::path& folder, const std::string& label, std::vector<fs::path> within,
              std::vector<WavFile>& files) {
  if (std::ranges::count(within, fs::canonical(folder)) > 0) return;
  within.push_back(fs::canonical(folder));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory()) {
      add_wavs(entry.path(), label.empty() ? name : label, within, files);
    } else if (extension_of(name) == ".wav") {
      files.push_back({entry.path(), label.empty() ? prefix_of(name) : label});
    }
  }
}

}  // namespace

Sound sound_of(const NdArray& samples, double rate, const std::string& name) {
  const Shape& shape = samples.shape();
  if (shape.size() != 1 && (shape.size() != 2 || shape[1] > shape[0]))
    throw InputError(fmt::format("{} has the shape {}, but needs (sample) or (sample, channel)",
                                 name, describe_shape(shape)));
  Sound sound{.rate = rate, .name = name};
  samples.visit(
      [&](auto entries) { add_frames(sound, entries, shape.size() == 2 ? shape[1] : 1); });
  return sound;
}

Sound read_wav(const fs::path& path) {
  if (InputFile(path).size() == 0) refuse_file(path, "is empty");
  SF_INFO info{};
  const SoundFile file(sf_open(path.c_str(), SFM_READ, &info));
  if (!file) refuse_file(path, "is not a readable WAV file ({})", sf_strerror(nullptr));
  refuse_truncated(path, file.get());
  Sound sound{.rate = static_cast<double>(info.samplerate), .name = path};
  std::vector<float> block(block_frames * info.channels);
  while (const sf_count_t frames = sf_readf_float(file.get(), block.data(), block_frames)) {
    add_frames(sound, std::span(block).first(frames * info.channels), info.channels);
    if (std::ssize(sound.samples) > most_frames)
      refuse_file(path, "has over {} samples; cut it into pieces", with_commas(most_frames));
    if (sf_error(file.get()) != SF_ERR_NO_ERROR)
      refuse_file(path, "is damaged ({})", sf_strerror(file.get()));
  }
  return sound;
}

void write_wav(const fs::path& path, const Sound& sound) {
  if (!(sound.rate >= 1 && sound.rate <= INT_MAX) || sound.rate != std::round(sound.rate))
    refuse_file(path, "cannot have the rate {}; it must be a positive whole number", sound.rate);
  SF_INFO info{};
  info.samplerate = static_cast<int>(sound.rate);
  info.channels = 1;
  info.format = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
  const SoundFile file(sf_open(path.c_str(), SFM_WRITE, &info));
  if (file) sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
  const sf_count_t count = std::ssize(sound.samples);
  if (!file || sf_write_float(file.get(), sound.samples.data(), count) != count)
    throw ResourceError(
        fmt::format("{} cannot be written ({})", path.string(), sf_strerror(file.get())));
}

std::vector<WavFile> find_wavs(const fs::path& path) {
  std::vector<WavFile> files;
  try {
    if (!fs::exists(path)) refuse_file(path, "does not exist");
    if (!fs::is_directory(path)) return {{path, prefix_of(path)}};
    add_wavs(path, "", {}, files);
  } catch (const fs::filesystem_error& error) {
    refuse_file(error.path1().empty() ? path : error.path1(), "cannot be read: {}",
                error.code().message());
  }
  if (files.empty()) refuse_file(path, "is a folder with no .wav files in it");
  std::ranges::sort(files, {}, &WavFile::path);
  return files;
}

}  // namespace fieldgrad
