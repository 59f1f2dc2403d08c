// A problem's keys from Python go through the reader of problem files.
#include <fmt/format.h>

#include "python/bindings/arrays.hpp"
#include "python/bindings/learning.hpp"

namespace fieldgrad::python {
namespace {

constexpr int deepest = 16;

class Translator {
 public:
  Translator(Statement& statement, const nb::callable& plain)
      : statement_(statement), plain_(plain) {}

  // None leaves a key out.
  void fill(toml::table& table, const nb::dict& keys, const std::string& path, int depth) {
    for (const auto& [key, value] : keys) {
      const std::string name = nb::str(key).c_str();
      table.erase(name);
      toml::array one;
      if (!value.is_none())
        append(one, value, path.empty() ? name : fmt::format("{}.{}", path, name), depth + 1);
      for (toml::node& node : one) {
        const toml::node* file =
            name == "file" && node.is_table() ? node.as_table()->get(name) : nullptr;
        file != nullptr ? table.insert(name, *file) : table.insert(name, std::move(node));
      }
    }
  }

 private:
  void append(toml::array& list, nb::handle value, const std::string& path, int depth) {
    if (depth > deepest) throw InputError(path, "this is nested too deeply");
    if (std::int64_t whole = 0; nb::isinstance<nb::bool_>(value)) {
      list.push_back(nb::cast<bool>(value));
    } else if (nb::try_cast(value, whole, false)) {
      list.push_back(whole);
    } else if (nb::isinstance<nb::float_>(value)) {
      list.push_back(nb::cast<double>(value));
    } else if (nb::isinstance<nb::str>(value)) {
      list.push_back(nb::cast<std::string>(value));
    } else if (nb::isinstance<nb::dict>(value)) {
      fill(list.emplace_back<toml::table>(), nb::borrow<nb::dict>(value), path, depth);
    } else if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
      auto& items = list.emplace_back<toml::array>();
      for (const nb::handle item : value)
        append(items, item, fmt::format("{}[{}]", path, items.size()), depth + 1);
    } else if (const nb::object simple = plain_(value, path); nb::ndarray_check(simple)) {
      const std::string name = "<" + path + ">";
      statement_.arrays[name] = borrowed(nb::cast<Foreign>(simple, false));
      list.push_back(toml::table{{"file", name}});
    } else {
      append(list, simple, path, depth + 1);
    }
  }

  Statement& statement_;
  const nb::callable& plain_;
};

}  // namespace

Statement statement_of(const std::filesystem::path& file, const nb::dict& keys,
                       const nb::callable& plain) {
  Statement statement{file.empty() ? toml::table() : parse_file(file), file};
  Translator(statement, plain).fill(statement.table, keys, "", 0);
  return statement;
}

Job job_of(const std::filesystem::path& file, const nb::dict& keys, const nb::callable& plain) {
  const Statement statement = statement_of(file, keys, plain);
  const nb::gil_scoped_release released;
  Job job = read_job(statement);
  job.options.solver.progress = [](const Progress&) { answer_signals(); };
  if (job.waves) job.waves->options.waves.progress = [](double) { answer_signals(); };
  return job;
}

}  // namespace fieldgrad::python
