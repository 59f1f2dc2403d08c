#pragma once

#include <deque>

#include "inverse/load_case.hpp"

namespace fieldgrad {

/// A problem's unknowns and all of its experiments, checked, on any discretisation.
class Campaign {
 public:
  /// Throws InputError.
  Campaign(const Problem& problem, const std::vector<Unknown>& unknowns,
           const std::vector<Experiment>& experiments, Method method, const FitOptions& options,
           const MakeSpecimen& make);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;

  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::deque<LoadCase>& cases() { return cases_; }
  /// Each parameter's place in the problem of the first experiment that has it.
  const std::vector<Slot>& slots() const { return slots_; }
  std::vector<Var> starts() const;
  /// The values that one case takes, by its own keys.
  Inputs inputs(const LoadCase& load_case, const std::vector<Var>& values) const;

  Fitted fit();
  /// The misfit at the start, with its gradient in place of each value.
  Fitted gradient();

 private:
  class Model;

  void stiffen_starts();
  void weigh(const Problem& problem, const std::vector<Experiment>& experiments);

  Method method_;
  const FitOptions& options_;
  Sources sources_;
  std::deque<LoadCase> cases_;
  std::vector<Slot> slots_;
  std::vector<Parameter> parameters_;
  bool knows_noise_ = false;
};

}  // namespace fieldgrad
