// The one description of each differentiable operation: its arrays by name, and how it runs.
#pragma once

#include <variant>

#include "fieldgrad/fenn/network.hpp"
#include "job/job.hpp"

namespace fieldgrad::python {

/// We keep components first. The caller has them last, and no axis for them if there is only a
/// temperature.
enum class Layout { plain, components, one_component };

struct Port {
  Layout layout = Layout::plain;
  /// In our layout. An input without one is checked by its operation.
  std::optional<Shape> shape{};
};

/// What is known of a problem's arrays before any is on a device.
class Ports {
 public:
  /// With `components_first` the caller has them as we do.
  explicit Ports(const Job& job, bool components_first = false);

  Port input(const std::string& name) const;
  /// Throws UsageError, listing those there are.
  const Port& output(const std::string& name) const;

  /// In the caller's order.
  Shape cells, nodes;

 private:
  void add_waves(const Survey& survey);
  void add_properties(const Job& job, Index dimension);
  void add_fields(const Job& job, Index dimension);

  Layout of_vectors_;
  std::map<std::string, Port> inputs_, outputs_;
};

/// A problem on one device.
class Operations {
 public:
  Operations(std::shared_ptr<const Job> job, const Device& device);

  /// With "nodal_values" among the inputs, the outputs are at those, and otherwise in equilibrium.
  std::vector<Var> evaluate(Inputs inputs, const std::vector<std::string>& outputs);

  /// The type that inputs must have, if any.
  std::optional<Type> input_type() const;
  /// The next solves start from zero.
  void forget();
  /// Empty unless it is of waves.
  WaveOutline outline() const;

 private:
  std::shared_ptr<const Job> job_;
  Device device_;
  std::variant<std::monostate, VoxelNetwork, BasisNetwork, MeshNetwork, WaveNetwork> network_;
};

}  // namespace fieldgrad::python
