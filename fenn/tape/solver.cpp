// The solves behind a VoxelState's place on the tape.
#include <utility>

#include "fenn/large_deformation.hpp"
#include "fenn/neo_hookean_body.hpp"
#include "fenn/tape/body.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/extremes.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

class Solver {
 public:
  Solver(const VoxelState& equations, Accuracy accuracy)
      : body_(equations.body),
        device_(body_->device),
        accuracy_(accuracy),
        large_(equations.medium.large) {
    build(equations);
  }

  Tensor solve(const VoxelState& equations) {
    const Var loads = balanced(equations.loads.value(), true);
    u_ = large_ ? deform(equations, loads) : solve_linear(equations, loads);
    system_->set_loads({}, {});
    body_->start = u_;
    return u_;
  }

  // K^-1 on the free unknowns, which is symmetric.
  Tensor invert(const Tensor& given, Tensor* start) {
    const Tensor loads = given.clone();
    body_->held.overwrite(loads, zeros_like(loads, {body_->held.size()}));
    system_->set_loads(as_array(balanced(loads, false).value()), {});
    const Tensor change =
        start != nullptr && *start && !large_ ? scaled_start(*start, loads) : zeros_like(loads);
    if (large_) {
      if (!nonlinear_) nonlinear_.emplace(*system_, body_->model.free_motions, body_->options);
      aim_for(accuracy_.derivatives, body_->options, [&](const SolverOptions& options) {
        if (nonlinear_->solve_linearised(as_array(u_), as_array(change), options.tolerance)
                .outcome != NewtonResult::Outcome::converged)
          throw ConvergenceError(
              "no convergence (derivatives): the body is at the edge of its stability");
      });
    } else {
      run(change, accuracy_.derivatives, "derivatives");
    }
    system_->set_loads({}, {});
    if (start != nullptr) *start = change;
    return change;
  }

 private:
  void build(const VoxelState& equations) {
    system_.emplace(device_, body_->model.body,
                    equations.medium.with(equations.medium.constants.value()),
                    equations.medium.moduli, body_->model.supports, equations.cooling.for_solver);
    system_->set_product(equations.own_product());
  }

  void run(const Tensor& u, double target, const std::string& stage) {
    aim_for(target, body_->options,
            [&](const SolverOptions& options) { system_->solve(as_array(u), options, stage); });
    body_->model.free_motions.remove_from(device_, as_array(u));
  }

  // Without what would drive a free motion.
  Var balanced(const Tensor& loads, bool must_balance) const {
    if (!loads || body_->model.free_motions.parts().empty()) return loads;
    const Var rest = loads.clone();
    body_->model.free_motions.remove_from(device_, as_array(rest.value()));
    if (must_balance &&
        sum(abs(rest - loads)).item() > 10 * driving_share * sum(abs(loads)).item()) {
      throw InputError(body_->problem.sources("load"),
                       "with these inputs the loads drive a motion that no support stops; add a "
                       "[[fix]] that stops it, or balance them");
    }
    return rest;
  }

  // The multiple of an earlier solution that is nearest to the new one, in energy.
  Tensor scaled_start(const Tensor& earlier, const Tensor& loads) {
    const Tensor residual = empty_like(earlier);
    system_->residual(earlier.data<double>(), residual.data<double>(), residual.data<double>());
    const double work = dot(earlier, loads).item();
    const double factor = work / (work - dot(earlier, residual).item());
    return std::isfinite(factor) ? (Tensor::scalar(device_, factor) * earlier).value()
                                 : zeros_like(loads);
  }

  // As in SupportedBody, temperatures are solved for less an offset that lies among them.
  Tensor solve_linear(const VoxelState& equations, const Var& loads) {
    const Tensor& prescribed = equations.prescribed.value();
    SparseVector cooling;
    for (const Convected& surface : equations.cooling.for_solver)
      cooling.add(surface.row_sums.unknowns, surface.row_sums.values);
    double offset = 0;
    if (!equations.medium.outline.law.solid && body_->model.free_motions.parts().empty()) {
      const Extremes range = extremes_of(prescribed);
      offset = prescribed.size() > 0 ? (range.least + range.greatest) / 2
                                     : sum(loads).item() / cooling.sum();
    }
    for (double& value : cooling.values) value *= -offset;
    system_->set_loads(loads ? as_array(loads.value()) : Array<double>(), cooling);

    Tensor u = body_->start ? (body_->start.clone() - offset).value()
                            : Tensor::full(device_, body_->shape, 0);
    body_->held.overwrite(u, (prescribed - offset).value());
    try {
      run(u, accuracy_.solution, equations.medium.outline.law.solid ? "elasticity" : "heat");
    } catch (const ConvergenceError&) {
      // A start that is far larger than the solution leaves its rounding behind.
      if (!std::exchange(body_->start, {})) throw;
      return solve_linear(equations, loads);
    }
    if (offset == 0) return u;
    const Tensor whole =
        (body_->touching() ? (u + offset) * body_->touching() : u + offset).value();
    body_->held.overwrite(whole, prescribed);
    return whole;
  }

  Tensor deform(const VoxelState& equations, const Var& loads) {
    const FreeMotions& free_motions = body_->model.free_motions;
    const auto load = [&] {
      system_->set_loads(loads ? as_array(loads.value()) : Array<double>(), {});
    };
    load();
    Tensor u = body_->start;
    if (!u) {
      const LoadPath path = follow_load_path(
          *system_, free_motions, as_array(body_->held.put(equations.prescribed.value()).value()),
          body_->options);
      if (!path.failure.empty()) throw ConvergenceError(path.failure);
      u = as_tensor(device_, path.u, body_->shape);
      if (accuracy_.solution == 0) return u;
    }
    Tensor trial = u.clone();
    body_->held.overwrite(trial, equations.prescribed.value());
    NeoHookeanBody nonlinear(*system_, free_motions, body_->options);
    const NewtonResult result =
        newton(device_, nonlinear, as_array(trial), Array<double>(device_, u.size()),
               accuracy_.solution > 0 ? accuracy_.solution : body_->options.tolerance);
    if (result.outcome == NewtonResult::Outcome::converged ||
        (result.error > 0 && result.error <= body_->options.tolerance))
      return trial;
    if (!body_->start) return u;
    // The last solution is too far away.
    body_->start = {};
    build(equations);
    return deform(equations, loads);
  }

  std::shared_ptr<TapedBody> body_;
  const Device& device_;
  Accuracy accuracy_;
  bool large_;
  std::optional<VoxelSystem> system_;
  std::optional<NeoHookeanBody> nonlinear_;
  Tensor u_;
};

}  // namespace

Var solve(const VoxelState& equations, Accuracy accuracy) {
  TapedBody& body = *equations.body;
  if (body.held.size() == equations.medium.outline.unknowns())
    return body.held.put(equations.prescribed);
  const auto solver = std::make_shared<Solver>(equations, accuracy);
  Tensor u = solver->solve(equations);

  return record_solution(equations, u,
                         [solver, start = &body.adjoint_start](const Tensor& loads, bool backward) {
                           return solver->invert(loads, backward ? start : nullptr);
                         });
}

}  // namespace fieldgrad
