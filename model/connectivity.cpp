#include "model/connectivity.hpp"

#include <climits>

#include "model/disjoint_sets.hpp"
#include "model/rows.hpp"

namespace fieldgrad {
namespace {

constexpr int planes_per_block = 16;

bool share_a_face(const Connectivity::Run& a, const Connectivity::Run& b, int dy, int dz) {
  return (dy == 0 || dz == 0) && a.first < b.last && b.first < a.last;
}

// Union-find on the parts of a repeating grid, which also knows which copy of a part joins its
// root.
class Tiles {
 public:
  explicit Tiles(int parts) : parent_(parts), shift_(parts), endless_(parts) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  // Part a touches the copy of part b that is `shift` periods away.
  void join(int a, int b, Site shift) {
    const int root_a = find(a);
    const int root_b = find(b);
    for (int d = 0; d < 3; ++d) shift.at(d) += shift_[a].at(d) - shift_[b].at(d);
    if (root_a == root_b) {
      for (int d = 0; d < 3; ++d) endless_[root_a] |= shift.at(d) != 0 ? 1U << d : 0;
      return;
    }
    parent_[root_b] = root_a;
    shift_[root_b] = shift;
    endless_[root_a] |= endless_[root_b];
  }

  Connectivity::Repeat repeat(int part) {
    const int root = find(part);
    return {root, shift_[part], endless_[root]};
  }

 private:
  // Leaves the part's shift relative to the root.
  int find(int part) {
    path_.clear();
    for (; parent_[part] != part; part = parent_[part]) path_.push_back(part);
    for (std::size_t n = path_.size(); n-- > 0;) {
      const int item = path_[n];
      for (int d = 0; d < 3; ++d) shift_[item].at(d) += shift_[parent_[item]].at(d);
      parent_[item] = part;
    }
    return part;
  }

  std::vector<int> parent_, path_;
  std::vector<Site> shift_;
  std::vector<unsigned> endless_;
};

}  // namespace

Connectivity::Connectivity(Device host, const Lattice& lattice, const PhaseIndex* phase,
                           const char* marked)
    : host_(std::move(host)),
      cells_(lattice.cells),
      dimension_(lattice.dimension),
      row_starts_(Index{cells_.y} * cells_.z + 1) {
  std::vector<std::vector<Run>> of_block(count_row_blocks(cells_));
  in_row_blocks(host_, cells_, [&](const Rows& rows) {
    std::vector<Run> found;
    std::vector<int> edges(cells_.x + 2);
    for (Index row = rows.first; row < rows.last; ++row) {
      // Without a branch on each cell, which a porous image would mispredict.
      int count = 0;
      const PhaseIndex* phases = phase + row * cells_.x;
      for (int x = 0, end = cells_.x; x < end; ++x) {
        edges[count] = x;
        count += static_cast<int>(marked[phases[x]] != 0) ^ (count & 1);
      }
      edges[count] = cells_.x;
      for (int n = 0; n < count; n += 2) found.push_back({edges[n], edges[n + 1]});
      row_starts_[row + 1] = (count + 1) / 2;
    }
    of_block[rows.block] = std::move(found);
  });
  for (const std::vector<Run>& found : of_block)
    runs_.insert(runs_.end(), found.begin(), found.end());
  if (runs_.size() > INT_MAX)
    throw ResourceError(
        "the image changes between void and solid more than 4 billion times, which is the limit");
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());

  part_of_run_ = components(false, parts_);
  cells_of_part_.resize(parts_);
  for (std::size_t run = 0; run < runs_.size(); ++run)
    cells_of_part_[part_of_run_[run]] += runs_[run].last - runs_[run].first;
}

template <class Visit>
void Connectivity::for_each_contact(int first, int last, bool within, const Visit& visit) const {
  constexpr std::array<std::array<int, 2>, 4> earlier{{{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};
  for (int z = first; z < (within ? last : first + 1); ++z) {
    for (int y = 0; y < cells_.y; ++y) {
      for (const auto [dy, dz] : earlier) {
        if (y + dy < 0 || y + dy >= cells_.y || z + dz < 0 || (z + dz >= first) != within) continue;
        const int* row = &row_starts_[Index{z} * cells_.y + y];
        const int* other = row + Index{dz} * cells_.y + dy;
        for (int a = row[0], b = other[0]; a < row[1] && b < other[1];) {
          if (runs_[a].first <= runs_[b].last && runs_[b].first <= runs_[a].last)
            visit(a, b, y, z, dy, dz);
          ++(runs_[a].last < runs_[b].last ? a : b);
        }
      }
    }
  }
}

std::vector<int> Connectivity::components(bool by_face, int& count) const {
  DisjointSets sets(std::ssize(runs_));
  const auto join = [&](int a, int b, int /*y*/, int /*z*/, int dy, int dz) {
    if (!by_face || share_a_face(runs_[a], runs_[b], dy, dz)) sets.join(a, b);
  };
  cpu::in_blocks(cpu::backend_of(host_), cells_.z, planes_per_block, [&](Index first, Index last) {
    for_each_contact(static_cast<int>(first), static_cast<int>(last), true, join);
  });
  for (int z = planes_per_block; z < cells_.z; z += planes_per_block)
    for_each_contact(z, z + 1, false, join);
  return std::move(sets).numbered(count);
}

int Connectivity::run_at(const Site& cell) const {
  if (cell[1] < 0 || cell[1] >= cells_.y || cell[2] < 0 || cell[2] >= cells_.z) return -1;
  const int* row = &row_starts_[Index{cell[2]} * cells_.y + cell[1]];
  const std::span runs(runs_.data() + row[0], runs_.data() + row[1]);
  const auto found = std::ranges::upper_bound(runs, cell[0], {}, &Run::last);
  return found != runs.end() && found->first <= cell[0] ? static_cast<int>(&*found - runs_.data())
                                                        : -1;
}

int Connectivity::part_at(const Site& node) const {
  for (int corner = 0; corner < 1 << dimension_; ++corner) {
    if (const int run = run_at(cell_with_corner(node, corner)); run >= 0) return part_of_run_[run];
  }
  return -1;
}

void Connectivity::for_each_node_run(
    bool periodic, const std::function<void(int, const Site&, int, const Site&)>& visit) const {
  struct Span {
    int first, last, part;  // The nodes [first, last].
    Site periods;
  };
  const int extra = periodic ? 0 : 1;
  const Extents nodes{cells_.x + extra, cells_.y + extra, dimension_ == 3 ? cells_.z + extra : 1};
  std::vector<Span> spans;
  for (Index offset = 0; offset < nodes.count(); offset += nodes.x) {
    const Site node = site_of(nodes, offset);
    spans.clear();
    for (int corner = 0; corner < 1 << dimension_; corner += 2) {
      const Site cell = cell_with_corner(node, corner);
      const Site periods{0, cell[1] < 0 ? 1 : 0, cell[2] < 0 ? 1 : 0};
      const int y = cell[1] + periods[1] * nodes.y;
      const int z = cell[2] + periods[2] * nodes.z;
      if (y == cells_.y || z == cells_.z) continue;
      const int* row = &row_starts_[Index{z} * cells_.y + y];
      for (int run = row[0]; run < row[1]; ++run) {
        spans.push_back(
            {runs_[run].first, std::min(runs_[run].last, nodes.x - 1), part_of_run_[run], periods});
        if (runs_[run].last == nodes.x)
          spans.push_back({0, 0, part_of_run_[run], {1, periods[1], periods[2]}});
      }
    }
    std::ranges::sort(spans, {}, &Span::first);
    for (std::size_t n = 0; n < spans.size();) {
      Span merged = spans[n];
      for (; n < spans.size() && spans[n].first <= merged.last; ++n)
        merged.last = std::max(merged.last, spans[n].last);
      visit(merged.part, {merged.first, node[1], node[2]}, merged.last - merged.first + 1,
            merged.periods);
    }
  }
}

Connectivity::Pieces Connectivity::find_pieces() const {
  Pieces pieces;
  pieces.of_run = components(true, pieces.count);
  if (pieces.count == parts_) return pieces;
  for_each_contact(0, cells_.z, true, [&](int a, int b, int y, int z, int dy, int dz) {
    if (pieces.of_run[a] == pieces.of_run[b]) return;
    const Site low{std::max(runs_[a].first, runs_[b].first), y + (dy > 0), z};
    const Site high{std::min(runs_[a].last, runs_[b].last), y + (dy >= 0),
                    z + (dz == 0 && dimension_ == 3)};
    pieces.joints.push_back({{pieces.of_run[a], pieces.of_run[b]}, {low, high}});
  });
  return pieces;
}

std::vector<Connectivity::Repeat> Connectivity::repeats(bool periodic) const {
  Tiles tiles(parts_);
  for (Index row = 0; periodic && row < Index{cells_.y} * cells_.z; ++row) {
    Site node = site_of(cells_, row * cells_.x);
    const bool on_side = node[1] == 0 || (dimension_ == 3 && node[2] == 0);
    for (; node[0] < (on_side ? cells_.x : 1); ++node[0]) {
      // The nodes that periodicity makes one: this, and its images on the upper sides.
      int first_part = -1;
      Site first_image{};
      for (int corner = 0; corner < 1 << dimension_; ++corner) {
        const Site image = corner_of({}, corner);
        if (image[0] * node[0] + image[1] * node[1] + image[2] * node[2] != 0) continue;
        const int part = part_at({node[0] + image[0] * cells_.x, node[1] + image[1] * cells_.y,
                                  node[2] + image[2] * cells_.z});
        if (part < 0) continue;
        if (first_part < 0) {
          first_part = part;
          first_image = image;
        }
        tiles.join(
            first_part, part,
            {first_image[0] - image[0], first_image[1] - image[1], first_image[2] - image[2]});
      }
    }
  }
  std::vector<Repeat> all(parts_);
  for (int part = 0; part < parts_; ++part) all[part] = tiles.repeat(part);
  return all;
}

}  // namespace fieldgrad
