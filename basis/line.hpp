// A grid of one axis is solved as a strip of one row of cells, whose field does not vary across it.
#pragma once

#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad {

inline bool is_line(const Problem& problem) {
  return problem.grid.cells.size() == 1 ||
         (problem.grid.cells.empty() && problem.image.shape().size() == 1);
}

/// Its cross-section is the line's `thickness`. Throws InputError for what a line cannot have.
Problem strip_of(const Problem& line);

/// Takes the second axis out of the strip's results.
void narrow(Solution& solution, const Problem& line);

}  // namespace fieldgrad
