// The values of a problem, by keys such as "material[0].E" and "load[1].traction[0]".
#pragma once

#include <string>
#include <vector>

#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

struct Slot {
  enum class Part { material, fix, load };

  std::string key;  ///< The usual one, of any that name it.
  Part part;
  int index;
  /// Such as "E", "orthotropic.G12", "stiffness", "ux" or "convection.ambient".
  std::string name;
  /// Within a vector or a matrix, else negative.
  int row = -1, column = -1;
  /// It belongs to a material that has tensors, or is a convection's, and so is one number.
  bool is_number = false;

  /// Whether it acts on the displacement, or else on the temperature.
  bool acts_on(bool solid) const;
  /// Of a fix.
  int component() const { return name == "temperature" ? 0 : name[1] - 'x'; }
};

/// Those that one material, fix or load gives a value.
std::vector<Slot> slots_of(const Problem& problem, Slot::Part part, int index);

/// Throws InputError unless the problem gives it a value that its physics uses.
Slot find_slot(const Problem& problem, const std::string& key);

Value value_at(const Problem& problem, const Slot& slot);
/// In a symmetric matrix it sets both entries.
void set_value(Problem& problem, const Slot& slot, const Value& value);

/// The greatest size among the numbers of the matrix that a slot is in.
double largest_entry(const Problem& problem, const Slot& slot);

}  // namespace fieldgrad
