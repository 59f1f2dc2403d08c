// What the tasks need of a MeshNetwork's insides.
#pragma once

#include "fieldgrad/hidenn/network.hpp"
#include "hidenn/body.hpp"

namespace fieldgrad {

/// Throws InputError for a faulty element or, unless the mesh may have cracks, a seam.
std::shared_ptr<const Topology> checked_topology(const Mesh& mesh, const Problem& problem,
                                                 const Device& device);

/// Sets up each field's equations in turn, and takes its values from `values_of`.
Response respond(MeshNetwork& network, const Inputs& inputs,
                 const std::function<Var(const MeshState&)>& values_of);

/// Throws InputError if the inputs turn an element inside out.
void check_positions(const MeshBody& body, const Inputs& inputs);

/// That of the displacement, or else of the temperature. It lives as long as the response.
inline const MeshState& main_state(const Response& response) {
  return dynamic_cast<const MeshState&>(response.solid ? *response.solid : *response.heat);
}

}  // namespace fieldgrad
