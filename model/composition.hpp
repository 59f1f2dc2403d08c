#pragma once

#include <cmath>

#include <functional>

#include "kernels/voxel/materials.hpp"
#include "model/phases.hpp"

namespace fieldgrad {

/// The cells that statistics are kept for: those of a label or, without labels, of a material.
struct Group {
  std::optional<std::int64_t> label;
  int material = 0;  ///< The first that it has.
  Index cells = 0;
};

/// Which law a problem needs and how its constants are stored, which takes no look at any cell.
struct Storage {
  LawKind law;
  bool proportional = false;  ///< Every material has the same Poisson's ratio.
  double ratio = 0;           ///< If so, lambda over mu.
  int varying = 0;            ///< How many properties vary within a material.
};

/// `solid` chooses between the problem's displacement and its temperature.
Storage plan_storage(const Problem& problem, int dimension, bool solid);

/// The arrays behind CellMaterials, on one device.
struct MaterialArrays {
  Array<PhaseIndex> phase;
  Array<PhaseRow> rows;
  Array<double> modulus, poisson, expansion;
  bool plane_stress = false;

  CellMaterials view() const {
    return {phase.data(),   rows.data(),      modulus.data(),
            poisson.data(), expansion.data(), plane_stress};
  }

  MaterialArrays on(const Device& device) const {
    return {phase.on(device),   rows.on(device),      modulus.on(device),
            poisson.on(device), expansion.on(device), plane_stress};
  }
};

/// A scalar property of isotropic materials.
struct MaterialProperty {
  const char* name;
  Value Material::* given;
  double Isotropic::* value;
  Array<double> MaterialArrays::* per_cell;
  double above, below;  ///< It lies strictly between these.
  const char* requirement;
};

/// The conductivity; or E, nu and, for thermoelasticity, the expansion.
std::vector<MaterialProperty> properties_of(const Problem& problem, bool solid);

/// How stiff or conductive a body is, as its solver needs to know.
struct Moduli {
  double greatest = 0, least = 0;
  /// A cell's is its own if that is given and positive, and otherwise its phase's.
  std::vector<double> of_phase{};
  Array<double> of_cell{};  ///< On any device.

  double contrast() const { return greatest / least; }
};

struct Range {
  double least = INFINITY, greatest = 0;

  void add(double low, double high) {
    least = std::min(least, low);
    greatest = std::max(greatest, high);
  }
};

/// Whether a material has the scalar properties of a field.
bool has_scalars(const Material& material, const Problem& problem, bool solid);

/// The material in each of some numbered cells, checked, on the host.
class Composition {
 public:
  /// Puts a property into the rows, or if it varies within any material, into an array by cell.
  using Resolve =
      std::function<Range(const MaterialProperty&, const std::vector<Phase>&, MaterialArrays&)>;

  /// Throws InputError. `map_cells` is called once the materials themselves have been checked.
  Composition(const Problem& problem, int dimension, bool solid, const Device& host,
              const std::function<PhaseMap()>& map_cells, const Resolve& resolve);

  const Device& host() const { return host_; }
  const Storage& storage() const { return storage_; }
  const MaterialArrays& arrays() const { return arrays_; }
  /// As the problem states them, before any cell is left out.
  const std::vector<Phase>& phases() const { return phases_; }
  const Phase& phase_of(Index cell) const {
    return phases_[arrays_.phase.empty() ? 0 : arrays_.phase[cell]];
  }
  /// How many cells of each have not been left out.
  const std::vector<Index>& cells_kept() const { return cells_kept_; }
  const std::vector<Group>& groups() const { return groups_; }
  const std::vector<std::string>& notes() const { return notes_; }
  const Moduli& moduli() const { return moduli_; }

  Index cell_count() const { return cell_count_; }
  bool has_voids() const { return solid_cells_ < cell_count_; }
  Index solid_cells() const { return solid_cells_; }
  Index cells_left_out() const { return cells_left_out_; }
  bool is_solid(Index cell) const {
    return arrays_.phase.empty() || solid_[arrays_.phase[cell]] != 0;
  }
  /// For each row of the table of phases.
  const char* solid_rows() const { return solid_.data(); }

  /// Makes the solid cells [first, last) void.
  void leave_out(Index first, Index last);

 protected:
  std::vector<std::string> notes_;

 private:
  Device host_;
  Storage storage_;
  MaterialArrays arrays_;
  std::vector<Phase> phases_;
  std::vector<Index> cells_kept_;
  std::vector<Group> groups_;
  std::vector<char> solid_;  // Of each row.
  Moduli moduli_;
  Index cell_count_ = 0;
  Index solid_cells_ = 0;
  Index cells_left_out_ = 0;
};

}  // namespace fieldgrad
