#include "hidenn/separated/sum.hpp"

#include <cmath>

namespace fieldgrad::separated {
namespace {

constexpr double rounding = 1e-13;

std::vector<Index> terms_in(const std::vector<int>& components, int wanted) {
  std::vector<Index> found;
  for (Index r = 0; r < std::ssize(components); ++r) {
    if (components[r] == wanted) found.push_back(r);
  }
  return found;
}

Sum only(const Sum& sum, const std::vector<Index>& terms) {
  Sum part;
  for (const MatrixXd& factor : sum.factors) part.factors.emplace_back(factor(Eigen::all, terms));
  for (const Index r : terms) part.component.push_back(sum.component[r]);
  return part;
}

// Moves term `from` into term `into`, if it is a multiple of that along all axes but one.
bool join(Sum& sum, Index into, Index from) {
  int differing = -1;
  std::vector<double> ratios(sum.axes(), 1.0);
  for (int d = 0; d < sum.axes(); ++d) {
    const auto a = sum.factors[d].col(into);
    const auto b = sum.factors[d].col(from);
    ratios[d] = a.dot(b) / a.squaredNorm();
    if ((b - ratios[d] * a).norm() <= rounding * b.norm()) continue;
    if (differing >= 0) return false;
    differing = d;
  }
  const int axis = std::max(differing, 0);
  double scale = 1;
  for (int d = 0; d < sum.axes(); ++d) scale *= d == axis ? 1 : ratios[d];
  auto joined = sum.factors[axis].col(into);
  const double before = joined.norm();
  joined += scale * sum.factors[axis].col(from);
  if (joined.norm() <= rounding * before) joined.setZero();
  return true;
}

}  // namespace

void Sum::add(const Sum& more, double scale) {
  if (more.terms() == 0) return;
  factors.resize(more.axes());
  for (int d = 0; d < axes(); ++d) {
    factors[d].conservativeResize(more.factors[d].rows(), terms() + more.terms());
    factors[d].rightCols(more.terms()) = (d == 0 ? scale : 1) * more.factors[d];
  }
  component.insert(component.end(), more.component.begin(), more.component.end());
}

void Sum::add(const std::vector<VectorXd>& product, int of_component) {
  add(Sum{{product.begin(), product.end()}, {of_component}});
}

Sum Sum::from(Index first) const {
  Sum rest{{}, {component.begin() + first, component.end()}};
  for (const MatrixXd& factor : factors) rest.factors.emplace_back(factor.rightCols(rest.terms()));
  return rest;
}

Sum Sum::of(int wanted) const { return only(*this, terms_in(component, wanted)); }

Sum Sum::in(int of_component) const { return {factors, std::vector<int>(terms(), of_component)}; }

double Sum::at(const Place& place) const {
  double value = 0;
  for (Index r = 0; r < terms(); ++r) {
    double product = 1;
    for (int d = 0; d < axes(); ++d) product *= factors[d](place[d], r);
    value += product;
  }
  return value;
}

void Sum::tidy() {
  const auto vanishes = [this](Index r) {
    return std::ranges::any_of(factors, [r](const MatrixXd& f) { return f.col(r).isZero(0); });
  };
  for (Index before = 0; before != terms();) {
    before = terms();
    std::vector<Index> kept;
    for (Index r = 0; r < terms(); ++r) {
      const auto takes = [&](Index k) { return component[k] == component[r] && join(*this, k, r); };
      if (!vanishes(r) && std::ranges::none_of(kept, takes)) kept.push_back(r);
      std::erase_if(kept, vanishes);
    }
    *this = only(*this, kept);
  }
}

double dot(const Sum& a, const Sum& b) {
  if (a.terms() == 0 || b.terms() == 0) return 0;
  MatrixXd products = MatrixXd::NullaryExpr(a.terms(), b.terms(), [&](Index i, Index j) {
    return a.component[i] == b.component[j] ? 1.0 : 0.0;
  });
  for (int d = 0; d < a.axes(); ++d)
    products.array() *= (a.factors[d].transpose() * b.factors[d]).array();
  return products.sum();
}

MatrixXd Band::times(const Columns& x) const {
  MatrixXd y = MatrixXd::Zero(x.rows(), x.cols());
  for (Index offset = -reach(); offset <= reach(); ++offset) {
    const Index first = std::max<Index>(0, -offset);
    const Index count = x.rows() - std::abs(offset);
    y.middleRows(first, count) += entries.col(reach() + offset).segment(first, count).asDiagonal() *
                                  x.middleRows(first + offset, count);
  }
  return y;
}

Band Band::transposed() const {
  Band other{MatrixXd::Zero(entries.rows(), entries.cols())};
  for (Index offset = -reach(); offset <= reach(); ++offset) {
    const Index first = std::max<Index>(0, -offset);
    const Index count = entries.rows() - std::abs(offset);
    other.entries.col(reach() - offset).segment(first + offset, count) =
        entries.col(reach() + offset).segment(first, count);
  }
  return other;
}

void Operator::add(const Operator& more) {
  matrices.resize(std::max(matrices.size(), more.matrices.size()));
  for (Term term : more.terms) {
    for (std::size_t d = 0; d < matrices.size(); ++d) term.matrix.at(d) += matrices[d].size();
    terms.push_back(term);
  }
  for (std::size_t d = 0; d < more.matrices.size(); ++d)
    matrices[d].insert(matrices[d].end(), more.matrices[d].begin(), more.matrices[d].end());
}

void Operator::add(const std::vector<Band>& product, int component) {
  Operator one{{}, {{component, component, 1, {}}}};
  for (const Band& band : product) one.matrices.push_back({band});
  add(one);
}

Sum Operator::times(const Sum& u) const {
  Sum result;
  for (const Term& term : terms) {
    Sum part = u.of(term.column).in(term.row);
    for (int d = 0; d < part.axes(); ++d)
      part.factors[d] = matrices[d][term.matrix.at(d)].times(part.factors[d]);
    result.add(part, term.scale);
  }
  return result;
}

double Operator::form(const Sum& v, const Sum& u) const {
  if (v.terms() == 0 || u.terms() == 0 || terms.empty()) return 0;
  std::vector<std::vector<MatrixXd>> projected(u.axes());
  for (int d = 0; d < u.axes(); ++d) projected[d] = project(d, v.factors[d], u.factors[d]);
  const std::vector<MatrixXd> others = weights(0, projected, v.component, u.component);
  double sum = 0;
  for (std::size_t k = 0; k < others.size(); ++k)
    sum += others[k].cwiseProduct(projected[0][k]).sum();
  return sum;
}

std::vector<MatrixXd> Operator::project(int axis, const Columns& v, const Columns& u) const {
  std::vector<MatrixXd> all;
  for (const Band& band : matrices[axis])
    all.emplace_back(band.transposed().times(v).transpose() * u);
  return all;
}

std::vector<MatrixXd> Operator::weights(int axis,
                                        const std::vector<std::vector<MatrixXd>>& projected,
                                        const std::vector<int>& rows,
                                        const std::vector<int>& columns) const {
  std::vector<MatrixXd> all(matrices[axis].size(),
                            MatrixXd::Zero(std::ssize(rows), std::ssize(columns)));
  for (const Term& term : terms) {
    const std::vector<Index> tested = terms_in(rows, term.row);
    for (const Index j : terms_in(columns, term.column)) {
      for (const Index i : tested) {
        double product = term.scale;
        for (int d = 0; d < std::ssize(projected); ++d) {
          if (d != axis) product *= projected[d][term.matrix[d]](i, j);
        }
        all[term.matrix.at(axis)](i, j) += product;
      }
    }
  }
  return all;
}

}  // namespace fieldgrad::separated
