// The measurements that run.py puts into its table. Each returns its figures by name.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fieldgrad/fdrnn/survey.hpp"
#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/model/problem.hpp"
#include "physics/settings.hpp"

namespace fieldgrad::bench {

using Figures = std::map<std::string, double>;

/// The median seconds of one call, after a first call that warms the memory pool. Calls are timed
/// `batch` at a time, and repeated for about two seconds: at least 3 times, unless one takes
/// longer.
template <class Work>
double median_seconds(const Device& device, int batch, const Work& work) {
  work();
  std::vector<double> times;
  for (double spent = 0; times.size() < 25 && (spent < 2 || (times.size() < 3 && spent < 10));) {
    device.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int n = 0; n < batch; ++n) work();
    device.synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    spent += elapsed.count();
    times.push_back(elapsed.count() / batch);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The quickest of at least 3 calls and 0.4 seconds, for differences too small for a median.
template <class Work>
double least_seconds(const Device& device, const Work& work) {
  work();
  double least = INFINITY;
  Stopwatch watch;
  double spent = 0;
  for (int calls = 0; calls < 3 || spent < 0.4; ++calls) {
    work();
    device.synchronize();
    const double seconds = watch.lap();
    spent += seconds;
    least = std::min(least, seconds);
  }
  return least;
}

/// One output of a problem file's network, from the inputs that lie beside it as .npy files.
Figures measure_call(const Device& device, const std::filesystem::path& file,
                     const std::string& output, bool gradient);

/// One 3D elastic stiffness product on a cube with a modulus per cell. With `sparse` it is also
/// compared with, and timed beside, Eigen's product with the assembled matrix.
Figures measure_product(const Device& device, int size, bool single, bool sparse);

/// Jacobi-preconditioned CG on the kernel of a heat problem, stopped by an oracle as soon as twice
/// its energy is within a millionth of `exact`.
Figures measure_jacobi(const Device& device, const Problem& problem, double exact);

/// From the problem and a modulus per cell in host memory to the gradient, for those, of the sum of
/// the squared displacements.
Figures measure_gradient(const Device& device, const Problem& problem);

/// The strain energy of a jittered cube of tetrahedra and both of its gradients, through the tape.
/// It leaves its arrays in `folder`, for the peer.
Figures measure_energy(const Device& device, Index size, const std::filesystem::path& folder);

/// From a survey in host memory to the sum of its squared traces, or to that sum's gradient for the
/// velocity.
Figures measure_waves(const Device& device, const Survey& survey, const WaveOptions& options,
                      bool gradient);

}  // namespace fieldgrad::bench
