// The features are each component's value, and for each pair of opposite taps its first and second
// difference. The taps' own values are so nearly equal that Adam would never tell them apart.
//
// Beyond a wall the fields are mirrored. Further features then hold, for each tap, that mirrored
// value and a one, and zero where the tap is inside. So any linear boundary condition is linear in
// the features.
#include "surrogate/dynamics/stencil.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"

namespace fieldgrad::ode {
namespace {

// They bring the differences of a field that is just resolved near to its own size.
constexpr double first_gain = 1, second_gain = 2;

struct Neighbour {
  Index point = 0;
  bool outside = false;
  /// In taps.
  double squared_distance = 0;
};

Neighbour neighbour_of(const StencilShape& shape, const Shape& state, Index point, Index tap) {
  Neighbour found;
  Index pitch = 1;
  for (std::size_t axis = shape.periodic.size(); axis-- > 0; tap /= shape.filter) {
    const Index extent = state[axis + 1], offset = tap % shape.filter - shape.filter / 2;
    Index place = point / pitch % extent + offset * shape.dilations[axis];
    if (shape.periodic[axis]) {
      place = (place + extent) % extent;
    } else if (place < 0 || place >= extent) {
      place = (place < 0 ? 0 : 2 * extent) - 1 - place;
      found.outside = true;
    }
    found.point += place * pitch;
    found.squared_distance += static_cast<double>(offset * offset);
    pitch *= extent;
  }
  return found;
}

}  // namespace

bool StencilShape::fits(const Shape& state) const {
  bool sound = filter > 0 && filter % 2 == 1 && state.size() == periodic.size() + 1 &&
               dilations.size() == periodic.size();
  for (std::size_t axis = 0; sound && axis < dilations.size(); ++axis)
    sound = dilations[axis] > 0 && dilations[axis] <= state[axis + 1] / filter;
  return sound;
}

Stencil::Stencil(const StencilShape& shape, const Shape& state, const Device& device) : points_(1) {
  Index taps = 1;
  for (std::size_t axis = 1; axis < state.size(); ++axis) {
    taps *= shape.filter;
    points_ *= state[axis];
  }
  const Index components = state[0];
  const bool walled = std::ranges::count(shape.periodic, false) > 0;
  features_ = taps * (walled ? 2 * components + 1 : components);
  std::vector<SparseMap::Entry> entries;
  std::vector<float> ones(walled ? features_ * points_ : 0);
  for (Index tap = 0; tap < taps; ++tap) {
    for (Index point = 0; point < points_; ++point) {
      const Neighbour own = neighbour_of(shape, state, point, tap);
      const Index opposite = neighbour_of(shape, state, point, taps - 1 - tap).point;
      const auto row = [&](Index group) { return (group * taps + tap) * points_ + point; };
      if (own.outside) ones[row(2 * components)] = 1;
      for (Index c = 0; c < components; ++c) {
        const auto add = [&](Index group, Index from, double factor) {
          entries.push_back({row(group), c * points_ + from, factor});
        };
        if (tap == taps / 2) {
          add(c, point, 1);
        } else if (tap < taps / 2) {
          const double gain = first_gain / std::sqrt(own.squared_distance);
          add(c, opposite, gain);
          add(c, own.point, -gain);
        } else {
          const double gain = second_gain / own.squared_distance;
          add(c, opposite, gain);
          add(c, own.point, gain);
          add(c, point, -2 * gain);
        }
        if (own.outside) add(components + c, own.point, 1);
      }
    }
  }
  map_ = {device, features_ * points_, components * points_, entries};
  if (walled) walls_ = Tensor::from(device, {{features_ * points_}, ones});
}

Var Stencil::operator()(const Var& y) const {
  const Index batch = y.shape()[0];
  const Var all = map_(reshape(y, {batch, y.size() / batch}));
  return reshape(walls_ ? all + walls_ : all, {batch, features_, points_});
}

}  // namespace fieldgrad::ode
