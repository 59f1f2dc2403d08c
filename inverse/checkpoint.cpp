#include "inverse/checkpoint.hpp"

#include <sstream>
#include <utility>

#include "fieldgrad/io/safetensors.hpp"
#include "io/file.hpp"
#include "kernels/sharing.hpp"

namespace fieldgrad {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds interval{10};
// Saving takes no more than one part in this of the time.
constexpr int patience = 30;
// Devices differ by their solvers' errors.
constexpr double agreement = 1e-6;

const std::map<std::string, std::string> format{{"format", "fieldgrad checkpoint"},
                                                {"format_version", "1"}};

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, std::vector<double> fingerprint)
    : path_(std::move(path)), fingerprint_(std::move(fingerprint)), due_(Clock::now() + interval) {}

OptimiserState Checkpoint::load(const Device& device, std::vector<std::string>& notes) {
  if (rank_of(device) != 0) path_.clear();
  OptimiserState state = read(device, notes);
  std::string names;
  for (const auto& [name, tensor] : state) names += name + '\n';
  broadcast_from(0, device, names);
  std::istringstream lines(names);
  for (std::string name; std::getline(lines, name);) broadcast_from(0, device, state[name]);
  return state;
}

OptimiserState Checkpoint::read(const Device& device, std::vector<std::string>& notes) const {
  if (path_.empty() || !std::filesystem::exists(path_)) return {};
  Archive archive;
  try {
    archive = read_safetensors(path_);
    if (archive.metadata != format || !archive.arrays.contains("fingerprint"))
      refuse_file(path_, "is no checkpoint of format version {}", format.at("format_version"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; remove it to start afresh", error.what()));
  }
  OptimiserState state;
  for (const auto& [name, array] : archive.arrays) state[name] = Tensor::from(device, array);
  const auto agree = [](double a, double b) {
    return a == b || std::abs(a - b) < agreement * std::abs(a);
  };
  if (std::ranges::equal(state["fingerprint"].to_vector(), fingerprint_, agree)) {
    notes.push_back(fmt::format("Resumed from {}.", path_.string()));
    return state;
  }
  notes.push_back(fmt::format(
      "The checkpoint was of another fit, so this one started afresh; it is kept as {}.",
      set_aside(path_).string()));
  return {};
}

void Checkpoint::keep(OptimiserState state) {
  if (path_.empty()) return;
  kept_ = std::move(state);
  if (Clock::now() >= due_) save();
}

void Checkpoint::save() {
  if (kept_.empty()) return;
  const Clock::time_point began = Clock::now();
  Archive archive{{{"fingerprint", NdArray({std::ssize(fingerprint_)}, fingerprint_)}}, format};
  for (const auto& [name, tensor] : std::exchange(kept_, {}))
    archive.arrays[name] = tensor.to_host();
  write_safetensors(path_, archive);
  due_ = Clock::now() + std::max<Clock::duration>(interval, patience * (Clock::now() - began));
}

void nest(OptimiserState& outer, const std::string& prefix, const OptimiserState& inner) {
  for (const auto& [name, tensor] : inner) outer[prefix + name] = tensor;
}

OptimiserState unnest(const OptimiserState& outer, const std::string& prefix) {
  OptimiserState inner;
  for (const auto& [name, tensor] : outer) {
    if (name.starts_with(prefix)) inner[name.substr(prefix.size())] = tensor;
  }
  return inner;
}

}  // namespace fieldgrad
