#pragma once

#include <png.h>

#include <csetjmp>
#include <string>

namespace fieldgrad {

/// libpng's handlers. Its error pointer must be a std::string, which receives the reason.
[[noreturn]] inline void keep_png_error(png_structp png, png_const_charp reason) {
  *static_cast<std::string*>(png_get_error_ptr(png)) = reason;
  png_longjmp(png, 1);
}
inline void ignore_png_warning(png_structp, png_const_charp) {}

/// Whether `calls` into libpng got through. It leaves them by longjmp otherwise, so they must own
/// nothing that has a destructor.
template <class Calls>
bool png_succeeds(png_structp png, const Calls& calls) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  calls();
  return true;
}

}  // namespace fieldgrad
