#include "fieldgrad/autodiff/tape.hpp"

#include <fmt/format.h>

#include <utility>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {

class Recording : public std::enable_shared_from_this<Recording> {
 public:
  Var add(const std::string& name, Tensor value, std::vector<int> inputs, Backward backward,
          Tangent tangent) {
    expect_unspent(name);
    entries_.push_back({name, value.shape(), value.type(), value.device().is_cuda(),
                        std::move(inputs), std::move(backward), std::move(tangent)});
    Var result(std::move(value));
    result.recording_ = weak_from_this();
    result.entry_ = static_cast<int>(entries_.size()) - 1;
    return result;
  }

  static Var record(const std::string& name, Tensor value, const std::vector<Var>& inputs,
                    Backward backward, Tangent tangent) {
    if (!value || !backward) throw UsageError(name + ": an operation needs a value and a backward");
    std::shared_ptr<Recording> common;
    std::vector<int> entries;
    for (const Var& input : inputs) {
      entries.push_back(input.entry_);
      if (input.is_constant()) continue;
      const std::shared_ptr<Recording> own = input.recording_.lock();
      if (!own) throw UsageError(name + ": an input's tape is gone; use its value() as a constant");
      if (own->replaying_) {
        entries.back() = -1;
        continue;
      }
      if (common && common != own) throw UsageError(name + ": its inputs are on different tapes");
      common = own;
    }
    if (!common) return value;
    return common->add(name, std::move(value), std::move(entries), std::move(backward),
                       std::move(tangent));
  }

  std::vector<Tensor> pull_back(const Var& loss, const std::vector<Var>& variables) {
    if (loss.size() != 1) {
      throw UsageError(fmt::format("gradient: the loss has shape {}, but must be one number",
                                   describe_shape(loss.shape())));
    }
    const int last = find("gradient: the loss", loss);
    std::vector<bool> varies(entries_.size());
    for (const Var& variable : variables) varies[find_variable("gradient", variable)] = true;
    for (int n = 0; n <= last; ++n) {
      for (const int input : entries_[n].inputs)
        varies[n] = varies[n] || (input >= 0 && varies[input]);
    }

    const Replay replay(*this);
    spent_ = true;
    std::vector<Var> sums(entries_.size());
    sums[last] = Tensor::full(loss.device(), loss.shape(), 1, loss.type());
    for (; !entries_.empty(); entries_.pop_back()) {
      const Entry& entry = entries_.back();
      if (entry.inputs.empty()) continue;
      const Var gradient = std::exchange(sums[entries_.size() - 1], {});
      if (gradient && varies[entries_.size() - 1]) pass_back(entry, gradient, varies, sums);
    }
    std::vector<Tensor> gradients;
    gradients.reserve(variables.size());
    for (const Var& variable : variables) {
      const Var& sum = sums[variable.entry_];
      gradients.push_back(sum ? sum.value() : zeros_like(variable.value()));
    }
    return gradients;
  }

  Tensor push_forward(const Var& output, const Var& variable, const Tensor& direction) {
    const int first = find_variable("derivative", variable);
    const int last = find("derivative: the output", output);
    expect_like(entries_[first], direction, "derivative: the direction");
    std::vector<int> last_reader(entries_.size(), -1);
    last_reader[last] = last + 1;
    for (int n = last; n > first; --n) {
      for (const int input : entries_[n].inputs) {
        if (last_reader[n] >= 0 && input >= 0) last_reader[input] = std::max(last_reader[input], n);
      }
    }

    const Replay replay(*this);
    std::vector<Var> changes(entries_.size());
    changes[first] = direction;
    for (int n = first + 1; n <= last; ++n) {
      const Entry& entry = entries_[n];
      std::vector<Var> given;
      given.reserve(entry.inputs.size());
      for (const int input : entry.inputs) given.push_back(input >= 0 ? changes[input] : Var());
      if (last_reader[n] < 0 || std::ranges::none_of(given, &Var::operator bool)) continue;
      if (!entry.tangent) throw UsageError(entry.name + ": this operation was given no tangent");
      changes[n] = entry.tangent(given).value();
      expect_like(entry, changes[n].value(), entry.name + ": its tangent");
      for (const int input : entry.inputs) {
        if (input >= 0 && last_reader[input] == n) changes[input] = {};
      }
    }
    return changes[last] ? changes[last].value() : zeros_like(output.value());
  }

 private:
  struct Entry {
    std::string name;
    Shape shape;
    Type type;
    bool on_gpu;
    std::vector<int> inputs;  // Negative for a constant. A variable has none.
    Backward backward;
    Tangent tangent;
  };

  class Replay {
   public:
    explicit Replay(Recording& recording) : flag_(recording.replaying_) { flag_ = true; }
    Replay(const Replay&) = delete;
    Replay& operator=(const Replay&) = delete;
    ~Replay() { flag_ = false; }

   private:
    bool& flag_;
  };

  void expect_unspent(const std::string& subject) const {
    if (!spent_ && !replaying_) return;
    throw UsageError(subject +
                     ": this tape has begun or given its derivatives; start a new one, and pass "
                     "all variables to one call of gradients");
  }

  int find(const std::string& subject, const Var& var) const {
    expect_unspent(subject);
    if (var.recording_.lock().get() != this)
      throw UsageError(subject + " does not stem from a variable of this tape");
    return var.entry_;
  }

  int find_variable(const std::string& caller, const Var& variable) const {
    const int entry = find(caller + ": a variable", variable);
    if (entries_[entry].inputs.empty()) return entry;
    throw UsageError(fmt::format("{}: the result of {} is no variable; use Tape::variable", caller,
                                 entries_[entry].name));
  }

  static void expect_like(const Entry& entry, const Tensor& given, const std::string& subject) {
    if (given.shape() == entry.shape && given.type() == entry.type &&
        given.device().is_cuda() == entry.on_gpu)
      return;
    const auto describe = [](const Shape& shape, Type type, bool on_gpu) {
      return fmt::format("{} {} on the {}", describe_shape(shape), name_of(type),
                         on_gpu ? "GPU" : "CPU");
    };
    throw UsageError(fmt::format("{} is {}, but must be {}", subject,
                                 describe(given.shape(), given.type(), given.device().is_cuda()),
                                 describe(entry.shape, entry.type, entry.on_gpu)));
  }

  void pass_back(const Entry& entry, const Var& gradient, const std::vector<bool>& varies,
                 std::vector<Var>& sums) const {
    std::vector<bool> needed;
    needed.reserve(entry.inputs.size());
    for (const int input : entry.inputs) needed.push_back(input >= 0 && varies[input]);
    const std::vector<Var> terms = entry.backward(gradient, needed);
    if (terms.size() != needed.size()) {
      throw UsageError(fmt::format("{}: its backward gave {} gradients for {} inputs", entry.name,
                                   terms.size(), needed.size()));
    }
    for (std::size_t n = 0; n < terms.size(); ++n) {
      if (!needed[n] || !terms[n]) continue;
      expect_like(entries_[entry.inputs[n]], terms[n].value(),
                  entry.name + ": an input's gradient");
      accumulate(sums[entry.inputs[n]], terms[n].value());
    }
  }

  std::vector<Entry> entries_;
  bool replaying_ = false;
  bool spent_ = false;
};

Tape::Tape() : recording_(std::make_shared<Recording>()) {}

Var Tape::variable(Tensor value) {
  return recording_->add("variable", std::move(value), {}, {}, {});
}

std::vector<Tensor> Tape::gradients(const Var& loss, const std::vector<Var>& variables) {
  return recording_->pull_back(loss, variables);
}

Tensor Tape::gradient(const Var& loss, const Var& variable) {
  return gradients(loss, {variable}).front();
}

Tensor Tape::derivative(const Var& output, const Var& variable, const Tensor& direction) const {
  return recording_->push_forward(output, variable, direction);
}

Var record(const std::string& name, Tensor value, const std::vector<Var>& inputs, Backward backward,
           Tangent tangent) {
  return Recording::record(name, std::move(value), inputs, std::move(backward), std::move(tangent));
}

Var record(const std::string& name, Tensor value, std::vector<Partial> partials) {
  std::vector<Var> inputs;
  std::vector<LinearMap> backwards;
  std::vector<LinearMap> tangents;
  for (Partial& partial : partials) {
    if (partial.input.is_constant()) continue;
    if (!partial.backward) throw UsageError(name + ": each input needs a backward");
    inputs.push_back(partial.input);
    backwards.push_back(std::move(partial.backward));
    tangents.push_back(std::move(partial.tangent));
  }
  Tangent tangent;
  if (std::ranges::all_of(tangents, &LinearMap::operator bool)) {
    tangent = [maps = std::move(tangents)](const std::vector<Var>& changes) {
      Var sum;
      for (std::size_t n = 0; n < maps.size(); ++n) {
        if (changes[n]) accumulate(sum, maps[n](changes[n]));
      }
      return sum;
    };
  }
  return record(
      name, std::move(value), inputs,
      [maps = std::move(backwards)](const Var& gradient, const std::vector<bool>& needed) {
        std::vector<Var> terms(maps.size());
        for (std::size_t n = 0; n < maps.size(); ++n) {
          if (needed[n]) terms[n] = maps[n](gradient);
        }
        return terms;
      },
      std::move(tangent));
}

Var apply_linear(const std::string& name, const Var& input,
                 const std::function<Tensor(const Tensor&)>& map,
                 const std::function<Tensor(const Tensor&)>& transpose) {
  if (input.is_constant()) return map(input.value());
  return record(name, map(input.value()),
                {{input, [transpose](const Var& gradient) { return transpose(gradient.value()); },
                  [map](const Var& change) { return map(change.value()); }}});
}

}  // namespace fieldgrad
