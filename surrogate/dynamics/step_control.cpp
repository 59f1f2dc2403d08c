#include "surrogate/dynamics/step_control.hpp"

#include <cfloat>

#include "kernels/tensor/extremes.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::ode {
namespace {

constexpr double negligible_share = 1e-3;
constexpr Index steps_between_checks = 64;
constexpr int checks_to_be_stiff = 8;
constexpr double near_instability = 2.5;

double size_of(const Var& x) { return extremes_of(x.value()).size(); }

}  // namespace

StepControl::StepControl(const Equation& equation, const OdeOptions& options, const Var& start,
                         double from, double to)
    : equation_(equation),
      options_(options),
      y_(start),
      slope_(equation(from, start)),
      time_(from),
      end_(to),
      shortest_(4 * DBL_EPSILON * std::max(std::abs(from), std::abs(to))),
      length_((to - from) / 100),
      size_(size_of(start)) {
  const double quick = 0.1 * size_ / size_of(slope_);
  if (quick > 0 && quick < length_) length_ = quick;
  length_ = std::max(length_, 100 * shortest_);
}

double StepControl::absolute_tolerance(const Step& step) {
  if (options_.absolute_tolerance > 0) return options_.absolute_tolerance;
  // A state at rest has no size but what the first push gives it.
  for (const Var& slope : step.slopes()) {
    if (size_ == 0 && std::isfinite(size_of(slope))) size_ = step.length() * size_of(slope);
  }
  return std::max(negligible_share * options_.tolerance * size_, DBL_MIN);
}

Step StepControl::next() {
  for (double most_growth = 10;; most_growth = 1) {
    if (++tried_ > options_.most_steps) {
      throw ConvergenceError(fmt::format(
          "integrate: {} reach only t = {:.6g} of {:.6g}; raise most_steps or the tolerance",
          counted(options_.most_steps, "step"), time_, end_));
    }
    if (options_.step > 0) length_ = std::min(length_, options_.step);
    const double to = time_ + length_ < end_ - shortest_ ? time_ + length_ : end_;
    Step step(OdeMethod::dopri5, equation_, time_, to, y_, slope_);
    const double error = step.error(options_.tolerance, absolute_tolerance(step));
    // Gustafsson's rule. Its memory keeps a step that stability limits from swinging.
    const double growth = 0.9 * std::pow(error, -0.17) * std::pow(last_error_, 0.04);
    length_ = step.length() * (growth > 0.2 ? std::min(growth, most_growth) : 0.2);
    if (error <= 1) {
      last_error_ = std::max(error, 1e-4);
      time_ = to;
      y_ = step.end();
      slope_ = step.slope_at_end();
      if (options_.absolute_tolerance == 0) size_ = std::max(size_, size_of(y_));
      if (++taken_ % steps_between_checks == 0) watch_stiffness(step);
      if (length_ >= shortest_ || time_ == end_) return step;
    }
    if (length_ >= shortest_) continue;
    throw ConvergenceError(fmt::format(
        "integrate: at t = {:.6g}, where the largest entry is {:.3g}, {}", time_, size_of(y_),
        std::isfinite(error) ? "no step is short enough; the solution blows up or jumps"
                             : "the solution or the right-hand side stops being finite"));
  }
}

// A stiff equation is still solved if the steps suffice.
void StepControl::watch_stiffness(const Step& step) {
  stiff_checks_ = step.stiffness() > near_instability ? stiff_checks_ + 1 : 0;
  const double needed = static_cast<double>(tried_) + (end_ - time_) / step.length();
  if (stiff_checks_ < checks_to_be_stiff || needed <= 2 * static_cast<double>(options_.most_steps))
    return;
  throw ConvergenceError(fmt::format(
      "integrate: the equation is stiff at t = {:.6g}: only steps of {:.3g} are stable, and about "
      "{:.2g} would be needed, but most_steps is {}",
      time_, step.length(), needed, with_commas(options_.most_steps)));
}

}  // namespace fieldgrad::ode
