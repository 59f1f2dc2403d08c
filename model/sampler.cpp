#include "model/sampler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace fieldgrad {

Sampler::Sampler(const Value& value, const std::string& key, const Sources& sources,
                 const Geometry& geometry, const SamplerOptions& options)
    : geometry_(geometry), source_(sources(key)), name_(key.substr(key.rfind('.') + 1)) {
  if (const std::string* text = value.expression()) {
    provenance_ = fmt::format(", from \"{}\",", *text);
    expression_.emplace(*text, source_, geometry.dimension(), static_cast<bool>(options.image));
    if (expression_->is_constant()) constant_ = (*expression_)({});
    if (uses_grey()) image_ = options.image;
  } else if (const NdArray* array = value.array()) {
    array_ = *array;
    provenance_ = value.name();
    lay_out_array(options);
    provenance_ = ", from " + provenance_ + ",";
  } else if (const double* number = value.number()) {
    constant_ = *number;
  } else {
    throw InputError(source_, name_ + " is missing; give it a value");
  }
  if (constant_ && !std::isfinite(*constant_))
    refuse(*constant_, {}, {}, "must be a finite number");
}

void Sampler::lay_out_array(const SamplerOptions& options) {
  std::vector<std::string> accepted;
  for (const bool flat : {false, true}) {
    for (const bool on_nodes : {false, true}) {
      if ((flat && options.flat_axis < 0) || !(on_nodes ? options.on_nodes : options.on_cells))
        continue;
      Shape shape;
      Index stride = 1;
      strides_ = {};
      for (int d = 0; d < geometry_.dimension(); ++d) {
        if (flat && d == options.flat_axis) continue;
        shape.insert(shape.begin(), (on_nodes ? geometry_.nodes() : geometry_.cells())[d]);
        strides_.at(d) = stride;
        stride *= shape.front();
      }
      on_nodes_ = on_nodes;
      if (shape == array_.shape()) return;
      accepted.push_back(fmt::format("{} for the {}{}", describe_shape(shape),
                                     flat ? "side's " : "", on_nodes ? "nodes" : "cells"));
    }
  }
  throw InputError(source_,
                   fmt::format("{} has shape {}, but {} needs {}; arrays are {}", provenance_,
                               describe_shape(array_.shape()), name_, fmt::join(accepted, ", or "),
                               geometry_.dimension() == 2 ? "(y, x)" : "(z, y, x)"));
}

double Sampler::from_array(const Site& cell, const Point& local) const {
  const auto entry = [&](const Site& at) {
    return array_[at[0] * strides_[0] + at[1] * strides_[1] + at[2] * strides_[2]];
  };
  if (!on_nodes_) return entry(cell);
  double sum = 0;
  for (int corner = 0; corner < geometry_.lattice().corners(); ++corner) {
    const double weight = shape_function(geometry_.dimension(), corner, local);
    if (weight != 0) sum += weight * entry(corner_of(cell, corner));
  }
  return sum;
}

double Sampler::operator()(const Site& cell, const Point& local) {
  if (constant_) return *constant_;
  const double value = expression_
                           ? (*expression_)(geometry_.position(cell, local),
                                            image_ ? image_[offset_of(geometry_.cells(), cell)] : 0)
                           : from_array(cell, local);
  if (!std::isfinite(value)) refuse(value, cell, local, "must be a finite number");
  return value;
}

void Sampler::refuse(double value, const Site& cell, const Point& local,
                     const std::string& requirement) const {
  const std::string place =
      constant_ ? "" : " at " + geometry_.describe(geometry_.position(cell, local));
  const std::string shown = std::isnan(value) ? "NaN" : fmt::format("{}", value);
  throw InputError(source_,
                   fmt::format("{} = {}{}{} {}", name_, shown, place, provenance_, requirement));
}

}  // namespace fieldgrad
