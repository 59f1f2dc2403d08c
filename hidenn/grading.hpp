#pragma once

#include "fieldgrad/model/value.hpp"

namespace fieldgrad {

/// Whether a material's value is a formula without jumps. A basis takes that at each point, or the
/// error would stay of second order. A jump within a cell would be averaged, which hides a thin
/// barrier, so any other value holds for a whole cell.
inline bool is_graded(const Value& value) {
  const std::string* text = value.expression();
  return text != nullptr && text->find_first_of("<>=?&|") == std::string::npos &&
         text->find("sign") == std::string::npos && text->find("rint") == std::string::npos;
}

}  // namespace fieldgrad
