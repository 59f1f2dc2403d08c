// Wave stepping as a recurrent network: one operation of the tape. See docs/waves.md.
#pragma once

#include "fieldgrad/autodiff/tape.hpp"
#include "fieldgrad/fdrnn/survey.hpp"

namespace fieldgrad {

class WaveModel;

/// Each Var may be of either real type and on the tape, or empty for the survey's own.
struct WaveInputs {
  /// On the grid's points, or one number.
  Var velocity{};
  /// (source, sample) for the sources of all shots in turn, or (sample) for all alike. In place of
  /// samples it may have one value for each substep.
  Var wavelets{};
  /// An earlier WaveOutputs::state, or one from WaveNetwork::state_of. Empty means at rest.
  Var state{};
  bool keep_state = false;
  /// The field is kept at every so many samples, unless this is zero.
  Index snapshots = 0;
  /// Each as the velocity, if the survey's materials have it.
  Var density{}, vp{}, vs{}, indicator{};
  /// As Survey::stencil, with a weight for each point that the survey's own reaches.
  Var stencil{};
};

struct WaveOutputs {
  /// (shot, receiver, sample), and then component for elastic waves unless receivers have a
  /// direction. A shot with fewer receivers than others has zeros for the rest.
  Var traces;
  /// At the time of one more sample, if it was asked for.
  Var state;
  /// (shot, snapshot, z, y, x), and then component for elastic waves. They are off the tape.
  Tensor snapshots;
};

/// What a survey resolves to.
struct WaveOutline {
  /// With its size, and a spacing and an origin for each axis.
  PointGrid grid;
  /// In space, away from voids and sides.
  int order = 4;
  /// Steps for each sample.
  int substeps = 1;
  double slowest = 0, fastest = 0;
  /// Where the wavelets' spectrum peaks, and above which it stays below a twentieth of that.
  double peak_frequency = 0, highest_frequency = 0;
  double points_per_wavelength = 0;
  /// The least memory for a gradient, and what one takes by default.
  double least_bytes = 0, usual_bytes = 0;
  /// Sentences that the user should see.
  std::vector<std::string> notes;
};

/// Puts NaN into the traces of receivers that a shot lacks, and returns them.
NdArray with_gaps(const Survey& survey, const NdArray& traces);

class WaveNetwork {
 public:
  /// Throws InputError.
  WaveNetwork(const Survey& survey, const Device& device, const WaveOptions& options = {});

  /// Runs all shots. Its backward pass is the exact transpose of its steps, for all inputs.
  /// Throws InputError for a medium that is not physical or makes the step unstable, and
  /// ResourceError if the memory does not suffice.
  WaveOutputs propagate(const WaveInputs& inputs = {}) const;

  /// The survey's own, in float64. The medium's names are the inputs', such as "density". The
  /// wavelets have one value for each substep.
  const std::map<std::string, Tensor>& medium() const;
  /// For elastic waves it is vp.
  const Tensor& velocity() const;
  /// Throws UsageError unless the waves are acoustic, in one density.
  Tensor stencil() const;
  const Tensor& wavelets() const;
  const WaveOutline& outline() const;

  /// From the fields (shot, z, y, x) at the start and one substep earlier, and back to the first.
  /// Elastic ones have their components after the shot, each half a spacing up along its axis.
  Var state_of(const Var& now, const Var& before) const;
  Var field_of(const Var& state) const;

  /// The sum over shots and steps of the squared source of the waves that each point would scatter.
  /// It stands in for the diagonal of a misfit's Hessian in the logarithm of the velocity.
  Tensor illumination(const WaveInputs& inputs = {}) const;

  /// For the library's own use.
  std::shared_ptr<const WaveModel> model;
};

}  // namespace fieldgrad
