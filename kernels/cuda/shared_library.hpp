// NVIDIA's libraries are loaded on first use. Linked, they would add 55 ms to every start, and stop
// the program where they are missing.
#pragma once

#include <dlfcn.h>

#include <string>

#include "fieldgrad/error.hpp"

namespace fieldgrad::cuda {

/// It stays loaded until the program ends.
class SharedLibrary {
 public:
  /// `name` is for messages, such as "cuDNN". Throws ResourceError, as does `find`.
  SharedLibrary(std::string name, const std::string& file)
      : name_(std::move(name)), handle_(dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) refuse();
  }

  template <class Function>
  Function* find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) refuse();
    return reinterpret_cast<Function*>(address);
  }

 private:
  [[noreturn]] void refuse() const {
    const std::string reason = dlerror();
    throw ResourceError("network layers on a GPU need " + name_ + " (" + reason +
                        "); install it, add its folder to LD_LIBRARY_PATH, or use the CPU");
  }

  std::string name_;
  void* handle_;
};

}  // namespace fieldgrad::cuda

/// Declares a member that points to a function of the member `library_`, with the type that the
/// function's header gives it.
#define FIELDGRAD_IMPORT(member, function)                                \
  decltype(&(function)) member /* NOLINT(bugprone-macro-parentheses) */ = \
      library_.find<decltype(function)>(#function)
