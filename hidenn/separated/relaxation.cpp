#include "hidenn/separated/relaxation.hpp"

#include <random>

#include "solvers/skyline.hpp"

namespace fieldgrad::separated {
namespace {

constexpr double worth_checking = 1e8;  // Bytes.

// A ramp, and noise so that no symmetry hides the residual from it.
VectorXd fresh_factor(const System& system, int axis, int component, Index seed) {
  std::mt19937 random(seed * system.axes() + axis);
  const Index size = system.lines[axis].size();
  VectorXd factor(size);
  for (Index n = 0; n < size; ++n)
    factor[n] = (n + 1e-3 * size * static_cast<double>(random()) / std::mt19937::max()) / size;
  for (const int side : {2 * axis, 2 * axis + 1}) {
    if (system.holds(component, side)) factor[system.node_of(side)] = 0;
  }
  return factor.normalized();
}

class Relaxation {
 public:
  Relaxation(const System& system, Sum& u, Index first)
      : system_(system),
        u_(u),
        count_(u.terms() - first),
        components_(u.component.begin() + first, u.component.end()),
        projected_(system.axes()),
        loads_(system.axes()) {
    for (int d = 0; d < system.axes(); ++d) project(d);
  }

  double sweep() {
    double gain = 0;
    for (int d = 0; d < system_.axes(); ++d) {
      gain += solve(d);
      hand_on(d, (d + 1) % system_.axes());
    }
    return gain;
  }

  // Goes on along the step from `before`, by that multiple of it, if that gains anything.
  double extrapolate(const Sum& before, double reach) {
    const double start = energy();
    const auto saved = std::tuple(u_, projected_, loads_);
    for (int d = 0; d < system_.axes(); ++d) {
      active(d) += reach * (active(d) - before.factors[d].rightCols(count_));
      project(d);
    }
    const double gain = start - energy();
    if (gain > 0) return gain;
    std::tie(u_, projected_, loads_) = saved;
    return 0;
  }

 private:
  MatrixXd::ColsBlockXpr active(int axis) {
    return u_.factors[axis].middleCols(u_.terms() - count_, count_);
  }

  void project(int axis) {
    projected_[axis] = system_.whole.project(axis, active(axis), u_.factors[axis]);
    if (system_.load.terms() > 0)
      loads_[axis] = system_.load.factors[axis].transpose() * active(axis);
  }

  std::vector<MatrixXd> weights(int axis) const {
    return system_.whole.weights(axis, projected_, components_, u_.component);
  }

  // The loads on an axis's factors.
  MatrixXd load(int axis) const {
    const Sum& given = system_.load;
    if (given.terms() == 0) return MatrixXd::Zero(system_.lines[axis].size(), count_);
    MatrixXd others = MatrixXd::NullaryExpr(given.terms(), count_, [&](Index r, Index m) {
      return given.component[r] == components_[m] ? 1.0 : 0.0;
    });
    for (int d = 0; d < system_.axes(); ++d) {
      if (d != axis) others.array() *= loads_[d].array();
    }
    return given.factors[axis] * others;
  }

  // Twice the potential energy, less what the frozen terms have alone.
  double energy() {
    double sum = -2 * load(0).cwiseProduct(active(0)).sum();
    const std::vector<MatrixXd> others = weights(0);
    for (std::size_t k = 0; k < others.size(); ++k) {
      const MatrixXd products = others[k].cwiseProduct(projected_[0][k]);
      sum += 2 * products.sum() - products.rightCols(count_).sum();
    }
    return sum;
  }

  // Unknowns are numbered by node and then by term, which makes the matrix a band of blocks.
  Skyline assemble(int axis, const std::vector<MatrixXd>& others) const {
    const std::vector<Band>& bands = system_.whole.matrices[axis];
    const Index size = system_.lines[axis].size();
    const Index reach = std::ranges::max(bands, {}, &Band::reach).reach();
    const auto bytes = static_cast<double>(size * count_ * count_ * (reach + 1)) * sizeof(double);
    if (bytes > worth_checking && bytes > static_cast<double>(available_host_bytes()))
      throw ResourceError("solving for these modes together takes " + describe_bytes(bytes) +
                          ", which is more than is free; use fewer, or method = \"pgd\"");
    std::vector<Index> firsts(size * count_);
    for (Index row = 0; row < size * count_; ++row)
      firsts[row] = std::max<Index>(0, row / count_ - reach) * count_;
    Skyline matrix(firsts);
    MatrixXd block(count_, count_);
    for (Index i = 0; i < size; ++i) {
      for (Index j = std::max<Index>(0, i - reach); j <= i; ++j) {
        block.setZero();
        for (std::size_t k = 0; k < bands.size(); ++k) {
          if (i - j > bands[k].reach()) continue;
          const double entry = bands[k].entries(i, bands[k].reach() + j - i);
          if (entry != 0) block += entry * others[k].rightCols(count_);
        }
        // A row of zeros pins its unknown.
        for (const int side : {2 * axis, 2 * axis + 1}) {
          for (Index m = 0; m < count_; ++m) {
            if (!system_.holds(components_[m], side)) continue;
            if (i == system_.node_of(side)) block.row(m).setZero();
            if (j == system_.node_of(side)) block.col(m).setZero();
          }
        }
        for (Index m = 0; m < count_; ++m) {
          for (Index n = 0; n < (j < i ? count_ : m + 1); ++n)
            matrix.at(i * count_ + m, j * count_ + n) = block(m, n);
        }
      }
    }
    return matrix;
  }

  // It solves for the change, so that factors which the others make redundant stay as they are.
  double solve(int axis) {
    const std::vector<MatrixXd> others = weights(axis);
    MatrixXd residual = load(axis);
    for (std::size_t k = 0; k < others.size(); ++k)
      residual -= system_.whole.matrices[axis][k].times(u_.factors[axis] * others[k].transpose());
    Skyline matrix = assemble(axis, others);
    matrix.factorise();
    MatrixXd change = residual.transpose();
    matrix.solve({change.data(), static_cast<std::size_t>(change.size())});
    active(axis) += change.transpose();
    return residual.cwiseProduct(change.transpose()).sum();
  }

  // Makes an axis's factors of unit length, and with two axes orthogonal. The next takes the rest.
  void hand_on(int axis, int next) {
    auto own = active(axis);
    auto other = active(next);
    for (Index m = 0; m < count_; ++m) {
      const double before = own.col(m).norm();
      for (Index earlier = 0; system_.axes() == 2 && earlier < m; ++earlier) {
        if (components_[earlier] != components_[m]) continue;
        const double overlap = own.col(earlier).dot(own.col(m));
        own.col(m) -= overlap * own.col(earlier);
        other.col(earlier) += overlap * other.col(m);
      }
      const double length = own.col(m).norm();
      other.col(m) *= length;
      if (length > 1e-14 * before && length > 1e-140) {
        own.col(m) /= length;
      } else {
        own.col(m) = fresh_factor(system_, axis, components_[m], u_.terms() + m);
        other.col(m).setZero();
      }
    }
    project(axis);
    project(next);
  }

  const System& system_;
  Sum& u_;
  Index count_;
  std::vector<int> components_;
  // By axis: the active factors times each matrix times all factors, and the loads times those.
  std::vector<std::vector<MatrixXd>> projected_;
  std::vector<MatrixXd> loads_;
};

}  // namespace

void add_mode(const System& system, Sum& u) {
  for (int c = 0; c < system.law.components(); ++c) {
    std::vector<VectorXd> product(system.axes());
    for (int d = 0; d < system.axes(); ++d) product[d] = fresh_factor(system, d, c, u.terms());
    product[0].setZero();
    u.add(product, c);
  }
}

Relaxed relax(const System& system, Sum& u, Index first, double earned, double settled,
              const std::function<void()>& activity) {
  Relaxation relaxation(system, u, first);
  Relaxed result;
  double reach = 1;
  Sum before;
  while (result.sweeps < system.options.sweeps) {
    activity();
    const double gain = relaxation.sweep();
    result.gain += gain;
    // The first sweep of a new mode starts from noise, and says little.
    if (++result.sweeps > 2 && gain <= settled * (earned + result.gain)) break;
    Sum now = u;
    if (result.sweeps > 1 && result.sweeps < system.options.sweeps) {
      const double more = relaxation.extrapolate(before, reach);
      result.gain += more;
      reach = more > 0 ? std::min(1.0, 1.3 * reach) : reach / 2;
    }
    before = std::move(now);
  }
  return result;
}

}  // namespace fieldgrad::separated
