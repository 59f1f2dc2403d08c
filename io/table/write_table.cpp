#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <cmath>

#include "fieldgrad/io/points.hpp"
#include "io/file.hpp"
#include "io/table/text_cell.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

bool is_formula(std::string_view text) {
  const std::string_view rest = trimmed(text);
  return rest.find_first_of("=+-@") == 0 &&
         !std::isfinite(parse_number<double>(rest).value_or(NAN));
}

// Spreadsheets may also part cells at semicolons and tabs.
std::string as_cell(const std::string& name) {
  const bool plain = name.find_first_of(",;\"\t\r\n") == std::string::npos && !is_formula(name);
  return plain ? name : table::text_cell(name);
}

}  // namespace

std::string table::text_cell(std::string_view text) {
  std::string cell = is_formula(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

void write_table(const std::filesystem::path& path, const std::vector<std::string>& names,
                 const NdArray& rows) {
  if (rows.shape().size() != 2 || rows.shape()[1] != std::ssize(names)) {
    refuse_file(path, "cannot hold rows of shape {} under {}", describe_shape(rows.shape()),
                counted(names.size(), "name"));
  }
  std::vector<std::string> header(names.size());
  std::ranges::transform(names, header.begin(), as_cell);

  OutputFile file(path);
  file.write(fmt::format("{}\n", fmt::join(header, ",")));
  fmt::memory_buffer line;
  for (Index row = 0; row < rows.shape()[0]; ++row) {
    line.clear();
    for (Index column = 0; column < std::ssize(names); ++column) {
      if (column > 0) line.push_back(',');
      const double value = rows[row * std::ssize(names) + column];
      if (!std::isnan(value)) fmt::format_to(fmt::appender(line), FMT_COMPILE("{}"), value);
    }
    line.push_back('\n');
    file.write(line.data(), line.size());
  }
  file.close();
}

}  // namespace fieldgrad
