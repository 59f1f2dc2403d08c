// Differentiation of a computation that is recorded as it runs. See docs/gradients.md.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad {

class Recording;

/// A value that may depend on a tape's variables. One made from a Tensor is a constant, and
/// operations on constants alone record nothing. A tape shares the tensors that it sees, so do not
/// write to them while it lives.
class Var {
 public:
  Var() = default;
  Var(Tensor constant) : value_(std::move(constant)) {}

  explicit operator bool() const { return static_cast<bool>(value_); }
  bool is_constant() const { return entry_ < 0; }

  const Tensor& value() const { return value_; }
  const Device& device() const { return value_.device(); }
  const Shape& shape() const { return value_.shape(); }
  Type type() const { return value_.type(); }
  Index size() const { return value_.size(); }
  double item() const { return value_.item(); }

 private:
  friend class Recording;

  Tensor value_;
  std::weak_ptr<Recording> recording_;
  int entry_ = -1;
};

/// Each operation on a Var that stems from `variable` adds an entry to the tape. Every misuse
/// throws UsageError.
class Tape {
 public:
  Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  Tape(Tape&&) = default;
  Tape& operator=(Tape&&) = default;

  Var variable(Tensor value);

  /// The derivative of a scalar with respect to each variable. It frees each entry as it passes,
  /// and so ends the tape's use.
  std::vector<Tensor> gradients(const Var& loss, const std::vector<Var>& variables);
  Tensor gradient(const Var& loss, const Var& variable);

  /// The change of `output` for a change of `variable` along `direction`: a column of the Jacobian.
  /// The tape stays in use.
  Tensor derivative(const Var& output, const Var& variable, const Tensor& direction) const;

 private:
  std::shared_ptr<Recording> recording_;
};

/// Given the loss's gradient for an operation's result, and which of its inputs need theirs,
/// returns one for each input. Those that are not needed, or are zero, may be empty.
using Backward =
    std::function<std::vector<Var>(const Var& gradient, const std::vector<bool>& needed)>;

/// Given the change of each input, which is empty where it is zero, returns that of the result.
using Tangent = std::function<Var(const std::vector<Var>& changes)>;

/// Adds an operation of your own, whose result is `value`. The tape keeps what the functions
/// capture, and nothing else. Within them every Var counts as a constant. Only Tape::derivative,
/// and so Gauss-Newton, needs the tangent.
Var record(const std::string& name, Tensor value, const std::vector<Var>& inputs, Backward backward,
           Tangent tangent = {});

using LinearMap = std::function<Var(const Var&)>;

/// The derivative of a result with respect to one input, as its transpose and as itself.
struct Partial {
  Var input;
  LinearMap backward;
  LinearMap tangent{};
};

/// The same, input by input. What a constant input's functions capture is not kept.
Var record(const std::string& name, Tensor value, std::vector<Partial> partials);

/// Applies a linear map, given with its transpose.
Var apply_linear(const std::string& name, const Var& input,
                 const std::function<Tensor(const Tensor&)>& map,
                 const std::function<Tensor(const Tensor&)>& transpose);

}  // namespace fieldgrad
