#include "model/unit_cell.hpp"

#include "model/voxel_model.hpp"

namespace fieldgrad {

UnitCell::UnitCell(Body whole, bool periodic)
    : body_(std::move(whole)),
      lattice_(periodic ? body_.geometry().periodic_lattice() : body_.geometry().lattice()),
      supports_(periodic ? Supports(body_.components()) : hold_sides(body_)) {
  spans_.back() = !body_.has_voids();
  if (!body_.has_voids()) return;
  const Connectivity connectivity(body_);
  std::vector<bool> kept = supported_parts(body_, connectivity, supports_);
  if (periodic) {
    const std::vector<Connectivity::Repeat> repeats = connectivity.repeats(true);
    for (std::size_t part = 0; part < repeats.size(); ++part) {
      kept[part] = repeats[part].endless != 0;
      spans_.at(repeats[part].endless) = true;
    }
  } else {
    spans_.back() = !supports_[0].empty();
  }
  leave_out_parts(body_, connectivity, kept);
}

bool UnitCell::resists(int i, int j) const {
  const unsigned needed = 1U << i | 1U << j;
  for (unsigned axes = 0; axes < spans_.size(); ++axes) {
    if (spans_.at(axes) && (axes & needed) == needed) return true;
  }
  return false;
}

}  // namespace fieldgrad
