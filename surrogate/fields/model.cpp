#include "surrogate/fields/model.hpp"

#include <cmath>

#include "physics/field_kinds.hpp"
#include "surrogate/fields/draws.hpp"

namespace fieldgrad::surrogate {
namespace {

float feature(const FamilyParameter& parameter, double value) {
  return static_cast<float>(feature_of(parameter, value));
}

// A convolution runs along a grid's axes, and along a mesh's nodes in their order.
Shape lattice_of(const Domain& domain) {
  if (!domain.mesh) return domain.shape(Per::node);
  const bool on_cells = std::ranges::count(domain.parameters, Per::cell, &FamilyParameter::per) > 0;
  return {std::max(domain.count(Per::node), on_cells ? domain.count(Per::cell) : 0)};
}

// The coordinates of the nodes, from -1 to 1.
void write_coordinates(const Domain& domain, Index places, float* channels) {
  std::vector<double> along(domain.count(Per::node));
  for (int d = 0; d < domain.dimension(); ++d) {
    for (Index n = 0; n < std::ssize(along); ++n) along[n] = domain.reference(n)[d];
    const auto [low, high] = std::ranges::minmax(along);
    for (Index n = 0; n < std::ssize(along); ++n)
      channels[d * places + n] = static_cast<float>(2 * (along[n] - low) / (high - low) - 1);
  }
}

}  // namespace

Output::Output(Field which, const Domain& domain, Index start)
    : field(which),
      per(kind_of(which).quantity == CellQuantity::value ? Per::node : Per::cell),
      shape(domain.shape(per)),
      components(std::ssize(component_names(which, domain.dimension()))),
      first(start),
      end(start + domain.count(per) * components),
      powers(domain.parameters.size()) {
  if (component_names(which, domain.dimension())[0] != name_of(which)) shape.push_back(components);
}

double Output::scale(Row scalars) const {
  double product = 1;
  for (std::size_t p = 0; p < powers.size(); ++p) {
    if (powers[p].exponent != 0) product *= std::pow(std::abs(scalars[p]), powers[p].exponent);
    if (powers[p].odd && scalars[p] < 0) product = -product;
  }
  return product;
}

const Output& Model::output_of(Index entry) const {
  return *std::ranges::upper_bound(outputs, entry, {}, &Output::end);
}

Shape Model::input() const {
  Index count = 0;
  for (std::size_t p = 0; p < seen.size(); ++p)
    count += !seen[p] ? 0 : convolutional ? 1 : domain->count(domain->parameters[p].per);
  if (!convolutional) return {std::max<Index>(count, 1)};
  Shape shape = lattice_of(*domain);
  shape.insert(shape.begin(), domain->dimension() + count);
  return shape;
}

NdArray Model::encode(const NdArray& table, Index first, Index last) const {
  Shape shape = input();
  shape.insert(shape.begin(), last - first);
  NdArray inputs(shape, Type::float32);
  std::ranges::fill(inputs.values<float>(), 0.0F);
  const Index size = inputs.size() / shape[0], places = size / shape[1];
  float* const start = inputs.values<float>().data();
  Index offset = convolutional ? domain->dimension() * places : 0;
  if (convolutional) write_coordinates(*domain, places, start);
  for (Index row = 1; row < shape[0]; ++row) std::copy_n(start, offset, start + row * size);

  for (std::size_t p = 0; p < seen.size(); ++p) {
    if (!seen[p]) continue;
    const FamilyParameter& parameter = domain->parameters[p];
    const Index column = domain->first_column(p), count = domain->count(parameter.per);
    for (Index row = first; row < last; ++row) {
      const Row values = row_of(table, row).subspan(column, count);
      float* const to = start + (row - first) * size + offset;
      if (parameter.per == Per::problem) {
        std::fill_n(to, places, feature(parameter, values[0]));
        continue;
      }
      for (Index n = 0; n < count; ++n)
        to[convolutional ? domain->place_of(parameter.per, n) : n] = feature(parameter, values[n]);
    }
    offset += convolutional ? places : count;
  }
  return inputs;
}

Holder::Holder(const Model& model)
    : model_(model), mover_(*model.domain), formulas_(model.supports.size()) {
  for (std::size_t n = 0; n < formulas_.size(); ++n) {
    if (!model.supports[n].formula.empty())
      formulas_[n].emplace(model.domain->formula(model.supports[n].formula));
  }
}

void Holder::operator()(Row scalars, const std::function<void(Index, double)>& put) {
  for (std::size_t n = 0; n < formulas_.size(); ++n) {
    std::optional<Expression>& formula = formulas_[n];
    const bool local = formula && (formula->uses("x") || formula->uses("y") || formula->uses("z"));
    const double even = formula && !local ? (*formula)({}, scalars) : 0;
    for (const Index entry : model_.supports[n].entries) {
      if (local) {
        const Output& output = model_.output_of(entry);
        put(entry,
            (*formula)(mover_((entry - output.first) / output.components, scalars), scalars));
      } else {
        put(entry, formula ? even : model_.mean[entry]);
      }
    }
  }
}

}  // namespace fieldgrad::surrogate
