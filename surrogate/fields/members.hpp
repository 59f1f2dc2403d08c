// From a row of parameters to one problem of a family.
#pragma once

#include "model/slots.hpp"
#include "surrogate/fields/domain.hpp"

namespace fieldgrad::surrogate {

struct Member {
  Problem problem;
  /// (node, axis). It is empty unless a map moves a mesh.
  NdArray nodes;
};

/// Each thread needs its own copy.
class Members {
 public:
  /// Throws InputError. It keeps a reference to the family.
  explicit Members(const Family& family);

  const Family& family() const { return family_; }
  const std::shared_ptr<Domain>& domain() const { return domain_; }
  /// The expression of a value in the position and the parameters, or else the empty string.
  std::string formula_of(const Slot& slot) const;

  Member operator()(Row row);

 private:
  enum class Kind { field, support, condition, number };
  using Setter = std::function<void(Problem&, const Value&)>;

  // Something in the problem that names a parameter or a definition.
  struct Dependent {
    std::string text;
    /// It is empty if the text has the position in it, which is then left to the solver.
    std::optional<Expression> formula;
    /// Those with a value for each node or cell that it names.
    std::vector<std::size_t> arrays;
    Setter set;
  };

  std::string expanded(const std::string& text, const std::string& key,
                       std::vector<std::string> within = {}) const;
  void add(const std::string& key, const std::string& stated, Kind kind, Setter set);
  void add_values();
  void add_number(const std::string& key, const std::string& text);
  Value value_of(Dependent& dependent, Row row, std::vector<double> scalars) const;
  void map_mesh(Domain& domain) const;
  void map_grid(Domain& domain) const;

  const Family& family_;
  std::shared_ptr<Domain> domain_;
  std::vector<Dependent> dependents_;
  std::optional<Mover> mover_;
};

}  // namespace fieldgrad::surrogate
