#include "fieldgrad/fdrnn/gathers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using Place = std::array<double, 3>;
// The place of a trace: its shot, and its receiver within that.
using Slots = std::vector<std::pair<Index, Index>>;

std::vector<double> on_grid(const Place& place, int dimension) {
  std::vector<double> position(place.begin(), place.begin() + dimension);
  position.back() = place[2];
  return position;
}

Place in_file(const std::vector<double>& position) {
  Place place{0, 0, position.back()};
  std::copy(position.begin(), position.end() - 1, place.begin());
  return place;
}

bool has_positions(const Segy& segy) {
  return !segy.geographic && std::ranges::any_of(segy.traces, [](const SegyTrace& trace) {
    return trace.source != Place{} || trace.receiver != Place{};
  });
}

Slots take_shots(const Segy& segy, int dimension, Survey& survey) {
  if (!has_positions(segy))
    throw InputError(
        fmt::format("its traces have {}; give the positions with [[shot]]",
                    segy.geographic ? "longitudes and latitudes, not lengths" : "no positions"));
  std::map<std::pair<int, Place>, Index> shots;
  Slots slots;
  for (const SegyTrace& trace : segy.traces) {
    for (int d = dimension - 1; d < 2; ++d) {
      for (const Place& place : {trace.source, trace.receiver}) {
        if (const double first = segy.traces[0].source.at(d);
            std::abs(place.at(d) - first) > std::ranges::max(survey.grid.spacing))
          throw InputError(
              fmt::format("trace {} has {} = {:.9g} and the first has {:.9g}, but a {}D grid has "
                          "no such axis; give the positions along the line with [[shot]]",
                          slots.size(), "xy"[d], place.at(d), first, dimension));
      }
    }
    const auto [entry, added] = shots.try_emplace({trace.record, trace.source}, std::ssize(shots));
    if (added) survey.shots.push_back({.sources = {{on_grid(trace.source, dimension)}}});
    std::vector<Receiver>& receivers = survey.shots[entry->second].receivers;
    slots.emplace_back(entry->second, std::ssize(receivers));
    receivers.push_back({on_grid(trace.receiver, dimension)});
  }
  return slots;
}

Slots in_order(const Segy& segy, const Survey& survey) {
  Slots slots;
  for (Index shot = 0; shot < std::ssize(survey.shots); ++shot) {
    for (Index n = 0; n < std::ssize(survey.shots[shot].receivers); ++n)
      slots.emplace_back(shot, n);
  }
  if (slots.size() != segy.traces.size())
    throw InputError(
        fmt::format("it has {}, but the {} have {} in all", counted(segy.traces.size(), "trace"),
                    counted(survey.shots.size(), "shot"), counted(slots.size(), "receiver")));
  return slots;
}

}  // namespace

NdArray gathers_of(const Segy& segy, int dimension, Survey& survey) {
  if (survey.step == 0) survey.step = segy.interval;
  if (!(survey.step > 0))
    throw InputError("it states no interval between samples; give [wave] step");
  if (segy.interval > 0 && std::abs(segy.interval / survey.step - 1) > 1e-6)
    throw InputError(fmt::format(
        "its samples are {:.9g} apart, but step = {:.9g}; leave step out to take the file's",
        segy.interval, survey.step));
  const Index length = segy.samples.shape()[1];
  std::vector<Index> starts;
  Index end = 0;
  for (const SegyTrace& trace : segy.traces) {
    const double start = trace.delay / survey.step;
    if (std::abs(start - std::round(start)) > 0.01 ||
        std::abs(start) > 100 * static_cast<double>(length))
      throw InputError(
          fmt::format("trace {} starts at {:g}, which must be a whole number of steps, and within "
                      "100 times its length",
                      starts.size(), trace.delay));
    end = std::max(end, starts.emplace_back(std::lround(start)) + length);
  }
  if (survey.samples == 0) survey.samples = end;
  if (survey.samples != end)
    throw InputError(fmt::format(
        "its traces end after {}, but samples = {}; leave samples out to take the file's",
        counted(end, "sample"), survey.samples));

  const Slots slots =
      survey.shots.empty() ? take_shots(segy, dimension, survey) : in_order(segy, survey);
  Index receivers = 0;
  for (const auto& [shot, n] : slots) receivers = std::max(receivers, n + 1);
  NdArray traces({std::ssize(survey.shots), receivers, end}, Type::float32);
  std::ranges::fill(traces.values<float>(), NAN);
  for (Index n = 0; n < std::ssize(slots); ++n) {
    const Index skipped = std::clamp<Index>(-starts[n], 0, length);
    if (segy.traces[n].dead || skipped == length) continue;
    std::ranges::copy(segy.samples.values<float>().subspan(n * length + skipped, length - skipped),
                      traces.values<float>().begin() +
                          (slots[n].first * receivers + slots[n].second) * end + starts[n] +
                          skipped);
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
