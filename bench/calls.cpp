#include "bench/measure.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/io/npy.hpp"
#include "python/bindings/operations.hpp"

namespace fieldgrad::bench {

Figures measure_call(const Device& device, const std::filesystem::path& file,
                     const std::string& output, bool gradient) {
  const auto job = std::make_shared<const Job>(read_job(file));
  const python::Ports ports(*job);
  python::Operations operations(job, device);
  std::map<std::string, Tensor> arrays;
  for (const auto& entry : std::filesystem::directory_iterator(file.parent_path())) {
    if (entry.path().extension() != ".npy") continue;
    const std::string name = entry.path().stem();
    const Tensor array = Tensor::from(device, read_npy(entry.path()));
    arrays[name] = ports.input(name).layout == python::Layout::components
                       ? rotate_axes(array, -1).value()
                       : array;
  }
  const double seconds = least_seconds(device, [&] {
    Tape tape;
    Inputs inputs;
    std::vector<Var> variables;
    for (const auto& [name, array] : arrays)
      inputs[name] = gradient ? variables.emplace_back(tape.variable(array)) : array;
    operations.forget();
    const Var result = operations.evaluate(inputs, {output}).front();
    if (gradient)
      tape.gradients(record("seed", Tensor::scalar(device, 0),
                            {{result, [&](const Var&) { return Var(result.value()); }}}),
                     variables);
  });
  return {{"seconds", seconds}};
}

}  // namespace fieldgrad::bench
