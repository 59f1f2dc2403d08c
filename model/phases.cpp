#include "model/phases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "kernels/text.hpp"
#include "model/rows.hpp"
#include "model/sampler.hpp"

namespace fieldgrad {
namespace {

// One index is kept for cells that are left out.
constexpr std::size_t most_phases = 65'000;
constexpr std::size_t labels_listed = 12;
// An image with more values than this, which no material refers to, is taken for a mistake.
constexpr std::size_t most_unused_labels = 16;
constexpr int no_material = -1;
constexpr const char* segment_it =
    "if it holds grey values, give [grid] thresholds, or use grey in the materials";

using Key = std::pair<std::int64_t, int>;  // A label and a material.

bool uses_grey(const Problem& problem, const Geometry& geometry) {
  const auto uses = [&](const std::string& text, const std::string& key) {
    return Expression(text, problem.sources(key), geometry.dimension(), true).uses("grey");
  };
  for (std::size_t m = 0; problem.image && m < problem.materials.size(); ++m) {
    const Material& material = problem.materials[m];
    const std::string key = fmt::format("material[{}].", m);
    if (!material.where.empty() && uses(material.where, key + "where")) return true;
    for (const auto& [value, name] : {std::pair{&material.E, "E"},
                                      {&material.nu, "nu"},
                                      {&material.conductivity, "conductivity"},
                                      {&material.expansion, "expansion"}}) {
      if (value->expression() != nullptr && uses(*value->expression(), key + name)) return true;
    }
  }
  return false;
}

void check_thresholds(const Problem& problem) {
  const std::vector<double>& thresholds = problem.thresholds;
  if (thresholds.empty()) return;
  const bool rising =
      std::ranges::adjacent_find(thresholds, std::greater_equal{}) == thresholds.end();
  if (!problem.image || !rising ||
      std::ranges::any_of(thresholds, [](double t) { return std::isnan(t); })) {
    throw InputError(
        problem.sources("grid.thresholds"),
        fmt::format("thresholds = [{}] must rise, and need an image", fmt::join(thresholds, ", ")));
  }
}

void check_phase_count(const Problem& problem, std::size_t count) {
  if (count <= most_phases) return;
  throw InputError(problem.sources("grid.image"),
                   fmt::format("the image has more than {} labels, which is the limit; {}",
                               with_commas(most_phases), segment_it));
}

// Sorts one block of cells into keys, numbered in the order in which it meets them.
class BlockSorter {
 public:
  BlockSorter(const Problem& problem, const Geometry& geometry, bool labelled)
      : problem_(problem), geometry_(geometry), labelled_(labelled) {
    for (std::size_t m = 0; m < problem.materials.size(); ++m) {
      const Material& material = problem.materials[m];
      if (!material.where.empty()) {
        regions_.emplace_back(static_cast<int>(m),
                              Sampler(material.where, fmt::format("material[{}].where", m),
                                      problem.sources, geometry, {.image = problem.image}));
      } else if (material.label.empty()) {
        everywhere_ = static_cast<int>(m);
      } else {
        for (const std::int64_t label : material.label) by_label_[label] = static_cast<int>(m);
      }
    }
    matched.resize(regions_.size());
  }

  void sort(const Rows& rows, PhaseIndex* out) {
    if (!labelled_) return sort_span(0, rows.begin(), rows.end(), out);
    problem_.image.visit([&](auto image) {
      for (Index first = rows.begin(), last = 0; first < rows.end(); first = last) {
        const auto differs = [value = image[first]](auto other) { return other != value; };
        last = std::find_if(image.begin() + first + 1, image.begin() + rows.end(), differs) -
               image.begin();
        sort_span(label_of(image[first], first), first, last, out);
      }
    });
  }

  std::vector<Key> keys;
  std::vector<Index> counts;
  std::vector<Index> examples;  ///< A cell of each key.
  std::vector<bool> matched;    ///< Whether each `where` has held anywhere.

 private:
  template <class T>
  std::int64_t label_of(T value, Index cell) const {
    const auto grey = static_cast<double>(value);
    const std::vector<double>& thresholds = problem_.thresholds;
    if (!thresholds.empty() && !std::isnan(grey))
      return std::ranges::upper_bound(thresholds, grey) - thresholds.begin();
    if (std::is_integral_v<T> || (grey == std::rint(grey) && std::abs(grey) < 1e18))
      return static_cast<std::int64_t>(value);
    const Point centre = geometry_.position(site_of(geometry_.cells(), cell), cell_centre);
    throw InputError(problem_.sources("grid.image"),
                     fmt::format("the image holds {} at {}, which is no label; {}", grey,
                                 geometry_.describe(centre),
                                 std::isnan(grey) ? "replace it by a number" : segment_it));
  }

  // Cells [first, last) have one label.
  void sort_span(std::int64_t label, Index first, Index last, PhaseIndex* out) {
    Recent& recent = recent_.at(static_cast<std::uint64_t>(label) % recent_.size());
    if (recent.index < 0 || recent.key.first != label) {
      const auto found = by_label_.find(label);
      recent.fallback =
          std::max(everywhere_, found == by_label_.end() ? no_material : found->second);
      recent.key = {label, no_material - 1};
    }
    if (regions_.empty()) return assign(recent, recent.fallback, first, last, out);
    Site site = site_of(geometry_.cells(), first);
    for (Index cell = first; cell < last; ++cell, ++site[0]) {
      if (site[0] == geometry_.cells().x) site = site_of(geometry_.cells(), cell);
      int material = recent.fallback;
      for (std::size_t r = regions_.size(); r-- > 0;) {
        auto& [candidate, condition] = regions_[r];
        if (candidate < material && matched[r]) continue;
        const std::vector<std::int64_t>& labels = problem_.materials[candidate].label;
        if (!labels.empty() && std::ranges::find(labels, label) == labels.end()) continue;
        if (condition(site, cell_centre) == 0) continue;
        matched[r] = true;
        material = std::max(material, candidate);
      }
      assign(recent, material, cell, cell + 1, out);
    }
  }

  struct Recent {
    Key key;
    int fallback = no_material;  // The label's material where no `where` holds.
    int index = -1;
  };

  void assign(Recent& recent, int material, Index first, Index last, PhaseIndex* out) {
    if (recent.key.second != material) {
      recent.key.second = material;
      const auto [entry, is_new] = index_.try_emplace(recent.key, static_cast<int>(keys.size()));
      recent.index = entry->second;
      if (is_new) {
        keys.push_back(recent.key);
        counts.push_back(0);
        examples.push_back(first);
        check_phase_count(problem_, keys.size());
      }
    }
    counts[recent.index] += last - first;
    std::fill(out + first, out + last, static_cast<PhaseIndex>(recent.index));
  }

  const Problem& problem_;
  const Geometry& geometry_;
  bool labelled_;
  int everywhere_ = no_material;
  std::unordered_map<std::int64_t, int> by_label_;
  std::vector<std::pair<int, Sampler>> regions_;
  std::map<Key, int> index_;
  std::array<Recent, 1021> recent_{};
};

std::string list_labels(const std::set<std::int64_t>& labels) {
  std::vector<std::int64_t> shown(labels.begin(), labels.end());
  if (shown.size() <= labels_listed) return fmt::format("{}", fmt::join(shown, ", "));
  shown.resize(labels_listed);
  return fmt::format("{} and {} more, up to {}", fmt::join(shown, ", "),
                     with_commas(labels.size() - labels_listed), *labels.rbegin());
}

struct Tally {
  Index cells = 0;
  Index example = 0;
  int index = 0;
};

void check_coverage(const Problem& problem, const Geometry& geometry, bool labelled,
                    const std::map<Key, Tally>& found, std::vector<std::string>& notes) {
  std::set<std::int64_t> present;
  std::set<std::int64_t> uncovered;
  Index example = 0;
  for (const auto& [key, tally] : found) {
    present.insert(key.first);
    if (key.second != no_material) continue;
    if (uncovered.empty()) example = tally.example;
    uncovered.insert(key.first);
  }
  if (!uncovered.empty()) {
    const std::string place =
        geometry.describe(geometry.position(site_of(geometry.cells(), example), cell_centre));
    if (!labelled) {
      throw InputError(problem.sources("material"),
                       "no material fills the cell at " + place +
                           "; put first one with neither label nor where, or with void = true");
    }
    throw InputError(
        problem.sources("grid.image"),
        fmt::format("there is no material for label{} {}, first met at {}; the image has {}. {}",
                    uncovered.size() > 1 ? "s" : "", list_labels(uncovered), place,
                    list_labels(present),
                    uncovered.size() > labels_listed
                        ? std::string("It looks unsegmented: ") + segment_it
                        : "Add a [[material]] for each, with void = true if it is empty"));
  }
  std::set<std::int64_t> absent;
  bool referred_to = !problem.thresholds.empty();
  for (const Material& material : problem.materials) {
    referred_to = referred_to || !material.label.empty() || material.orientation.euler_by_label;
    for (const std::int64_t label : material.label) {
      if (!present.contains(label)) absent.insert(label);
    }
  }
  if (!referred_to && present.size() > most_unused_labels) {
    throw InputError(problem.sources("grid.image"),
                     fmt::format("the image has the values {}, but no material has a label; {}",
                                 list_labels(present), segment_it));
  }
  if (!absent.empty()) notes.push_back("No cell has the label " + list_labels(absent) + ".");
}

bool has_labels(const Problem& problem, const Geometry& geometry) {
  for (std::size_t m = 0; m < problem.materials.size(); ++m) {
    const Material& material = problem.materials[m];
    if (!material.groups.empty()) {
      throw InputError(
          problem.sources(fmt::format("material[{}].label", m)),
          fmt::format("label = \"{}\" must be a whole number; names are for a mesh's groups",
                      material.groups[0]));
    }
    if (material.label.empty() && !material.orientation.euler_by_label) continue;
    if (problem.image) return true;
    throw InputError(problem.sources(fmt::format("material[{}].label", m)),
                     "this material refers to labels, but the grid has no image; give one, or "
                     "select cells with where");
  }
  return problem.image && (!problem.thresholds.empty() || !uses_grey(problem, geometry));
}

}  // namespace

PhaseMap map_phases(const Problem& problem, const Geometry& geometry, const Device& host) {
  if (problem.materials.empty())
    throw InputError(problem.sources("material"), "there is no material; add a [[material]]");
  check_thresholds(problem);
  const bool labelled = has_labels(problem, geometry);
  const Extents cells = geometry.cells();
  std::vector<int> with_where;
  for (std::size_t m = 0; m < problem.materials.size(); ++m) {
    if (!problem.materials[m].where.empty()) with_where.push_back(static_cast<int>(m));
  }
  if (!labelled && with_where.empty()) {
    return {
        {{std::nullopt, static_cast<int>(problem.materials.size()) - 1, cells.count()}}, {}, {}};
  }

  PhaseMap map{{}, Array<PhaseIndex>(host, cells.count()), {}};
  const BlockSorter fresh(problem, geometry, labelled);
  std::vector<std::vector<Key>> keys_of_block(count_row_blocks(cells));
  std::map<Key, Tally> found;
  std::vector<bool> matched(with_where.size());
  std::mutex merging;
  in_row_blocks(host, cells, [&](const Rows& rows) {
    BlockSorter sorter = fresh;
    sorter.sort(rows, map.of_cell.data());
    const std::scoped_lock lock(merging);
    for (std::size_t k = 0; k < sorter.keys.size(); ++k) {
      Tally& tally = found[sorter.keys[k]];
      tally.example =
          tally.cells == 0 ? sorter.examples[k] : std::min(tally.example, sorter.examples[k]);
      tally.cells += sorter.counts[k];
    }
    check_phase_count(problem, found.size());
    for (std::size_t r = 0; r < matched.size(); ++r) matched[r] = matched[r] || sorter.matched[r];
    keys_of_block[rows.block] = std::move(sorter.keys);
  });
  for (std::size_t r = 0; r < matched.size(); ++r) {
    if (matched[r]) continue;
    throw InputError(
        problem.sources(fmt::format("material[{}].where", with_where[r])),
        fmt::format("where = \"{}\" holds at no cell's centre; the grid spans {}",
                    problem.materials[with_where[r]].where, geometry.describe_extent()));
  }
  check_coverage(problem, geometry, labelled, found, map.notes);

  for (auto& [key, tally] : found) {
    tally.index = static_cast<int>(map.phases.size());
    map.phases.push_back(
        {labelled ? std::optional(key.first) : std::nullopt, key.second, tally.cells});
  }
  in_row_blocks(host, cells, [&](const Rows& rows) {
    std::vector<PhaseIndex> renumbered;
    for (const Key& key : keys_of_block[rows.block]) renumbered.push_back(found.at(key).index);
    if (std::ranges::is_sorted(renumbered) && renumbered.back() + 1U == renumbered.size()) return;
    for (Index cell = rows.begin(); cell < rows.end(); ++cell)
      map.of_cell[cell] = renumbered[map.of_cell[cell]];
  });
  return map;
}

}  // namespace fieldgrad
