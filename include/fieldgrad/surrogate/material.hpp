// A deep material network: a tree of laminates that stands for a microstructure of two phases. See
// docs/material-network.md. Stiffness and strain have engineering shear, in the order xx, yy, zz,
// yz, xz, xy, or in 2D xx, yy, xy.
#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "fieldgrad/autodiff/tape.hpp"
#include "fieldgrad/model/problem.hpp"
#include "fieldgrad/physics/options.hpp"

namespace fieldgrad {

/// Von Mises' criterion. At an equivalent plastic strain p, the yield surface has the size
///   yield_stress + hardening p + saturation (1 - exp(-saturation_rate p)),
/// and its centre moves by `kinematic_hardening` for each unit of uniaxial plastic strain.
struct Plasticity {
  double yield_stress = 0, hardening = 0, saturation = 0, saturation_rate = 0;
  double kinematic_hardening = 0;
};

inline constexpr std::pair<const char*, double Plasticity::*> plasticity_constants[]{
    {"yield_stress", &Plasticity::yield_stress},
    {"hardening", &Plasticity::hardening},
    {"saturation", &Plasticity::saturation},
    {"saturation_rate", &Plasticity::saturation_rate},
    {"kinematic_hardening", &Plasticity::kinematic_hardening}};

/// In the order of the materials that the network was trained with.
struct PhasePair {
  /// Their constants are numbers, and they have no label and no `where`.
  std::array<Material, 2> materials{};
  /// For a material with E and nu.
  std::array<std::optional<Plasticity>, 2> plasticity{};
  /// Allows phases outside the range that was trained.
  bool extrapolate = false;
  Sources sources{};
};

/// A straight piece of a path, from where the last one ended. Each map goes from a component, such
/// as "xx", to its value at the end. A component that is in neither ends free of stress.
struct PathLeg {
  std::map<std::string, double> strain{}, stress{};
  int steps = 50;
};

/// Each has a row for the unloaded state, and one for each step.
struct StressPath {
  /// Of shape (rows, components).
  NdArray strain, stress;
  /// Each phase's mean equivalent plastic strain, of shape (rows, 2).
  NdArray plastic_strain;
  /// Newton's, in all.
  Index iterations = 0;
};

namespace material {
struct Model;
}

/// It never changes, so threads may share one. It computes on the CPU.
class MaterialNetwork {
 public:
  explicit MaterialNetwork(material::Model model);

  /// Throws InputError for a file that `save` did not write, or that is damaged.
  static MaterialNetwork load(const std::filesystem::path& file);
  /// Whether the file says that it holds one.
  static bool is_in(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  int dimension() const;
  /// Their names.
  std::vector<std::string> components() const;
  /// The two parts of each laminate, in int32. Parts 0 and 1 are the phases, and part 2 + k is
  /// laminate k. The last is the root.
  NdArray parts() const;
  /// For each laminate, its first part's fraction and then its normal. Where that is zero, both
  /// parts have the same strain.
  NdArray weights() const;

  /// What `homogenize` would give. Throws InputError.
  Matrix stiffness(const PhasePair& phases) const;

  /// The whole tree as one operation, in float64. It takes positive definite `pairs` of shape
  /// (samples, 2, components, components), whose range it does not check, to (samples, components,
  /// components). Throws UsageError.
  Var operator()(const Var& weights, const Var& pairs) const;

  /// Small strains, from an unloaded state. `activity` is called before each step, and may throw.
  /// Throws InputError, or ConvergenceError if the material cannot bear a stress.
  StressPath follow(const PhasePair& phases, const std::vector<PathLeg>& path,
                    const std::function<void()>& activity = {}) const;

 private:
  std::shared_ptr<const material::Model> model_;
};

struct MaterialNetworkOptions {
  /// Pairs of phases to homogenise. An eighth of `samples` only chooses among the iterates, and
  /// `test_samples` only measure the result. The tree for plasticity takes a third as many again.
  int samples = 400, test_samples = 50;
  /// The range of the second phase's stiffness over the first's.
  std::array<double, 2> contrast{0.01, 100};
  /// The tree grows until its mean error for the worst strain is within `tolerance`, or it has
  /// 2^depth leaves.
  int depth = 9;
  double tolerance = 0.005;
  /// For each tree.
  int iterations = 1000;
  std::uint64_t seed = 0;
  /// For each homogenisation.
  SolverOptions solver{.tolerance = 1e-4};
  /// Each may throw. They get how many samples are done, and each iteration with its loss.
  std::function<void(int)> sampled{};
  std::function<void(int, double)> progress{};
};

/// Relative, against `homogenize`, for each of some samples.
struct MaterialErrors {
  /// In the tensor's Frobenius norm.
  std::vector<double> norm;
  /// In the energy of the strain for which that is largest.
  std::vector<double> worst_strain;
  /// That of the sample's phases. With a void it is one.
  std::vector<double> contrast;
  double mean_norm = 0, mean_worst_strain = 0;
};

struct TrainedMaterialNetwork {
  MaterialNetwork network;
  MaterialErrors training{}, validation{}, test{};
  /// Of the second tree, which paths with plasticity take, against stiffness without locking.
  MaterialErrors plastic_test{};
  /// For the problem's own materials. It is empty unless they state their constants.
  MaterialErrors stated{};
  /// The first tree's loss after each iteration.
  std::vector<double> history{};
  double sampling_seconds = 0, training_seconds = 0;
  std::vector<std::string> notes{};
  /// Why the training ended early, if it did. The network is then the best until that point.
  std::string failure{};
};

/// The problem is one for `homogenize`, with two materials, of which one may be void. They need not
/// state constants. Throws as `homogenize` does.
TrainedMaterialNetwork train_material_network(const Problem& problem,
                                              const Device& device = Device::automatic(),
                                              const MaterialNetworkOptions& options = {});

/// Throws what the training would for bad input, and returns each phase's share of the volume.
std::array<double, 2> check_material_network(const Problem& problem, const Device& device,
                                             const MaterialNetworkOptions& options = {});

}  // namespace fieldgrad
