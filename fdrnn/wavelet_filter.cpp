#include "fdrnn/wavelet_filter.hpp"

#include <Eigen/Cholesky>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// In periods: how far the taps reach before and after their centre.
constexpr double earlier = 2.5, later = 4;
constexpr double taps_per_shortest_period = 3;
// Of the Gram matrix's trace. It holds the filter down where the wavelets have no power.
constexpr double ridge = 1e-12;
constexpr int most_steps = 100;
constexpr double least_gain = 1e-12;

Index in_samples(const Survey& survey, double periods) {
  const double period = 1 / band_of(survey).typical() / survey.step;
  return std::lround(std::min(periods * period, static_cast<double>(survey.samples)));
}

// With A the trace at each lag and t its target, both in the window: A^T A and A^T t.
struct Products {
  MatrixXd gram;
  VectorXd cross;
  double weight = 0;
};

VectorXd solved(MatrixXd matrix, const VectorXd& right) {
  matrix.diagonal().array() += ridge * matrix.trace() + 1e-300;
  return matrix.ldlt().solve(right);
}

// Gauss-Newton on traces that are scaled to unit norm. The taps keep the energy of all.
VectorXd refined(VectorXd taps, const std::vector<Products>& traces, double energy, double floor) {
  const Index count = taps.size();
  MatrixXd total = MatrixXd::Zero(count, count);
  for (const Products& trace : traces) {
    if (trace.weight > 0) total += trace.gram;
  }
  for (int step = 0;; ++step) {
    taps *= std::sqrt(energy / (taps.dot(total * taps) + 1e-300));
    MatrixXd hessian = MatrixXd::Zero(count, count);
    VectorXd slope = VectorXd::Zero(count);
    double weights = 0;
    for (const auto& [gram, cross, weight] : traces) {
      if (weight == 0) continue;
      const VectorXd own = gram * taps;
      const double square = taps.dot(own) + floor * floor + 1e-300, norm = std::sqrt(square);
      const double unit = taps.dot(own) / square;
      hessian += weight / square * (gram - (2 - unit) / square * own * own.transpose());
      slope += weight / norm * (cross - (taps.dot(cross) / norm + 1 - unit) / norm * own);
      weights += weight;
    }
    const VectorXd scaling = total * taps / energy;
    const VectorXd change = solved(hessian + weights * scaling * scaling.transpose(), slope);
    if (step == most_steps || !(change.dot(slope) > least_gain * weights)) return taps;
    taps += change;
  }
}

}  // namespace

Index WaveletFilter::lead_of(const Survey& survey) {
  const NdArray wavelets = wavelets_of(survey, 1);
  const std::span values = wavelets.values<double>();
  const Index peak =
      std::ranges::max_element(values, {}, [](double x) { return std::abs(x); }) - values.begin();
  return peak % survey.samples + in_samples(survey, earlier);
}

WaveletFilter::WaveletFilter(const Survey& survey, Index lag) : samples_(survey.samples) {
  const double shortest = 1 / band_of(survey).highest / survey.step;
  spacing_ = static_cast<Index>(
      std::clamp(shortest / taps_per_shortest_period, 1.0, static_cast<double>(samples_)));
  first_lag_ = std::max(lag - in_samples(survey, earlier), -lead_of(survey)) / spacing_ * spacing_;
  taps_.resize(1 + in_samples(survey, earlier + later) / spacing_);
}

void WaveletFilter::fit(const NdArray& simulated, const Aim& aim, const Device& host) {
  const Index length = simulated.shape().back(), count = std::ssize(taps_);
  std::vector<Products> traces(simulated.size() / length);
  std::vector<double> energies(traces.size());
  cpu::in_blocks(cpu::backend_of(host), std::ssize(traces), 8, [&](Index first, Index last) {
    using Row = Eigen::Map<const VectorXd>;
    MatrixXd lagged = MatrixXd::Zero(samples_, count);
    for (Index n = first; n < last; ++n) {
      const double weight = aim.weights ? aim.weights[n] * aim.weights[n] : 1;
      if (weight == 0) continue;
      const Row trace(&simulated.values<double>()[n * length], length);
      const VectorXd window =
          aim.window ? VectorXd(Row(&aim.window.values<double>()[n * samples_], samples_))
                     : VectorXd::Ones(samples_);
      for (Index k = 0; k < count; ++k) {
        const Index lag = first_lag_ + k * spacing_, from = std::clamp<Index>(lag, 0, samples_);
        if (from < samples_)
          lagged.col(k).tail(samples_ - from) =
              trace.segment(from - lag, samples_ - from).cwiseProduct(window.tail(samples_ - from));
      }
      MatrixXd gram = MatrixXd::Zero(count, count);
      gram.selfadjointView<Eigen::Lower>().rankUpdate(lagged.transpose());
      traces[n] = {gram.selfadjointView<Eigen::Lower>(),
                   lagged.transpose() * Row(&aim.target.values<double>()[n * samples_], samples_),
                   weight};
      energies[n] = trace.head(samples_).cwiseProduct(window).squaredNorm();
    }
  });

  MatrixXd gram = MatrixXd::Zero(count, count);
  VectorXd cross = VectorXd::Zero(count);
  double energy = 0;
  for (std::size_t n = 0; n < traces.size(); ++n) {
    if (traces[n].weight == 0) continue;
    const double square = aim.floor ? energies[n] + *aim.floor * *aim.floor + 1e-300 : 1;
    gram += traces[n].weight / square * traces[n].gram;
    cross += traces[n].weight / std::sqrt(square) * traces[n].cross;
    energy += energies[n];
  }
  VectorXd taps = solved(gram, cross);
  if (aim.floor && energy > 0) taps = refined(taps, traces, energy, *aim.floor);
  taps_.assign(taps.begin(), taps.end());
}

Var WaveletFilter::operator()(const Var& longer) const {
  const Index length = longer.shape().back();
  const auto map = [*this, length](bool transposed) {
    return [*this, length, transposed](const Tensor& given) {
      const NdArray in = given.to_host();
      Shape shape = in.shape();
      shape.back() = transposed ? length : samples_;
      const NdArray out(shape, Type::float64);
      cpu::in_blocks(cpu::backend_of(given.device().host()), out.size() / shape.back(), 8,
                     [&](Index first, Index last) {
                       for (Index n = first; n < last; ++n) {
                         const Eigen::Map<const VectorXd> source(
                             &in.values<double>()[n * in.shape().back()], in.shape().back());
                         Eigen::Map<VectorXd> target(&out.values<double>()[n * shape.back()],
                                                     shape.back());
                         target.setZero();
                         for (Index k = 0, lag = first_lag_;
                              k < std::ssize(taps_) && lag < samples_; ++k, lag += spacing_) {
                           const Index from = std::max<Index>(lag, 0), count = samples_ - from;
                           target.segment(transposed ? from - lag : from, count) +=
                               taps_[k] * source.segment(transposed ? from : from - lag, count);
                         }
                       }
                     });
      return Tensor::from(given.device(), out);
    };
  };
  return apply_linear("wavelet filter", cast(longer, Type::float64), map(false), map(true));
}

}  // namespace fieldgrad
