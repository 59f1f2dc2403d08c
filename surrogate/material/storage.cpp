// A material network's file.
#include <fmt/format.h>

#include <cmath>

#include "io/file.hpp"
#include "io/model_file.hpp"
#include "surrogate/material/model.hpp"

namespace fieldgrad {
namespace {

using namespace material;

constexpr ModelKind kind{"material-network", 1};

std::string text_of(std::optional<Plane> plane) {
  return !plane ? "none" : plane == Plane::stress ? "stress" : "strain";
}

std::string text_of(std::optional<int> phase) { return phase ? std::to_string(*phase) : "none"; }

// Whether every laminate but the last is a part of just one later one.
bool set_parts(Tree& tree, std::span<const std::int32_t> parts) {
  std::vector<int> uses(phase_count + tree.size());
  for (int n = 0; n < std::ssize(parts); ++n) {
    if (parts[n] < 0 || parts[n] >= phase_count + n / 2) return false;
    ++uses[tree.laminates[n / 2].parts[n % 2] = parts[n]];
  }
  return std::all_of(uses.begin() + phase_count, uses.end() - 1, [](int n) { return n == 1; });
}

}  // namespace

bool MaterialNetwork::is_in(const std::filesystem::path& file) { return is_model(file, kind); }

void MaterialNetwork::save(const std::filesystem::path& file) const {
  const Scope& scope = model_->scope;
  const NdArray contrast({2}, std::vector{scope.contrast[0], scope.contrast[1]});
  Archive archive{{{"parts", parts()}, {"weights", weights()}, {"contrast", contrast}},
                  {{"plane", text_of(scope.plane)}, {"void", text_of(scope.void_phase)}}};
  if (const auto& tree = model_->plastic_tree)
    archive.arrays.insert(
        {{"plastic_parts", parts_of(*tree)}, {"plastic_weights", weights_of(*tree)}});
  write_model(file, kind, std::move(archive));
}

MaterialNetwork MaterialNetwork::load(const std::filesystem::path& file) {
  Archive archive = read_model(file, kind);
  const auto require = [&](bool valid, const char* name) {
    if (!valid) refuse_file(file, "is no material network: its {:?} is missing or wrong", name);
  };
  const auto array = [&](const char* name, Type type, const Shape& shape) {
    const NdArray& found = archive.arrays[name];
    require(found && found.type() == type && found.shape() == shape && found.size() > 0, name);
    return found;
  };
  const auto choose = [&]<class T>(const char* name, T first, T second) {
    for (const std::optional<T> each : {std::optional<T>(), {first}, {second}}) {
      if (text_of(each) == archive.metadata[name]) return each;
    }
    require(false, name);
    return std::optional<T>();
  };

  Scope scope{.plane = choose("plane", Plane::stress, Plane::strain),
              .void_phase = choose("void", 0, 1)};
  scope.dimension = scope.plane ? 2 : 3;
  const NdArray contrast = array("contrast", Type::float64, {2});
  scope.contrast = {contrast[0], contrast[1]};
  require(contrast[0] > 0 && contrast[0] <= contrast[1], "contrast");

  const auto tree_of = [&](const char* parts, const char* weights) {
    const Index count = archive.arrays[parts].size() / 2;
    Tree tree{scope.dimension, std::vector<Laminate>(count)};
    require(set_parts(tree, array(parts, Type::int32, {count, 2}).values<std::int32_t>()), parts);
    const NdArray values = array(weights, Type::float64, {count, 1 + scope.dimension});
    require(set_weights(tree, values.values<double>()), weights);
    return tree;
  };
  Model model{scope, tree_of("parts", "weights")};
  if (archive.arrays.contains("plastic_parts"))
    model.plastic_tree = tree_of("plastic_parts", "plastic_weights");
  return MaterialNetwork(std::move(model));
}

}  // namespace fieldgrad
