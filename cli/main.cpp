#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <new>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "fieldgrad/error.hpp"

namespace {

using namespace fieldgrad;

enum ExitCode {
  done = 0,
  internal_fault = 1,
  bad_input = 2,
  not_converged = 3,
  no_resource = 4,
  signalled = 128
};

using cli::Ending;

Ending interrupted(int signal) {
  return {signalled + signal, "interrupted; earlier results are unchanged"};
}

// Ranks with different problems would mix their results.
void expect_one_request(cli::Ranks& ranks, const std::string& options, const std::string& file) {
  std::ostringstream request;
  request << options << std::filesystem::absolute(file) << std::ifstream(file).rdbuf();
  const std::vector<std::string> all =
      ranks.tell(std::to_string(std::hash<std::string>{}(request.str())));
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank] == all[0]) continue;
    throw InputError(file, "rank " + std::to_string(rank) +
                               " has other options than rank 0, or does not see the same file. If "
                               "each has its own problem and output, set FIELDGRAD_ALONE=1");
  }
}

Ending run_program(int count, char** arguments, cli::Ranks& ranks) {
  CLI::App program("Heat, elasticity and waves on grids, scans and meshes, on the GPU or the CPU.",
                   "fieldgrad");
  program.set_version_flag("--version", "fieldgrad " FIELDGRAD_VERSION);
  program.require_subcommand(1);
  program.footer(
      "Exit codes: 0 done, 1 internal fault, 2 bad input, 3 not converged,\n"
      "4 no such device or not enough memory or disk, 130 interrupted.");

  std::string file;
  std::string output;
  std::vector<std::string> inputs;
  std::string device = "auto";
  bool extrapolate = false;
  CLI::App* run = program.add_subcommand("run", "Solve a problem file and write its results");
  CLI::App* check = program.add_subcommand(
      "check", "Validate a problem file; show what it resolves to and the memory it needs");
  CLI::App* predict = program.add_subcommand(
      "predict", "Apply a trained model to new files, and print a CSV table");
  for (CLI::App* command : {run, check})
    command->add_option("problem", file, "The problem file (TOML)")->required();
  predict->add_option("model", file, "What a run has saved (.safetensors)")->required();
  predict
      ->add_option("inputs", inputs,
                   "A table, NAME=VALUE,VALUE..., or the files that the model takes")
      ->required();
  predict->add_option("-o,--output", output, "A folder for the whole arrays");
  predict->add_flag("--extrapolate", extrapolate, "Allow inputs outside the trained range");
  for (CLI::App* command : {run, check, predict}) {
    command
        ->add_option("-d,--device", device,
                     "Where to compute; auto takes a GPU for all but small problems")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
  }
  run->add_option("-o,--output", output,
                  "The folder for results (default: results/ beside problem.toml, results/NAME/ "
                  "beside NAME.toml)");
  try {
    program.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if ((ranks.rank() == 0 ? program.exit(error) : error.get_exit_code()) == 0) return {};
    return {bad_input,
            "usage: fieldgrad run|check PROBLEM.toml, or fieldgrad predict MODEL FILES..."};
  }

  if (ranks.size() > 1) expect_one_request(ranks, output + ' ' + device, file);
  if (run->parsed()) cli::run(file, output, device, ranks);
  if (ranks.rank() != 0) return {};
  if (check->parsed()) cli::check(file, device);
  if (predict->parsed())
    cli::predict(file, {inputs.begin(), inputs.end()}, device, output, extrapolate);
  return {};
}

Ending attempt(int count, char** arguments, cli::Ranks& ranks) {
  try {
    ranks.open();
    return run_program(count, arguments, ranks);
  } catch (const Dismissed&) {
    return {};
  } catch (const cli::Abandoned&) {
    return {internal_fault};  // Unless another rank has a message.
  } catch (const cli::Interrupted& interrupt) {
    return interrupted(interrupt.signal);
  } catch (const InputError& error) {
    return {bad_input, error.what()};
  } catch (const ConvergenceError& error) {
    return {not_converged, error.what()};
  } catch (const ResourceError& error) {
    return {no_resource, error.what()};
  } catch (const std::bad_alloc&) {
    return {no_resource, "there is not enough memory; use fewer cells"};
  } catch (const std::filesystem::filesystem_error& error) {
    return {no_resource, error.what()};
  } catch (const std::exception& error) {
    return {internal_fault, std::string("internal fault: ") + error.what()};
  }
}

}  // namespace

int main(int count, char** arguments) {
  cli::catch_interrupts();
  cli::Ranks ranks;
  const Ending own = attempt(count, arguments, ranks);
  std::fflush(stdout);
  const Ending ending = ranks.close(!own.message.empty(), [&] {
    // A signal may have come while this rank waited. It cannot undo what the first has written.
    const int signal = cli::pending_interrupt();
    const bool written = ranks.rank() == 0 && own.code == done;
    return signal != 0 && own.message.empty() && !written ? interrupted(signal) : own;
  });
  if (ranks.rank() == 0 && ending.code != done)
    std::fprintf(stderr, "%s\n", ending.message.c_str());
  return ending.code;
}
