#include "model/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/notes.hpp"
#include "model/rows.hpp"
#include "model/sampler.hpp"

namespace fieldgrad {
namespace {

constexpr std::array<std::string_view, 6> side_names{"xmin", "xmax", "ymin",
                                                     "ymax", "zmin", "zmax"};

void unite(std::vector<Index>& nodes, const std::vector<Index>& more) {
  std::vector<Index> both;
  both.reserve(nodes.size() + more.size());
  std::ranges::set_union(nodes, more, std::back_inserter(both));
  nodes = std::move(both);
}

}  // namespace

Selected::Selected(const Selection& selection, const std::string& key, const Sources& sources,
                   const Body& body)
    : body_(body) {
  const auto names = std::span(side_names).first(2 * body.geometry().dimension());
  const std::string choices =
      fmt::format("{}, all, or {{ where = \"...\" }}", fmt::join(names, ", "));
  if (!selection) throw InputError(sources(key), "on is missing; give one of " + choices);
  for (const std::string& name : selection.sides) {
    const auto found = std::ranges::find(names, name);
    if (name == "all") {
      add_condition("1", key, sources);
    } else if (found == names.end()) {
      throw InputError(sources(key),
                       fmt::format("on = \"{}\" is no side of this grid; use {}", name, choices));
    } else if (const auto side = static_cast<int>(found - names.begin());
               std::ranges::count(sides_, side) == 0) {
      add_side(side);
    }
  }
  if (!selection.condition.empty()) add_condition(selection.condition, key, sources);
  if (selection.mask) add_condition({selection.mask, "the mask"}, key, sources);
  if (!nodes_.empty()) return;

  const std::string stated = as_stated(selection);
  if (body.cells_left_out() > 0) {
    throw InputError(sources(key),
                     stated +
                         " matches no node of supported material; any material there is "
                         "free to move in every direction, since nothing joins it to a [[fix]]");
  }
  throw InputError(
      sources(key),
      fmt::format(
          "{} matches no node that touches material; the grid spans {}, with nodes {:.13g} apart",
          stated, body.geometry().describe_extent(),
          fmt::join(body.geometry().grid().spacing, " by ")));
}

void Selected::add_side(int side) {
  sides_.push_back(side);
  const Extents all = body_.geometry().nodes();
  Site first{};
  Site last{all.x, all.y, all.z};
  first.at(side / 2) = side % 2 == 0 ? 0 : all[side / 2] - 1;
  last.at(side / 2) = first.at(side / 2) + 1;
  std::vector<Index> found;
  for (int z = first[2]; z < last[2]; ++z) {
    for (int y = first[1]; y < last[1]; ++y) {
      for (int x = first[0]; x < last[0]; ++x) {
        if (body_.touches_material({x, y, z})) found.push_back(all.at(x, y, z));
      }
    }
  }
  unite(nodes_, found);
}

void Selected::add_condition(const Value& condition, const std::string& key,
                             const Sources& sources) {
  conditional_ = true;
  const Sampler shared(condition, key + (condition.array() != nullptr ? "" : ".where"), sources,
                       body_.geometry(), {.on_cells = false});
  std::vector<std::vector<Index>> of_block(count_row_blocks(body_.geometry().nodes()));
  in_row_blocks(body_.host(), body_.geometry().nodes(), [&](const Rows& rows) {
    Sampler holds = shared;
    rows.each([&](const Site& site, Index node) {
      if (holds(site) != 0 && body_.touches_material(site)) of_block[rows.block].push_back(node);
    });
  });
  std::vector<Index> found;
  for (const std::vector<Index>& part : of_block)
    found.insert(found.end(), part.begin(), part.end());
  unite(nodes_, found);
}

Index Selected::place_of(Index node) const {
  const auto found = std::ranges::lower_bound(nodes_, node);
  return found != nodes_.end() && *found == node ? found - nodes_.begin() : -1;
}

bool Selected::is_selected(const Face& face) const {
  const Lattice& lattice = body_.geometry().lattice();
  if (!conditional_) {
    // Two opposite sides of a thin grid hold all the nodes of the other sides, but not their faces.
    return face.cell.at(face.axis) == (face.upper ? lattice.cells[face.axis] - 1 : 0) &&
           std::ranges::count(sides_, 2 * face.axis + static_cast<int>(face.upper)) > 0;
  }
  for (int corner = 0; corner < lattice.corners(); ++corner) {
    if (face.has(corner) && place_of(offset_of(lattice.nodes, corner_of(face.cell, corner))) < 0)
      return false;
  }
  return true;
}

std::vector<Face> Selected::faces() const {
  std::vector<Face> faces;
  for (const Index node : nodes_) {
    // Each face is met at its lowest corner, which is also that of the cell above it.
    const Site above = site_of(body_.geometry().nodes(), node);
    for (int axis = 0; axis < body_.geometry().dimension(); ++axis) {
      const Site below = cell_with_corner(above, 1 << axis);
      const bool upper = body_.is_solid(below);
      if (upper == body_.is_solid(above)) continue;
      const Face face{upper ? below : above, axis, upper};
      if (is_selected(face)) faces.push_back(face);
    }
  }
  return faces;
}

}  // namespace fieldgrad
