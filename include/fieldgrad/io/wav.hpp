// Recorded sounds, and folders of them. See docs/analog-rnn.md.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

struct Sound {
  /// Of one channel. In a file of integers, full scale is one.
  std::vector<float> samples{};
  /// Samples for each unit of time.
  double rate = 0;
  /// Its class, if that is known.
  std::string label{};
  /// What messages call it, such as its file.
  std::string name{};
};

/// The mean of the channels of (sample) or (sample, channel). Throws InputError.
Sound sound_of(const NdArray& samples, double rate, const std::string& name);

/// Of any rate and depth, as the mean of its channels. Throws InputError.
Sound read_wav(const std::filesystem::path& path);

/// In 16 bits, clipped at full scale. Throws ResourceError if the file cannot be written.
void write_wav(const std::filesystem::path& path, const Sound& sound);

struct WavFile {
  std::filesystem::path path;
  /// The subfolder that it was found under, or else its name up to the first underscore, or empty.
  std::string label;
};

/// A file itself, or a folder's .wav files at any depth in the order of their paths, without what
/// is hidden. Throws InputError if there are none.
std::vector<WavFile> find_wavs(const std::filesystem::path& path);

}  // namespace fieldgrad
