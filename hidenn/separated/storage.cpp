// A separated model's file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "hidenn/separated/modes.hpp"
#include "io/file.hpp"
#include "io/model_file.hpp"

namespace fieldgrad {
namespace separated {
namespace {

constexpr ModelKind kind{"separated", 1};

// Each column becomes a row.
NdArray array_of(const MatrixXd& matrix) {
  return {{matrix.cols(), matrix.rows()},
          std::vector<double>(matrix.data(), matrix.data() + matrix.size())};
}

template <class List>
NdArray list_of(const List& list) {
  return {{1, std::ssize(list)}, std::vector<double>(list.begin(), list.end())};
}

void put(Archive& archive, const std::string& name, const Sum& sum) {
  archive.arrays[name + ".component"] = list_of(sum.component);
  for (int d = 0; d < sum.axes() && sum.terms() > 0; ++d)
    archive.arrays[fmt::format("{}.factor{}", name, d)] = array_of(sum.factors[d]);
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file)
      : file_(file), archive_(read_model(file, kind)) {}

  Modes read() const {
    const VectorXd settings = matrix("settings", 11, 1);
    const auto whole = [&](int n, int most) { return integer(settings[n], most, "settings"); };
    Modes modes{.physics = static_cast<Physics>(whole(0, 1)),
                .basis = {whole(2, 99), whole(3, 99), settings[4]},
                .moved = whole(5, 1) == 1,
                .count = whole(6, 1 << 20),
                .error = settings[7],
                .converged = whole(8, 1) == 1};
    if (modes.basis.order == 0) modes.basis.patch.reset();
    const int dimension = whole(1, 3);
    expect(dimension >= 2, "settings");
    for (int d = 0; d < dimension; ++d) read_axis(d, modes);
    for (int p = 0; p < whole(9, most_parameters); ++p) {
      const std::string name = fmt::format("parameter{}", p);
      const VectorXd range = matrix(name, 2, 1);
      expect(archive_.metadata.contains(name), name);
      modes.parameters.push_back({archive_.metadata.at(name), range[0], range[1]});
    }
    check(modes.parameters);
    for (const ParameterRange& range : modes.parameters) modes.lines.emplace_back(range);
    modes.u = sum("u", modes, false);
    const LawKind law = modes.law();
    for (int n = 0; n < std::max(1, whole(10, 1 << 20)); ++n) {
      const std::string name = fmt::format("material{}", n);
      modes.material.push_back(
          {sum(name, modes, true), matrix(name + ".law", stresses_of(law), law.strains())});
      expect(modes.material.back().field.terms() > 0, name);
    }
    return modes;
  }

 private:
  void expect(bool holds, const std::string& name) const {
    if (!holds) refuse_file(file_, "is no whole separated model: its {} is missing or wrong", name);
  }

  int integer(double value, int most, const std::string& name) const {
    expect(value >= 0 && value <= most && value == std::rint(value), name);
    return static_cast<int>(value);
  }

  // Negative rows stand for any number.
  MatrixXd matrix(const std::string& name, Index rows, Index columns) const {
    const auto found = archive_.arrays.find(name);
    expect(found != archive_.arrays.end() && found->second.shape().size() == 2, name);
    const NdArray& array = found->second;
    if (rows < 0) rows = array.shape()[1];
    expect(array.shape() == Shape{columns, rows}, name);
    for (Index n = 0; n < array.size(); ++n)
      expect(!std::isnan(array[n]) || name == "settings", name);
    return MatrixXd::NullaryExpr(rows, columns,
                                 [&](Index i, Index j) { return array[j * rows + i]; });
  }

  void read_axis(int axis, Modes& modes) const {
    const std::string name = fmt::format("nodes{}", axis);
    const VectorXd nodes = matrix(name, -1, 1);
    expect(nodes.size() > 1 && nodes.allFinite() &&
               std::ranges::adjacent_find(nodes, std::greater_equal{}) == nodes.end(),
           name);
    const int cells = static_cast<int>(nodes.size()) - 1;
    expect(cells >= modes.basis.order, name);
    const VectorXd given = matrix(fmt::format("breaks{}", axis), -1, 1);
    std::vector<Index> breaks;
    for (const double node : given) breaks.push_back(integer(node, cells, name));
    modes.lines.emplace_back(nodes, modes.basis, breaks, least_points(modes.moved));
    modes.grid.cells.push_back(cells);
    modes.grid.spacing.resize(axis);
    modes.grid.spacing.push_back((nodes[cells] - nodes[0]) / cells);
    modes.grid.origin.push_back(nodes[0]);
  }

  Sum sum(const std::string& name, const Modes& modes, bool at_stations) const {
    Sum found;
    const VectorXd components = matrix(name + ".component", -1, 1);
    for (const double c : components)
      found.component.push_back(integer(c, modes.law().components() - 1, name));
    for (std::size_t d = 0; d < modes.lines.size() && found.terms() > 0; ++d) {
      const Line& line = modes.lines[d];
      found.factors.push_back(matrix(fmt::format("{}.factor{}", name, d),
                                     at_stations ? std::ssize(line.stations()) : line.size(),
                                     found.terms()));
    }
    return found;
  }

  std::filesystem::path file_;
  Archive archive_;
};

}  // namespace
}  // namespace separated

bool SeparatedModel::is_in(const std::filesystem::path& file) {
  return is_model(file, separated::kind);
}

SeparatedModel SeparatedModel::load(const std::filesystem::path& file) {
  return SeparatedModel(std::make_shared<separated::Modes>(separated::Reader(file).read()));
}

void SeparatedModel::save(const std::filesystem::path& file) const {
  using separated::list_of;
  const separated::Modes& own = *modes_;
  const auto numbers = [](auto... each) {
    return list_of(std::array{static_cast<double>(each)...});
  };
  Archive archive;
  archive.arrays["settings"] =
      numbers(own.law().solid, own.grid.dimension(), own.basis.order,
              own.basis.patch.value_or(own.basis.order), own.basis.dilation, own.moved, own.count,
              own.error, own.converged, own.parameters.size(), own.material.size());
  for (int d = 0; d < own.grid.dimension(); ++d) {
    archive.arrays[fmt::format("nodes{}", d)] = list_of(own.lines[d].nodes());
    archive.arrays[fmt::format("breaks{}", d)] = list_of(own.lines[d].breaks());
  }
  for (std::size_t p = 0; p < own.parameters.size(); ++p) {
    const std::string name = fmt::format("parameter{}", p);
    archive.metadata[name] = own.parameters[p].name;
    archive.arrays[name] = numbers(own.parameters[p].low, own.parameters[p].high);
  }
  separated::put(archive, "u", own.u);
  for (std::size_t n = 0; n < own.material.size(); ++n) {
    const std::string name = fmt::format("material{}", n);
    separated::put(archive, name, own.material[n].field);
    archive.arrays[name + ".law"] = separated::array_of(own.material[n].law);
  }
  write_model(file, separated::kind, std::move(archive));
}

}  // namespace fieldgrad
