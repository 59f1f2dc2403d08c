// Ctrl-C, and the line that shows progress.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "fieldgrad/physics/options.hpp"

namespace fieldgrad::cli {

struct Interrupted {
  int signal;
};

/// After this, a first SIGINT or SIGTERM only makes `stop_if_interrupted` throw.
void catch_interrupts();
void stop_if_interrupted();
/// The signal, or zero.
int pending_interrupt();
/// `stop_if_interrupted` also calls this, unless it is empty.
void at_each_interrupt_point(std::function<void()> check);

/// After this, no ProgressLine prints.
void hide_progress();

/// Silent for short work. On a terminal it rewrites one line; in a log it adds one now and then.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Each is also a point at which an interrupt takes effect.
  void show(const Progress& progress);
  void show(const std::string& activity);
  void clear();

  double seconds() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool on_terminal_;
  double next_;
  bool visible_ = false;
};

}  // namespace fieldgrad::cli
