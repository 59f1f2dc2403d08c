#include <fmt/format.h>

#include <map>
#include <set>

#include "fieldgrad/io/table.hpp"
#include "io/table/lines.hpp"
#include "io/table/rows.hpp"
#include "io/words.hpp"

namespace fieldgrad {
namespace table {
namespace {

// For each wanted name, the columns that have it: as it is, else without a unit, else in another
// letter case. A column that is exactly one name never serves for another.
std::vector<std::vector<std::size_t>> matches(const std::vector<Name>& found,
                                              const std::vector<std::string>& wanted) {
  const std::set<std::string> exact(wanted.begin(), wanted.end());
  std::array<std::map<std::string, std::vector<std::size_t>>, 3> ways;
  for (std::size_t n = 0; n < found.size(); ++n) {
    ways[0][found[n].text].push_back(n);
    if (exact.contains(found[n].text)) continue;
    ways[1][found[n].stem].push_back(n);
    if (exact.contains(found[n].stem)) continue;
    for (const std::string& form : std::set{lower_case(found[n].text), lower_case(found[n].stem)})
      ways[2][form].push_back(n);
  }
  std::vector<std::vector<std::size_t>> all(wanted.size());
  for (std::size_t n = 0; n < wanted.size(); ++n) {
    for (int way = 0; way < 3 && all[n].empty(); ++way)
      all[n] = ways.at(way)[way == 2 ? lower_case(wanted[n]) : wanted[n]];
  }
  return all;
}

Head head_with(const std::filesystem::path& path, const std::vector<std::string>& names) {
  const auto sufficient = [&](const std::vector<Name>& found) {
    return std::ranges::none_of(matches(found, names), &std::vector<std::size_t>::empty);
  };
  try {
    return find_head(path, names.size(), sufficient);
  } catch (const InputError&) {
    return find_head(path, 1, sufficient);  // A single column, so that the missing one is named.
  }
}

}  // namespace
}  // namespace table

NdArray read_table(const std::filesystem::path& path, const std::vector<std::string>& names) {
  using namespace table;
  Columns columns{head_with(path, names)};
  const Head& head = columns.head;
  std::set<std::size_t> taken;
  for (const std::vector<std::size_t>& places : matches(head.names, names)) {
    const std::string& name = names[columns.data.size()];
    if (places.empty())
      refuse_line(path, head.line, "no column is named {}; a header must name {}", name,
                  some_of(names));
    if (places.size() > 1 || !taken.insert(places[0]).second)
      refuse_line(path, head.line, "it is unclear which column is {}; name exactly one so", name);
    columns.data.push_back({"", places[0]});
  }
  const Rows rows = read_rows(columns);
  if (rows.dropped > 0)
    refuse_line(path, rows.first_dropped, "the row lacks a finite number for one of {}",
                some_of(names));
  rows.decimal_mark.is_comma(head);  // It refuses what is in doubt.
  return {{std::ssize(rows.lines), std::ssize(names)}, rows.numbers};
}

}  // namespace fieldgrad
