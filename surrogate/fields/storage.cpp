// A surrogate's file.
#include <fmt/format.h>

#include <cmath>

#include "fieldgrad/model/parameters.hpp"
#include "io/file.hpp"
#include "io/model_file.hpp"
#include "model/elements.hpp"
#include "surrogate/fields/model.hpp"

namespace fieldgrad {
namespace surrogate {
namespace {

constexpr ModelKind kind{"surrogate", 1};
constexpr Index any = -1;
constexpr std::size_t most_parameters = 1000;  // As in training.

template <class List>
NdArray list_of(const List& list) {
  return {{std::ssize(list)}, std::vector<double>(list.begin(), list.end())};
}

NdArray list_of(std::initializer_list<double> list) { return list_of(std::vector(list)); }

std::string nth(const char* name, std::size_t n) { return fmt::format("{}{}", name, n); }

void put(Archive& archive, const Domain& domain) {
  for (std::size_t p = 0; p < domain.parameters.size(); ++p) {
    const auto& [name, low, high, per] = domain.parameters[p];
    archive.metadata[nth("parameter", p)] = name;
    archive.arrays[nth("parameter", p)] = list_of({low, high, static_cast<double>(per)});
  }
  for (std::size_t d = 0; d < domain.map.size(); ++d)
    archive.metadata[nth("map", d)] = domain.map[d];
  if (!domain.mesh) {
    archive.arrays["cells"] = list_of(domain.lattice.cells);
    return;
  }
  archive.arrays["nodes"] = domain.mesh.nodes;
  std::size_t kept = 0;
  for (const ElementBlock& block : domain.mesh.blocks) {
    if (dimension_of(block.type) != domain.dimension() || block.corners.empty()) continue;
    archive.arrays[nth("elements", kept++)] = {{block.size(), corners_of(block.type)},
                                               block.corners};
  }
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : archive_(read_model(file, kind)) {}

  Model read(const Device& device) const {
    Model model;
    const auto domain = std::make_shared<Domain>(read_domain());
    model.domain = domain;
    const Index parameters = std::ssize(domain->parameters);
    for (const Index seen : integers("seen", parameters, 2)) model.seen.push_back(seen == 1);
    for (const Index field :
         integers("fields", any, static_cast<Index>(Field::temperature_gradient) + 1)) {
      const std::string name = nth("powers", model.outputs.size());
      expect(std::ranges::count(model.outputs, static_cast<Field>(field), &Output::field) == 0,
             name);
      Output& output = model.outputs.emplace_back(static_cast<Field>(field), *domain,
                                                  model.outputs.empty() ? 0 : model.entries());
      const std::vector<double> powers = numbers(name, 2 * parameters);
      for (Index p = 0; p < parameters; ++p)
        output.powers[p] = {powers[2 * p], powers[2 * p + 1] != 0};
    }
    expect(!model.outputs.empty(), "fields");
    model.mean = numbers("mean", model.entries());
    model.spread = numbers("spread", model.entries());
    for (std::size_t n = 0; has(nth("support", n)); ++n) {
      model.supports.push_back(
          {text(nth("support", n)), integers(nth("support", n), any, model.entries())});
      for (const Index entry : model.supports.back().entries)
        expect(model.output_of(entry).per == Per::node, nth("support", n));
    }
    for (std::size_t n = 0; n == 0 || has(nth("error", n)); ++n) {
      const std::vector<double> of = numbers(nth("error", n), 5);
      model.errors.push_back({text(nth("error", n)), of[0], of[1], of[2], of[3], of[4]});
    }
    std::tie(model.network, model.weights) = Network::load(archive_, device);
    model.convolutional = model.network.input().size() > 1;
    const Layer& last = model.network.layers().back();
    expect(model.network.input() == model.input() && last.outputs == model.entries() &&
               last.filter == 0 && model.weights.type() == Type::float32,
           "layers");
    const Holder reads_each_formula(model);
    return model;
  }

 private:
  static void expect(bool holds, const std::string& name) {
    if (!holds) throw InputError(fmt::format("its {:?} is missing or wrong", name));
  }

  bool has(const std::string& name) const { return archive_.arrays.contains(name); }

  std::string text(const std::string& name) const {
    expect(archive_.metadata.contains(name), name);
    return archive_.metadata.at(name);
  }

  std::vector<double> numbers(const std::string& name, Index count) const {
    expect(has(name) && (count == any || archive_.arrays.at(name).size() == count), name);
    return archive_.arrays.at(name).visit(
        [](auto entries) { return std::vector<double>(entries.begin(), entries.end()); });
  }

  std::vector<Index> integers(const std::string& name, Index count, Index end) const {
    const std::vector<double> given = numbers(name, count);
    for (const double value : given) expect(value >= 0 && value < static_cast<double>(end), name);
    return {given.begin(), given.end()};
  }

  Mesh read_mesh() const {
    const Shape& shape = archive_.arrays.at("nodes").shape();
    expect(shape.size() == 2 && shape[0] > 0 && shape[1] > 0 && shape[1] <= 3, "nodes");
    Mesh mesh{{shape, numbers("nodes", any)}};
    for (std::size_t n = 0; n == 0 || has(nth("elements", n)); ++n) {
      const std::string name = nth("elements", n);
      const std::vector<Index> corners = integers(name, any, shape[0]);
      const Shape& rows = archive_.arrays.at(name).shape();
      expect(rows.size() == 2 && rows[0] > 0, name);
      const Element type = element_with(mesh.dimension(), rows[1]);
      expect(type != Element::point, name);
      mesh.blocks.push_back({type, {corners.begin(), corners.end()}});
    }
    return mesh;
  }

  Domain read_domain() const {
    Domain domain;
    std::vector<ParameterRange> ranges;
    for (std::size_t p = 0; p == 0 || has(nth("parameter", p)); ++p) {
      const std::vector<double> of = numbers(nth("parameter", p), 3);
      expect(p < most_parameters && of[2] >= 0 && of[2] <= 2, nth("parameter", p));
      ranges.push_back({text(nth("parameter", p)), of[0], of[1]});
      domain.parameters.push_back(
          {text(nth("parameter", p)), of[0], of[1], static_cast<Per>(std::lround(of[2]))});
    }
    check(ranges);  // Their names head the tables of predictions.
    if (has("nodes")) {
      domain.mesh = read_mesh();
    } else {
      const std::vector<Index>& cells = domain.lattice.cells = integers("cells", any, 1 << 19);
      expect((cells.size() == 2 || cells.size() == 3) && std::ranges::min(cells) > 0, "cells");
    }
    for (int d = 0; d < domain.dimension() && (!domain.mesh || archive_.metadata.contains("map0"));
         ++d)
      domain.map.push_back(text(nth("map", d)));
    return domain;
  }

  Archive archive_;
};

}  // namespace
}  // namespace surrogate

using namespace surrogate;

bool Surrogate::is_in(const std::filesystem::path& file) { return is_model(file, kind); }

Surrogate Surrogate::load(const std::filesystem::path& file, const Device& device) {
  const Reader reader(file);
  try {
    return Surrogate(std::make_shared<Model>(reader.read(device)));
  } catch (const InputError& error) {
    refuse_file(file, "is damaged: {}", error.what());
  }
}

void Surrogate::save(const std::filesystem::path& file) const {
  const Model& model = *model_;
  Archive archive;
  put(archive, *model.domain);
  archive.arrays["seen"] = list_of(model.seen);
  std::vector<int> kinds;
  for (const Output& output : model.outputs) {
    std::vector<double> powers;
    for (const auto& [exponent, odd] : output.powers)
      powers.insert(powers.end(), {exponent, odd ? 1.0 : 0.0});
    archive.arrays[nth("powers", kinds.size())] = list_of(powers);
    kinds.push_back(static_cast<int>(output.field));
  }
  archive.arrays["fields"] = list_of(kinds);
  archive.arrays["mean"] = list_of(model.mean);
  archive.arrays["spread"] = list_of(model.spread);
  for (std::size_t n = 0; n < model.supports.size(); ++n) {
    archive.metadata[nth("support", n)] = model.supports[n].formula;
    archive.arrays[nth("support", n)] = list_of(model.supports[n].entries);
  }
  for (std::size_t n = 0; n < model.errors.size(); ++n) {
    const auto& [name, mse, mape, smape, smape_free, worst] = model.errors[n];
    archive.metadata[nth("error", n)] = name;
    archive.arrays[nth("error", n)] = list_of({mse, mape, smape, smape_free, worst});
  }
  model.network.save(model.weights, archive);
  write_model(file, kind, std::move(archive));
}

}  // namespace fieldgrad
