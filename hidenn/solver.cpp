// The solves behind a MeshState's place on the tape.
#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/folds.hpp"
#include "hidenn/matrices.hpp"
#include "hidenn/solver.hpp"
#include "kernels/dot.hpp"
#include "kernels/tensor/extremes.hpp"
#include "model/disjoint_sets.hpp"
#include "model/free_motions.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

// Up to these unknowns, by dimension, Cholesky is the quicker.
constexpr std::array<double, 4> direct_limits{0, 1e18, 15'000, 1'500};
// Up to these it takes over where conjugate gradients fails.
constexpr std::array<double, 4> direct_at_need{0, 1e18, 3e6, 200'000};
constexpr int most_refinements = 6;

double product(const Var& a, const Var& b) { return dot(a, b).item(); }

Var without(const std::vector<Var>& motions, Var field) {
  for (const Var& motion : motions) field = field - motion * dot(motion, field);
  return field;
}

// The tangent of constant equations at some values, with its inverse.
class Tangent final : public LinearSystem, public Preconditioner {
 public:
  Tangent(MeshState equations, Tensor at)
      : equations_(std::move(equations)),
        body_(*equations_.body),
        at_(std::move(at)),
        free_(free_unknowns(body_)),
        mask_(Tensor::from(body_.device, {free_.begin(), free_.end()}).reshaped(body_.shape)) {
    const bool direct = body_.options.method == LinearMethod::automatic
                            ? is_within(direct_limits)
                            : body_.options.method == LinearMethod::direct;
    direct ? use_factor() : use_iteration();
  }

  // Improves u, which holds the prescribed values. `loads` may be empty.
  CgResult solve(const Var& loads, const Tensor& u, const SolverOptions& options,
                 const std::string& stage) {
    loads_ = loads;
    if (!input_) return refine(u, options.tolerance);
    CgOptions settings{.tolerance = options.tolerance,
                       .iterations = options.iterations,
                       .hidden_eigenvalue = 1 / equations_.medium.moduli.contrast()};
    if (options.progress)
      settings.progress = [&](int iteration, double error) {
        options.progress({stage, iteration, error});
      };
    const Tensor start = u.clone();
    CgResult result = conjugate_gradient(body_.device, *this, *this, as_array(u), settings);
    if (result.converged || equations_.energy.large ||
        body_.options.method != LinearMethod::automatic || !is_within(direct_at_need))
      return result;
    use_factor();
    as_array(u).copy_from(as_array(start));
    return refine(u, options.tolerance);
  }

  double multiply(const float* p, double* q) override {
    const Var direction = cast(view(p), Type::float64);
    const Var forces = times(direction.value());
    as_array(view(q)).copy_from(as_array(forces.value()));
    return product(direction, forces);
  }

  Balance residual(const double* u, double* r, const double* expected) override {
    const Var elastic = equations_.energy.tangent_product(at_, view(u));
    const Var rest = residual_of(view(u));
    const Var drift = (rest - view(expected)) * mask_;
    const Balance balance{std::abs(product(elastic, view(u))), std::sqrt(product(rest, rest)),
                          expected == r ? 0 : std::sqrt(product(drift, drift))};
    as_array(view(r)).copy_from(as_array(rest.value()));
    return balance;
  }

  bool energy_falls() const override { return !loads_; }
  float* input() override { return input_.data<float>(); }
  const float* output() override { return output_.data<float>(); }
  bool strengthen(int /*iterations*/) override { return false; }

  double apply() override {
    output_ = inverse_(input_);
    return dot(body_.device, as_array<float>(input_), as_array<float>(output_));
  }

 private:
  bool is_within(const std::array<double, 4>& limits) const {
    return static_cast<double>(free_.size()) <= limits.at(body_.topology->dimension());
  }

  void use_factor() {
    inverse_ = factorise(equations_, at_, free_, positive_);
    input_ = {};
  }

  void use_iteration() {
    inverse_ = two_levels(equations_, at_, free_);
    input_ = Tensor(body_.device, {mask_.size()}, Type::float32);
  }

  template <class T>
  Tensor view(const T* entries) const {
    return {body_.device,
            body_.shape,
            type_of<T>(),
            {std::shared_ptr<void>(), const_cast<T*>(entries)}};
  }

  Var times(const Tensor& change) const {
    Var forces = equations_.energy.tangent_product(at_, change);
    for (const MeshConvection& surface : equations_.convection)
      forces = forces + surface.losses(change);
    return forces;
  }

  Var residual_of(const Tensor& u) const {
    return (loads_ ? loads_ - times(u) : -times(u)) * mask_;
  }

  CgResult refine(const Tensor& u, double tolerance) const {
    CgResult result;
    for (int pass = 0; pass < most_refinements && !result.converged; ++pass) {
      const Var step = inverse_(residual_of(u).value());
      as_array(u).copy_from(as_array((u + step).value()));
      const double size = product(step, step);
      result.iterations = size > 0 ? 1 : result.iterations;
      result.error = size > 0 ? std::sqrt(size / product(u, u)) : 0;
      if (!positive_ && equations_.energy.large) break;
      result.converged = result.error <= tolerance;
    }
    if (!result.converged) result.failure = "the matrix is singular";
    if (!std::isfinite(result.error)) {
      result.error = INFINITY;
      result.failure += ", or the loads overflow double precision";
    }
    return result;
  }

  MeshState equations_;
  const MeshBody& body_;
  Tensor at_;
  std::vector<bool> free_;
  Tensor mask_;
  Inverse inverse_;
  bool positive_ = true;
  Tensor input_, output_;  // Empty if the inverse is exact.
  Var loads_;
};

// Locates a piece without supports that shares no face with the rest, if there is one.
std::string advice_on_failure(const MeshBody& body) {
  const Topology& topology = *body.topology;
  const Composition& composition = body.model.composition;
  std::vector<bool> held(topology.nodes());
  for (const std::vector<Prescribed>& entries : body.model.supports) {
    for (const Prescribed& entry : entries) held[entry.node] = true;
  }
  for (const Index pin : body.model.pins) held[pin % topology.nodes()] = true;
  DisjointSets pieces(topology.cells() + 1);
  const auto ground = static_cast<int>(topology.cells());
  for (int index = 0; index < ground; ++index) {
    const Piece cell = topology.cell(index);
    if (!composition.is_solid(index)) continue;
    if (std::ranges::any_of(cell.corners(), [&](Index node) { return held[node]; }))
      pieces.join(index, ground);
    for (int f = 0; f < Topology::faces_of(cell.type); ++f) {
      if (const Index beyond = topology.neighbour(index, f);
          beyond >= 0 && composition.is_solid(beyond))
        pieces.join(index, static_cast<int>(beyond));
    }
  }
  for (int index = 0; index < ground && body.model.law.solid; ++index) {
    if (composition.is_solid(index) && pieces.find(index) != pieces.find(ground))
      return fmt::format(
          "the piece with {} hangs on edges or corners alone, and may swing about "
          "them; join it by faces, support it, or make it void",
          topology.describe_cell(index));
  }
  return "look for a part that can move, or change [solver] iterations or method";
}

class Solver final : public NonlinearSystem {
 public:
  Solver(MeshState equations, Accuracy accuracy)
      : equations_(std::move(equations)), body_(*equations_.body), accuracy_(accuracy) {
    check_balance(equations_);
    if (equations_.loads) equations_.loads = without(equations_.free_motions, equations_.loads);
    body_.iterations = 0;
  }

  Tensor solve(const StepTaken& step_taken, LoadPath* path) {
    if (!equations_.energy.large) return body_.start = u_ = solve_linear();
    u_ = body_.start && path == nullptr ? settle(body_.start) : Tensor();
    if (!u_) u_ = follow(step_taken, path);
    tangent_.reset();
    if (!body_.model.pins.empty() && (path == nullptr || path->failure.empty())) check_pins();
    return body_.start = u_;
  }

  Tensor invert(const Tensor& loads) {
    if (!tangent_) tangent_.emplace(equations_, u_);
    Tensor change = zeros_like(loads);
    run(loads, change, accuracy_.derivatives, "derivatives");
    return change;
  }

  double residual(const Array<double>& u, const Array<double>& r) override {
    const Var at = as_tensor(body_.device, u, body_.shape);
    const Var forces = equations_.internal_forces(at);
    r.copy_from(
        as_array((equations_.loads ? load_factor * equations_.loads - forces : -forces).value()));
    return product(forces, at);
  }

  CgResult solve_tangent(const Array<double>& u, const Array<double>& r, const Array<double>& step,
                         double tolerance) override {
    tangent_.emplace(equations_, as_tensor(body_.device, u, body_.shape));
    SolverOptions options = body_.options;
    options.tolerance = tolerance;
    const std::string stage = fmt::format("load {:.3g}%", 100 * load_factor);
    if (options.progress) options.progress({stage, 0, 1});
    step.zero();
    return tangent_->solve(as_tensor(body_.device, r, body_.shape),
                           as_tensor(body_.device, step, body_.shape), options, stage);
  }

  NewtonResult::Outcome judge(const Array<double>& u) override {
    if (!folds_) folds_.emplace(body_, equations_.energy.positions.value());
    return folds_->judge(as_tensor(body_.device, u, body_.shape));
  }

 private:
  void run(const Var& loads, const Tensor& u, double aim, const std::string& stage) {
    aim_for(aim, body_.options, [&](const SolverOptions& options) {
      if (options.progress) options.progress({stage, 0, 1});
      const CgResult result = tangent_->solve(loads, u, options, stage);
      body_.iterations += result.iterations;
      body_.error = result.error;
      if (result.converged) return;
      throw ConvergenceError(fmt::format(
          "no convergence ({}): the estimated error is {:.2g}, above the tolerance of "
          "{:g}, and {}; {}",
          stage, result.error, options.tolerance, result.failure, advice_on_failure(body_)));
    });
  }

  // A temperature starts among those that are prescribed, so that the tolerance is for differences.
  Tensor solve_linear() {
    const Tensor& prescribed = equations_.prescribed.value();
    Tensor u = body_.start && !equations_.energy.large ? body_.start.clone()
                                                       : zeros_like(body_.positions, body_.shape);
    if (!body_.start && !equations_.energy.law.solid && prescribed.size() > 0 &&
        body_.model.pins.empty()) {
      const std::vector<bool>& touches = body_.model.surface.touches;
      u = (Tensor::from(body_.device, {touches.begin(), touches.end()}).reshaped(body_.shape) *
           mean(prescribed))
              .value();
    }
    body_.held.overwrite(u, prescribed);
    tangent_.emplace(equations_, zeros_like(u));
    run(equations_.loads, u, equations_.energy.large ? 1e-2 : accuracy_.solution,
        equations_.energy.law.solid ? "elasticity" : "heat");
    return u;
  }

  // From nearby, at the full load. It is empty if that fails.
  Tensor settle(const Tensor& from) {
    Tensor u = from.clone();
    body_.held.overwrite(u, equations_.prescribed.value());
    const NewtonResult result =
        newton(body_.device, *this, as_array(u), Array<double>(body_.device, u.size()),
               accuracy_.solution > 0 ? accuracy_.solution : body_.options.tolerance);
    return result.outcome == NewtonResult::Outcome::converged ? u : Tensor();
  }

  Tensor follow(const StepTaken& step_taken, LoadPath* kept) {
    const LoadPath path =
        follow_load_path(body_.device, *this, as_array(solve_linear()), body_.options.steps,
                         body_.options.tolerance, step_taken);
    if (kept != nullptr) *kept = path;
    if (kept == nullptr && !path.failure.empty()) throw ConvergenceError(path.failure);
    Tensor u = as_tensor(body_.device, path.u, body_.shape);
    const Tensor closer = accuracy_.solution > 0 ? settle(u) : Tensor();
    return closer ? closer : u;
  }

  void check_pins() const {
    if (!equations_.loads) return;
    const Var borne =
        Picker(body_.device, body_.shape, body_.model.pins).take(equations_.imbalance(u_));
    if (sum(abs(borne)).item() <= 1e-4 * sum(abs(equations_.loads)).item()) return;
    throw InputError(body_.problem.sources("fix"),
                     "as the body deforms, its loads turn it, and no support stops that; add a "
                     "[[fix]] that does");
  }

  MeshState equations_;
  MeshBody& body_;
  Accuracy accuracy_;
  std::optional<Tangent> tangent_;
  std::optional<MeshFolds> folds_;
  Tensor u_;
};

}  // namespace

std::vector<bool> free_unknowns(const MeshBody& body) {
  std::vector<bool> free;
  for (int c = 0; c < body.shape[0]; ++c) {
    free.insert(free.end(), body.model.surface.touches.begin(), body.model.surface.touches.end());
    for (const Index unknown : unknowns_of(body.model.supports, c, body.shape[1]))
      free[unknown] = false;
  }
  for (const Index pin : body.model.pins) free[pin] = false;
  return free;
}

void check_balance(const MeshState& equations) {
  const MeshModel& model = equations.body->model;
  auto mode = equations.free_motions.begin();
  for (std::size_t p = 0; p < model.free_parts.size() && equations.applied; ++p) {
    for (Index m = 0; m < model.free_parts[p].motions.cols(); ++m, ++mode) {
      const Var loads = equations.applied.value();
      if (std::abs(product(mode->value(), loads)) <=
          driving_share * extremes_of(mode->value()).size() * sum(abs(loads)).item())
        continue;
      const std::string subject =
          "the part at " + equations.body->topology->describe(model.free_parts[p].origin);
      throw InputError(
          equations.body->problem.sources("load"),
          model.law.solid ? fmt::format("{} is free to move under its loads: no support stops its "
                                        "{}; add a [[fix]] that stops it, or balance the loads",
                                        subject, model.describe(model.free_parts[p].motions.col(m)))
                          : subject +
                                " gains heat and nothing holds its temperature, so there is no "
                                "steady state; add a [[fix]] or convection");
    }
  }
}

Var solve(const MeshState& given, Accuracy accuracy, const StepTaken& step_taken, LoadPath* path) {
  const auto solver = std::make_shared<Solver>(given.constant(), accuracy);
  MeshState equations = given;
  if (equations.loads) equations.loads = without(equations.free_motions, equations.loads);
  const Var u =
      record_solution(equations, solver->solve(step_taken, path),
                      [solver](const Tensor& loads, bool) { return solver->invert(loads); });

  // Taking a small rotation out of a large deformation would strain it.
  std::vector<Var> removed;
  auto mode = equations.free_motions.begin();
  for (const MeshModel::FreePart& part : equations.body->model.free_parts) {
    for (Index m = 0; m < part.motions.cols(); ++m, ++mode) {
      if (!equations.energy.large || part.motions.col(m).tail<3>().isZero(0))
        removed.push_back(*mode);
    }
  }
  return without(removed, u);
}

}  // namespace fieldgrad
