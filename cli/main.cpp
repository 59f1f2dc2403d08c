#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <new>

#include "cli/commands.hpp"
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

int fail(int code, const char* message, const char* prefix = "") {
  std::fprintf(stderr, "%s%s\n", prefix, message);
  return code;
}

int run_program(int count, char** arguments) {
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
    command->add_option("-d,--device", device, "Where to compute; auto takes a GPU if there is one")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
  }
  run->add_option("-o,--output", output,
                  "The folder for results (default: results/ beside problem.toml, results/NAME/ "
                  "beside NAME.toml)");
  try {
    program.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (program.exit(error) == 0) return done;
    return fail(bad_input,
                "usage: fieldgrad run|check PROBLEM.toml, or fieldgrad predict MODEL FILES...");
  }

  cli::catch_interrupts();
  if (run->parsed()) cli::run(file, output, device);
  if (check->parsed()) cli::check(file, device);
  if (predict->parsed())
    cli::predict(file, {inputs.begin(), inputs.end()}, device, output, extrapolate);
  return done;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run_program(count, arguments);
  } catch (const cli::Interrupted& interrupt) {
    return fail(signalled + interrupt.signal, "interrupted; earlier results are unchanged");
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const ConvergenceError& error) {
    return fail(not_converged, error.what());
  } catch (const ResourceError& error) {
    return fail(no_resource, error.what());
  } catch (const std::bad_alloc&) {
    return fail(no_resource, "there is not enough memory; use fewer cells");
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(no_resource, error.what());
  } catch (const std::exception& error) {
    return fail(internal_fault, error.what(), "internal fault: ");
  }
}
