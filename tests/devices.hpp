#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "fieldgrad/error.hpp"
#include "fieldgrad/kernels/device.hpp"

namespace fieldgrad {

/// A test that runs once for each width of CPU vector, and once on the GPU or its emulator.
class OnEachDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const std::string name = GetParam();
    if (name != "cuda") {
      device_ = Device::cpu({.vector_bytes = std::stoi(name.substr(3)) / 8});
      return;
    }
    device_ = Device::automatic();
    if (!device_->is_cuda()) GTEST_SKIP() << device_->why_not_cuda();
  }

  const Device& device() const { return *device_; }

 private:
  std::optional<Device> device_;
};

#define FIELDGRAD_DEVICE_SUITE(Suite)                                                      \
  using Suite = OnEachDevice; /* NOLINT(bugprone-macro-parentheses) */                     \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu128", "cpu256", "cpu512", "cuda"), \
                           [](const auto& device_name) { return device_name.param; })

/// Matches a callable that throws `Exception` with that text in its message.
template <class Exception = InputError>
auto throws(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}

}  // namespace fieldgrad
