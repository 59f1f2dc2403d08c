#include "basis/line.hpp"

#include "model/expression.hpp"
#include "model/loads.hpp"
#include "model/slots.hpp"

namespace fieldgrad {
namespace {

// An array on the line's nodes is repeated for both sides of the strip.
NdArray doubled(const NdArray& array, Index cells) {
  if (array.shape() != Shape{cells + 1})
    return array.shape() == Shape{cells} ? array.reshaped({1, cells}) : array;
  const NdArray both({2, cells + 1}, Type::float64);
  for (Index n = 0; n < both.size(); ++n) both.values<double>()[n] = array[n % (cells + 1)];
  return both;
}

}  // namespace

Problem strip_of(const Problem& line) {
  check_load_keys(line, 1);
  Problem strip = line;
  const auto refuse = [&](const std::string& key, const std::string& why) {
    throw InputError(line.sources(key), why);
  };
  const auto check_formula = [&](const std::string& text, const std::string& key) {
    if (!text.empty()) Expression(text, line.sources(key), 1, static_cast<bool>(line.image));
  };
  if (line.grid.spacing.size() != 1 || line.grid.origin.size() > 1)
    refuse("grid", "a grid of one axis has one spacing, and one number for its origin");
  if (line.plane) refuse("plane", "plane is for 2D; leave it out");
  const Index cells = line.grid.cells.empty() ? line.image.size() : line.grid.cells[0];
  strip.grid.cells = {cells, 1};
  if (!line.grid.origin.empty()) strip.grid.origin.push_back(0);
  strip.thickness /= line.grid.spacing[0];
  if (line.image) strip.image = doubled(line.image, cells);
  for (const auto& [part, count] : {std::pair{Slot::Part::material, line.materials.size()},
                                    {Slot::Part::fix, line.fixes.size()},
                                    {Slot::Part::load, line.loads.size()}}) {
    for (std::size_t index = 0; index < count; ++index) {
      for (const Slot& slot : slots_of(line, part, static_cast<int>(index))) {
        const Value value = value_at(line, slot);
        if (slot.name == "uy" || slot.name == "uz" ||
            (part == Slot::Part::material && slot.is_number))
          refuse(slot.key, slot.name + " is not for a grid of one axis");
        if (value.expression() != nullptr) check_formula(*value.expression(), slot.key);
        if (value.array() != nullptr)
          set_value(strip, slot, {doubled(*value.array(), cells), value.name()});
      }
    }
  }
  const auto keep_to_ends = [&](Selection& on, const std::string& key) {
    check_formula(on.condition, key);
    if (on.mask) on.mask = doubled(on.mask, cells);
    if (std::ranges::any_of(on.sides, [](const std::string& side) {
          return side != "xmin" && side != "xmax" && side != "all";
        }))
      refuse(key, "a grid of one axis has the sides xmin and xmax");
  };
  const bool solid = line.physics != Physics::heat;
  for (Fix& fix : strip.fixes) keep_to_ends(fix.on, "fix");
  for (Load& load : strip.loads) {
    if ((!load.on.condition.empty() || load.on.mask) && load.force.empty())
      refuse("load", "on a grid of one axis, only a force may act elsewhere than on xmin or xmax");
    keep_to_ends(load.on, "load");
    if (std::erase(load.on.sides, "all") > 0) load.on.sides = {"xmin", "xmax"};
    for (std::vector<Value>* vector : {&load.traction, &load.force, &load.body}) {
      if (!vector->empty()) vector->emplace_back(0);
    }
  }
  for (Material& material : strip.materials) {
    check_formula(material.where, "material");
    if (solid && !material.is_void) material.nu = 0;
  }
  if (!solid) return strip;
  strip.plane = Plane::stress;
  strip.fixes.push_back({.on = "all", .uy = 0});
  return strip;
}

void narrow(Solution& solution, const Problem& line) {
  solution.keep_first_axis();
  solution.reaction_moments.clear();
  if (line.physics == Physics::heat) return;
  solution.reactions.pop_back();
  for (std::vector<double>& reaction : solution.reactions) reaction.resize(1);
  solution.applied_force.resize(1);
}

}  // namespace fieldgrad
