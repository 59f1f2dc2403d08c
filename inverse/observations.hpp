#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/inverse/experiment.hpp"
#include "inverse/scattered.hpp"
#include "inverse/specimen.hpp"

namespace fieldgrad {

/// The measured values of a field, placed on a specimen. As data they have the shape
/// (component, point), with zero for what was not measured.
class Observations {
 public:
  /// Throws InputError. `key` is that of `measured`, as for Sources. If `may_turn`, the model is
  /// linear and blind to rigid motion.
  Observations(const Measured& measured, const Specimen& specimen, const Sources& sources,
               const std::string& key, bool may_turn);

  const Points& points() const { return points_; }
  Index count() const { return points_.values.shape()[0]; }
  const Tensor& data() const { return data_; }
  /// One for each datum that was measured, else zero.
  const Tensor& present() const { return present_; }

  /// The field on nodes at the points.
  Var sample(const Var& values) const { return sampler_(values); }
  /// The rising nodes at which a component was measured. Empty unless every point lies on a node.
  std::vector<Index> measured_nodes(int component) const;
  /// From the flat data to a component's values at some nodes. Throws InputError, at `source`, for
  /// a node that is too far from the points.
  SparseMap interpolation(int component, const std::vector<Index>& nodes,
                          const std::string& source);

  /// As for FitModel, of values at the points with components last.
  double coherence(const NdArray& at_points) const;

  /// Values at the points, with components last, in the shape of the given field, if there was one.
  NdArray as_field(const NdArray& at_points) const;

 private:
  void take_field(const Measured& measured, const Sources& sources, const std::string& key);
  void take_points(const Measured& measured, const Sources& sources, const std::string& key);
  bool has(Index point, int component) const;
  /// The points that have a component, and how to interpolate between them.
  using Cloud = std::pair<std::vector<Index>, ScatteredInterpolation>;
  const Cloud& cloud_of(int component) const;

  const Specimen& specimen_;
  Index nodes_;
  Points points_;
  std::vector<SparseMap::Entry> shares_;  // Only while it is built.
  std::vector<Index> point_of_node_;      // Negative where there is none. See measured_nodes.
  Shape field_shape_;
  std::vector<Index> field_offsets_;  // Of each point.
  SparseMap sampler_;
  Tensor data_, present_;
  mutable std::map<int, Cloud> clouds_;
};

}  // namespace fieldgrad
