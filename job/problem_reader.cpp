#include "job/problem_reader.hpp"

#include <fmt/format.h>

#include "fieldgrad/io/image.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/io/segy.hpp"
#include "fieldgrad/model/image_ops.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr std::size_t most_unknowns = 5000;

Matrix diagonal(const Entry& list, const std::vector<double>& entries) {
  if (entries.size() > 9) list.refuse("must have one number for each axis, or be a list of rows");
  Matrix rows(entries.size(), std::vector<double>(entries.size()));
  for (std::size_t n = 0; n < entries.size(); ++n) rows[n][n] = entries[n];
  return rows;
}

std::string condition(const Entry& entry) {
  if (entry.array() != nullptr)
    entry.refuse(
        "must be a condition such as \"x < 0.1\"; for a mask, give [grid] an image and this a "
        "label");
  if (trimmed(entry.text()).empty()) entry.refuse("is empty; give a condition such as \"x < 0.1\"");
  return entry.text();
}

Entry file_of(const Entry& entry) {
  return entry.allow({"file"}).required("file", "name a .npy file");
}

RawLayout raw_layout(const Entry& grid) {
  RawLayout layout{.cells = grid["cells"].integers()};
  if (grid["type"]) {
    std::vector<std::string_view> names;
    for (int type = 0; type <= static_cast<int>(Type::float64); ++type)
      names.push_back(name_of(static_cast<Type>(type)));
    layout.type = static_cast<Type>(grid["type"].choice(names));
  }
  if (grid["byte_order"]) layout.big_endian = grid["byte_order"].choice({"little", "big"}) == 1;
  if (grid["header_bytes"]) layout.header_bytes = grid["header_bytes"].integer();
  return layout;
}

bool is_unknown(const Entry& entry) { return static_cast<bool>(entry["unknown"]); }

}  // namespace

Selection ProblemReader::selection(const Entry& entry) {
  if (entry["file"]) {
    Selection masked;
    masked.mask = array(file_of(entry));
    return masked;
  }
  if (entry.is_table()) {
    return where(condition(
        entry.allow({"where", "file"}).required("where", "give a condition such as \"x < 0.1\"")));
  }
  Selection sides;
  for (const Entry& side : entry.items()) {
    if (job_.mesh) {
      sides.sides.push_back(side.is_text() ? side.text() : std::to_string(side.integer()));
    } else {
      sides.sides.push_back(lower_case(trimmed(side.text())));
    }
  }
  return sides;
}

void ProblemReader::read_grid(const Entry& grid) {
  grid.allow({"cells", "spacing", "origin", "image", "type", "byte_order", "header_bytes", "crop",
              "smooth", "thresholds"});
  const auto length = [this](const Entry& entry) { return number(entry); };
  problem_.grid = {grid["cells"].integers(), grid["spacing"].numbers(length),
                   grid["origin"].numbers(length)};
  problem_.thresholds = grid["thresholds"].numbers();
  if (grid["image"]) {
    read_image_of(grid);
  } else {
    for (const char* key : {"type", "byte_order", "header_bytes", "crop", "smooth", "thresholds"}) {
      if (grid[key])
        grid[key].refuse("applies to an image, and there is none; give image, or leave it out");
    }
  }
  if (problem_.grid.spacing.empty())
    grid.required("spacing", "give the size of a cell, such as spacing = 0.001");
}

Material ProblemReader::material(const Entry& entry, std::vector<std::string_view> own_keys) {
  own_keys.insert(own_keys.begin(), {"label", "where", "void", "E", "nu", "conductivity",
                                     "expansion", "orthotropic", "stiffness", "orientation"});
  entry.allow(own_keys);
  Material m{.E = value(entry["E"]),
             .nu = value(entry["nu"]),
             .stiffness = entry["stiffness"].matrix(number_)};
  for (const Entry& label : entry["label"].items()) {
    if (job_.mesh && label.is_text()) {
      m.groups.push_back(label.text());
    } else {
      m.label.push_back(label.is_flag() ? std::int64_t{label.flag()} : label.integer());
    }
  }
  if (entry["where"]) m.where = condition(entry["where"]);
  if (entry["void"]) m.is_void = entry["void"].flag();
  if (entry["orthotropic"]) m.orthotropic = orthotropic(entry["orthotropic"]);
  scalar_or_tensor(entry["conductivity"], m.conductivity, m.conductivity_tensor);
  scalar_or_tensor(entry["expansion"], m.expansion, m.expansion_tensor);
  if (entry["orientation"]) m.orientation = orientation(entry["orientation"]);
  return m;
}

Fix ProblemReader::fix(const Entry& entry) {
  entry.allow({"on", "ux", "uy", "uz", "temperature"});
  return {selection(entry["on"]), value(entry["ux"]), value(entry["uy"]), value(entry["uz"]),
          value(entry["temperature"])};
}

Load ProblemReader::load(const Entry& entry) {
  entry.allow({"on", "traction", "pressure", "force", "flux", "convection", "body", "source"});
  Load result{selection(entry["on"]), vector(entry["traction"]), value(entry["pressure"]),
              vector(entry["force"]), value(entry["flux"]),      std::nullopt,
              vector(entry["body"]),  value(entry["source"])};
  if (const Entry convection = entry["convection"]) {
    convection.allow({"coefficient", "ambient"});
    result.convection = {value(convection["coefficient"]), value(convection["ambient"])};
  }
  return result;
}

std::filesystem::path ProblemReader::input(const Entry& entry) {
  if (entry.array() != nullptr) entry.refuse("must name a file");
  if (entry.is_list()) entry.refuse("must name a file, or from Python be an array and not a list");
  if (entry.is_table()) return input(entry.allow({"file"}).required("file", "name a file"));
  if (entry.text().empty()) entry.refuse("is empty; give a path, from the problem file's folder");
  return job_.inputs.emplace_back(job_.file.parent_path() / entry.text());
}

NdArray ProblemReader::array(const Entry& file) {
  if (file.array() != nullptr) return *file.array();
  const std::filesystem::path path = input(file);
  return file.blame([&] { return is_segy_name(path) ? read_segy_model(path) : read_npy(path); });
}

Entry ProblemReader::start_of(const Entry& entry) {
  if (!is_unknown(entry)) return entry;
  if (!fits(job_.task)) entry.refuse("is for task = \"identify\" or \"gradient\"; give it a value");
  entry.allow({"unknown", "start", "bounds", "network"});
  if (job_.unknowns.size() == most_unknowns)
    entry.refuse(fmt::format("is one more than the limit of {}; use unknown = \"field\"",
                             counted(most_unknowns, "unknown")));
  Unknown& unknown = job_.unknowns.emplace_back(
      entry.key(), static_cast<Unknown::Kind>(entry["unknown"].choice(kind_names)));
  if (const Entry bounds = entry["bounds"]) {
    const std::vector<double> ends = bounds.numbers();
    if (ends.size() != 2) bounds.refuse("must be [lowest, highest]");
    unknown.bounds = {ends[0], ends[1]};
  }
  if (const Entry network = entry["network"]) {
    if (unknown.kind != Unknown::Kind::network) network.refuse("is for unknown = \"network\"");
    const std::filesystem::path path = input(network);
    unknown.network = network.blame([&] { return read_safetensors(path); });
  }
  Entry start = entry.required("start", "give a first guess, such as start = 1000");
  if (is_unknown(start)) start.refuse("must be a value");
  return start;
}

double ProblemReader::number(const Entry& entry) {
  if (!keeps_formulas_ || !entry.is_text()) return entry.number();
  formulas_[entry.key()] = entry.text();
  return 1;
}

Orthotropic ProblemReader::orthotropic(const Entry& entry) {
  std::vector<std::string_view> names;
  for (const auto& [name, member] : orthotropic_constants) names.emplace_back(name);
  entry.allow(names);
  Orthotropic constants;
  for (const auto& [name, member] : orthotropic_constants) {
    if (entry[name]) constants.*member = number_(entry[name]);
  }
  return constants;
}

Value ProblemReader::value(const Entry& entry) {
  if (!entry) return {};
  if (is_unknown(entry)) {
    const Entry start = start_of(entry);
    return job_.unknowns.back().kind == Unknown::Kind::constant ? start.number() : value(start);
  }
  if (entry.is_text()) return entry.text();
  if (entry.is_table()) return {array(file_of(entry)), file_of(entry).text()};
  if (entry.is_list())
    entry.refuse("must be one number, an expression in quotes, or { file = \"...\" }");
  return entry.number();
}

std::vector<Value> ProblemReader::vector(const Entry& entry) {
  std::vector<Value> components;
  const bool listed = entry.array() != nullptr && entry.array()->shape().size() == 1;
  if (entry.is_table() && !is_unknown(entry) && !listed) {
    const NdArray whole = array(file_of(entry));
    const Index count = whole.shape().empty() ? 0 : whole.shape().back();
    if (count < 1 || count > 3 || (count == 1 && !job_.mesh)) {
      file_of(entry).refuse(
          fmt::format("has shape {}, but its last axis must hold the 2 or 3 components",
                      describe_shape(whole.shape())));
    }
    for (Index c = 0; c < count; ++c)
      components.emplace_back(whole.component(c), "each component of " + file_of(entry).text());
  } else if (entry) {
    if (!(entry.is_list() || listed) || entry.items().empty())
      entry.refuse("must be a list with one value per axis, such as [0, -1, 0]");
    for (const Entry& item : entry.items()) components.push_back(value(item));
  }
  return components;
}

void ProblemReader::scalar_or_tensor(const Entry& entry, Value& scalar, Matrix& tensor) {
  if (!entry.is_list()) {
    scalar = value(entry);
  } else {
    tensor = std::ranges::any_of(entry.items(), &Entry::is_list)
                 ? entry.matrix(number_)
                 : diagonal(entry, entry.numbers(number_));
  }
}

Orientation ProblemReader::orientation(const Entry& entry) {
  if (is_unknown(entry) || (!entry.is_table() && !entry.is_list()))
    return {.euler = {number_(entry), 0, 0}};
  entry.allow({"euler", "axes"});
  Orientation result{.axes = entry["axes"].matrix()};
  if (const NdArray* angles = entry["euler"].array();
      angles != nullptr ? angles->shape().size() > 1 : entry["euler"].is_table()) {
    result.euler_by_label = array(file_of(entry["euler"]));
  } else {
    result.euler = entry["euler"].numbers(number_);
  }
  return result;
}

void ProblemReader::read_image_of(const Entry& grid) {
  Image image;
  if (const NdArray* given = grid["image"].array()) {
    image.values = *given;
  } else {
    const std::filesystem::path path = input(grid["image"]);
    const RawLayout layout = raw_layout(grid);
    image = grid["image"].blame([&] {
      return read_image(path, layout,
                        grid["thresholds"] ? Colours::to_brightness : Colours::refuse);
    });
  }
  job_.inputs.insert(job_.inputs.end(), image.files.begin(), image.files.end());
  Grid& out = problem_.grid;
  if (out.spacing.empty()) out.spacing = image.spacing;

  // A stated size is that of the file, before any cropping.
  if (!out.cells.empty() && image.values.shape() != out.cell_shape()) {
    grid["cells"].refuse(
        fmt::format("needs an image of shape {}, but it has shape {}; images are (z, y, x), and "
                    "cells may be left out",
                    describe_shape(out.cell_shape()), describe_shape(image.values.shape())));
  }
  out.cells.clear();
  if (const Entry ranges = grid["crop"]) {
    std::vector<std::array<Index, 2>> kept;
    for (const Entry& range : ranges.items()) {
      const std::vector<Index> ends = range.integers();
      if (ends.size() != 2) ranges.refuse("must give [first, end] for each axis, in x, y, z order");
      kept.push_back({ends[0], ends[1]});
    }
    image.values = ranges.blame([&] { return crop(image.values, kept); });
    for (std::size_t d = 0; d < std::min(image.origin.size(), image.spacing.size()); ++d) {
      image.origin[d] += static_cast<double>(kept[d][0]) * image.spacing[d];
    }
  }
  if (const Entry deviation = grid["smooth"]) {
    const bool labelled =
        std::ranges::any_of(problem_.materials, [](const Material& m) { return !m.label.empty(); });
    if (labelled && problem_.thresholds.empty())
      deviation.refuse(
          "blurs labels into grey values; give thresholds to turn those into labels again");
    const std::vector<double> cells = deviation.numbers();
    image.values = deviation.blame([&] { return smooth(image.values, cells); });
  }
  // The file's origin is in the units of the file's spacing.
  if (out.origin.empty() && !grid["spacing"]) out.origin = image.origin;
  problem_.image = image.values;
}

}  // namespace fieldgrad
