#pragma once

#include <string>
#include <vector>

#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {

/// Goes on past files that are wrong, so that one error names them all.
class Faults {
 public:
  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (const InputError& error) {
      messages_.emplace_back(error.what());
    }
  }

  /// Throws InputError if there were any. `place` may be empty.
  void raise(const std::string& place) const {
    if (messages_.empty()) return;
    if (messages_.size() == 1) throw InputError(place, messages_[0]);
    std::string text = counted(messages_.size(), "recording") + " cannot be used:";
    for (const std::string& message : messages_) text += "\n  " + message;
    throw InputError(place, text);
  }

 private:
  std::vector<std::string> messages_;
};

}  // namespace fieldgrad
