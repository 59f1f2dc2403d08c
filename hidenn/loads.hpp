#pragma once

#include "hidenn/mesh_model.hpp"
#include "hidenn/region.hpp"
#include "physics/inputs.hpp"

namespace fieldgrad {

/// Heat leaves each point at the rate conductance (T - ambient).
struct MeshConvection {
  int load;
  std::shared_ptr<const Region> region;
  Var conductance, ambient;

  /// The heat that a temperature on the nodes takes from them, as if the ambient one were zero.
  Var losses(const Var& temperature) const;
};

struct MeshLoads {
  /// On nodes: the loads proper, and what the ambient temperatures bring. Either may be empty.
  Var applied, ambient;
  std::vector<MeshConvection> convection;
};

/// Integrates a model's loads over wherever its nodes are.
class LoadIntegrals {
 public:
  /// Throws InputError. It keeps references to all four.
  LoadIntegrals(const Problem& problem, const Topology& topology, const MeshModel& model,
                const Device& device);

  /// `inputs` are those of this field's loads.
  MeshLoads operator()(const std::vector<Given>& inputs, const Var& positions) const;

  struct Term {
    Slot slot;
    Value value;
    std::shared_ptr<const Region> region;
  };

  const std::vector<Term>& terms() const { return terms_; }

 private:
  std::shared_ptr<const Region> region_of(const std::vector<Slot>& slots, bool on_surface) const;
  Var density(const Term& term, const std::vector<Given>& inputs, const Var& positions) const;

  const Problem& problem_;
  const Topology& topology_;
  const MeshModel& model_;
  const Device& device_;
  std::vector<Term> terms_;
};

/// The cells that pass a test.
std::vector<Piece> cells_where(const Topology& topology, const std::function<bool(Index)>& test);

/// Of the mesh's size: the step of an expression's differences.
inline constexpr double difference_step = 1e-6;

}  // namespace fieldgrad
