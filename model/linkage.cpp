#include "model/linkage.hpp"

#include <fmt/format.h>

#include <Eigen/SparseCholesky>
#include <map>
#include <set>
#include <utility>

#include "kernels/text.hpp"
#include "model/disjoint_sets.hpp"

namespace fieldgrad {
namespace {

// Beyond this a cluster's factorisation could cost more than the solve, which then decides.
constexpr std::size_t most_pieces_analysed = 4000;
// Relative to the diagonal. Modes softer than this count as mechanisms.
constexpr double mechanism_shift = 1e-10;

struct Piece {
  Site origin{};
  Index cells = 0;
  int part = 0;
  Restraint restraint;  // By supports, and by the pieces that are held.
  bool held = false;
  std::vector<int> joints;
};

// Pieces that are not held, and that are joined to each other.
struct Cluster {
  std::vector<int> pieces;
  std::map<Index, int> nodes;  // Those that no held piece has, with a piece of each.
  std::set<Index> anchors;
};

// The body as rigid pieces with ball joints between them.
class Linkage {
 public:
  Linkage(const Body& body, const Connectivity& connectivity, Connectivity::Pieces found)
      : body_(body),
        lattice_(body.geometry().lattice()),
        connectivity_(connectivity),
        found_(std::move(found)),
        pieces_(found_.count) {
    connectivity.for_each_run([&](int run, const Site& first, int length) {
      Piece& piece = pieces_[found_.of_run[run]];
      if (piece.cells == 0) piece.origin = first;
      piece.cells += length;
      piece.part = connectivity.part_of(run);
      piece.held = !body.is_solid(first);  // It was left out, and needs no thought.
    });
    for (int j = 0; j < std::ssize(found_.joints); ++j) {
      for (const int piece : found_.joints[j].pieces) pieces_[piece].joints.push_back(j);
    }
  }

  void apply(const Supports& supports) {
    for (int c = 0; c < body_.components(); ++c) {
      for (const Prescribed& entry : supports[c]) {
        const Site node = site_of(lattice_.nodes, entry.node);
        int last = -1;
        for_each_piece_at(node, [&](int piece) {
          if (std::exchange(last, piece) != piece)
            pieces_[piece].restraint.forbid(probe_of(piece, node, c));
        });
      }
    }
  }

  // A whole part's free motions are dealt with elsewhere, so its largest piece is denied them.
  void apply(const FreeMotions& free_motions) {
    std::vector<int> largest(connectivity_.parts(), -1);
    for (int p = 0; p < found_.count; ++p) {
      int& best = largest[pieces_[p].part];
      if (best < 0 || pieces_[p].cells > pieces_[best].cells) best = p;
    }
    for (const FreeMotions::Part& part : free_motions.parts()) {
      Piece& piece = pieces_[largest[part.index]];
      for (Index m = 0; m < part.motions.cols(); ++m) {
        piece.restraint.forbid(
            about(part.motions.col(m), lever(lattice_, part.origin, piece.origin)));
      }
    }
  }

  // A piece is held if its supports, and its joints with held pieces, stop all of its motions.
  void spread_holding() {
    std::vector<int> waiting(found_.count);
    std::iota(waiting.begin(), waiting.end(), 0);
    std::vector<bool> is_waiting(found_.count, true);
    while (!waiting.empty()) {
      const int p = waiting.back();
      waiting.pop_back();
      is_waiting[p] = false;
      if (pieces_[p].held || pieces_[p].restraint.free_motions(body_.components()).cols() > 0)
        continue;
      pieces_[p].held = true;
      for (const int j : pieces_[p].joints) {
        const int other = across(j, p);
        for_each_tie(j, [&](const Site& node, int c) {
          pieces_[other].restraint.forbid(probe_of(other, node, c));
        });
        if (!is_waiting[other]) waiting.push_back(other);
        is_waiting[other] = true;
      }
    }
  }

  std::map<int, Cluster> loose_clusters() const {
    DisjointSets sets(found_.count);
    for (const Connectivity::Joint& joint : found_.joints) {
      if (!pieces_[joint.pieces[0]].held && !pieces_[joint.pieces[1]].held)
        sets.join(joint.pieces[0], joint.pieces[1]);
    }
    std::map<int, Cluster> clusters;
    for (int p = 0; p < found_.count; ++p) {
      if (!pieces_[p].held) clusters[sets.find(p)].pieces.push_back(p);
    }
    connectivity_.for_each_run([&](int run, const Site& first, int length) {
      const int piece = found_.of_run[run];
      if (pieces_[piece].held) return;
      Cluster& cluster = clusters[sets.find(piece)];
      for (int corner = 0; corner < lattice_.corners(); corner += 2) {
        for (Site node = corner_of(first, corner); node[0] <= first[0] + length; ++node[0]) {
          bool anchored = false;
          for_each_piece_at(node, [&](int other) { anchored = anchored || pieces_[other].held; });
          if (anchored) {
            cluster.anchors.insert(offset_of(lattice_.nodes, node));
          } else {
            cluster.nodes.emplace(offset_of(lattice_.nodes, node), piece);
          }
        }
      }
    });
    return clusters;
  }

  // The piece that the loads would swing most, or -1 if the cluster bears them. With G the Gram
  // matrix of all ties and s a small shift, (s (G + s)^-1)^2 keeps only the mechanisms.
  int driven_piece(const Cluster& cluster, const Array<double>& loads) const {
    const auto slot = [&](int piece) {
      return 6 * (std::ranges::lower_bound(cluster.pieces, piece) - cluster.pieces.begin());
    };
    const Index size = 6 * std::ssize(cluster.pieces);
    Eigen::VectorXd forces = Eigen::VectorXd::Zero(size);
    Eigen::VectorXd gross = forces;
    for (const auto& [node, piece] : cluster.nodes) {
      for (int c = 0; c < body_.components(); ++c) {
        const Motion force = loads[c * lattice_.nodes.count() + node] *
                             probe_of(piece, site_of(lattice_.nodes, node), c);
        forces.segment<6>(slot(piece)) += force;
        gross.segment<6>(slot(piece)) += force.cwiseAbs();
      }
    }
    std::vector<Eigen::Triplet<double>> entries;
    const auto add = [&](int a, int b, const Gram& block) {
      for (int n = 0; n < 36; ++n)
        entries.emplace_back(slot(a) + n / 6, slot(b) + n % 6, block(n / 6, n % 6));
    };
    for (const int p : cluster.pieces) {
      Gram own = pieces_[p].restraint.gram();
      for (const int j : pieces_[p].joints) {
        const int other = across(j, p);
        if (pieces_[other].held) continue;
        Gram coupling = Gram::Zero();
        for_each_tie(j, [&](const Site& node, int c) {
          own += probe_of(p, node, c) * probe_of(p, node, c).transpose();
          coupling -= probe_of(p, node, c) * probe_of(other, node, c).transpose();
        });
        add(p, other, coupling);
      }
      add(p, p, own);
    }
    Eigen::SparseMatrix<double> gram(size, size);
    gram.setFromTriplets(entries.begin(), entries.end());
    const Eigen::VectorXd scale = gram.diagonal().cwiseMax(1).cwiseSqrt().cwiseInverse();
    Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factor;
    factor.setShift(mechanism_shift).compute(scale.asDiagonal() * gram * scale.asDiagonal());
    Eigen::VectorXd swing = scale.cwiseProduct(forces);
    for (int pass = 0; pass < 2; ++pass) swing = mechanism_shift * factor.solve(swing).eval();
    Index most = 0;
    const bool driven =
        swing.cwiseAbs().maxCoeff(&most) > mechanism_shift * scale.cwiseProduct(gross).norm();
    return driven ? cluster.pieces[most / 6] : -1;
  }

  const Piece& piece(int index) const { return pieces_[index]; }

 private:
  Motion probe_of(int piece, const Site& node, int component) const {
    return probe(lever(lattice_, pieces_[piece].origin, node), component);
  }

  int across(int joint, int piece) const {
    return found_.joints[joint].pieces[0] + found_.joints[joint].pieces[1] - piece;
  }

  template <class Visit>
  void for_each_tie(int joint, const Visit& visit) const {
    for (const Site& end : found_.joints[joint].ends) {
      for (int c = 0; c < body_.components(); ++c) visit(end, c);
    }
  }

  template <class Visit>
  void for_each_piece_at(const Site& node, const Visit& visit) const {
    for (int corner = 0; corner < lattice_.corners(); ++corner) {
      if (const int run = connectivity_.run_at(cell_with_corner(node, corner)); run >= 0)
        visit(found_.of_run[run]);
    }
  }

  const Body& body_;
  const Lattice& lattice_;
  const Connectivity& connectivity_;
  Connectivity::Pieces found_;
  std::vector<Piece> pieces_;
};

void move_to_anchors(const Cluster& cluster, const Array<double>& loads, Index volume) {
  for (Index offset = 0; offset < loads.size(); offset += volume) {
    double total = 0;
    for (const auto& [node, piece] : cluster.nodes)
      total += std::exchange(loads[offset + node], 0.0);
    for (const Index node : cluster.anchors)
      loads[offset + node] += total / static_cast<double>(cluster.anchors.size());
  }
}

}  // namespace

int settle_hanging_pieces(NodalLoads& loads, double all_loads, const Body& body,
                          const Connectivity& connectivity, const Supports& supports,
                          const FreeMotions& free_motions, const Sources& sources) {
  Connectivity::Pieces found = connectivity.find_pieces();
  if (found.joints.empty()) return 0;
  Linkage linkage(body, connectivity, std::move(found));
  linkage.apply(supports);
  linkage.apply(free_motions);
  linkage.spread_holding();

  const Geometry& geometry = body.geometry();
  const Index volume = geometry.nodes().count();
  int moved = 0;
  for (const auto& [root, cluster] : linkage.loose_clusters()) {
    loads.make_dense(body.host(), body.components() * volume);
    double size = 0;
    for (const auto& [node, piece] : cluster.nodes) {
      for (int c = 0; c < body.components(); ++c) size += std::abs(loads.dense[c * volume + node]);
    }
    if (size == 0 || cluster.pieces.size() > most_pieces_analysed) continue;
    const int driven = linkage.driven_piece(cluster, loads.dense);
    if (driven < 0) continue;
    if (size > fragment_share * all_loads) {
      const Piece& piece = linkage.piece(driven);
      const std::string others =
          cluster.pieces.size() == 1
              ? ""
              : fmt::format(", with {} joined to it,",
                            counted(cluster.pieces.size() - 1, "loose piece"));
      throw InputError(
          sources("load"),
          fmt::format(
              "the piece of {} at {}{} is free to move under {:.3g}% of all loads: it hangs on "
              "edges or corners "
              "alone, and can swing about them; join it by faces, support it, or make it void",
              counted(piece.cells, "cell"),
              geometry.describe(geometry.position(piece.origin, cell_centre)), others,
              100 * size / all_loads));
    }
    move_to_anchors(cluster, loads.dense, volume);
    ++moved;
  }
  return moved;
}

}  // namespace fieldgrad
