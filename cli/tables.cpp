#include "cli/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "cli/output_folder.hpp"
#include "cli/terminal.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/table.hpp"
#include "fieldgrad/model/problem.hpp"
#include "io/file.hpp"
#include "io/table/names.hpp"
#include "io/words.hpp"
#include "job/result_json.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr double most_combinations = 1e7;

Matrix read_arguments(const std::vector<std::string>& names,
                      const std::vector<fs::path>& arguments) {
  const std::string advice =
      fmt::format("give a table, or NAME=VALUE,VALUE... for each of {}", table::some_of(names));
  Matrix lists(names.size());
  for (const fs::path& argument : arguments) {
    const std::string& text = argument.native();
    const auto name = std::ranges::find(names, text.substr(0, text.find('=')));
    const auto values = parse_numbers<double>(text_after(text, "=").value_or(""), ",");
    if (name == names.end() || !values || values->empty() || !lists[name - names.begin()].empty())
      throw InputError(fmt::format("\"{}\" cannot be used, or is given twice; {}", text, advice));
    lists[name - names.begin()] = *values;
  }
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (lists[n].empty()) throw InputError(fmt::format("{} is missing; {}", names[n], advice));
  }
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
  const Matrix lists = read_arguments(names, arguments);
  double count = 1;
  for (const std::vector<double>& list : lists) count *= static_cast<double>(list.size());
  if (count > most_combinations)
    throw InputError(fmt::format("the values have {} combinations, and the limit is {}",
                                 with_commas(count), with_commas(most_combinations)));
  NdArray rows({static_cast<Index>(count), width}, Type::float64);
  for (Index row = 0; row < rows.shape()[0]; ++row) {
    for (Index n = 0, rest = row; n < width; rest /= std::ssize(lists[n++]))
      rows.values<double>()[row * width + n] = lists[n][rest % std::ssize(lists[n])];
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
