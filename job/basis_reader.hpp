#pragma once

#include "fieldgrad/hidenn/basis.hpp"
#include "job/entry.hpp"

namespace fieldgrad {

/// Reads order, patch and dilation. The caller says which keys the table may have.
inline Basis read_basis(const Entry& table) {
  Basis basis;
  if (table["order"]) basis.order = table["order"].count();
  if (table["patch"]) basis.patch = table["patch"].count();
  if (const Entry dilation = table["dilation"]) {
    if (basis.order == 0) dilation.refuse("is for C-HiDeNN; give an order too, or leave it out");
    basis.dilation = dilation.number();
  }
  return basis;
}

}  // namespace fieldgrad
