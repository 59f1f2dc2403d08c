// Runs the program as a user would, in a scratch folder.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/scratch_folder.hpp"

namespace fieldgrad {

inline const std::string cantilever = R"(task = "solve"
physics = "elasticity"
[grid]
cells = [8, 3, 2]
spacing = 0.5
[[material]]
E = 100
nu = 0.3
[[fix]]
on = "xmin"
ux = 0
uy = 0
uz = 0
[[load]]
on = "xmax"
force = [0, 0, -1]
)";

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// For `before`: it runs another build in the program's place.
inline std::string instead(const std::string& program) {
  return R"(sh -c 'shift; exec "$0" "$@"' ')" + program + "'";
}

class Program : public testing::Test {
 protected:
  struct Outcome {
    int code;
    std::string out, error;
  };

  /// `before` is shell text that goes in front of the program's name.
  Outcome call(const std::string& arguments, const std::string& before = "") const {
    const std::string command = "cd '" + folder.path().string() + "' && " + before +
                                " '" FIELDGRAD_PROGRAM "' " + arguments + " > stdout 2> stderr";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read("stdout"), read("stderr")};
  }

  Outcome run(const std::string& problem, const std::string& before = "") const {
    std::ofstream(folder / "beam.toml") << problem;
    return call("run beam.toml --output out", before);
  }

  std::string read(const std::filesystem::path& name) const {
    std::ostringstream text;
    text << std::ifstream(folder / name).rdbuf();
    return text.str();
  }

  nlohmann::json result(const std::string& in = "out") const {
    return nlohmann::json::parse(read(in + "/result.json"));
  }

  /// Everything under out/, by name.
  std::map<std::string, std::string> results() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
      files[entry.path().lexically_relative(folder / "out")] =
          entry.is_directory() ? "" : read(entry.path());
    }
    return files;
  }

  ScratchFolder folder;
};

}  // namespace fieldgrad
