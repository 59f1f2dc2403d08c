#pragma once

#include "hidenn/body.hpp"
#include "solvers/newton.hpp"

namespace fieldgrad {

/// Judges the displacements of a solid on a mesh: see physics/folds.hpp.
class MeshFolds {
 public:
  /// It keeps a reference to the body, whose nodes are at `positions` before they are displaced.
  MeshFolds(const MeshBody& body, const Tensor& positions);

  NewtonResult::Outcome judge(const Tensor& u) const;

 private:
  template <int D>
  NewtonResult::Outcome judge_in(const Positions& moved) const;

  const MeshBody& body_;
  Positions positions_;
  std::vector<Piece> outer_;
};

}  // namespace fieldgrad
