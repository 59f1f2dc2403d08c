// How many Gauss points an expression needs on some elements.
#pragma once

#include "fieldgrad/model/value.hpp"
#include "hidenn/topology.hpp"

namespace fieldgrad {

/// How far a finer rule moves the elements' integrals of a value, as a share of that of its size.
/// It is zero unless the value is an expression, and for more points than are affordable.
double quadrature_error(const std::vector<Piece>& pieces, const Positions& positions,
                        const Value& value, int points);

/// Along each axis: enough for the values' sharpest features, and fewer where there are very many
/// elements.
int points_for(const std::vector<Piece>& pieces, const Topology& topology,
               const std::vector<std::pair<Value, std::string>>& values_and_sources);

}  // namespace fieldgrad
