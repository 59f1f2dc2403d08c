#include "physics/reactions.hpp"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <numeric>

#include "kernels/dot.hpp"

namespace fieldgrad {

Matrix reaction_moments(const Device& device, const Supports& supports, std::size_t fixes,
                        const Array<double>& residual, const Array<double>& u,
                        const std::function<Eigen::Vector3d(Index)>& position_of) {
  struct FixSums {
    Eigen::Vector3d position = Eigen::Vector3d::Zero(), force = position, moment = position;
    double count = 0;
  };
  const auto dimension = static_cast<int>(supports.size());
  const Index volume = residual.size() / dimension;
  std::vector<FixSums> of_fixes(fixes);
  for (int c = 0; c < dimension; ++c) {
    std::vector<Index> unknowns = unknowns_of(supports, c, volume);
    const std::vector<double> forces = gather(device, residual, unknowns);
    Matrix moved;
    for (int d = 0; d < dimension && !u.empty(); ++d) {
      for (Index& unknown : unknowns) unknown = unknown % volume + d * volume;
      moved.push_back(gather(device, u, unknowns));
    }
    for (std::size_t n = 0; n < forces.size(); ++n) {
      const Prescribed& entry = supports[c][n];
      Eigen::Vector3d position = position_of(entry.node);
      for (int d = 0; d < std::ssize(moved); ++d) position[d] += moved[d][n];
      FixSums& sums = of_fixes[entry.fix];
      sums.position += position;
      sums.force[c] -= forces[n];
      sums.moment -= forces[n] * probe(position, c).tail<3>();
      ++sums.count;
    }
  }
  Matrix moments;
  for (const FixSums& sums : of_fixes) {
    const Eigen::Vector3d moment =
        sums.moment - (sums.position / std::max(sums.count, 1.0)).cross(sums.force);
    moments.emplace_back(moment.end() - triangle(dimension - 1), moment.end());
  }
  return moments;
}

CurveRecorder::CurveRecorder(const Device& device, const Supports& supports, std::size_t fixes,
                             Index nodes, double gross_load)
    : device_(device),
      gross_load_(gross_load),
      curve_{{.reactions = Matrix(fixes, std::vector<double>(supports.size()))}} {
  std::vector<double> squares(fixes);
  for (const std::vector<Prescribed>& entries : supports) {
    std::vector<double> counts(fixes);
    for (const Prescribed& entry : entries) ++counts[entry.fix];
    for (const Prescribed& entry : entries)
      squares[entry.fix] += entry.value * entry.value / counts[entry.fix];
  }
  if (squares.empty()) return;
  const auto fix = std::ranges::max_element(squares) - squares.begin();
  travel_ = std::sqrt(squares[fix]);
  for (Index c = 0; c < std::ssize(supports); ++c) {
    for (const Prescribed& entry : supports[c]) {
      if (entry.fix != fix || entry.value == 0) continue;
      moved_.push_back(c * nodes + entry.node);
      motion_.push_back(entry.value);
    }
  }
}

void CurveRecorder::add(LoadStep step, const Array<double>& residual, double work) {
  if (travel_ > 0) {
    const std::vector<double> forces = gather(device_, residual, moved_);
    step.displacement = step.load_factor * travel_;
    step.force = -std::inner_product(forces.begin(), forces.end(), motion_.begin(), 0.0) / travel_;
  } else if (gross_load_ > 0) {
    step.force = step.load_factor * gross_load_;
    step.displacement = work / gross_load_;
  }
  curve_.push_back(std::move(step));
}

void CurveRecorder::finish(const LoadPath& path, SolveFigures& figures) const {
  const LoadStep& last = curve_.back();
  figures.curve = curve_;
  figures.iterations = path.iterations;
  figures.error = path.error;
  figures.reactions = last.reactions;
  const auto peak = std::ranges::adjacent_find(curve_, [](const LoadStep& a, const LoadStep& b) {
    return a.force > 0 && b.force < 0.999 * a.force;
  });
  if (peak != curve_.end()) {
    figures.notes.push_back(
        fmt::format("The force falls after {:.3g}% of the load: if the body has buckled, other "
                    "paths may exist from there.",
                    100 * peak->load_factor));
  }
  for (double& force : figures.applied_force) force *= last.load_factor;
}

}  // namespace fieldgrad
