// A problem's value on all combinations of some stations, which are far too many to list.
#pragma once

#include "hidenn/separated/interval.hpp"
#include "hidenn/separated/line.hpp"
#include "model/sampler.hpp"

namespace fieldgrad::separated {

/// What every value of a problem is read against.
struct Setting {
  const Problem& problem;
  Geometry geometry;
  std::vector<std::string> parameters;
};

/// Along each axis, a part of the stations as a node of the tree that halves them: 1 is all, and
/// 2n and 2n + 1 are the halves of n.
using Box = Place;

/// The first station of a part, and one past its last.
std::array<int, 2> ends_of(int part, Index stations);

/// What a quantity may do within a box, by interval arithmetic.
struct Spread {
  /// The greatest width of any step, over its width in the whole; and of those along one axis.
  double greatest = 0;
  std::array<double, std::tuple_size_v<Place>> along{};
  /// Whether a comparison between several axes may go either way.
  bool undecided = false;
};

/// The largest parts of a formula that depend on one axis alone are tabulated at every station.
class Quantity {
 public:
  /// `key` is as for Sources. Throws InputError.
  Quantity(const Value& value, const std::string& key, const Setting& setting,
           std::vector<Stations> stations, const SamplerOptions& options = {});

  /// Throws InputError if it is not finite.
  double operator()(const Place& place) const;
  [[noreturn]] void refuse(double value, const Place& place, const std::string& requirement) const;

  /// If so, no sample can stand for the rest.
  bool has_array() const { return static_cast<bool>(array_); }
  /// Mixes into each station's entry all that the quantity takes from it.
  void sign(int axis, std::vector<std::uint64_t>& signatures) const;
  Spread spread(const Box& box) const;

  /// The nodes at, or on both sides of, each place where a comparison along this axis switches.
  const std::vector<Index>& jump_nodes(int axis) const { return jump_nodes_[axis]; }
  /// Whether it has a jump that does not lie across one axis.
  bool has_oblique_jump() const;

 private:
  struct Node {
    Expression::Step step{};
    /// If it is tabulated: its axis, its values, and their range in each part of the stations.
    int axis = -1;
    std::vector<double> table{};
    std::vector<Interval> ranges{};
    double whole_width = 0;
  };

  void compile(const Expression& expression);
  void fold(Expression::Step step);
  void tabulate_ranges(Node& node) const;
  double from_array(const Place& place) const;
  /// Calls `visit` with each node and its range.
  template <class Visit>
  void enclose_nodes(const Box& box, const Visit& visit) const;

  const Setting* setting_;
  std::string key_, text_;
  std::vector<Stations> stations_;
  std::vector<Node> nodes_;
  std::vector<std::vector<Index>> jump_nodes_;
  NdArray array_;
  mutable std::optional<Sampler> sampler_;
  mutable std::vector<double> stack_;
  mutable std::vector<Interval> intervals_;
};

}  // namespace fieldgrad::separated
