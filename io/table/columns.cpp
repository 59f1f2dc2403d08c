#include "io/table/columns.hpp"

#include <fmt/ranges.h>

#include <array>
#include <span>

#include "io/table/lines.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::table {
namespace {

using Chosen = std::map<std::string, std::string>;
using Indices = std::vector<std::size_t>;

constexpr std::array all_roles{"x", "y", "z", "ux", "uy", "uz", "temperature", "valid"};

bool is_absent(const Chosen& chosen, const std::string& role) {
  return chosen.contains(role) && chosen.at(role).empty();
}

std::optional<std::size_t> chosen_number(const Chosen& chosen, const std::string& role) {
  return chosen.contains(role) ? parse_number<std::size_t>(chosen.at(role)) : std::nullopt;
}

// The positions, then the values.
std::vector<std::string> roles_for(const std::filesystem::path& path, int dimension,
                                   Quantity quantity, const Chosen& chosen) {
  for (const auto& [role, name] : chosen) {
    if (std::ranges::count(all_roles, role) == 0) {
      refuse_file(path, "cannot give a column for {:?}; the keys of columns are {}", role,
                  fmt::join(all_roles, ", "));
    }
  }
  std::vector<std::string> roles(all_roles.begin(), all_roles.begin() + dimension);
  if (quantity == Quantity::temperature) {
    roles.emplace_back("temperature");
  } else {
    roles.insert(roles.end(), all_roles.begin() + 3, all_roles.begin() + 3 + dimension);
  }
  const auto absent = [&](const std::string& role) { return is_absent(chosen, role); };
  const auto values = std::span(roles).subspan(dimension);
  if (absent("x") || absent("y") || std::ranges::all_of(values, absent)) {
    refuse_file(path, "must give x, y and at least one of {}; name them in columns, not \"\"",
                fmt::join(values, ", "));
  }
  return roles;
}

Indices matching(const std::vector<Name>& names, const auto& matches) {
  Indices found;
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (matches(names[n])) found.push_back(n);
  }
  return found;
}

// The columns that could hold `role`. A chosen name is matched exactly if that finds any.
Indices candidates(const std::vector<Name>& names, const Chosen& chosen, const std::string& role) {
  if (!chosen.contains(role)) {
    return matching(names, [&](const Name& name) { return is_usual_for(role, name); });
  }
  if (const std::optional<std::size_t> number = chosen_number(chosen, role)) {
    return *number >= 1 && *number <= names.size() ? Indices{*number - 1} : Indices{};
  }
  const std::string& text = chosen.at(role);
  const std::string key = key_of(text);
  Indices found = matching(names, [&](const Name& name) { return name.text == text; });
  if (found.empty()) found = matching(names, [&](const Name& name) { return name.stem == text; });
  if (!found.empty()) return found;
  return matching(names,
                  [&](const Name& name) { return name.key == key || key_of(name.text) == key; });
}

[[noreturn]] void refuse_missing(const Head& head, const Chosen& chosen, const std::string& role) {
  if (chosen_number(chosen, role)) {
    refuse_line(head.path, head.line, "columns has {} = {}, but the table has columns 1 to {}",
                role, chosen.at(role), head.names.size());
  }
  if (!head.has_header()) {
    refuse_line(head.path, head.line,
                "the table has no header, so nothing says which of its {} is {}; add a line of "
                "names, or number them from 1 in columns, as in x = 1",
                counted(head.names.size(), "column"), role);
  }
  std::vector<std::string_view> texts(head.names.size());
  std::ranges::transform(head.names, texts.begin(), &Name::text);
  const bool optional = role == "z" || role.starts_with('u');
  refuse_line(head.path, head.line,
              "there is no column {} for {} among {:?}; give its name or number in columns{}",
              chosen.contains(role) ? fmt::format("{:?}", chosen.at(role)) : "to take", role,
              fmt::join(texts, ", "),
              optional ? fmt::format(", or {} = \"\" if it was not measured", role) : "");
}

std::size_t column_for(const Head& head, const Chosen& chosen, const std::string& role) {
  const Indices found = candidates(head.names, chosen, role);
  if (found.empty()) refuse_missing(head, chosen, role);
  if (found.size() == 1) return found.front();
  std::vector<std::string> texts;
  for (const std::size_t index : found) texts.push_back(describe_column(head, index));
  refuse_line(head.path, head.line,
              "{} could be {}; give the exact name or the number of one in columns, as in {} = {}",
              role, fmt::join(texts, " or "), role, found.front() + 1);
}

void take_data(Columns& columns, const std::vector<std::string>& roles, const Chosen& chosen) {
  const Head& head = columns.head;
  std::vector<std::string> taken;
  for (const std::string& role : roles) {
    Column column{.role = role};
    if (!is_absent(chosen, role)) {
      column.index = column_for(head, chosen, role);
      const std::string text = describe_column(head, *column.index);
      const auto other = std::ranges::find(columns.data, column.index, &Column::index);
      if (other != columns.data.end()) {
        refuse_line(head.path, head.line,
                    "{} would be both {} and {}; give each its own in columns", text, other->role,
                    role);
      }
      taken.push_back(fmt::format("{} from {}", role, text));
    }
    columns.data.push_back(column);
  }
  columns.notes.push_back(fmt::format("Took {}.", fmt::join(taken, ", ")));
}

// To the first unit that is stated. A column that states none is taken to have that one.
void convert_lengths(Columns& columns) {
  const Head& head = columns.head;
  std::optional<std::size_t> first;
  for (Column& column : columns.data) {
    if (!column.index || column.role == "temperature") continue;
    const std::string& unit = head.names[*column.index].unit;
    if (unit.empty()) continue;
    if (!first) first = column.index;
    const std::string& target = head.names[*first].unit;
    const std::optional<double> factor = conversion(unit, target);
    if (!factor) {
      refuse_line(head.path, head.line,
                  "{} is in {:?}, which cannot be converted to the {:?} of {}; choose or export "
                  "positions and displacements in one unit",
                  describe_column(head, *column.index), unit, target,
                  describe_column(head, *first));
    }
    column.factor = *factor;
    if (*factor == 1) continue;
    columns.notes.push_back(fmt::format("Converted {} from {} to {}.", column.role, unit, target));
  }
}

// VIC and DICe set sigma or MATCH to -1, and SPAM's returnStatus is negative.
void take_marks(Columns& columns, const Chosen& chosen) {
  using enum Mark::Failure;
  const Head& head = columns.head;
  const std::size_t valid =
      chosen.contains("valid") ? column_for(head, chosen, "valid") : head.names.size();
  for (std::size_t n = 0; n < head.names.size(); ++n) {
    if (n != valid && std::ranges::count(columns.data, std::optional(n), &Column::index) > 0)
      continue;
    const std::string& key = head.names[n].key;
    const bool by_minus_one = key == "sigma" || key == "match";
    if (!by_minus_one && n != valid && key != "valid" && key != "isvalid" &&
        key != "returnstatus") {
      continue;
    }
    columns.marks.push_back({n, by_minus_one ? minus_one : not_positive});
    columns.notes.push_back(fmt::format("A point counts as failed where {} is {}.",
                                        describe_column(head, n),
                                        by_minus_one ? "-1" : "false, 0 or less"));
  }
}

}  // namespace

std::string describe_column(const Head& head, std::size_t index) {
  const std::string& text = head.names[index].text;
  return fmt::format("column {}{}", index + 1, text.empty() ? "" : fmt::format(" {:?}", text));
}

Columns find_columns(const std::filesystem::path& path, int dimension, Quantity quantity,
                     const Chosen& chosen) {
  const std::vector<std::string> roles = roles_for(path, dimension, quantity, chosen);
  std::vector<std::string> present = roles;
  std::erase_if(present, [&](const std::string& role) { return is_absent(chosen, role); });
  const bool numbered = std::ranges::all_of(
      present, [&](const std::string& role) { return chosen_number(chosen, role).has_value(); });
  const auto sufficient = [&](const std::vector<Name>& names) {
    return !numbered && std::ranges::none_of(present, [&](const std::string& role) {
      return candidates(names, chosen, role).empty();
    });
  };

  Columns columns{.head = find_head(path, present.size(), sufficient)};
  take_data(columns, roles, chosen);
  convert_lengths(columns);
  if (!is_absent(chosen, "valid")) take_marks(columns, chosen);
  return columns;
}

}  // namespace fieldgrad::table
