#pragma once

#include <string>
#include <string_view>

#include "io/table/head.hpp"

namespace fieldgrad::table {

/// Watches the numbers of a table for a comma or point that may group thousands, as in "1,234".
class DecimalMark {
 public:
  /// `cell` holds a number.
  void see(std::string_view cell, Index line);

  /// Whether the numbers have decimal commas. Refuses the table if they leave that in doubt.
  bool is_comma(const Head& head) const;

 private:
  struct Example {
    std::string cell{};
    Index line = 0;  // Zero if there is none.
  };

  Example point_;
  Example comma_;
  bool comma_is_certain_ = false;
};

}  // namespace fieldgrad::table
