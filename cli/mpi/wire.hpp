// What the program asks of MPI. It is in a module of its own, so that a plain run neither needs nor
// loads MPI's libraries.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace fieldgrad::cli {

class Wire {
 public:
  Wire() = default;
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  /// It waits for all ranks.
  virtual ~Wire() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Returns each rank's note. It calls `idle` again and again until all have come.
  virtual std::vector<std::string> meet(const std::string& note,
                                        const std::function<void()>& idle) = 0;

  /// As a Team's. They keep a core busy while they wait, so meet first.
  virtual void sum(std::span<double> values) = 0;
  virtual void gather(std::byte* bytes, std::span<const std::size_t> starts) = 0;

  /// Makes `alarmed` true on the other ranks. Neither waits.
  virtual void raise_alarm() = 0;
  virtual bool alarmed() = 0;
};

/// The module's one symbol. It starts MPI.
extern "C" Wire* fieldgrad_open_wire();

}  // namespace fieldgrad::cli
