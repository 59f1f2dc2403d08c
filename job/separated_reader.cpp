#include <fmt/format.h>

#include "job/basis_reader.hpp"
#include "job/problem_reader.hpp"

namespace fieldgrad {
namespace {

std::vector<ParameterRange> read_parameters(const Entry& table) {
  std::vector<ParameterRange> parameters;
  if (table && !table.is_table()) table.refuse("must be a table of name = [low, high]");
  for (const std::string& name : table.keys()) {
    const std::vector<double> ends = table[name].numbers();
    if (ends.size() != 2) table[name].refuse("must be [low, high]");
    parameters.push_back({name, ends[0], ends[1]});
  }
  return parameters;
}

NdArray read_probes(const Entry& probes, ProblemReader& reader) {
  if (probes.array() != nullptr) return *probes.array();
  if (probes.is_table())
    return reader.array(probes.allow({"file"}).required("file", "name a .npy file"));
  const Matrix rows = probes.matrix();
  std::vector<double> entries;
  for (const std::vector<double>& row : rows) {
    if (row.size() != rows[0].size()) probes.refuse("must give each point all its coordinates");
    entries.insert(entries.end(), row.begin(), row.end());
  }
  return {{std::ssize(rows), std::ssize(rows[0])}, entries};
}

void read_separated_output(const Entry& output, ProblemReader& reader, Job& job) {
  output.allow({"fields", "formats", "picture", "probes", "slices", "expand"});
  const std::vector<Field> available = separated_fields(job.problem.physics);
  std::vector<std::string_view> names(available.size());
  std::ranges::transform(available, names.begin(), [](Field field) { return name_of(field); });
  OutputChoice& choice = job.output;
  choice.picture = job.problem.physics == Physics::heat ? Field::temperature : Field::von_mises;
  if (output["picture"]) choice.picture = available[output["picture"].choice(names)];
  names.emplace_back("all");
  for (std::size_t n = 0; n < available.size(); ++n) {
    const auto names_it = [&](const Entry& item) {
      return item.choice(names) == n || item.choice(names) == available.size();
    };
    if (output["fields"] ? std::ranges::count_if(output["fields"].items(), names_it) > 0 : n < 2)
      choice.fields.push_back(available[n]);
  }
  read_formats(output["formats"], job);

  SeparatedJob& own = *job.separated;
  if (output["probes"]) own.probes = read_probes(output["probes"], reader);
  for (const Entry& slice : output["slices"].items()) {
    const std::vector<std::string> keys = slice.allow({"x", "y", "z"}).keys();
    if (keys.size() != 1) slice.refuse("must give one coordinate, such as { z = 0.5 }");
    own.slices.push_back({keys[0][0] - 'x', slice[keys[0]].number()});
  }
  if (output["expand"]) own.expand = output["expand"].flag();
}

}  // namespace

bool read_separated(const Entry& root, ProblemReader& reader, Job& job) {
  const Entry basis = root["basis"];
  basis.allow(
      {"order", "patch", "dilation", "modes", "tolerance", "method", "move_nodes", "sweeps"});
  const auto refuse = [](const Entry& entry, const std::string& why) {
    if (entry) throw InputError(entry.place(), fmt::format("{} {}", entry.key(), why));
  };
  if (!basis["modes"] && !basis["tolerance"]) {
    refuse(root["parameters"],
           "is for task = \"train\", or for a separated solution; give [basis] modes or tolerance");
    for (const Entry& entry : {basis["method"], basis["move_nodes"], basis["sweeps"]})
      refuse(entry, "is for a separated solution; give [basis] modes or tolerance");
    return false;
  }
  if (job.task != Task::solve) refuse(basis, "with modes or tolerance is for task = \"solve\"");
  if (job.mesh)
    refuse(basis, "with modes or tolerance needs a [grid], since a mesh has no axes to separate");
  refuse(root["solver"], "is not used by a separated solution; give [basis] tolerance");

  SeparatedOptions& options = job.separated.emplace().options;
  options.basis = read_basis(basis);
  if (basis["modes"]) options.modes = basis["modes"].count();
  if (basis["tolerance"]) options.tolerance = basis["tolerance"].number();
  if (basis["method"])
    options.method = static_cast<Decomposition>(basis["method"].choice({"td", "pgd"}));
  if (basis["move_nodes"]) options.move_nodes = basis["move_nodes"].flag();
  if (basis["sweeps"]) options.sweeps = basis["sweeps"].count();
  options.parameters = read_parameters(root["parameters"]);
  read_separated_output(root["output"], reader, job);
  return true;
}

}  // namespace fieldgrad
