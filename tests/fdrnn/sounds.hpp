// Sounds of a few classes, which differ in pitch.
#pragma once

#include <numbers>
#include <random>

#include "fieldgrad/fdrnn/classifier.hpp"

namespace fieldgrad {

/// Five random partials within 10% of `pitch`, for a tenth of a second. A seed gives the same sound
/// at any rate.
inline Sound chord(double pitch, unsigned seed, double rate = 8000) {
  std::mt19937 chance(seed);
  const auto uniform = [&] { return static_cast<double>(chance()) / std::mt19937::max(); };
  Sound sound{.samples = std::vector<float>(std::lround(rate / 10)), .rate = rate};
  for (int partial = 0; partial < 5; ++partial) {
    const double frequency = pitch * (0.9 + 0.2 * uniform()), phase = uniform();
    for (std::size_t n = 0; n < sound.samples.size(); ++n) {
      const double time = static_cast<double>(n) / rate;
      sound.samples[n] += 0.15 * std::pow(std::sin(10 * std::numbers::pi * time), 2) *
                          std::sin(2 * std::numbers::pi * (frequency * time + phase));
    }
  }
  return sound;
}

/// So many of each of the classes "low", "mid" and "top".
inline std::vector<Sound> chords(const std::array<int, 3>& counts, unsigned seed) {
  const std::array labels{"low", "mid", "top"};
  std::vector<Sound> sounds;
  for (int n = 0; n < 3; ++n) {
    for (int take = 0; take < counts.at(n); ++take) {
      Sound& sound = sounds.emplace_back(chord(700 + 500 * n, seed++));
      sound.label = labels.at(n);
      sound.name = sound.label + "_" + std::to_string(take) + ".wav";
    }
  }
  return sounds;
}

}  // namespace fieldgrad
