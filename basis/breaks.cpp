#include "basis/breaks.hpp"

#include <utility>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

using Marks = std::array<std::vector<bool>, 3>;

// A change between two cells that those beside it do not explain.
bool jumps(const Array<double>& values, Index cell, Index stride, bool before, bool after) {
  if (values.empty()) return false;
  const auto change = [&](Index at) { return std::abs(values[at] - values[at - stride]); };
  return change(cell) >
         1e-9 * std::abs(values[cell]) + 4 * std::min(before ? change(cell - stride) : INFINITY,
                                                      after ? change(cell + stride) : INFINITY);
}

void mark_materials(const Problem& problem, const Body& body, Marks& marks) {
  const Extents cells = body.geometry().cells();
  const MaterialArrays& arrays = body.arrays();
  if (arrays.phase.empty() && arrays.modulus.empty() && arrays.poisson.empty()) return;
  for (Index cell = 0; cell < cells.count(); ++cell) {
    const Site site = site_of(cells, cell);
    const Phase& phase = body.phase_of(cell);
    const bool by_label =
        static_cast<bool>(problem.materials[phase.material].orientation.euler_by_label);
    Index stride = 1;
    for (int d = 0; d < body.geometry().dimension(); stride *= cells[d++]) {
      const int n = site.at(d);
      if (n == 0 || marks.at(d)[n]) continue;
      const Phase& other = body.phase_of(cell - stride);
      marks.at(d)[n] = other.material != phase.material ||
                       (by_label && other.label != phase.label) ||
                       jumps(arrays.modulus, cell, stride, n > 1, n + 1 < cells[d]) ||
                       jumps(arrays.poisson, cell, stride, n > 1, n + 1 < cells[d]);
    }
  }
}

void mark_supports(const Body& body, const std::vector<Prescribed>& entries, Marks& marks) {
  const Extents nodes = body.geometry().nodes();
  for (const Prescribed& entry : entries) {
    for (int d = 0; d < body.geometry().dimension(); ++d) {
      for (const int step : {-1, 1}) {
        Site site = site_of(nodes, entry.node);
        const int n = std::exchange(site.at(d), site.at(d) + step);
        if (!marks.at(d)[n] &&
            !std::ranges::binary_search(entries, offset_of(nodes, site), {}, &Prescribed::node))
          marks.at(d)[n] = true;
      }
    }
  }
}

}  // namespace

std::vector<std::vector<Index>> breaks_of(const Problem& problem, const Body& body,
                                          const Supports& supports) {
  if (problem.physics != Physics::heat && problem.physics != Physics::elasticity)
    throw InputError(problem.sources("basis"),
                     "a [basis] is for heat and elasticity; leave it out");
  if (body.has_voids())
    throw InputError(problem.sources("basis"),
                     "a [basis] needs a full box, since its functions would reach across a void; "
                     "leave it out, or give the voids a soft material");
  const int dimension = body.geometry().dimension();
  Marks marks;
  for (int d = 0; d < dimension; ++d) {
    marks.at(d).resize(body.geometry().nodes()[d]);
    marks.at(d).front() = true;
    marks.at(d).back() = true;
  }
  mark_materials(problem, body, marks);
  for (const std::vector<Prescribed>& entries : supports) mark_supports(body, entries, marks);
  std::vector<std::vector<Index>> breaks(dimension);
  for (int d = 0; d < dimension; ++d) {
    for (Index n = 0; n < std::ssize(marks.at(d)); ++n) {
      if (marks.at(d)[n]) breaks[d].push_back(n);
    }
  }
  return breaks;
}

}  // namespace fieldgrad
