#include "solvers/conjugate_gradient.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "solvers/error_estimate.hpp"

namespace fieldgrad {
namespace {

constexpr double harmless_drift = 0.05;
constexpr double singular_condition = 1e16;
constexpr int most_restarts = 4;
constexpr int longest_stall = 1000;
constexpr double derived_digits = 1e-3;

// Turns an error in energy into relative errors, from what is known of the solution's size.
class ErrorScale {
 public:
  ErrorScale(const CgOptions& options, bool energy_falls, double energy)
      : euclidean_(options.euclidean),
        energy_falls_(energy_falls),
        least_energy_(options.negligible_energy * energy),
        energy_(energy) {}

  void set_energy(double energy) {
    energy_ = energy;
    gained_ = 0;
  }

  void set_length(double length) { length_ = length; }

  /// A step of that Euclidean length and squared energy norm.
  void add_step(double length, double gain) {
    gained_ += gain;
    length_ += length;
    std::ranges::rotate(softness_, softness_.begin() + 1);
    softness_.back() = length / std::sqrt(gain);
  }

  double relative(double squared_error) const {
    if (squared_error == 0) return 0;
    // Between checks this may be too large, which at worst brings the next check forward.
    const double energy =
        energy_falls_ ? energy_ - gained_ : std::pow(std::sqrt(energy_) + std::sqrt(gained_), 2);
    const double in_energy = std::sqrt(squared_error / std::max(energy, least_energy_));
    if (!euclidean_ || length_ == 0) return in_energy;
    // What is left of the error is taken to be as soft as the softest recent step.
    return std::max(in_energy, std::sqrt(squared_error) * std::ranges::max(softness_) / length_);
  }

 private:
  bool euclidean_;
  bool energy_falls_;
  double least_energy_;
  double energy_;
  double gained_ = 0;
  double length_ = 0;
  std::array<double, 4> softness_{};
};

class Iteration {
 public:
  Iteration(const Device& device, LinearSystem& system, Preconditioner& preconditioner,
            const Array<double>& u, const CgOptions& options)
      : device_(device),
        system_(system),
        preconditioner_(preconditioner),
        options_(options),
        u_(u),
        r_(device, u.size()),
        q_(device, u.size()),
        p_(Array<float>::zeros(device, u.size())),
        balance_(system.residual(u.data(), r_.data(), r_.data())),
        estimate_(options.hidden_eigenvalue),
        scale_(options, system.energy_falls(), std::max(balance_.energy, 0.0)) {}

  CgResult run() {
    if (balance_.residual == 0) return {true, "", 0, 0, balance_.energy, r_};
    if (!std::isfinite(balance_.residual)) return stop("the loads overflow double precision");
    start();
    for (int restarts = 0;;) {
      if (!(rz_ >= 0) || !std::isfinite(rz_)) return stop(beyond_precision);
      const bool spent = iterations_ == options_.iterations;
      if (error() <= (spent ? options_.tolerance : target_)) {
        recompute_residual();
        if (balance_.drift > harmless_drift * balance_.residual) {
          // Rounding has parted the updated residual from the true one, which alone counts.
          r_.copy_from(q_);
          start();
          if (!(rz_ >= 0) || ++restarts > most_restarts) return stop(beyond_precision);
        }
        if (error() <= options_.tolerance && (spent || restarts > 1 || derived_is_right()))
          return finish("");
      }
      if (spent) return stop("the limit on iterations was reached");
      if (!step()) return stop(beyond_precision);
      if (estimate_.condition() > singular_condition) return stop("the matrix is singular");
      if (iterations_ > 2 * best_iteration_ + longest_stall) return stop("it has stopped falling");
      if (preconditioner_.strengthen(iterations_)) {
        recompute_residual();
        r_.copy_from(q_);
        estimate_ = ErrorEstimate(options_.hidden_eigenvalue);
        start();
      }
      if (options_.progress) options_.progress(iterations_, error());
    }
  }

 private:
  static constexpr const char* beyond_precision = "rounding errors keep it from falling further";

  double error() const { return scale_.relative(estimate_.squared_error(rz_, beta_)); }

  // If not, it lowers the target by as much as is missing.
  bool derived_is_right() {
    const double lowest = derived_digits * options_.tolerance;
    if (!options_.derived_error || error() <= lowest) return true;
    const double excess = options_.derived_error(q_) / options_.tolerance;
    target_ = std::max(error() / excess, lowest);
    return excess <= 1;
  }

  void start() {
    // The residual enters float at unit size, whatever the units of the problem.
    if (to_float_ == 0) to_float_ = 1 / balance_.residual;
    for_each(device_, r_.size(), Narrow{r_.data(), to_float_, preconditioner_.input()});
    rz_ = preconditioner_.apply() / to_float_;
    beta_ = 0;
    estimate_.restart();
  }

  bool step() {
    const auto squares =
        reduce(device_, u_.size(),
               NextDirection{preconditioner_.output(), pending_, beta_, u_.data(), p_.data()});
    pending_ = 0;
    const double curvature = system_.multiply(p_.data(), q_.data());
    if (!(curvature > 0) || !std::isfinite(curvature)) return false;

    pending_ = rz_ / curvature;
    estimate_.add_step(pending_, beta_);
    scale_.set_length(std::sqrt(squares.value[0]));
    scale_.add_step(pending_ * std::sqrt(squares.value[1]), pending_ * rz_);
    for_each(device_, r_.size(),
             NextResidual{q_.data(), pending_, to_float_, r_.data(), preconditioner_.input()});
    const double rz = preconditioner_.apply() / to_float_;
    beta_ = rz / std::exchange(rz_, rz);
    ++iterations_;
    if (rz_ < best_rz_ / 2) {
      best_rz_ = rz_;
      best_iteration_ = iterations_;
    }
    return true;
  }

  // Brings u up to date and leaves its true residual in q.
  void recompute_residual() {
    const TakeStep last{p_.data(), std::exchange(pending_, 0), u_.data()};
    scale_.set_length(std::sqrt(reduce(device_, u_.size(), last).value[0]));
    balance_ = system_.residual(u_.data(), q_.data(), r_.data());
    scale_.set_energy(std::max(balance_.energy, 0.0));
  }

  CgResult stop(const std::string& failure) {
    rz_ = std::abs(rz_);
    recompute_residual();
    return finish(failure);
  }

  CgResult finish(const std::string& failure) const {
    return {failure.empty(), failure, iterations_, error(), balance_.energy, q_};
  }

  const Device& device_;
  LinearSystem& system_;
  Preconditioner& preconditioner_;
  const CgOptions& options_;
  Array<double> u_, r_, q_;
  Array<float> p_;
  LinearSystem::Balance balance_;
  ErrorEstimate estimate_;
  ErrorScale scale_;
  double target_ = options_.tolerance;
  int iterations_ = 0;
  int best_iteration_ = 0;
  double best_rz_ = std::numeric_limits<double>::infinity();
  double to_float_ = 0;
  double rz_ = std::numeric_limits<double>::infinity();
  double beta_ = 0;
  double pending_ = 0;  // The step along p that u has yet to take.
};

}  // namespace

CgResult conjugate_gradient(const Device& device, LinearSystem& system,
                            Preconditioner& preconditioner, const Array<double>& u,
                            const CgOptions& options) {
  return Iteration(device, system, preconditioner, u, options).run();
}

}  // namespace fieldgrad
