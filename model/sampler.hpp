#pragma once

#include <optional>
#include <string>

#include "model/geometry.hpp"

namespace fieldgrad {

/// What a value may depend on.
struct SamplerOptions {
  /// Whether an array may have one entry per cell, and per node.
  bool on_cells = true, on_nodes = true;
  /// If not negative, an array may also leave out this axis, as it lies on a side across it.
  int flat_axis = -1;
  /// Gives expressions `grey`.
  NdArray image{};
};

/// Evaluates a Value on a grid, and refuses what is not finite. Each thread needs its own copy.
class Sampler {
 public:
  /// `key` is as for Sources, and its last part names the value in messages.
  Sampler(const Value& value, const std::string& key, const Sources& sources,
          const Geometry& geometry, const SamplerOptions& options = {});

  /// At `local` cell lengths from the lowest corner of a cell. An array on nodes is interpolated.
  double operator()(const Site& cell, const Point& local = {});

  /// The value, if it is the same everywhere.
  const std::optional<double>& constant() const { return constant_; }
  /// True if it is the same throughout each cell.
  bool is_constant_in_cells() const { return constant_ || (array_ && !on_nodes_); }
  bool uses_grey() const { return expression_ && expression_->uses("grey"); }

  /// Throws InputError for a value found at that place: "E = -1 at (..) <requirement>".
  [[noreturn]] void refuse(double value, const Site& cell, const Point& local,
                           const std::string& requirement) const;

 private:
  void lay_out_array(const SamplerOptions& options);
  double from_array(const Site& cell, const Point& local) const;

  const Geometry& geometry_;
  std::string source_, name_, provenance_;
  std::optional<double> constant_;
  std::optional<Expression> expression_;
  NdArray image_;
  NdArray array_;
  bool on_nodes_ = false;
  std::array<Index, 3> strides_{};
};

}  // namespace fieldgrad
