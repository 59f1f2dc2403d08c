#include <fmt/format.h>

#include <cmath>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/text.hpp"
#include "physics/field_kinds.hpp"
#include "surrogate/fields/model.hpp"

namespace fieldgrad {
namespace {

using namespace surrogate;

// The network's outputs for a batch stay in the cache of a CPU, and fill a GPU.
constexpr Index cpu_entries = Index{1} << 17, gpu_entries = Index{1} << 24;

NdArray in_double(const NdArray& table) {
  if (table.type() == Type::float64) return table;
  NdArray wide(table.shape(), Type::float64);
  table.visit([&](auto entries) { std::ranges::copy(entries, wide.values<double>().begin()); });
  return wide;
}

Shape behind(Index samples, Shape shape) {
  shape.insert(shape.begin(), samples);
  return shape;
}

// Fills some rows of the fields.
class Predictor {
 public:
  Predictor(const Model& model, const NdArray& table, const std::map<Field, NdArray>& fields)
      : model_(model), table_(table), holder_(model) {
    for (const Output& output : model.outputs)
      starts_.push_back(fields.at(output.field).values<double>().data());
  }

  void operator()(const Tensor& weights, Index first, Index last) {
    const Device& device = weights.device();
    const Tensor z =
        model_.network(weights, Tensor::from(device, model_.encode(table_, first, last))).value();
    const NdArray local =
        device.is_cuda() ? z.to_host() : NdArray(z.shape(), z.type(), z.storage());
    for (Index row = first; row < last; ++row)
      expand(device.host(), &local.values<float>()[(row - first) * model_.entries()], row);
  }

 private:
  double* place(const Output& output, Index row, Index entry) const {
    return starts_[&output - model_.outputs.data()] + row * (output.end - output.first) + entry -
           output.first;
  }

  void expand(const Device& host, const float* z, Index row) {
    const std::vector<double> scalars = model_.domain->scalars(row_of(table_, row));
    for (const Output& output : model_.outputs) {
      const double scale = output.scale(scalars);
      if (!std::isfinite(scale * z[output.first]))
        throw InputError(fmt::format("the model has no finite answer for {}",
                                     model_.domain->describe(row_of(table_, row))));
      const bool is_size = output.field == Field::von_mises;
      const double least = is_size ? 0 : -INFINITY;
      const double *mean = &model_.mean[output.first], *spread = &model_.spread[output.first];
      const float* const own = z + output.first;
      double* const to = place(output, row, output.first);
      cpu::vectorised(cpu::backend_of(host), [&, count = output.end - output.first](auto) {
        for (Index n = 0; n < count; ++n)
          to[n] = larger(scale * (mean[n] + spread[n] * own[n]), least);
      });
    }
    holder_(scalars, [&](Index entry, double value) {
      *place(model_.output_of(entry), row, entry) = value;
    });
  }

  const Model& model_;
  const NdArray& table_;
  Holder holder_;
  std::vector<double*> starts_;
};

}  // namespace

const std::vector<FamilyParameter>& Surrogate::parameters() const {
  return model_->domain->parameters;
}

std::vector<std::string> Surrogate::columns() const {
  std::vector<std::string> names;
  for (const FamilyParameter& parameter : parameters()) {
    for (Index n = 0; n < model_->domain->count(parameter.per); ++n)
      names.push_back(parameter.per == Per::problem ? parameter.name
                                                    : fmt::format("{}_{}", parameter.name, n));
  }
  return names;
}

Shape Surrogate::shape_of(const FamilyParameter& parameter) const {
  return model_->domain->shape(parameter.per);
}

std::vector<Field> Surrogate::fields() const {
  std::vector<Field> all(model_->outputs.size());
  std::ranges::transform(model_->outputs, all.begin(), &Output::field);
  return all;
}

int Surrogate::dimension() const { return model_->domain->dimension(); }
bool Surrogate::is_on_mesh() const { return static_cast<bool>(model_->domain->mesh); }
const std::vector<SurrogateError>& Surrogate::errors() const { return model_->errors; }

void Surrogate::check(const NdArray& table, bool extrapolate) const {
  const Domain& domain = *model_->domain;
  if (!table || table.shape().size() != 2 || table.shape()[1] != domain.columns())
    throw InputError(fmt::format("the table has shape {}, but needs a row for each sample, and {}",
                                 describe_shape(table.shape()),
                                 counted(domain.columns(), "column")));
  const NdArray wide = in_double(table);
  for (std::size_t p = 0; p < parameters().size(); ++p) {
    const auto& [name, low, high, per] = parameters()[p];
    const Index column = domain.first_column(p), count = domain.count(per);
    // So that the ends of a range pass in float32 too.
    const double slack = table.type() == Type::float32 ? 0x1p-24 : 0;
    for (Index row = 0; row < table.shape()[0]; ++row) {
      for (const double value : row_of(wide, row).subspan(column, count)) {
        if (!std::isfinite(value))
          throw InputError(
              fmt::format("sample {}: {} = {} must be a finite number", row + 1, name, value));
        if (extrapolate ||
            (value >= low - slack * std::abs(low) && value <= high + slack * std::abs(high)))
          continue;
        throw InputError(
            fmt::format("sample {}: {} = {} is outside the trained range, from {:.9g} to {:.9g}; "
                        "train on a wider one, or give --extrapolate (extrapolate=True)",
                        row + 1, name, value, low, high));
      }
    }
  }
}

std::map<Field, NdArray> Surrogate::predict(const NdArray& table, bool extrapolate) const {
  check(table, extrapolate);
  const NdArray wide = in_double(table);
  const Index rows = table.shape()[0];
  std::map<Field, NdArray> all;
  for (const Output& output : model_->outputs)
    all[output.field] = {behind(rows, output.shape), Type::float64};

  const Tensor& weights = model_->weights;
  const bool on_gpu = weights.device().is_cuda();
  const Index batch = std::max<Index>(48, (on_gpu ? gpu_entries : cpu_entries) / model_->entries());
  const auto fill = [&](const Tensor& own, Index first, Index last) {
    Predictor predictor(*model_, wide, all);
    for (Index row = first; row < last; row += batch)
      predictor(own, row, std::min(last, row + batch));
  };
  if (on_gpu || rows <= batch) {
    fill(weights, 0, rows);
    return all;
  }
  // Threads take whole rows, which needs no meeting between the layers.
  const cpu::CpuBackend& backend = cpu::backend_of(weights.device());
  cpu::in_blocks(backend, rows, divide_up<Index>(rows, backend.threads()),
                 [&](Index first, Index last) {
                   fill({Device::cpu({1, backend.vector_bytes()}), weights.shape(), weights.type(),
                         weights.storage()},
                        first, last);
                 });
  return all;
}

NdArray Surrogate::nodes(const NdArray& table) const {
  check(table, true);
  const NdArray wide = in_double(table);
  const Domain& domain = *model_->domain;
  Shape shape = behind(table.shape()[0], domain.shape(Per::node));
  shape.push_back(dimension());
  const NdArray all({shape[0], domain.count(Per::node) * dimension()}, Type::float64);
  Mover mover(domain);
  for (Index row = 0; row < shape[0]; ++row) {
    const NdArray own = mover.nodes(domain.scalars(row_of(wide, row)));
    std::ranges::copy(own.values<double>(), row_of(all, row).begin());
  }
  return all.reshaped(shape);
}

}  // namespace fieldgrad
