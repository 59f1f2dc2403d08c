#pragma once

#include <stdexcept>
#include <string>

namespace fieldgrad {

/// Base of everything that fieldgrad throws on purpose.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The problem or a file is wrong. The program exits with code 2.
class InputError : public Error {
 public:
  using Error::Error;
  /// `source` says where the fault is, such as "beam.toml:12". It may be empty.
  InputError(const std::string& source, const std::string& message)
      : Error(source.empty() ? message : source + ": " + message) {}
};

/// A program has misused a tensor or a tape, as with shapes that do not match.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A solver missed its tolerance. The program exits with code 3.
class ConvergenceError : public Error {
 public:
  using Error::Error;
};

/// There is no such device, or too little memory or disk space. The program exits with code 4.
class ResourceError : public Error {
 public:
  using Error::Error;
};

}  // namespace fieldgrad
