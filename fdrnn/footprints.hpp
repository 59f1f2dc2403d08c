// The nodes that a source drives, or a receiver hears.
#pragma once

#include <functional>
#include <set>

#include "fdrnn/smoothness.hpp"

namespace fieldgrad {

/// A position between nodes takes a Kaiser-windowed sinc of four to each side (Hicks, 2002). For a
/// pressure that is folded back at sides. Where it would reach past a solid's side, into a void or
/// across a fluid's shore, a polynomial through the nearest nodes on its own side takes its place.
class Footprints {
 public:
  using Node = std::array<int, 3>;
  using Add = std::function<void(int component, const Node& node, double weight)>;

  /// It keeps references to all.
  Footprints(const PointGrid& grid, const WaveLattice& lattice, const WaveMedium& medium,
             const Smoothness& smoothness);

  /// Each returns false for a box that lies in a void. `direction` has a factor for each component.
  bool along(const std::vector<double>& position, const std::vector<double>& size,
             const std::vector<double>& direction, const Add& add) const;
  /// Of the divergence, as the cell takes it: so an explosion sends no shear wave.
  bool divergence(const std::vector<double>& position, const std::vector<double>& size,
                  const Add& add) const;

 private:
  using Place = std::array<double, 3>;
  using Weights = std::map<int, double>;
  using AddNode = std::function<void(const Node&, double)>;

  bool spread(const std::vector<double>& position, const std::vector<double>& size, int halves,
              const AddNode& add) const;
  std::array<int, 2> range_of(int axis, int halves) const;
  Weights polynomial(int axis, int halves, double at, int reach) const;
  Weights weights_along(int axis, int halves, double centre, double size) const;
  /// Of a point: 0 for an indicator up to `least`, 1 for a fluid and else 2.
  int kind_of(const Node& point, double least) const;
  std::set<Node> piece_around(const Place& at, double least) const;
  bool beside_break(const Place& at, int halves, double least, std::map<Node, double>& sums) const;

  const PointGrid& grid_;
  const WaveLattice& lattice_;
  const Smoothness& smoothness_;
  // Either may be null.
  const double *indicator_, *vs_;
};

}  // namespace fieldgrad
