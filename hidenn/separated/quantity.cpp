#include "hidenn/separated/quantity.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace fieldgrad::separated {
namespace {

// One step of splitmix64.
std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  hash = (hash ^ more) + 0x9e3779b97f4a7c15U;
  hash = (hash ^ hash >> 30U) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ hash >> 27U) * 0x94d049bb133111ebU;
  return hash ^ hash >> 31U;
}

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

}  // namespace

std::array<int, 2> ends_of(int part, Index stations) {
  const int level = std::bit_width(static_cast<unsigned>(part)) - 1;
  const Index within = part - (1 << level);
  return {static_cast<int>(within * stations >> level),
          static_cast<int>((within + 1) * stations >> level)};
}

Quantity::Quantity(const Value& value, const std::string& key, const Setting& setting,
                   std::vector<Stations> stations, const SamplerOptions& options)
    : setting_(&setting), key_(key), stations_(std::move(stations)), jump_nodes_(stations_.size()) {
  const Sources& sources = setting.problem.sources;
  if (const std::string* text = value.expression()) {
    text_ = *text;
    const Expression expression(*text, sources(key), setting.geometry.dimension(),
                                static_cast<bool>(options.image), setting.parameters);
    if (expression.uses("grey")) {
      array_ = options.image;
      sampler_.emplace(array_, key, sources, setting.geometry);
    }
    compile(expression);
  } else {
    sampler_.emplace(value, key, sources, setting.geometry, options);
    if (value.array() != nullptr) array_ = *value.array();
    nodes_.emplace_back();
  }
  stack_.resize(nodes_.size());
  if (has_array() || sampler_) return;
  for (Node& node : nodes_) tabulate_ranges(node);
  Box whole;
  whole.fill(1);
  enclose_nodes(whole, [this](const Node& node, const Interval& range) {
    nodes_[&node - nodes_.data()].whole_width = range.width();
  });
}

void Quantity::compile(const Expression& expression) {
  const std::vector<std::string>& names = setting_->parameters;
  for (Expression::Step& step : expression.steps()) {
    if (step.value || step.name == "grey") {
      fold(std::move(step));
      continue;
    }
    const auto parameter = std::ranges::find(names, step.name);
    Node& node = nodes_.emplace_back();
    node.axis = parameter == names.end()
                    ? step.name[0] - 'x'
                    : setting_->geometry.dimension() + static_cast<int>(parameter - names.begin());
    for (const Station& station : stations_[node.axis]) node.table.push_back(station.position);
  }
}

// A step whose arguments are numbers, or tables along one axis, takes their place.
void Quantity::fold(Expression::Step step) {
  const std::span<const Node> arguments = std::span(nodes_).last(step.arguments);
  Node folded;
  bool foldable = static_cast<bool>(step.value);
  for (const Node& argument : arguments) {
    foldable = foldable && !argument.table.empty() &&
               (argument.axis < 0 || folded.axis < 0 || argument.axis == folded.axis);
    folded.axis = std::max(folded.axis, argument.axis);
  }
  if (!foldable) {
    nodes_.push_back({std::move(step)});
    return;
  }
  std::vector<double> given(arguments.size());
  folded.table.resize(folded.axis < 0 ? 1 : stations_[folded.axis].size());
  const bool can_jump = jumps(step);
  for (std::size_t s = 0; s < folded.table.size(); ++s) {
    for (std::size_t n = 0; n < given.size(); ++n)
      given[n] = arguments[n].table[arguments[n].axis < 0 ? 0 : s];
    folded.table[s] = step.value(given.data());
    if (s == 0 || !can_jump || folded.table[s] == folded.table[s - 1]) continue;
    const Stations& along = stations_[folded.axis];
    jump_nodes_[folded.axis].push_back(along[s].cell);
    if (along[s].cell == along[s - 1].cell) jump_nodes_[folded.axis].push_back(along[s].cell + 1);
  }
  nodes_.resize(nodes_.size() - arguments.size());
  nodes_.push_back(std::move(folded));
}

void Quantity::tabulate_ranges(Node& node) const {
  if (node.table.empty()) return;
  node.ranges.resize(2 * std::bit_ceil(node.table.size()));
  for (int part = static_cast<int>(node.ranges.size()) - 1; part > 0; --part) {
    const auto [first, end] = ends_of(part, std::ssize(node.table));
    if (end - first == 1) {
      const double value = node.table[first];
      node.ranges[part] = std::isnan(value) ? Interval{} : Interval{value, value};
    } else if (end - first > 1) {
      const Interval& a = node.ranges[2 * part];
      const Interval& b = node.ranges[2 * part + 1];
      node.ranges[part] = {std::min(a.low, b.low), std::max(a.high, b.high)};
    }
  }
}

double Quantity::from_array(const Place& place) const {
  Site cell{};
  Point local{};
  for (int d = 0; d < setting_->geometry.dimension(); ++d) {
    cell[d] = static_cast<int>(stations_[d][place[d]].cell);
    local[d] = stations_[d][place[d]].local;
  }
  return (*sampler_)(cell, local);
}

double Quantity::operator()(const Place& place) const {
  double* top = stack_.data();
  for (const Node& node : nodes_) {
    top -= node.step.arguments;
    *top = !node.table.empty() ? node.table[node.axis < 0 ? 0 : place[node.axis]]
           : node.step.value   ? node.step.value(top)
                               : from_array(place);
    ++top;
  }
  if (!std::isfinite(stack_[0])) refuse(stack_[0], place, "must be a finite number");
  return stack_[0];
}

void Quantity::refuse(double value, const Place& place, const std::string& requirement) const {
  std::string where;
  if (!text_.empty() || has_array()) {
    const int dimension = setting_->geometry.dimension();
    Point point{};
    for (int d = 0; d < dimension; ++d) point.at(d) = stations_[d][place.at(d)].position;
    where = " at " + setting_->geometry.describe(point);
    for (int d = dimension; d < std::ssize(stations_); ++d)
      where += fmt::format(", {} = {:.6g}", setting_->parameters[d - dimension],
                           stations_[d][place.at(d)].position);
    if (!text_.empty()) where += fmt::format(", from \"{}\",", text_);
  }
  throw InputError(
      setting_->problem.sources(key_),
      fmt::format("{} = {}{} {}", key_.substr(key_.rfind('.') + 1), value, where, requirement));
}

void Quantity::sign(int axis, std::vector<std::uint64_t>& signatures) const {
  for (const Node& node : nodes_) {
    for (std::size_t s = 0; node.axis == axis && s < signatures.size(); ++s)
      signatures[s] = mixed(signatures[s], bits_of(node.table[s]));
  }
  const Grid& grid = setting_->geometry.grid();
  if (!has_array() || axis >= grid.dimension()) return;
  // Equal slices of an array on the cells have equal signatures.
  std::vector<std::uint64_t> slices;
  if (array_.shape() == grid.cell_shape()) {
    slices.resize(grid.cells[axis]);
    Index run = 1;
    for (int d = 0; d < axis; ++d) run *= grid.cells[d];
    array_.visit([&](auto entries) {
      for (Index first = 0; first < array_.size(); first += run) {
        std::uint64_t& hash = slices[first / run % grid.cells[axis]];
        for (const auto entry : entries.subspan(first, run))
          hash = mixed(hash, bits_of(static_cast<double>(entry)));
      }
    });
  }
  for (std::size_t s = 0; s < signatures.size(); ++s) {
    const Index cell = stations_[axis][s].cell;
    signatures[s] = mixed(signatures[s], !slices.empty()                    ? slices[cell]
                                         : sampler_->is_constant_in_cells() ? cell
                                                                            : s);
  }
}

template <class Visit>
void Quantity::enclose_nodes(const Box& box, const Visit& visit) const {
  intervals_.clear();
  for (const Node& node : nodes_) {
    const Interval range = node.table.empty()
                               ? enclose(node.step, std::span(intervals_).last(node.step.arguments))
                               : node.ranges[node.axis < 0 ? 1 : box[node.axis]];
    intervals_.resize(intervals_.size() - node.step.arguments);
    intervals_.push_back(range);
    visit(node, range);
  }
}

Spread Quantity::spread(const Box& box) const {
  Spread spread;
  if (sampler_) return spread;
  enclose_nodes(box, [&](const Node& node, const Interval& range) {
    if (range.width() == 0) return;
    // What has no bound in the whole is measured against its own size.
    const double against = std::isfinite(node.whole_width)
                               ? node.whole_width
                               : std::abs(range.low) + std::abs(range.high);
    const double share = std::isfinite(range.width()) ? range.width() / against : 1;
    spread.greatest = std::max(spread.greatest, share);
    if (node.axis >= 0) spread.along[node.axis] = std::max(spread.along[node.axis], share);
    spread.undecided = spread.undecided || jumps(node.step);
  });
  // A branch that is not taken here may vary as it likes, and a single point cannot be halved.
  return intervals_[0].width() == 0 || std::ranges::max(spread.along) == 0 ? Spread{} : spread;
}

bool Quantity::has_oblique_jump() const {
  return std::ranges::any_of(nodes_, [](const Node& node) { return jumps(node.step); });
}

}  // namespace fieldgrad::separated
