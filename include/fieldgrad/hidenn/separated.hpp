// HiDeNN-PGD and HiDeNN-TD: a solution on a box as a sum of products of functions of one axis each.
// See docs/separated.md.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "fieldgrad/hidenn/basis.hpp"
#include "fieldgrad/model/parameters.hpp"
#include "fieldgrad/physics/results.hpp"

namespace fieldgrad {

namespace separated {
struct Modes;
}

/// TD solves for all modes together. PGD leaves each as it is once it has been found.
enum class Decomposition { td, pgd };

struct SeparatedOptions {
  Basis basis{};
  /// How many modes to find. With a tolerance, the most that it may take.
  std::optional<int> modes{};
  /// The relative error in energy to reach, against the solution on the full grid.
  std::optional<double> tolerance{};
  Decomposition method = Decomposition::td;
  bool move_nodes = false;
  /// Each is one more axis.
  std::vector<ParameterRange> parameters{};
  /// Sweeps over the axes stop at this many, or when one gains less than the share `settled` of
  /// what the newest modes have gained.
  int sweeps = 40;
  double settled = 3e-3;
  /// Called often. It may throw to stop the work.
  std::function<void(const Progress&)> progress{};
};

/// Copies share their modes, which never change. Its functions throw InputError for a field that it
/// lacks, a point outside the box, or a parameter outside its range.
class SeparatedModel {
 public:
  SeparatedModel() = default;
  explicit SeparatedModel(std::shared_ptr<const separated::Modes> modes);

  /// Throws InputError unless the file is a whole model of this kind.
  static SeparatedModel load(const std::filesystem::path& file);
  static bool is_in(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  Physics physics() const;
  /// As it was before any node moved.
  const Grid& grid() const;
  std::vector<double> nodes(int axis) const;
  const std::vector<ParameterRange>& parameters() const;
  /// The middle of each range; of its logarithm if it is positive and spans over a factor of 4.
  std::vector<double> middle() const;
  int modes() const;
  /// Estimated, relative, in energy; and whether that is within the tolerance.
  double error() const;
  bool converged() const;

  /// At points of shape (point, axis). The result is (point), and then components if there are
  /// several. `values` has one entry for each parameter.
  NdArray at(Field which, const NdArray& points, const std::vector<double>& values = {}) const;
  /// The derivatives of that, with the parameters as the last axis.
  NdArray derivative(Field which, const NdArray& points, const std::vector<double>& values) const;

  /// At all combinations of one coordinate per axis: (z, y, x), then components. An empty list
  /// stands for the nodes or for the cells' centres, whichever the field lies on.
  NdArray sample(Field which, Matrix coordinates, const std::vector<double>& values = {}) const;
  /// The same on the plane across an axis, without that axis.
  NdArray slice(Field which, int axis, double position,
                const std::vector<double>& values = {}) const;

  /// A PNG of the field in 2D, and in 3D of the plane through the middle of z.
  void draw(Field which, const std::filesystem::path& file, const std::string& title,
            const std::vector<double>& values = {}) const;

 private:
  std::shared_ptr<const separated::Modes> modes_;
};

/// The fields that a separated model of this physics gives, the unknown first.
std::vector<Field> separated_fields(Physics physics);

/// With parameters, the figures are those at the model's `middle`. It has no reaction moments.
struct SeparatedSolution : SolveFigures {
  SeparatedModel model;
  /// The one that was asked for, or else the default.
  double tolerance = 0;
  /// The sum of the squares of these is that of `error`.
  double mode_error = 0, data_error = 0, parameter_error = 0;
  /// If nodes were free to move: the potential energy before they did.
  std::optional<double> unmoved_energy;
};

/// Throws InputError for what does not separate, and ConvergenceError if it misses a tolerance that
/// was given. Without one, the model says whether it has converged.
SeparatedSolution solve_separated(const Problem& problem, const SeparatedOptions& options);

struct SeparatedOutline : Outline {
  /// How many products each was separated into.
  Index material_terms = 0, load_terms = 0;
};

SeparatedOutline check_separated(const Problem& problem, const SeparatedOptions& options);

}  // namespace fieldgrad
