#include "cli/surrogate_prediction.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <cmath>

#include "cli/session.hpp"
#include "cli/tables.hpp"
#include "physics/field_kinds.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr Index rows_at_once = 1024;

// The table has those with one value, and the extremes of each component.
class Extremes {
 public:
  explicit Extremes(const Surrogate& model) : model_(model) {
    std::vector<std::string> head;
    const std::vector<std::string> columns = model.columns();
    for (const FamilyParameter& parameter : model.parameters()) {
      if (parameter.per != FamilyParameter::Per::problem) continue;
      head.push_back(parameter.name);
      shown_.push_back(std::ranges::find(columns, parameter.name) - columns.begin());
    }
    for (const Field field : model.fields()) {
      const std::vector<std::string> names = component_names(field, model.dimension());
      components_[field] = std::ssize(names);
      for (const std::string& name : names) head.insert(head.end(), {"min_" + name, "max_" + name});
    }
    text = fmt::format("{}\n", fmt::join(head, ","));
  }

  void add(const NdArray& rows, const std::map<Field, NdArray>& fields) {
    for (Index row = 0; row < rows.shape()[0]; ++row) {
      for (const Index column : shown_)
        fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},"),
                       rows[row * rows.shape()[1] + column]);
      for (const Field field : model_.fields()) {
        const Index width = fields.at(field).size() / rows.shape()[0];
        add(fields.at(field).values<double>().subspan(row * width, width), components_[field]);
      }
      text.back() = '\n';
    }
  }

  std::string text;

 private:
  void add(std::span<const double> values, Index components) {
    for (Index c = 0; c < components; ++c) {
      double least = INFINITY, most = -INFINITY;
      for (Index n = c; n < std::ssize(values); n += components) {
        least = std::min(least, values[n]);
        most = std::max(most, values[n]);
      }
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{:.7g},{:.7g},"), least + 0.0,
                     most + 0.0);
    }
  }

  const Surrogate& model_;
  std::vector<Index> shown_;
  std::map<Field, Index> components_;
};

NdArray some_rows(const NdArray& table, Index first, Index count) {
  const std::size_t offset = first * table.shape()[1] * size_of(table.type());
  return {{count, table.shape()[1]},
          table.type(),
          {std::shared_ptr<void>(), static_cast<char*>(table.data()) + offset}};
}

void write_arrays(const Surrogate& model, const NdArray& rows,
                  const std::map<Field, NdArray>& fields, const fs::path& into, bool extrapolate) {
  for (const auto& [field, values] : fields)
    write_npy(into / fmt::format("{}.npy", name_of(field)), values);
  write_npy(into / "nodes.npy", model.nodes(rows));
  if (rows.shape()[0] != 1) return;
  const auto row = rows.visit([](auto all) { return std::vector<double>(all.begin(), all.end()); });
  model.write(into / (model.is_on_mesh() ? "fields.vtu" : "fields.vti"), row, extrapolate);
}

}  // namespace

void predict_fields(const fs::path& file, const std::vector<fs::path>& inputs,
                    const std::string& device_name, const fs::path& output, bool extrapolate) {
  // A CPU answers before a GPU has started, and the fields end on the host in any case.
  const Surrogate model = Surrogate::load(file, open_device(device_name, 0));
  const NdArray rows = rows_of_arguments(model.columns(), inputs);
  model.check(rows, extrapolate);
  Extremes table(model);
  if (output.empty()) {
    for (Index first = 0; first < rows.shape()[0]; first += rows_at_once) {
      stop_if_interrupted();
      const NdArray some = some_rows(rows, first, std::min(rows_at_once, rows.shape()[0] - first));
      table.add(some, model.predict(some, extrapolate));
    }
  } else {
    write_prediction(output, file, inputs, [&](const fs::path& into) {
      const std::map<Field, NdArray> fields = model.predict(rows, extrapolate);
      table.add(rows, fields);
      write_arrays(model, rows, fields, into, extrapolate);
    });
  }
  print_table(table.text);
  const SurrogateError& worst =
      *std::ranges::max_element(model.errors(), {}, &SurrogateError::worst);
  fmt::print(stderr, "note: its worst test sample was {:.2g}% off, in {}{}\n", 100 * worst.worst,
             worst.name, extrapolate ? "; outside the trained ranges nothing is known" : "");
}

}  // namespace fieldgrad::cli
