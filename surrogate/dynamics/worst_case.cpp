#include <fmt/format.h>

#include "io/picture/curve.hpp"
#include "surrogate/dynamics/trajectories.hpp"

namespace fieldgrad {

void draw_worst(const std::filesystem::path& file, const Trajectories& data,
                const TrainedNeuralOde& trained, const std::string& title) {
  if (!trained.predicted) throw UsageError("draw_worst: the model has no test predictions");
  const ode::Layout layout(data.states.shape());
  const std::vector<ode::Component> components = ode::components_of(data, trained.plan);
  const Index worst = std::ranges::max_element(trained.test_errors) - trained.test_errors.begin();
  const Index trajectory = trained.plan.test[worst];
  const auto given = [&](Index n) { return data.states[layout.at(trajectory, 0) + n]; };
  const auto predicted = [&](Index n) { return trained.predicted[layout.at(worst, 0) + n]; };
  const auto component = [&](Index n) { return n / layout.points % layout.components; };
  const auto miss = [&](Index n) {
    return std::abs(predicted(n) - given(n)) / components[component(n)].deviation;
  };
  Index place = 0;
  for (Index n = 1; n < layout.at(1, 0); ++n) place = miss(n) > miss(place) ? n : place;

  const bool field = layout.points > 1;
  const Index count = field ? data.states.shape().back() : layout.times;
  const Index first = field ? place - place % count : place % layout.entries();
  const auto line = [&](std::string name, const auto& value, Index from) {
    Series series{std::move(name)};
    for (Index n = 0; n < count; ++n) {
      series.x.push_back(field ? static_cast<double>(n) : data.times[n]);
      series.y.push_back(value(from + n * (field ? 1 : layout.entries())));
    }
    return series;
  };
  const std::string when =
      field ? fmt::format(" at t = {:.4g}", data.times[place / layout.entries()]) : "";
  std::vector lines{line("data" + when, given, first), line("model" + when, predicted, first)};
  if (field) lines.push_back(line("start", given, first % layout.entries()));
  picture::draw_lines(
      file, lines, fmt::format("{}: the worst test trajectory, number {}", title, trajectory),
      field ? "point along x" : "time", fmt::format("component {}", component(place)));
}

}  // namespace fieldgrad
