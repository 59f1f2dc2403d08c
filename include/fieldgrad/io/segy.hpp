// SEG-Y files of traces and of models. See docs/seg-y.md. The readers throw InputError for a file
// that is damaged or not supported, and the writers ResourceError if it cannot be written.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// A trace's header. Lengths are in the file's own unit, with its scalars applied.
struct SegyTrace {
  /// The field record, which numbers the shot.
  int record = 0;
  /// (x, y, depth), with depth measured downward from the datum of the file's elevations.
  std::array<double, 3> source{};
  std::array<double, 3> receiver{};
  /// The time of the first sample, in seconds.
  double delay = 0;
  /// CDP X and Y.
  std::array<double, 2> midpoint{};
  int in_line = 0;
  int cross_line = 0;
  /// Whether it is marked as dead or as a dummy.
  bool dead = false;
  /// Whether it is marked as a time break, sweep or other record of the source. It is not written.
  bool auxiliary = false;
};

struct Segy {
  /// float32 of shape (trace, sample).
  NdArray samples{};
  /// The header's value times 1e-6, which is seconds for data in time. Zero if none is stated.
  double interval = 0;
  std::vector<SegyTrace> traces{};
  /// Whether x and y are seconds of arc or degrees, and not lengths. Either is read as degrees.
  bool geographic = false;
  /// Sentences on what the reader had to decide. They are not written.
  std::vector<std::string> notes{};
};

Segy read_segy(const std::filesystem::path& path);

/// As big-endian IEEE float32. `samples` may also be float64, and `traces` may be empty.
/// Throws InputError for what the format cannot hold.
void write_segy(const std::filesystem::path& path, const Segy& segy);

/// Whether it ends in .sgy or .segy, in any letter case.
bool is_segy_name(const std::filesystem::path& path);

/// A model, in which each trace is one vertical line of points. Returns float32 of shape
/// (depth, x), or (depth, y, x) if there are several inlines (y) and several crosslines (x), both
/// then by rising number. Refuses a 3D survey with holes.
NdArray read_segy_model(const std::filesystem::path& path);

/// `values` is float32 or float64 of shape (x), (depth, x) or (depth, y, x). `spacing` and `origin`
/// list x first and depth last. One spacing serves for all axes, and no origin means zero.
void write_segy_model(const std::filesystem::path& path, const NdArray& values,
                      const std::vector<double>& spacing, const std::vector<double>& origin);

}  // namespace fieldgrad
