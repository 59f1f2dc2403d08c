#pragma once

#include "fieldgrad/fenn/network.hpp"
#include "inverse/specimen.hpp"
#include "model/body.hpp"

namespace fieldgrad {

class VoxelSpecimen final : public Specimen {
 public:
  VoxelSpecimen(const Problem& problem, const Device& device, const SolverOptions& options)
      : network(problem, device, options) {}

  const Device& device() const override;
  int dimension() const override { return network.grid().dimension(); }
  int components() const override { return body().components(); }
  Shape node_shape() const override { return network.grid().node_shape(); }
  Point position(Index node) const override;
  bool touches_material(Index node) const override;
  bool locate(const Point& point, std::vector<NodeShare>& shares) const override;
  std::string describe_extent() const override { return body().geometry().describe_extent(); }
  std::vector<Index> nodes_on(const Selection& selection, const std::string& key) const override;
  std::vector<Index> held_nodes(int component) const override;
  std::vector<Index> nodes_of(const Slot& slot) const override;
  const std::vector<std::string>& notes() const override;
  Freedom freedom() const override;
  std::pair<Tensor, Tensor> field_of(const Slot& slot) const override;
  Roughness roughness(const Tensor& mask) const override;
  Outcome solve(const Inputs& inputs, Accuracy accuracy) override;
  OptimiserState state() const override { return network.starts(); }
  void restore(const OptimiserState& state) override { network.set_starts(state); }

  VoxelNetwork network;

 private:
  const Body& body() const;
};

}  // namespace fieldgrad
