// A surrogate's fields in files and pictures.
#include <fmt/format.h>

#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vtu.hpp"
#include "physics/field_kinds.hpp"
#include "surrogate/fields/model.hpp"

namespace fieldgrad {
namespace {

using namespace surrogate;

struct OneSample {
  OneSample(const Surrogate& model, Row row, bool extrapolate)
      : all(model.predict({{1, std::ssize(row)}, std::vector(row.begin(), row.end())},
                          extrapolate)) {}

  NdArray field(Field which) const {
    const NdArray& values = all.at(which);
    return values.reshaped({values.shape().begin() + 1, values.shape().end()});
  }

  std::map<Field, NdArray> all;
};

}  // namespace

void Surrogate::write(const std::filesystem::path& file, std::span<const double> row,
                      bool extrapolate) const {
  const OneSample sample(*this, row, extrapolate);
  const std::vector<double> scalars = model_->domain->scalars(row);
  Mover mover(*model_->domain);
  const auto write_by = [&]<class Writer>(const auto& shape) {
    const auto open = [&](const std::vector<VtiField>& declared) {
      return std::make_unique<Writer>(file, shape, declared);
    };
    write_fields(sample, dimension(), fields(), {}, open, "", {}, {});
  };
  is_on_mesh() ? write_by.operator()<VtuWriter>(mover.mesh(scalars))
               : write_by.operator()<VtiWriter>(mover.grid(scalars));
}

void TrainedSurrogate::draw_worst(const std::filesystem::path& folder,
                                  const std::string& title) const {
  const Domain& domain = *model.model().domain;
  const NdArray predicted = OneSample(model, worst_row, true).field(worst_field);
  const NdArray error(predicted.shape(), Type::float64);
  for (Index n = 0; n < error.size(); ++n)
    error.values<double>()[n] = predicted[n] - worst_solution[n];

  const std::vector<double> scalars = domain.scalars(worst_row);
  Mover mover(domain);
  const int axes = domain.dimension();
  const std::string caption =
      axes == 1 ? std::string(name_of(worst_field)) : kind_of(worst_field).caption;
  for (const auto& [name, values] :
       {std::pair{"solved", worst_solution}, {"predicted", predicted}, {"error", error}}) {
    const std::filesystem::path file = folder / fmt::format("worst_{}.png", name);
    const std::string heading =
        fmt::format("{}{}worst test, {}", title, title.empty() ? "" : ", ", name);
    const NdArray shown = axes == 1 ? values.reshaped({values.size()})
                                    : pictured(worst_field, values, domain.mesh ? 1 : axes, axes);
    const std::string label =
        values.data() == error.data() ? "error in " + std::string(name_of(worst_field)) : caption;
    domain.mesh ? draw_mesh(file, mover.mesh(scalars), shown, heading, label)
                : draw_field(file, mover.grid(scalars), shown, heading, label);
  }
}

}  // namespace fieldgrad
