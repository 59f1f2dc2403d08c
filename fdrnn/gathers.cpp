#include "fieldgrad/fdrnn/gathers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "fdrnn/medium.hpp"
#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using Place = std::array<double, 3>;
using Traces = std::vector<SegyTrace>;
using Notes = std::vector<std::string>;
// The place of a trace: its shot, and its receiver within that.
using Slots = std::vector<std::pair<Index, Index>>;

std::vector<double> on_grid(const Place& place, int dimension) {
  std::vector<double> position(place.begin(), place.begin() + dimension);
  position.back() = place[2];
  return position;
}

Place in_file(const std::vector<double>& position) {
  if (position.empty() || position.size() > 3) return {};
  Place place{0, 0, position.back()};
  std::copy(position.begin(), position.end() - 1, place.begin());
  return place;
}

double offset(const Place& source, const Place& receiver) {
  return std::hypot(source[0] - receiver[0], source[1] - receiver[1]);
}

bool has_positions(const Traces& traces) {
  return std::ranges::any_of(traces, [](const SegyTrace& trace) {
    return trace.source != Place{} || trace.receiver != Place{};
  });
}

void check_axes(const Traces& traces, int dimension, const PointGrid& grid, Notes& notes) {
  for (int d = dimension - 1; d < 2; ++d) {
    double least = INFINITY;
    double most = -least;
    for (const SegyTrace& trace : traces) {
      least = std::min({least, trace.source.at(d), trace.receiver.at(d)});
      most = std::max({most, trace.source.at(d), trace.receiver.at(d)});
    }
    if (most - least > std::ranges::max(grid.spacing))
      throw InputError(
          fmt::format("its sources and receivers have {} from {:.9g} to {:.9g}, but a {}D grid "
                      "takes only {}; give the positions with [[shot]]",
                      "xy"[d], least, most, dimension, dimension == 1 ? "depth" : "x and depth"));
  }
  if (std::ranges::all_of(traces, [](const SegyTrace& trace) {
        return trace.source[2] == 0 && trace.receiver[2] == 0;
      }))
    add_new(notes, {"The SEG-Y headers put all sources and receivers at depth zero; if they were "
                    "deeper, give their positions with [[shot]]."});
}

Slots take_shots(const Traces& traces, int dimension, Survey& survey) {
  std::map<std::pair<int, Place>, Index> shots;
  Slots slots;
  for (const SegyTrace& trace : traces) {
    const auto [entry, added] = shots.try_emplace({trace.record, trace.source}, std::ssize(shots));
    if (added) survey.shots.push_back({.sources = {{on_grid(trace.source, dimension)}}});
    std::vector<Receiver>& receivers = survey.shots[entry->second].receivers;
    slots.emplace_back(entry->second, std::ssize(receivers));
    receivers.push_back({on_grid(trace.receiver, dimension)});
  }
  for (const auto& [sources, receivers] : survey.shots) {
    if (receivers.size() > 1 && std::ranges::count(receivers, receivers[0].position,
                                                   &Receiver::position) == std::ssize(receivers))
      throw InputError(fmt::format(
          "all {} receivers of a shot are at ({:.9g}); give the positions with [[shot]]",
          receivers.size(), fmt::join(receivers[0].position, ", ")));
  }
  return slots;
}

// By position if the headers hold the survey's own, and otherwise in order.
Slots match_shots(const Traces& traces, const Survey& survey, bool positioned, Notes& notes) {
  const double unit = std::ranges::min(survey.grid.spacing);
  // Both ends, in spacings. The offset keeps round numbers away from where they would round apart.
  const auto ends = [unit](const Place& source, const Place& receiver) {
    std::array<double, 6> all{};
    for (int d = 0; d < 6; ++d)
      all.at(d) = std::floor((d < 3 ? source : receiver).at(d % 3) / unit + 0.618);
    return all;
  };
  Slots slots;
  std::multimap<std::array<double, 6>, std::pair<Index, Index>> places;
  bool alike = true;
  for (Index shot = 0; shot < std::ssize(survey.shots); ++shot) {
    const auto& [sources, receivers] = survey.shots[shot];
    for (Index n = 0; n < std::ssize(receivers); ++n) {
      const Place source = sources.empty() ? Place{} : in_file(sources[0].position),
                  receiver = in_file(receivers[n].position);
      if (slots.size() < traces.size())
        alike &= std::abs(offset(source, receiver) - offset(traces[slots.size()].source,
                                                            traces[slots.size()].receiver)) <= unit;
      places.emplace(ends(source, receiver), slots.emplace_back(shot, n));
    }
  }
  if (slots.size() != traces.size())
    throw InputError(
        fmt::format("it has {}, but the {} have {} in all", counted(traces.size(), "trace"),
                    counted(survey.shots.size(), "shot"), counted(slots.size(), "receiver")));
  if (!positioned) return slots;
  Slots matched;
  for (const SegyTrace& trace : traces) {
    const auto [first, last] = places.equal_range(ends(trace.source, trace.receiver));
    if (first == last) break;
    matched.push_back(places.extract(first).mapped());
  }
  if (matched.size() == traces.size()) return matched;
  if (!alike)
    add_new(notes, {"The offsets in the SEG-Y headers differ from those of [[shot]], which hold; "
                    "the traces are taken in the file's order."});
  return slots;
}

}  // namespace

NdArray gathers_of(const Segy& segy, int dimension, Survey& survey, Notes& notes) {
  if (survey.step == 0) survey.step = segy.interval;
  if (!(survey.step > 0))
    throw InputError("it states no interval between samples; give [wave] step");
  if (segy.interval > 0 && std::abs(segy.interval / survey.step - 1) > 1e-6)
    throw InputError(fmt::format(
        "its samples are {:.9g} apart, but step = {:.9g}; leave step out to take the file's",
        segy.interval, survey.step));
  const Index length = segy.samples.shape()[1];
  Traces kept;
  std::vector<Index> rows;
  std::vector<Index> starts;
  Index end = 0;
  for (const SegyTrace& trace : segy.traces) {
    if (trace.auxiliary) continue;
    kept.push_back(trace);
    rows.push_back(&trace - segy.traces.data());
    const double start = trace.delay / survey.step;
    if (std::abs(start - std::round(start)) > 0.01 ||
        std::abs(start) > 100 * static_cast<double>(length))
      throw InputError(
          fmt::format("trace {} starts at {:g}, which must be a whole number of steps, and within "
                      "100 times its length",
                      rows.back(), trace.delay));
    end = std::max(end, starts.emplace_back(std::lround(start)) + length);
  }
  if (survey.samples == 0) survey.samples = end;
  if (kept.empty()) throw InputError("all its traces are auxiliary ones");
  if (survey.samples > end || survey.samples < 1)
    throw InputError(fmt::format(
        "its traces end after {}, but samples = {}; leave samples out to take the file's",
        counted(end, "sample"), survey.samples));

  const bool positioned = !segy.geographic && has_positions(kept);
  if (survey.shots.empty() && !positioned)
    throw InputError(
        fmt::format("its traces have {}; give the positions with [[shot]]",
                    segy.geographic ? "longitudes and latitudes, not lengths" : "no positions"));
  if (survey.shots.empty()) check_axes(kept, dimension, survey.grid, notes);
  const Slots slots = survey.shots.empty() ? take_shots(kept, dimension, survey)
                                           : match_shots(kept, survey, positioned, notes);
  const Index receivers = most_receivers_of(survey);
  NdArray traces({std::ssize(survey.shots), receivers, survey.samples}, Type::float32);
  std::ranges::fill(traces.values<float>(), NAN);
  for (Index n = 0; n < std::ssize(slots); ++n) {
    const std::span row = segy.samples.values<float>().subspan(rows[n] * length, length);
    if (kept[n].dead || std::ranges::count(row, 0) == length) continue;
    float* out =
        &traces.values<float>()[(slots[n].first * receivers + slots[n].second) * survey.samples];
    for (Index k = std::max<Index>(starts[n], 0); k < std::min(starts[n] + length, survey.samples);
         ++k)
      out[k] = row[k - starts[n]];
  }
  return traces;
}

Segy segy_of(const Survey& survey, const NdArray& traces) {
  Segy segy{.interval = survey.step};
  std::vector<float> samples;
  for (int shot = 0; shot < std::ssize(survey.shots); ++shot) {
    const auto& [sources, receivers] = survey.shots[shot];
    const Place source = sources.empty() ? Place{} : in_file(sources[0].position);
    for (Index n = 0; n < std::ssize(receivers); ++n) {
      const Place receiver = in_file(receivers[n].position);
      segy.traces.push_back(
          {.record = shot + 1,
           .source = source,
           .receiver = receiver,
           .midpoint = {(source[0] + receiver[0]) / 2, (source[1] + receiver[1]) / 2}});
      for (Index k = 0; k < survey.samples; ++k)
        samples.push_back(
            static_cast<float>(traces[(shot * traces.shape()[1] + n) * survey.samples + k]));
    }
  }
  segy.samples = NdArray({std::ssize(segy.traces), survey.samples}, samples);
  return segy;
}

}  // namespace fieldgrad
