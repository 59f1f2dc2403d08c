#include "cli/ode_prediction.hpp"

#include <fmt/format.h>

#include <numeric>

#include "cli/tables.hpp"
#include "cli/terminal.hpp"
#include "fieldgrad/io/npy.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

std::vector<double> read_times(const std::string& argument) {
  constexpr std::string_view key = "times=";
  std::vector<double> times;
  if (!argument.starts_with(key)) {
    const NdArray array = read_npy(argument);
    if (array.shape().size() != 1)
      refuse_file(argument, "has shape {}, but must list the times", describe_shape(array.shape()));
    for (Index n = 0; n < array.size(); ++n) times.push_back(array[n]);
    return times;
  }
  const auto listed = parse_numbers<double>(argument.substr(key.size()), ",");
  if (!listed || listed->empty())
    throw InputError(argument + " must list numbers, such as times=0,0.5,1");
  return *listed;
}

void print_states(const NdArray& states, const Shape& state, const std::vector<double>& times) {
  const Index entries = std::accumulate(state.begin(), state.end(), Index{1}, std::multiplies{});
  const Index points = entries / state[0];
  fmt::print("trajectory,time");
  for (Index n = 0; n < entries; ++n)
    state.size() > 1 ? fmt::print(",y{}_{}", n / points, n % points) : fmt::print(",y{}", n);
  fmt::print("\n");
  for (Index row = 0; row < states.size() / entries; ++row) {
    stop_if_interrupted();
    fmt::print("{},{},{}\n", row / std::ssize(times), times[row % times.size()],
               fmt::join(states.values<double>().subspan(row * entries, entries), ","));
  }
  print_table("");
}

}  // namespace

void predict_trajectories(const fs::path& file, const std::vector<fs::path>& inputs,
                          const Device& device, const fs::path& output, bool extrapolate) {
  if (inputs.empty() || inputs.size() > 2) {
    throw InputError(
        "a neural ODE takes a .npy of starts, and then perhaps a .npy of times or times=0,0.5,1");
  }
  const NeuralOde model = NeuralOde::load(file, device);
  const std::vector<double> times = inputs.size() > 1 ? read_times(inputs[1]) : model.times();
  const NdArray states =
      model.predict(read_npy(inputs[0]), times, extrapolate, stop_if_interrupted);
  if (output.empty()) return print_states(states, model.state_shape(), times);
  write_prediction(output, file, inputs,
                   [&](const fs::path& into) { write_npy(into / "trajectories.npy", states); });
}

}  // namespace fieldgrad::cli
