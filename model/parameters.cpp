#include "fieldgrad/model/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>

#include "kernels/text.hpp"
#include "model/expression.hpp"

namespace fieldgrad {
namespace {

bool is_free(const std::string& name) {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, in_word))
    return false;
  // If any of these can be read, the name is a variable, a constant or a function already.
  return std::ranges::none_of(std::array{"", "(1)", "(1, 1)"}, [&](const char* arguments) {
    try {
      const Expression known(name + arguments, "", 3, true);
      return true;
    } catch (const InputError&) {
      return false;
    }
  });
}

}  // namespace

void check(const std::vector<ParameterRange>& parameters, const Sources& sources) {
  const std::vector<std::string> names = names_of(parameters);
  for (const auto& [name, low, high] : parameters) {
    if (!is_free(name) || std::ranges::count(names, name) > 1) {
      throw InputError(sources("parameters." + name),
                       fmt::format("\"{}\" cannot name a parameter; use a letter and then letters, "
                                   "digits or _, but not x, y, z, pi, grey, a function or another "
                                   "parameter's name",
                                   name));
    }
    if (!(low < high) || !std::isfinite(high - low)) {
      throw InputError(sources("parameters." + name),
                       fmt::format("{} = [{}, {}] must be two finite numbers, the lower one first",
                                   name, low, high));
    }
  }
}

void check_values(const std::vector<ParameterRange>& parameters,
                  const std::vector<double>& values) {
  if (values.size() != parameters.size()) {
    throw InputError(fmt::format(
        "the model has {} ({}), but was given {}", counted(parameters.size(), "parameter"),
        fmt::join(names_of(parameters), ", "), counted(values.size(), "value")));
  }
  for (std::size_t n = 0; n < values.size(); ++n) {
    const auto& [name, low, high] = parameters[n];
    if (values[n] >= low && values[n] <= high) continue;
    throw InputError(
        fmt::format("{} = {} is outside the model's range, from {} to {}; solve again with a wider "
                    "one",
                    name, values[n], low, high));
  }
}

std::vector<std::string> names_of(const std::vector<ParameterRange>& parameters) {
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &ParameterRange::name);
  return names;
}

}  // namespace fieldgrad
