#include "surrogate/fields/equations.hpp"

#include <Eigen/SparseCholesky>
#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::surrogate {
namespace {

using Eigen::VectorXd;

// A pivot that is this small beside its diagonal entry stands for a free motion.
constexpr double vanishing_pivot = 1e-12;
constexpr Index kept_unknowns = 2'000'000, fewest_samples = 128, most_kept = 1024;

Var held_values(const FieldState& equations) { return equations.held().put(equations.prescribed); }

}  // namespace

class Equations::Parts {
 public:
  Parts(Sampler& sampler, const Model& model, const NdArray& table, LossWeights loss,
        const std::vector<Index>& entries, Device device)
      : weights(loss), host(std::move(device)), domain_(sampler.domain()), output_(main_of(model)) {
    const auto at_rest = [](Index /*row*/, const FieldState& equations) {
      return held_values(equations);
    };
    sampler.visit(
        sampler.middle, {0, 1}, "factorising",
        [&](Index /*row*/, const Sample& sample) { factorise(sample); }, at_rest);

    const double middle = output_.scale(domain_.scalars(row_of(sampler.middle, 0)));
    mean_ = spread_ = VectorXd::Zero(unknowns());
    columns_.assign(unknowns(), 0);
    const Index nodes = domain_.count(Per::node);
    for (Index n = 0; n < unknowns(); ++n) {
      const Index entry = output_.first + free_[n] % nodes * output_.components + free_[n] / nodes;
      mean_[n] = weights.has_data() ? model.mean[entry] : sampler.layout.mean[entry] / middle;
      const auto column = std::ranges::lower_bound(entries, entry);
      if (column == entries.end() || *column != entry) continue;
      columns_[n] = column - entries.begin();
      spread_[n] = model.spread[entry];
    }
    width = weights.has_data() ? std::ssize(entries) : unknowns();

    kept_.resize(table.shape()[0]);
    const VectorXd smooth = lower_transposed_solve(VectorXd::Ones(unknowns())).normalized();
    const double stiffness = smooth.dot(matrix_ * smooth);
    const auto keep = [&](Index row, const Sample& sample) {
      Kept& own = kept_[row] = {sample.response, &sample.state(),
                                output_.scale(domain_.scalars(row_of(table, row)))};
      Tape tape;
      const Var u = tape.variable(sample.state().u.value());
      const Tensor forces = tape.derivative(sample.state().internal_forces(u), u,
                                            nodal(smooth, zeros_like(u.value())));
      own.unit = own.scale * smooth.dot(free_of(forces)) / stiffness;
      own.start =
          lower_solve(free_of(own.state->imbalance(values_of(mean_, own.scale, *own.state))))
              .norm() /
          std::abs(own.unit);
    };
    sampler.visit(table, {0, table.shape()[0]}, "setting up equations", keep, at_rest);
    // So that both terms start at about one, as does the MSE.
    for (const Kept& own : kept_)
      size_ += own.start * own.start / static_cast<double>(kept_.size());
    size_ = size_ > 0 ? std::sqrt(size_) : 1;
  }

  Var nodal_values(std::span<const float> found, Row row, const FieldState& equations) const {
    return values_of(scaled_values(found), output_.scale(domain_.scalars(row)), equations);
  }

  // Returns a sample's loss. `slope` may be empty.
  double evaluate(Index row, std::span<const float> found, std::span<float> slope) const {
    const Kept& own = kept_[row];
    Tape tape;
    const Var u = tape.variable(values_of(scaled_values(found), own.scale, *own.state));
    const Var imbalance = own.state->imbalance(weights.residual > 0 ? u : u.value());
    const VectorXd forces = free_of(imbalance) / (own.unit * size_);
    const VectorXd residual = lower_solve(forces);
    const double loss = (weights.residual + weights.energy) * residual.squaredNorm();
    if (slope.empty()) return loss;

    VectorXd gradient = 2 * weights.energy / size_ * forces;
    if (weights.residual > 0) {
      const Tensor weighting = nodal(lower_transposed_solve(residual), zeros_like(u.value()));
      gradient += 2 * weights.residual * own.scale / (own.unit * size_) *
                  free_of(tape.gradient(dot(weighting, imbalance), u));
    }
    if (weights.has_data()) {
      for (Index n = 0; n < unknowns(); ++n)
        slope[columns_[n]] += static_cast<float>(spread_[n] * gradient[n]);
    } else {
      Eigen::Map<Eigen::VectorXf>(slope.data(), width) =
          (step() * lower_solve(gradient)).cast<float>();
    }
    return loss;
  }

  static const Output& main_of(const Model& model) {
    const auto solid = std::ranges::find(model.outputs, Field::displacement, &Output::field);
    return solid != model.outputs.end()
               ? *solid
               : *std::ranges::find(model.outputs, Field::temperature, &Output::field);
  }

  const LossWeights weights;
  const Device host;
  Index width = 0;

 private:
  struct Kept {
    Response owner;
    const FieldState* state;
    double scale;
    // Its forces over this compare with the middle's stiffness times scaled values.
    double unit = 1;
    double start = 0;
  };

  Index unknowns() const { return std::ssize(free_); }
  // Outputs of size one span the whole error of the start.
  double step() const { return size_ / std::sqrt(static_cast<double>(unknowns())); }

  VectorXd free_of(const Var& nodal_field) const {
    const double* all = nodal_field.value().data<double>();
    return VectorXd::NullaryExpr(unknowns(), [&](Index n) { return all[free_[n]]; });
  }

  Tensor nodal(const VectorXd& values, Tensor into) const {
    for (Index n = 0; n < unknowns(); ++n) into.data<double>()[free_[n]] = values[n];
    return into;
  }

  Tensor values_of(const VectorXd& scaled, double scale, const FieldState& equations) const {
    return nodal(scale * scaled, held_values(equations).value().clone());
  }

  VectorXd scaled_values(std::span<const float> found) const {
    if (weights.has_data())
      return mean_ + spread_.cwiseProduct(VectorXd::NullaryExpr(
                         unknowns(), [&](Index n) -> double { return found[columns_[n]]; }));
    return mean_ +
           step() * lower_transposed_solve(
                        Eigen::Map<const Eigen::VectorXf>(found.data(), width).cast<double>());
  }

  VectorXd lower_solve(const VectorXd& b) const {
    return factor_.matrixL().solve(factor_.permutationP() * b);
  }

  VectorXd lower_transposed_solve(const VectorXd& b) const {
    return factor_.permutationPinv() * factor_.matrixU().solve(b);
  }

  // Column by column, which serves grids and meshes and every physics alike.
  void factorise(const Sample& sample) {
    const std::vector<double> is_free = sample.free_values().to_vector();
    for (Index n = 0; n < std::ssize(is_free); ++n) {
      if (is_free[n] != 0) free_.push_back(n);
    }
    if (free_.empty() || unknowns() > most_unknowns)
      throw InputError(
          fmt::format("a loss with the residual or the energy takes 1 to {} unknowns, "
                      "and this has {}; train on mse and smape",
                      with_commas(most_unknowns), with_commas(unknowns())));
    Tape tape;
    const Var u = tape.variable(zeros_like(sample.state().u.value()));
    const Var forces = sample.state().internal_forces(u);
    std::vector<Eigen::Triplet<double>> entries;
    for (Index column = 0; column < unknowns(); ++column) {
      const Tensor direction = zeros_like(u.value());
      direction.data<double>()[free_[column]] = 1;
      const VectorXd own = free_of(tape.derivative(forces, u, direction));
      for (Index n = 0; n < unknowns(); ++n) {
        if (own[n] != 0) entries.emplace_back(n, column, own[n]);
      }
    }
    matrix_.resize(unknowns(), unknowns());
    matrix_.setFromTriplets(entries.begin(), entries.end());
    factor_.compute(matrix_);
    const VectorXd diagonal = factor_.permutationP() * VectorXd(matrix_.diagonal());
    if (factor_.info() != Eigen::Success ||
        (VectorXd(factor_.matrixL().nestedExpression().diagonal()).array().square() <
         vanishing_pivot * diagonal.array())
            .any())
      throw InputError(
          "a loss with the residual or the energy needs supports that stop every motion; add a "
          "[[fix]], or train on mse and smape");
  }

  const Domain& domain_;
  const Output output_;
  std::vector<Index> free_;  // Places among the nodal values.
  Eigen::SparseMatrix<double> matrix_;
  Eigen::SimplicialLLT<Eigen::SparseMatrix<double>> factor_;
  VectorXd mean_, spread_;
  std::vector<Index> columns_;  // Among the network's outputs.
  std::vector<Kept> kept_;
  double size_ = 0;
};

Equations::Equations(Sampler& sampler, const Model& model, const NdArray& table,
                     LossWeights weights, const std::vector<Index>& entries, const Device& host)
    : parts_(std::make_unique<Parts>(sampler, model, table, weights, entries, host)) {}

Equations::~Equations() = default;

Index Equations::most_samples(const Model& model) {
  const Output& output = Parts::main_of(model);
  return std::clamp(kept_unknowns / (output.end - output.first), fewest_samples, most_kept);
}

Index Equations::width() const { return parts_->width; }

Var Equations::operator()(const Var& found, Batch batch) const {
  const NdArray outputs = found.value().to_host();
  const NdArray slopes(outputs.shape(), Type::float32);
  std::ranges::fill(slopes.values<float>(), 0.0F);
  std::vector<double> losses(batch.size());
  cpu::in_blocks(cpu::backend_of(parts_->host), batch.size(), 1, [&](Index n, Index /*last*/) {
    const auto own = [&](const NdArray& table) {
      return table.values<float>().subspan(n * width(), width());
    };
    losses[n] = parts_->evaluate(batch.rows[n], own(outputs),
                                 found.is_constant() ? std::span<float>() : own(slopes));
  });
  const Device& device = found.device();
  const Tensor slope = Tensor::from(device, slopes);
  const double total = std::accumulate(losses.begin(), losses.end(), 0.0);
  return record("equations", Tensor::full(device, {}, total, Type::float32),
                {{found, [slope](const Var& weight) { return slope * weight; }}}) /
         static_cast<double>(batch.size());
}

Var Equations::nodal_values(std::span<const float> found, Row row,
                            const FieldState& equations) const {
  return parts_->nodal_values(found, row, equations);
}

}  // namespace fieldgrad::surrogate
