// Sounds as the source plays them, on the host. The medium is linear and does not change, so a
// probe's energy is the sum over all lags of two autocorrelations' product: the sound's, and that
// of the probe's response to the pulse.
#pragma once

#include "fieldgrad/fdrnn/classifier.hpp"

namespace fieldgrad::analog {

/// In a period of the highest frequency.
inline constexpr double samples_per_period = 2.5;

/// The fixed filter in front of the source: it rises by 6 dB an octave, to the highest frequency.
const std::vector<double>& pulse();

/// Without its mean, at the design's step. Throws InputError.
std::vector<double> resampled(const Sound& sound, const Design& design);

/// From lag zero on.
std::vector<double> autocorrelation(std::span<const double> signal, Index lags);

/// The frequency below which nearly all lies that a probe would hear of it, white noise aside.
double top_frequency(const Sound& sound);

/// Its label's place among the classes. Throws InputError.
std::size_t class_of(const Sound& sound, const std::vector<std::string>& classes);

}  // namespace fieldgrad::analog
