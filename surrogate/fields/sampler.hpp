// Solves members of a family, many at a time.
#pragma once

#include "kernels/sharing.hpp"
#include "physics/field_state.hpp"
#include "surrogate/fields/draws.hpp"
#include "surrogate/fields/members.hpp"
#include "surrogate/fields/model.hpp"

namespace fieldgrad {
class Topology;
}

namespace fieldgrad::surrogate {

/// One member of a family in some state.
struct Sample {
  Response response;
  std::function<NdArray(Field)> field;
  /// One for each nodal value that a solve finds, and zero for the others.
  std::function<Tensor()> free_values;

  /// That of the displacement, or else of the temperature.
  const FieldState& state() const { return response.solid ? *response.solid : *response.heat; }
};

class Sampler {
 public:
  /// Gives a row's nodal values in place of the solver, from its equations.
  using Guess = std::function<Var(Index row, const FieldState& equations)>;
  /// Each thread calls a copy of its own.
  using Visit = std::function<void(Index row, const Sample& sample)>;
  using Take = std::function<void(Index row, std::span<double> entries)>;

  /// Checks the family, and solves its middle. It keeps references to the first and the last.
  Sampler(const Family& family, Device device, const SurrogateOptions& options);

  double tolerance() const { return solver_.tolerance; }
  const Domain& domain() const { return *layout.domain; }
  NdArray draw(Index rows, Purpose purpose) const {
    return surrogate::draw(domain(), rows, purpose, options_.seed);
  }
  /// Narrows each range at whose very end, such as a length of zero, there is no solution.
  void trim_ranges();

  /// What the lowest failing row throws is thrown here, with its parameters. With a guess, each
  /// sample has a device of its own on the host.
  void visit(const NdArray& table, Share rows, const std::string& activity, const Visit& visitor,
             const Guess& guess = {});
  /// The same for each row's entries, from which `take` fills that row of `into`. The ranks of a
  /// team share the rows out, and all end with all of them.
  void entries(const NdArray& table, const std::string& activity, const NdArray& into,
               const Take& take, const Guess& guess = {});
  /// (row, entry)
  NdArray solved(const NdArray& table, const std::string& activity);

  /// Its domain, outputs and supports. Its mean holds the entries of the middle.
  Model layout;
  /// One row.
  NdArray middle;
  std::vector<std::string> notes;
  /// With that of the middle.
  Index solves = 1;
  double seconds = 0;

 private:
  Sample evaluate(const Member& member, const Device& device, const SolverOptions& solver,
                  const std::function<Var(const FieldState&)>& guess) const;
  void read(const Sample& sample, std::span<double> entries) const;
  void find_supports(const Sample& sample);

  Members members_;
  std::shared_ptr<const Topology> topology_;  // Null for a grid.
  Device device_;
  const SurrogateOptions& options_;
  SolverOptions solver_;  // Without a callback, which threads must not call.
  Index held_ = 0;
};

}  // namespace fieldgrad::surrogate
