// What each Field is, and how it is written, on any discretisation.
#pragma once

#include <filesystem>
#include <functional>
#include <future>

#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/vti.hpp"
#include "fieldgrad/physics/results.hpp"
#include "kernels/voxel/cell_fields.hpp"
#include "model/composition.hpp"

namespace fieldgrad {

struct FieldKind {
  std::string_view name;
  const char* caption;
  bool solid;
  CellQuantity quantity;  // `value` for those on nodes.
};

const FieldKind& kind_of(Field field);

/// Such as "stress_xx". A scalar has just its own name.
std::vector<std::string> component_names(Field field, int dimension);

/// Which of a solution's two states has a field. Throws InputError if neither does.
template <class State>
const State& state_with(Field which, const std::shared_ptr<const State>& solid,
                        const std::shared_ptr<const State>& heat) {
  const auto& state =
      kind_of(which).solid && (solid || which != Field::energy_density) ? solid : heat;
  if (!state)
    throw InputError("this solution has no " + std::string(name_of(which)) + "; see fields_of");
  return *state;
}

/// What a picture shows of a field that has `rank` axes before any components.
NdArray pictured(Field which, const NdArray& values, int rank, int dimension);

/// Adds one state's totals, whose means are over their `cells`. Each of those stands for `volume`.
void add_statistics(std::vector<Statistics>& all, const std::vector<Group>& groups,
                    const std::vector<GroupTotals>& totals, LawKind law, double volume);

/// Writes NAME.npy for each field unless the folder is empty, and all of them and any `regions`
/// into the writer that `open` returns, if it does.
template <class AnyFields, class Open>
void write_fields(const AnyFields& fields, int dimension, const std::vector<Field>& which,
                  const std::filesystem::path& npy_folder, const Open& open,
                  const char* region_name, const std::function<NdArray()>& regions,
                  const std::function<void()>& after_each) {
  constexpr std::size_t worth_a_thread = 1 << 20;
  std::vector<VtiField> declared;
  for (const Field name : which) {
    const auto& [text, caption, solid, quantity] = kind_of(name);
    const bool on_nodes = quantity == CellQuantity::value;
    const int components = solid ? dimension : 1;
    declared.push_back({std::string(text), on_nodes,
                        on_nodes ? components : entries_of(quantity, dimension, components),
                        name == Field::stress || name == Field::strain});
    declared.back().vector = name == Field::displacement || name == Field::heat_flux ||
                             name == Field::temperature_gradient;
  }
  if (regions) declared.push_back({region_name});

  auto vtk = open(declared);
  for (std::size_t n = 0; n < which.size() && (vtk || !npy_folder.empty()); ++n) {
    const NdArray values = fields.field(which[n]);
    // One thread cannot fill a fast disk, so the two files are written side by side.
    const std::launch if_possible = std::launch::async | std::launch::deferred;
    auto npy = std::async(
        vtk && values.bytes() > worth_a_thread ? if_possible : std::launch::deferred, [&] {
          if (!npy_folder.empty()) write_npy(npy_folder / (declared[n].name + ".npy"), values);
        });
    if (vtk) vtk->write(values);
    npy.get();
    if (after_each) after_each();
  }
  if (!vtk) return;
  if (regions) vtk->write(regions());
  vtk->close();
}

}  // namespace fieldgrad
