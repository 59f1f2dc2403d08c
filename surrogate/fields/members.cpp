#include "surrogate/fields/members.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "io/words.hpp"

namespace fieldgrad::surrogate {
namespace {

constexpr std::size_t longest_text = 16000;  // Below what the parser takes.
constexpr std::size_t most_parameters = 1000;

// Puts what `replace` returns, in brackets, for each name for which that is not empty.
std::string with_names(const std::string& text,
                       const std::function<std::string(const std::string&)>& replace) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; };
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::max(std::find_if_not(at, text.end(), in_word), at + 1);
    const std::string word(at, end), other = replace(word);
    result += other.empty() ? word : fmt::format("({})", other);
    at = end;
  }
  return result;
}

bool has_name(const std::string& text, const std::string& name) {
  return with_names(text, [&](const std::string& word) { return word == name ? "0" : ""; }) != text;
}

bool has_place(const std::string& text) {
  return std::ranges::any_of(std::array{"x", "y", "z", "grey"},
                             [&](const char* name) { return has_name(text, name); });
}

void check_names(const Family& family) {
  const Sources& sources = family.problem.sources;
  if (family.parameters.empty() ||
      family.parameters.size() + family.definitions.size() > most_parameters)
    throw InputError(sources("parameters"),
                     "a surrogate needs 1 to 1,000 [parameters], such as load = [10, 100]");
  std::vector<ParameterRange> ranges;
  ranges.reserve(family.parameters.size());
  for (const FamilyParameter& one : family.parameters)
    ranges.push_back({one.name, one.low, one.high});
  for (const auto& [name, text] : family.definitions) ranges.push_back({name, 0, 1});
  check(ranges, sources);
  for (const FamilyParameter& parameter : family.parameters) {
    for (const FamilyParameter& other : family.parameters) {
      const auto number = text_after(parameter.name, other.name + "_");
      if (other.per != Per::problem && number && parameter.name.starts_with(other.name + "_") &&
          trimmed(*number, "0123456789").empty())
        throw InputError(sources("parameters." + parameter.name),
                         fmt::format("{} is how a table names a value of {}; rename it",
                                     parameter.name, other.name));
    }
  }
}

// Null for a key of another kind.
double* number_at(Problem& problem, const std::string& key) {
  if (key == "thickness" || key == "area") return &problem.thickness;
  if (key == "reference_temperature") return &problem.reference_temperature;
  for (const auto& [name, list] :
       {std::pair{"spacing", &problem.grid.spacing}, {"origin", &problem.grid.origin}}) {
    for (std::size_t d = 0; d < list->size(); ++d) {
      if (key == fmt::format("grid.{}[{}]", name, d)) return &(*list)[d];
    }
  }
  return nullptr;
}

// It may be left to an image, or to a material's array.
std::vector<Index> cells_of(const Problem& problem) {
  Shape shape = problem.image ? problem.image.shape() : problem.grid.cell_shape();
  for (int m = 0; m < std::ssize(problem.materials) && shape.empty(); ++m) {
    for (const Slot& slot : slots_of(problem, Slot::Part::material, m)) {
      if (const Value value = value_at(problem, slot); value.array() != nullptr)
        shape = value.array()->shape();
    }
  }
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) < 1)
    throw InputError(problem.sources("grid"),
                     "a surrogate's grid needs cells along 2 or 3 axes; for a bar, use a [mesh]");
  return {shape.rbegin(), shape.rend()};
}

}  // namespace

Members::Members(const Family& family) : family_(family) {
  check_names(family);
  const auto domain = std::make_shared<Domain>(family.parameters, family.mesh);
  domain_ = domain;
  if (!family.mesh) domain->lattice.cells = cells_of(family.problem);
  add_values();
  for (const auto& [key, text] : family.numbers) add_number(key, text);
  family.mesh ? map_mesh(*domain) : map_grid(*domain);
  if (family.mesh && !domain->map.empty()) mover_.emplace(*domain);

  for (const FamilyParameter& parameter : family.parameters) {
    const auto names_it = [&](const std::string& text) { return has_name(text, parameter.name); };
    const bool moves = std::ranges::any_of(domain->map, names_it);
    const std::string source = family.problem.sources("parameters." + parameter.name);
    if (moves && parameter.per != Per::problem)
      throw InputError(source, parameter.name + " has many values, and so cannot be in the map");
    if (!moves && !family.adjust && std::ranges::none_of(dependents_, names_it, &Dependent::text))
      throw InputError(source, fmt::format("nothing uses the parameter {0}; put it in a value, "
                                           "such as \"2 * {0}\", or leave it out",
                                           parameter.name));
  }
}

// `within` holds the definitions that are being expanded.
std::string Members::expanded(const std::string& text, const std::string& key,
                              std::vector<std::string> within) const {
  std::size_t length = text.size();
  return with_names(text, [&](const std::string& name) {
    if (!family_.definitions.contains(name)) return std::string();
    if (std::ranges::count(within, name) > 0 || family_.definitions.at(name).empty())
      throw InputError(family_.problem.sources("parameters." + name),
                       fmt::format("the definition of {0} is empty, or needs {0} itself", name));
    within.push_back(name);
    std::string whole = expanded(family_.definitions.at(name), key, within);
    within.pop_back();
    length += whole.size();
    if (length > longest_text)
      throw InputError(family_.problem.sources(key),
                       "with its definitions in place, this has over 16,000 characters");
    return whole;
  });
}

void Members::add(const std::string& key, const std::string& stated, Kind kind, Setter set) {
  const std::string text = expanded(stated, key), source = family_.problem.sources(key);
  Dependent dependent{text, {}, {}, std::move(set)};
  bool varies = text != stated || kind == Kind::number;
  for (std::size_t p = 0; p < family_.parameters.size(); ++p) {
    if (!has_name(text, family_.parameters[p].name)) continue;
    varies = true;
    if (family_.parameters[p].per != Per::problem) dependent.arrays.push_back(p);
  }
  // This reading is for its message, which lists the parameters.
  const Expression formula(text, source, domain_->dimension(), has_name(text, "grey"),
                           domain_->names());
  if (!varies) return;
  const bool local = kind == Kind::condition || has_place(text);
  if (local && kind == Kind::number)
    throw InputError(
        source, fmt::format("\"{}\" must be one number, which cannot depend on position", stated));
  for (const std::size_t p : dependent.arrays) {
    if (local || kind != Kind::field ||
        family_.parameters[p].per != family_.parameters[dependent.arrays[0]].per)
      throw InputError(
          source, fmt::format("{} has many values, which is for a material's or a load's value, "
                              "without x, y, z or grey, and not for both nodes and cells at once",
                              family_.parameters[p].name));
  }
  if (!local) dependent.formula.emplace(formula);
  dependents_.push_back(std::move(dependent));
}

void Members::add_values() {
  const Problem& stated = family_.problem;
  const auto add_part = [&](Slot::Part part, const char* name, const auto& list, auto condition) {
    for (int n = 0; n < std::ssize(list); ++n) {
      for (const Slot& slot : slots_of(stated, part, n)) {
        const Value value = value_at(stated, slot);
        if (value.expression() == nullptr) continue;
        add(slot.key, *value.expression(), part == Slot::Part::fix ? Kind::support : Kind::field,
            [slot](Problem& problem, const Value& given) { set_value(problem, slot, given); });
      }
      if (condition(stated, n).empty()) continue;
      add(fmt::format(fmt::runtime(name), n), condition(stated, n), Kind::condition,
          [=](Problem& problem, const Value& given) {
            condition(problem, n) = *given.expression();
          });
    }
  };
  add_part(Slot::Part::material, "material[{}].where", stated.materials,
           [](auto& problem, int n) -> auto& { return problem.materials[n].where; });
  add_part(Slot::Part::fix, "fix[{}].on", stated.fixes,
           [](auto& problem, int n) -> auto& { return problem.fixes[n].on.condition; });
  add_part(Slot::Part::load, "load[{}].on", stated.loads,
           [](auto& problem, int n) -> auto& { return problem.loads[n].on.condition; });
}

void Members::add_number(const std::string& key, const std::string& text) {
  if (Problem copy = family_.problem; number_at(copy, key) != nullptr)
    return add(key, text, Kind::number, [key](Problem& problem, const Value& given) {
      *number_at(problem, key) = *given.number();
    });
  add(key, text, Kind::number,
      [slot = find_slot(family_.problem, key)](Problem& problem, const Value& given) {
        set_value(problem, slot, given);
      });
}

void Members::map_mesh(Domain& domain) const {
  const std::string source = family_.problem.sources("mesh.map");
  if (!family_.map.empty() && std::ssize(family_.map) != domain.dimension())
    throw InputError(source, fmt::format("map needs an expression for each of the mesh's {} axes",
                                         domain.dimension()));
  for (const std::string& text : family_.map)
    domain.formula(domain.map.emplace_back(expanded(text, "mesh.map")), source);
}

void Members::map_grid(Domain& domain) const {
  const Grid& grid = family_.problem.grid;
  if (!family_.map.empty())
    throw InputError("a map moves the nodes of a mesh; a grid has parameters in its spacing");
  const std::size_t axes = domain.dimension();
  if ((grid.spacing.size() != 1 && grid.spacing.size() != axes) ||
      (!grid.origin.empty() && grid.origin.size() != axes))
    throw InputError(family_.problem.sources("grid"),
                     fmt::format("spacing needs 1 or {0} numbers, and origin {0}", axes));
  const auto text_of = [&](const char* name, int index, double stated) {
    const std::string key = fmt::format("grid.{}[{}]", name, index);
    return family_.numbers.contains(key) ? expanded(family_.numbers.at(key), key)
                                         : fmt::format("{}", stated);
  };
  for (int d = 0; d < domain.dimension(); ++d)
    domain.map.push_back(fmt::format(
        "({}) + ({}) * {}", text_of("origin", d, grid.origin_along(d)),
        text_of("spacing", grid.spacing.size() == 1 ? 0 : d, grid.spacing_along(d)), "xyz"[d]));
}

std::string Members::formula_of(const Slot& slot) const {
  const Value value = value_at(family_.problem, slot);
  return value.expression() == nullptr ? "" : expanded(*value.expression(), slot.key);
}

Value Members::value_of(Dependent& dependent, Row row, std::vector<double> scalars) const {
  if (!dependent.formula) {
    return with_names(dependent.text, [&](const std::string& name) {
      const auto found = std::ranges::find(family_.parameters, name, &FamilyParameter::name);
      if (found == family_.parameters.end()) return std::string();
      return fmt::format("{}", scalars[found - family_.parameters.begin()]);
    });
  }
  if (dependent.arrays.empty()) return (*dependent.formula)({}, scalars);
  const FamilyParameter& first = family_.parameters[dependent.arrays[0]];
  const NdArray values(domain_->shape(first.per), Type::float64);
  std::vector<Index> columns(dependent.arrays.size());
  std::ranges::transform(dependent.arrays, columns.begin(),
                         [&](std::size_t p) { return domain_->first_column(p); });
  for (double& value : values.values<double>()) {
    for (std::size_t k = 0; k < columns.size(); ++k)
      scalars[dependent.arrays[k]] = row[columns[k]++];
    value = (*dependent.formula)({}, scalars);
  }
  return {values, "the parameter " + first.name};
}

Member Members::operator()(Row row) {
  const std::vector<double> scalars = domain_->scalars(row);
  Member member{family_.problem, mover_ ? mover_->nodes(scalars) : NdArray()};
  for (Dependent& dependent : dependents_)
    dependent.set(member.problem, value_of(dependent, row, scalars));
  if (family_.adjust) family_.adjust(row, member.problem);
  if (mover_ && !std::ranges::all_of(member.nodes.values<double>(),
                                     [](double at) { return std::isfinite(at); }))
    throw InputError(member.problem.sources("mesh.map"), "the map is not finite at every node");
  return member;
}

}  // namespace fieldgrad::surrogate
