// The ways in which SEG-Y stores a sample.
#pragma once

#include <optional>
#include <span>

namespace fieldgrad::segy {

struct SampleFormat {
  int bytes = 0;
  void (*decode)(const char* stored, std::span<float> samples) = nullptr;
};

/// Empty for a code that is not supported.
std::optional<SampleFormat> sample_format(int code, bool big_endian);

}  // namespace fieldgrad::segy
