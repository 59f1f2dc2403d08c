// A design as a survey, and as a file.
#include "fdrnn/analog/sounds.hpp"
#include "io/file.hpp"
#include "io/model_file.hpp"

namespace fieldgrad {
namespace {

// The version also stands for the pulse, the step, the order and the layers.
constexpr ModelKind kind{"analog-rnn", 1};
constexpr int order = 4, layer = 12;

std::string class_key(std::size_t n) { return fmt::format("class[{}]", n); }

}  // namespace

NdArray Design::velocity() const {
  NdArray values(material.shape(), Type::float64);
  for (Index n = 0; n < values.size(); ++n)
    values.values<double>()[n] = velocities[material[n] != 0 ? 1 : 0];
  return values;
}

Survey Design::survey(Index samples) const {
  Shot shot{.sources = {{.position = {source[0], source[1]}}}};
  for (const auto& [x, y] : probes) shot.receivers.push_back({.position = {x, y}});
  return {.grid = {.spacing = {spacing}},
          .materials = {{.velocity = velocity()}},
          .step = 1 / (analog::samples_per_period * highest_frequency),
          .samples = samples,
          .wavelet = {.samples = NdArray({std::ssize(analog::pulse())}, analog::pulse())},
          .shots = {shot},
          .order = order,
          .layer = layer};
}

std::vector<double> Design::drive(const Sound& sound) const {
  const std::vector<double> values = analog::resampled(sound, *this);
  const std::vector<double>& taps = analog::pulse();
  std::vector<double> filtered(values.size() + taps.size() - 1);
  for (std::size_t n = 0; n < values.size(); ++n) {
    for (std::size_t k = 0; k < taps.size(); ++k) filtered[n + k] += values[n] * taps[k];
  }
  return filtered;
}

void write_design(const std::filesystem::path& path, const Design& design) {
  const auto array = [](Shape shape, const std::vector<double>& values) {
    return NdArray(std::move(shape), values);
  };
  std::vector<double> probes;
  for (const auto& [x, y] : design.probes) probes.insert(probes.end(), {x, y});
  Archive archive{{{"material", design.material},
                   {"velocities", array({2}, {design.velocities[0], design.velocities[1]})},
                   {"spacing", array({1}, {design.spacing})},
                   {"highest_frequency", array({1}, {design.highest_frequency})},
                   {"source", array({2}, {design.source[0], design.source[1]})},
                   {"probes", array({std::ssize(design.probes), 2}, probes)}}};
  for (std::size_t n = 0; n < design.classes.size(); ++n)
    archive.metadata[class_key(n)] = design.classes[n];
  write_model(path, kind, archive);
}

Design read_design(const std::filesystem::path& path) {
  Archive archive = read_model(path, kind);
  const auto array = [&](const char* name, const Shape& shape) {
    const NdArray& found = archive.arrays[name];
    if (!found || found.shape() != shape)
      refuse_file(path, "is damaged: it has no {} of shape {}", name, describe_shape(shape));
    return found;
  };
  const auto pair = [](const NdArray& values, Index n = 0) {
    return std::array{values[2 * n], values[2 * n + 1]};
  };
  Design design{.material = archive.arrays["material"],
                .velocities = pair(array("velocities", {2})),
                .spacing = array("spacing", {1})[0],
                .highest_frequency = array("highest_frequency", {1})[0],
                .source = pair(array("source", {2}))};
  for (const double value :
       {design.velocities[0], design.velocities[1], design.spacing, design.highest_frequency}) {
    if (!(value > 0 && std::isfinite(value)))
      refuse_file(path, "is damaged: a velocity, its spacing or its frequency is {}", value);
  }
  if (design.material.shape().size() != 2) refuse_file(path, "is damaged: it has no map in 2D");
  while (archive.metadata.contains(class_key(design.classes.size())))
    design.classes.push_back(archive.metadata[class_key(design.classes.size())]);
  const NdArray probes = array("probes", {std::ssize(design.classes), 2});
  for (Index n = 0; n < probes.shape()[0]; ++n) design.probes.push_back(pair(probes, n));
  return design;
}

}  // namespace fieldgrad
