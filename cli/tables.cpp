#include "cli/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "cli/output_folder.hpp"
#include "cli/terminal.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/table.hpp"
#include "io/file.hpp"
#include "io/table/names.hpp"
#include "io/words.hpp"
#include "job/result_json.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr double most_combinations = 1e7;

// NAME stands for all of NAME_0, NAME_1 and so on too.
bool is_named(const std::string& column, const std::string& name) {
  const auto rest =
      column.starts_with(name + "_") ? std::string_view(column).substr(name.size() + 1) : "-";
  return column == name || (!rest.empty() && trimmed(rest, "0123456789").empty());
}

struct List {
  std::vector<double> values;
  std::vector<Index> columns;
};

// In the order of the names.
std::vector<List> read_arguments(const std::vector<std::string>& names,
                                 const std::vector<fs::path>& arguments) {
  const auto refuse = [&](const std::string& subject, const char* fault) {
    throw InputError(fmt::format("{} {}; give one table, or NAME=VALUE,VALUE... for each of {}",
                                 subject, fault, table::some_of(names)));
  };
  std::vector<List> lists;
  std::vector<bool> given(names.size());
  for (const fs::path& argument : arguments) {
    const std::string& text = argument.native();
    const std::string name = text.substr(0, text.find('=')), quoted = fmt::format("\"{}\"", text);
    const bool exact = std::ranges::count(names, name) > 0;
    List& list = lists.emplace_back(parse_numbers<double>(text_after(text, "=").value_or(""), ",")
                                        .value_or(std::vector<double>()));
    for (Index n = 0; n < std::ssize(names); ++n) {
      if (exact ? names[n] != name : !is_named(names[n], name)) continue;
      if (given[n]) refuse(quoted, "is given twice");
      given[n] = true;
      list.columns.push_back(n);
    }
    if (list.columns.empty()) refuse(quoted, "names no parameter");
    if (list.values.empty()) refuse(quoted, "needs plain numbers");
  }
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (!given[n]) refuse(names[n], "is missing");
  }
  std::ranges::sort(lists, {}, &List::columns);
  return lists;
}

}  // namespace

NdArray rows_of_arguments(const std::vector<std::string>& names,
                          const std::vector<fs::path>& arguments) {
  const Index width = std::ssize(names);
  const fs::path& file = arguments.front();
  if (arguments.size() == 1 && (fs::exists(file) || !text_after(file.native(), "="))) {
    if (extension_of(file) != ".npy") return read_table(file, names);
    const NdArray array = read_npy(file);
    if (array.shape().size() != 2 || array.shape()[1] != width)
      refuse_file(file, "has shape {}, but needs a row for each sample, with the columns {}",
                  describe_shape(array.shape()), table::some_of(names));
    return array;
  }
  const std::vector<List> lists = read_arguments(names, arguments);
  double count = 1;
  for (const List& list : lists) count *= static_cast<double>(list.values.size());
  if (count > most_combinations)
    throw InputError(fmt::format("the values have {} combinations, and the limit is {}",
                                 with_commas(count), with_commas(most_combinations)));
  NdArray rows({static_cast<Index>(count), width}, Type::float64);
  for (Index row = 0; row < rows.shape()[0]; ++row) {
    Index rest = row;
    for (const auto& [values, columns] : lists) {
      for (const Index n : columns)
        rows.values<double>()[row * width + n] = values[rest % std::ssize(values)];
      rest /= std::ssize(values);
    }
  }
  return rows;
}

void print_table(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw ResourceError("the table cannot be written");
}

void write_prediction(const fs::path& output, const fs::path& model, std::vector<fs::path> inputs,
                      const std::function<void(const fs::path&)>& write) {
  const auto earlier = nlohmann::json::parse(std::ifstream(output / "result.json"), nullptr, false);
  if (earlier.contains("fieldgrad") && earlier.value("task", nlohmann::json()) != "predict")
    refuse_file(
        output,
        "holds the results of a run, which a prediction would replace; choose another --output");
  inputs.push_back(model);
  OutputFolder folder(output, inputs, {});
  write(folder.staging());
  stop_if_interrupted();
  folder.commit({{"format_version", result_format_version},
                 {"fieldgrad", FIELDGRAD_VERSION},
                 {"task", "predict"},
                 {"model", model.string()}});
}

}  // namespace fieldgrad::cli
