#pragma once

#include <string>
#include <vector>

#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// One entry of [parameters]: a name that expressions may use, and the values that it may take.
struct ParameterRange {
  std::string name;
  double low = 0, high = 0;
};

/// Throws InputError for a name that expressions cannot have, or a range that is empty.
void check(const std::vector<ParameterRange>& parameters, const Sources& sources = {});

/// Throws InputError unless there is one value for each parameter, within its range.
void check_values(const std::vector<ParameterRange>& parameters, const std::vector<double>& values);

std::vector<std::string> names_of(const std::vector<ParameterRange>& parameters);

}  // namespace fieldgrad
