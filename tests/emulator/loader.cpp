// The linker sends every call of dlopen here. The stand-ins for NVIDIA's libraries are part of the
// program, which exports them.
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the linker's names.
extern "C" void* __real_dlopen(const char* file, int mode);

extern "C" void* __wrap_dlopen(const char* file, int mode) {
  const std::string_view name = file != nullptr ? file : "";
  return __real_dlopen(name == "libcublas.so.13" || name == "libcudnn.so.9" ? nullptr : file, mode);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
