#include "hidenn/separated/sampling.hpp"

#include <fmt/format.h>

#include <random>
#include <unordered_map>

#include "hidenn/separated/cross.hpp"
#include "hidenn/separated/search.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::separated {
namespace {

// How many combinations of classes are all evaluated.
constexpr double most_of_formulas = 1 << 21, most_of_arrays = 1 << 25;
constexpr std::size_t least_samples = 20'000, independent_samples = 10'000;
// A search that leaves more spread than this has not looked everywhere.
constexpr double searched = 0.5;
constexpr double rounding = 4e-15;

std::vector<VectorXd> ones(const std::vector<Index>& counts) {
  std::vector<VectorXd> all(counts.size());
  for (std::size_t d = 0; d < all.size(); ++d) all[d].setOnes(counts[d]);
  return all;
}

}  // namespace

Sampling::Sampling(const std::vector<const Quantity*>& quantities,
                   const std::vector<Stations>& stations, std::string subject, std::string source,
                   Accuracy& accuracy)
    : subject_(std::move(subject)), source_(std::move(source)), accuracy_(accuracy) {
  std::vector<Index> extents;
  for (int d = 0; d < std::ssize(stations); ++d) {
    std::vector<std::uint64_t> signatures(stations[d].size());
    for (const Quantity* quantity : quantities) quantity->sign(d, signatures);
    std::unordered_map<std::uint64_t, int> known;
    std::vector<int>& classes = class_of_.emplace_back();
    std::vector<int>& firsts = first_of_.emplace_back();
    for (const std::uint64_t signature : signatures) {
      const auto [entry, is_new] = known.try_emplace(signature, firsts.size());
      if (is_new) firsts.push_back(static_cast<int>(classes.size()));
      classes.push_back(entry->second);
    }
    counts_.push_back(std::ssize(firsts));
    extents.push_back(std::ssize(classes));
  }

  std::mt19937 random;
  const auto draw = [&](const Box& box) {
    Place place{};
    for (std::size_t d = 0; d < extents.size(); ++d) {
      const auto [first, end] = ends_of(box[d], extents[d]);
      place[d] = class_of_[d][first + random() % (end - first)];
    }
    return place;
  };
  Box whole;
  whole.fill(1);
  while (independent_.size() < independent_samples) independent_.push_back(draw(whole));

  const bool has_array = std::ranges::any_of(quantities, &Quantity::has_array);
  if (count_places(counts_) <= (has_array ? most_of_arrays : most_of_formulas)) return;
  if (has_array)
    refuse(fmt::format("its array has {} distinct combinations of slices, and the limit is {}",
                       with_commas(count_places(counts_)), with_commas(most_of_arrays)));
  const Search found = search(quantities);
  if (found.left.undecided)
    refuse("it jumps across a surface that is curved or oblique, and spans many cells");
  if (found.left.greatest > searched)
    add_new(accuracy.notes,
            {fmt::format("The search for narrow features of {} ended early, as it varies "
                         "everywhere; one that lies between the samples would be missed.",
                         subject_)});
  while (samples_.size() < least_samples) {
    for (const Box& box : found.boxes) samples_.push_back(draw(box));
  }
  for (const Box& box : found.boxes) independent_.push_back(draw(box));
}

Place Sampling::station_of(const Place& classes) const {
  Place place{};
  for (std::size_t d = 0; d < counts_.size(); ++d) place[d] = first_of_[d][classes[d]];
  return place;
}

template <class Visit>
void Sampling::each_sample(const Visit& visit) const {
  accuracy_.activity();
  if (samples_.empty()) return each_place(counts_, visit);
  for (const Place& place : samples_) visit(place);
  for (const Place& place : independent_) visit(place);
}

void Sampling::refuse(const std::string& why) const {
  throw InputError(source_,
                   fmt::format("{} will not separate: {}. Boxes, layers and smooth formulas do; "
                               "for anything else leave out [basis] modes and tolerance",
                               subject_, why));
}

// An inclusion takes half the terms once its background is set apart.
std::optional<Sum> Sampling::interpolate(const Function& of_classes, double threshold,
                                         Index most_terms) const {
  std::optional<Sum> best;
  for (const double background : {0.0, of_classes({})}) {
    accuracy_.activity();
    const auto rest = [&](const Place& place) { return of_classes(place) - background; };
    std::optional<Sum> sum = samples_.empty()
                                 ? cross(rest, counts_, threshold, most_terms)
                                 : cross(rest, counts_, samples_, threshold, most_terms);
    if (!sum) break;
    std::vector<VectorXd> uniform = ones(counts_);
    uniform[0] *= background;
    sum->add(uniform);
    sum->tidy();
    if (!best || sum->terms() < best->terms()) best = sum;
    if (best->terms() <= 2) break;
  }
  return best;
}

Sum Sampling::separate(const Function& function, double scale, Index most_terms) const {
  const Function of_classes = [&](const Place& place) { return function(station_of(place)); };
  double largest = 0;
  each_sample(
      [&](const Place& place) { largest = std::max(largest, std::abs(of_classes(place))); });
  if (largest == 0) return {};
  if (scale == 0) {
    for (const Place& place : std::span(independent_).first(independent_samples))
      scale += std::abs(of_classes(place)) / independent_samples;
    scale = std::max(scale, 1e-6 * largest);
  }
  const double allowed = std::max(accuracy_.tolerance * scale, 100 * rounding * largest);
  for (const double margin : {0.25, 0.02, 1e-3}) {
    std::optional<Sum> sum =
        interpolate(of_classes, std::max(margin * allowed, rounding * largest), most_terms);
    if (!sum) break;
    double error = 0;
    each_sample([&](const Place& place) {
      error = std::max(error, std::abs(sum->at(place) - of_classes(place)));
    });
    if (error > allowed) continue;
    accuracy_.error = std::max(accuracy_.error, error / scale);
    for (int d = 0; d < sum->axes(); ++d)
      sum->factors[d] = sum->factors[d](class_of_[d], Eigen::all).eval();
    return *sum;
  }
  refuse(fmt::format("{} products do not match it within {:.1g}", most_terms, accuracy_.tolerance));
}

// Axis by axis, each factor is the least of what the later axes' factors leave.
std::pair<std::vector<VectorXd>, double> Sampling::envelope(const Function& function) const {
  std::vector<VectorXd> factors = ones(counts_);
  const auto left = [&](const Place& place) {
    double value = function(station_of(place));
    for (std::size_t d = 0; d < factors.size(); ++d) value /= factors[d][place[d]];
    return value;
  };
  const auto lowest = [&] {
    std::pair<double, Place> found{HUGE_VAL, {}};
    each_sample([&](const Place& place) { found = std::min(found, {left(place), place}); });
    return found;
  };
  const auto [least, weakest] = lowest();
  std::vector<Place> through(independent_.begin(), independent_.begin() + 32);
  through.push_back(weakest);
  for (std::size_t d = factors.size(); d-- > 0;) {
    VectorXd factor = VectorXd::Constant(counts_[d], HUGE_VAL);
    for (Place place : through) {
      for (place[d] = 0; place[d] < counts_[d]; ++place[d])
        factor[place[d]] = std::min(factor[place[d]], left(place));
    }
    factors[d] = factor;
  }
  factors[0] *= lowest().first;
  for (std::size_t d = 0; d < factors.size(); ++d) factors[d] = factors[d](class_of_[d]).eval();
  return {factors, least};
}

}  // namespace fieldgrad::separated
