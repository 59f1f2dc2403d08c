// Running the library from Python: without the GIL, one thread to a device, and open to Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <memory>
#include <mutex>

#include "job/job.hpp"

namespace fieldgrad::python {

namespace nb = nanobind;

struct SharedDevice {
  Device device;
  /// The GPU's number, or negative.
  int index = -1;
  std::shared_ptr<std::recursive_mutex> turn = std::make_shared<std::recursive_mutex>();

  template <class Work>
  auto run(const Work& work) const {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(*turn);
    return work();
  }
};

/// Throws what a signal's handler raises. Taking the GIL can cost 5 ms, so it seldom looks.
inline void answer_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point next;
  if (Clock::now() < next) return;
  next = Clock::now() + std::chrono::milliseconds(100);
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// From a problem file, which may be empty, and keys that replace its own. `plain` turns any other
/// value into one that TOML has, or into a NumPy array in C order. The job answers signals.
Job job_of(const std::filesystem::path& file, const nb::dict& keys, const nb::callable& plain);

void bind_tasks(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_classifier(nb::module_& module);
void bind_design(nb::module_& module);
void bind_separated(nb::module_& module);

}  // namespace fieldgrad::python
