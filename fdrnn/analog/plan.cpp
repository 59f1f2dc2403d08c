// The grid, the source and the probes, from the sounds' band and their classes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "fdrnn/analog/sounds.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// In the slower material, at the highest frequency.
constexpr double points_per_wavelength = 5;
// In points: the region's sides, the least of its height for each probe, and the filter's radius.
constexpr double usual_side = 80, usual_pitch = 16, usual_radius = 2.5;
constexpr double least_side = 10, most_side = 1000, most_radius = 20;
constexpr double easy_contrast = 3, most_contrast = 10;
// In points: from the region to the source and the probes, and from those to the layers.
constexpr Index gap = 3;
// The times that the slower wave could cross the region in one run.
constexpr double crossings = 4;
// Of the highest frequency over the sounds' top, as the pulse has faded before it.
constexpr double headroom = 1.15;
constexpr std::size_t most_classes = 64;

bool is_text(const std::string& label) {
  try {
    return !nlohmann::json(label).dump().empty();
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

std::vector<std::string> classes_of(const std::vector<Sound>& sounds, const std::string& place) {
  std::set<std::string> labels;
  for (const Sound& sound : sounds) {
    if (sound.label.empty() || !is_text(sound.label))
      throw InputError(place, fmt::format("{} needs a label, in UTF-8", sound.name));
    labels.insert(sound.label);
  }
  if (labels.empty()) throw InputError(place, "there are no recordings to train on");
  if (labels.size() == 1 || labels.size() > most_classes)
    throw InputError(
        place, fmt::format("the recordings have {}, such as {:?} for {}, but need from 2 to {}. A "
                           "label is a subfolder, or else a name up to its first underscore",
                           counted(labels.size(), "label"), sounds[0].label, sounds[0].name,
                           most_classes));
  return {labels.begin(), labels.end()};
}

// It covers three quarters of the sounds of every class, so a few odd ones do not widen it.
double highest_frequency_of(const std::vector<Sound>& sounds, const TrainOptions& options) {
  std::map<std::string, std::vector<double>> tops;
  for (const Sound& sound : sounds) {
    tops[sound.label].push_back(std::min(headroom * analog::top_frequency(sound), sound.rate / 2));
    if (options.activity) options.activity();
  }
  double highest = 0;
  for (auto& [label, values] : tops) {
    std::ranges::sort(values);
    highest = std::max(highest, values[3 * values.size() / 4]);
  }
  // Two digits.
  const double unit = std::pow(10, std::floor(std::log10(highest)) - 1);
  return unit * std::floor(highest / unit + 1e-9);
}

void lay_out(TrainingPlan& plan) {
  Design& design = plan.design;
  const auto [width, height] = plan.points;
  plan.first = {2 * gap, gap};
  design.material = NdArray({height + 2 * gap, width + 4 * gap}, Type::uint8);
  std::ranges::fill(design.material.values<std::uint8_t>(), 0);
  const auto at = [&](Index x, double share) {
    return std::array{design.spacing * static_cast<double>(x),
                      design.spacing * std::round(gap + share * static_cast<double>(height - 1))};
  };
  design.source = at(gap, 0.5);
  const auto count = static_cast<double>(design.classes.size());
  for (std::size_t n = 0; n < design.classes.size(); ++n)
    design.probes.push_back(at(width + 3 * gap - 1, (static_cast<double>(n) + 0.5) / count));
  plan.samples = std::ssize(analog::pulse()) +
                 std::llround(crossings * static_cast<double>(std::max(width, height)) *
                              analog::samples_per_period / points_per_wavelength);
}

void add_notes(TrainingPlan& plan, const std::vector<Sound>& train,
               const std::vector<Sound>& test) {
  for (const std::vector<Sound>* sounds : {&train, &test}) {
    const auto is_narrow = [&](const Sound& sound) {
      return sound.rate / 2 < plan.design.highest_frequency;
    };
    const auto first = std::ranges::find_if(*sounds, is_narrow);
    if (first == sounds->end()) continue;
    plan.notes.push_back(fmt::format(
        "The rate of {}, such as {}, is too low for the highest frequency. If rates differ "
        "between classes, set highest_frequency to {:g}.",
        counted(std::ranges::count_if(*sounds, is_narrow), "recording"), first->name,
        first->rate / 2));
  }
}

}  // namespace

TrainingPlan plan_training(const std::vector<Sound>& train, const std::vector<Sound>& test,
                           const TrainOptions& options) {
  const auto require = [&](bool holds, const std::string& key, const auto& value,
                           const std::string& requirement) {
    if (!holds)
      throw InputError(
          options.sources(key),
          fmt::format("{} = {} must be {}", key.substr(key.find('.') + 1), value, requirement));
  };
  const auto [slow, fast] = std::ranges::minmax(options.velocities);
  require(slow > 0 && slow < fast && fast / slow <= most_contrast, "design.velocities",
          options.velocities,
          fmt::format("positive and unequal, within a factor of {}", most_contrast));
  require(options.iterations >= 1, "optimizer.iterations", options.iterations, "at least 1");
  require(options.size.size() <= 2, "design.size", options.size, "one length, or two");

  TrainingPlan plan{.design = {.classes = classes_of(train, options.sources("recordings.train")),
                               .velocities = options.velocities}};
  Design& design = plan.design;
  plan.counts.resize(design.classes.size());
  double rate = 0;
  for (const Sound& sound : train) {
    check_sound(sound);
    ++plan.counts[analog::class_of(sound, design.classes)];
    rate = std::max(rate, sound.rate);
  }
  for (const Sound& sound : test) {
    check_sound(sound);
    analog::class_of(sound, design.classes);
  }

  design.highest_frequency =
      options.highest_frequency ? *options.highest_frequency : highest_frequency_of(train, options);
  require(design.highest_frequency > 0 && design.highest_frequency <= rate / 2,
          "design.highest_frequency", design.highest_frequency,
          fmt::format("positive, and at most {:g}, which is half the recordings' rate", rate / 2));
  const double spacing = design.spacing = slow / (points_per_wavelength * design.highest_frequency);

  const auto count = static_cast<double>(design.classes.size());
  const std::array usual{usual_side, std::max(usual_side, usual_pitch * count)};
  const std::array least{least_side, std::max(least_side, gap * count)};
  for (std::size_t d = 0; d < 2; ++d) {
    const double points = options.size.empty()
                              ? usual[d]
                              : std::round(options.size[d % options.size.size()] / spacing);
    require(
        points >= least[d] && points <= most_side, "design.size", options.size,
        fmt::format("from {:.3g} to {:.3g} along {}, for these velocities and frequencies up "
                    "to {:g}",
                    least[d] * spacing, most_side * spacing, "xy"[d], design.highest_frequency));
    plan.points[d] = static_cast<Index>(points);
  }
  plan.filter_radius = options.filter_radius.value_or(usual_radius * spacing);
  require(plan.filter_radius >= 0 && plan.filter_radius <= most_radius * spacing,
          "design.filter_radius", plan.filter_radius,
          fmt::format("from 0 to {:.3g}, which is {} points", most_radius * spacing, most_radius));
  lay_out(plan);
  add_notes(plan, train, test);
  if (std::ranges::count(plan.design.classes, "train") > 0 &&
      std::ranges::count(plan.design.classes, "test") > 0)
    plan.notes.emplace_back(
        R"(Two of the classes are "train" and "test"; if those are sets, name each under its own key.)");
  if (fast / slow > easy_contrast)
    plan.notes.push_back(fmt::format(
        "The velocities differ by a factor of {:.3g}. Past {}, waves ring long, and training is "
        "slower and less accurate.",
        fast / slow, easy_contrast));
  return plan;
}

}  // namespace fieldgrad
