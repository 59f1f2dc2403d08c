#include "cli/launcher.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "fieldgrad/error.hpp"
#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad::cli {
namespace {

int number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::filesystem::path module_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&available_host_bytes), &library);
  return std::filesystem::absolute(library.dli_fname).parent_path() / "libfieldgrad_mpi.so";
}

}  // namespace

Launch find_launch() {
  if (number_in("FIELDGRAD_ALONE") != 0) return {};
  // Open MPI; MPICH and its kin; srun, which comes last since it may have started the others.
  for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (const int count = number_in(size); count > 0) return {number_in(rank), count};
  }
  return {};
}

std::unique_ptr<Wire> connect(const Launch& launch) {
  const auto refuse = [&](const std::string& cause) {
    // The launcher may kill all once one has ended, and only the first has the message to print.
    if (launch.rank != 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
    throw ResourceError(
        fmt::format("fieldgrad was started as {} processes, but {}. If each has its own problem "
                    "and output, set FIELDGRAD_ALONE=1",
                    launch.size, cause));
  };
  // MPI's own plug-ins look for its symbols among the global ones.
  void* const module = dlopen(module_path().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = module != nullptr ? dlsym(module, "fieldgrad_open_wire") : nullptr;
  if (entry == nullptr)
    refuse(fmt::format("it has no MPI ({}); start one, or build it where MPI is installed",
                       dlerror()));
  std::unique_ptr<Wire> wire(reinterpret_cast<decltype(&fieldgrad_open_wire)>(entry)());
  if (wire->size() != launch.size)
    refuse(fmt::format("its MPI sees {}; use the launcher of the MPI that it was built with",
                       wire->size()));
  return wire;
}

}  // namespace fieldgrad::cli
