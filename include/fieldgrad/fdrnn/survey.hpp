// A medium, and the shots that are fired in it. Names and meanings are those of the problem file:
// see docs/waves.md.
#pragma once

#include <array>
#include <functional>

#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// Equally spaced points in 1 to 3 dimensions. Lists are in x, y, z order.
struct PointGrid {
  /// In a Survey it may be left empty if a material's array gives it.
  std::vector<Index> points{};
  /// One number, or one per axis.
  std::vector<double> spacing{1.0};
  /// The first point. Empty means zero.
  std::vector<double> origin{};

  int dimension() const { return static_cast<int>(points.size()); }
  /// That of an array with one entry per point: (z, y, x).
  Shape shape() const { return {points.rbegin(), points.rend()}; }
};

enum class WavePhysics { acoustic, elastic };

/// It fills the points that satisfy `where`, or all. Later ones win.
struct WaveMaterial {
  std::string where{};
  /// The first for acoustic waves, and the others for elastic ones. A fluid has a `vs` of zero.
  Value velocity{}, vp{}, vs{};
  /// For acoustic waves it may be left out of all materials, and is then one.
  Value density{};
  /// From zero, for a void, to one. It scales inertia and stiffness alike.
  Value indicator{};
  /// In place of all values.
  bool is_void = false;
};

/// At a free side a pressure or a traction is zero, and at a rigid one the motion.
enum class Side { absorbing, free, rigid };

/// Give one of the first three.
struct Wavelet {
  /// A Ricker wavelet's peak frequency.
  std::optional<double> ricker{};
  /// The frequency of a sine of some `cycles` under a Hann window.
  std::optional<double> burst{};
  /// One for each step from the start.
  NdArray samples{};
  double cycles = 5;
  /// The time of a Ricker wavelet's peak, by default 1.5 periods; or at which another starts.
  std::optional<double> delay{};

  explicit operator bool() const { return ricker || burst || samples; }
};

struct Receiver {
  std::vector<double> position{};
  /// It takes the mean over a box of these sides. Empty for a point.
  std::vector<double> size{};
  /// For elastic waves: it records the displacement along this, and not each component. Either all
  /// of a survey's receivers have one, or none.
  std::vector<double> direction{};
};

struct Source {
  std::vector<double> position{};
  /// It is spread evenly over a box of these sides. Empty for a point.
  std::vector<double> size{};
  /// It adds to the wavelet's.
  double delay = 0;
  double amplitude = 1;
  /// In place of the survey's.
  Wavelet wavelet{};
  /// For elastic waves, give one of these. The wavelet multiplies a force, or is an isotropic
  /// moment.
  std::vector<double> force{};
  bool explosive = false;
};

struct Shot {
  std::vector<Source> sources{};
  std::vector<Receiver> receivers{};
};

struct Survey {
  WavePhysics physics = WavePhysics::acoustic;
  PointGrid grid{};
  std::vector<WaveMaterial> materials{};
  /// Between samples, and their number.
  double step = 0;
  Index samples = 0;
  Wavelet wavelet{};
  std::vector<Shot> shots{};

  /// In space: 2, 4, 6 or 8.
  int order = 4;
  /// In place of that, for acoustic waves in one density: the second difference's weights of the
  /// neighbours at 1 to 4 points. The centre's is what makes the sum zero.
  std::vector<double> stencil{};
  /// In the order xmin, xmax, ymin, ymax, zmin, zmax.
  std::array<Side, 6> sides{};
  /// The points of each absorbing layer, which lies outside the grid. By default 20, or 32 for
  /// elastic waves.
  std::optional<int> layer{};

  Sources sources{};
};

struct WaveOptions {
  /// Of the fields and the traces: float32 or float64.
  Type precision = Type::float32;
  /// The bytes that propagation and its gradient may take, beside their inputs and results. Zero
  /// means most of what is free.
  double memory = 0;
  /// The fewest steps to take for each sample. It takes more where that would be unstable.
  int substeps = 1;
  /// The steps and the layers suit velocities up to this, or up to the materials' own.
  double fastest = 0;
  /// Called with the share of a pass that is done. It may throw to stop the work.
  std::function<void(double)> progress{};
  /// Whether a GPU takes several steps per pass over a plane. By default it does for large batches.
  std::optional<bool> fuse{};
};

}  // namespace fieldgrad
