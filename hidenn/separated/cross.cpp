#include "hidenn/separated/cross.hpp"

namespace fieldgrad::separated {
namespace {

constexpr double largest_core = 4e6;

// Eliminates along the first axis with full pivoting, and treats each pivot's row in the same way.
// `product` holds the factors of the axes before.
bool eliminate(VectorXd values, const std::vector<Index>& extents, std::vector<VectorXd> product,
               double threshold, Index most_terms, Sum& sum) {
  const Index size = extents[product.size()];
  product.push_back(values.head(size));
  if (product.size() == extents.size()) {
    sum.add(product);
    return sum.terms() <= most_terms;
  }
  Eigen::Map<MatrixXd> rest(values.data(), size, values.size() / size);
  Index i = 0;
  Index j = 0;
  while (rest.cwiseAbs().maxCoeff(&i, &j) > threshold) {
    const VectorXd row = rest.row(i);
    product.back() = rest.col(j) / rest(i, j);
    rest.noalias() -= product.back() * row.transpose();
    if (!eliminate(row, extents, product, threshold, most_terms, sum)) return false;
  }
  return true;
}

// Along one axis, f(i, rest) is near the sum over k of weights(i, k) f(pivots[k], rest).
struct Interpolation {
  std::vector<int> pivots;
  MatrixXd weights;
};

std::optional<Interpolation> interpolation(const Function& function, int axis, Index size,
                                           const std::vector<Place>& samples, double threshold,
                                           Index most_terms) {
  const auto moved = [&](Place place, Index to) {
    place[axis] = static_cast<int>(to);
    return function(place);
  };
  const Index count = std::ssize(samples);
  VectorXd errors = VectorXd::NullaryExpr(count, [&](Index s) { return function(samples[s]); });
  Interpolation found{{}, MatrixXd(size, 0)};
  MatrixXd at_pivots(count, 0);
  for (Index worst = 0, rank = 0; errors.cwiseAbs().maxCoeff(&worst) > threshold; ++rank) {
    if (rank == most_terms) return std::nullopt;
    VectorXd fibre = VectorXd::NullaryExpr(size, [&](Index i) { return moved(samples[worst], i); });
    fibre -= found.weights * at_pivots.row(worst).transpose();
    Index pivot = 0;
    if (fibre.cwiseAbs().maxCoeff(&pivot) == 0) break;
    fibre /= fibre[pivot];
    const VectorXd row =
        VectorXd::NullaryExpr(count, [&](Index s) { return moved(samples[s], pivot); });
    const VectorXd old = found.weights.row(pivot);
    const VectorXd missed = row - at_pivots * old;
    for (Index s = 0; s < count; ++s) errors[s] -= fibre[samples[s][axis]] * missed[s];
    found.weights -= fibre * old.transpose();
    found.weights.conservativeResize(size, rank + 1);
    found.weights.col(rank) = fibre;
    at_pivots.conservativeResize(count, rank + 1);
    at_pivots.col(rank) = row;
    found.pivots.push_back(static_cast<int>(pivot));
  }
  return found;
}

}  // namespace

double count_places(const std::vector<Index>& extents) {
  double count = 1;
  for (const Index extent : extents) count *= static_cast<double>(extent);
  return count;
}

std::optional<Sum> cross(const Function& function, const std::vector<Index>& extents,
                         double threshold, Index most_terms) {
  VectorXd values(static_cast<Index>(count_places(extents)));
  Index next = 0;
  each_place(extents, [&](const Place& place) { values[next++] = function(place); });
  Sum sum;
  if (!eliminate(std::move(values), extents, {}, threshold, 2 * most_terms, sum))
    return std::nullopt;
  sum.tidy();
  if (sum.terms() > most_terms) return std::nullopt;
  return sum;
}

std::optional<Sum> cross(const Function& function, const std::vector<Index>& extents,
                         const std::vector<Place>& samples, double threshold, Index most_terms) {
  std::vector<Interpolation> axes;
  std::vector<Index> ranks;
  for (int d = 0; d < std::ssize(extents); ++d) {
    auto found = interpolation(function, d, extents[d], samples, threshold, most_terms);
    if (!found) return std::nullopt;
    if (found->pivots.empty()) return Sum{};
    ranks.push_back(std::ssize(found->pivots));
    axes.push_back(std::move(*found));
  }
  if (count_places(ranks) > largest_core) return std::nullopt;
  const auto core = [&](Place place) {
    for (std::size_t d = 0; d < axes.size(); ++d) place[d] = axes[d].pivots[place[d]];
    return function(place);
  };
  std::optional<Sum> sum = cross(core, ranks, threshold, most_terms);
  for (int d = 0; sum && d < sum->axes(); ++d) sum->factors[d] = axes[d].weights * sum->factors[d];
  return sum;
}

}  // namespace fieldgrad::separated
