#include "model/slots.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

constexpr std::array<const char*, 3> part_names{"material", "fix", "load"};

struct Place {
  Slot slot;
  std::string alias;
  Value* value = nullptr;
  double *number = nullptr, *mirror = nullptr;
};

class Places {
 public:
  // Only set_value writes through them.
  Places(const Problem& stated, Slot::Part part, int index) : part_(part), index_(index) {
    auto& problem = const_cast<Problem&>(stated);
    if (part == Slot::Part::material) {
      add_material(problem.materials[index]);
      for (Place& place : all) {
        for (const bool solid : {false, true}) {
          place.slot.is_number |=
              place.slot.acts_on(solid) && is_anisotropic(problem.materials[index], problem, solid);
        }
      }
    } else if (part == Slot::Part::fix) {
      Fix& fix = problem.fixes[index];
      add({{"ux", &fix.ux}, {"uy", &fix.uy}, {"uz", &fix.uz}, {"temperature", &fix.temperature}});
    } else {
      add_load(problem.loads[index]);
    }
  }

  const Place& of(const Slot& slot) const {
    return *std::ranges::find(all, slot.key, [](const Place& place) { return place.slot.key; });
  }

  std::vector<Place> all;

 private:
  std::string key(const std::string& name, int row = -1, int column = -1) const {
    const auto item = [](int n) { return n < 0 ? "" : fmt::format("[{}]", n); };
    return fmt::format("{}[{}].{}{}{}", part_names.at(static_cast<int>(part_)), index_, name,
                       item(row), item(column));
  }

  Place& open(const std::string& name, int row = -1, int column = -1) {
    return all.emplace_back(Place{{key(name, row, column), part_, index_, name, row, column}, {}});
  }

  void add(std::initializer_list<std::pair<const char*, Value*>> values) {
    for (const auto& [name, value] : values) {
      if (*value) open(name).value = value;
    }
  }

  void add_number(const std::string& name, double& number, int row = -1, int column = -1) {
    Place& place = open(name, row, column);
    place.number = place.mirror = &number;
    place.slot.is_number = true;
  }

  void add_symmetric(const char* name, Matrix& rows) {
    for (int i = 0; i < std::ssize(rows); ++i) {
      for (int j = i; j < std::ssize(rows) && rows[i].size() == rows.size(); ++j) {
        if (rows[j].size() != rows.size()) continue;
        add_number(name, rows[i][j], i, j);
        all.back().mirror = &rows[j][i];
        all.back().alias = i == j ? key(name, i) : key(name, j, i);
      }
    }
  }

  void add_material(Material& m) {
    add({{"E", &m.E},
         {"nu", &m.nu},
         {"conductivity", &m.conductivity},
         {"expansion", &m.expansion}});
    for (const auto& [name, member] : orthotropic_constants) {
      if (m.orthotropic && *m.orthotropic.*member)
        add_number(std::string("orthotropic.") + name, *(*m.orthotropic.*member));
    }
    add_symmetric("stiffness", m.stiffness);
    add_symmetric("conductivity", m.conductivity_tensor);
    add_symmetric("expansion", m.expansion_tensor);
    for (int k = 0; k < std::ssize(m.orientation.euler); ++k) {
      add_number("orientation.euler", m.orientation.euler[k], k);
      if (k == 0) all.back().alias = key("orientation");
    }
  }

  void add_load(Load& load) {
    add({{"pressure", &load.pressure}, {"flux", &load.flux}, {"source", &load.source}});
    for (const auto& [name, vector] :
         {std::pair{"traction", &load.traction}, {"force", &load.force}, {"body", &load.body}}) {
      for (int c = 0; c < std::ssize(*vector); ++c) open(name, c).value = &(*vector)[c];
    }
    if (!load.convection) return;
    add({{"convection.coefficient", &load.convection->coefficient},
         {"convection.ambient", &load.convection->ambient}});
    for (Place& place : all) place.slot.is_number = place.slot.name.starts_with("convection");
  }

  Slot::Part part_;
  int index_;
};

bool is_used(const Problem& problem, const Slot& slot) {
  if (problem.physics == Physics::thermoelasticity) return true;
  return slot.name != "expansion" && slot.acts_on(problem.physics != Physics::heat);
}

}  // namespace

bool Slot::acts_on(bool solid) const {
  const bool thermal = name == "conductivity" || name == "temperature" || name == "flux" ||
                       name == "source" || name.starts_with("convection");
  return name.starts_with("orientation") || thermal != solid;
}

std::vector<Slot> slots_of(const Problem& problem, Slot::Part part, int index) {
  std::vector<Slot> slots;
  for (const Place& place : Places(problem, part, index).all) slots.push_back(place.slot);
  return slots;
}

Slot find_slot(const Problem& problem, const std::string& key) {
  const std::array counts{problem.materials.size(), problem.fixes.size(), problem.loads.size()};
  std::vector<std::string> known;
  for (int part = 0; part < 3; ++part) {
    for (int index = 0; index < static_cast<int>(counts.at(part)); ++index) {
      if (!key.starts_with(fmt::format("{}[{}]", part_names.at(part), index))) continue;
      for (const Place& place : Places(problem, static_cast<Slot::Part>(part), index).all) {
        if (!is_used(problem, place.slot)) continue;
        if (key == place.slot.key || key == place.alias) return place.slot;
        known.push_back(place.slot.key);
      }
    }
  }
  const std::string source = problem.sources(key);
  throw InputError(
      source == key ? "" : source,
      fmt::format("{} is no value that this problem and its physics use; {}", key,
                  known.empty()
                      ? "keys are such as material[0].E, fix[1].ux and load[0].traction[2]"
                      : fmt::format("there are {}", fmt::join(known, ", "))));
}

Value value_at(const Problem& problem, const Slot& slot) {
  const Places places(problem, slot.part, slot.index);
  const Place& place = places.of(slot);
  return place.value != nullptr ? *place.value : Value(*place.number);
}

double largest_entry(const Problem& problem, const Slot& slot) {
  double largest = 0;
  for (const Place& place : Places(problem, slot.part, slot.index).all) {
    if (place.slot.name == slot.name && place.number != nullptr)
      largest = std::max(largest, std::abs(*place.number));
  }
  return largest;
}

void set_value(Problem& problem, const Slot& slot, const Value& value) {
  const Places places(problem, slot.part, slot.index);
  const Place& place = places.of(slot);
  if (place.value != nullptr) {
    *place.value = value;
  } else {
    *place.number = *place.mirror = *value.number();
  }
}

}  // namespace fieldgrad
