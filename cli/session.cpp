#include "cli/session.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <nlohmann/json.hpp>

#include "cli/summary.hpp"
#include "cli/workload.hpp"
#include "kernels/cpu/backend.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

// Problem files that share a folder must not share their results.
fs::path usual_folder(const fs::path& file) {
  const fs::path results = file.parent_path() / "results";
  return file.filename() == "problem.toml" ? results : results / file.stem();
}

// Beyond these, threads do not speed up what takes a fraction of a second.
constexpr int useful_threads = 8;

// The others wait for the first, since a large input may fit their node only once.
Job read_in_turn(const fs::path& file, Ranks& ranks) {
  if (ranks.rank() != 0) {
    if (ranks.tell("")[0] != "shared") throw Dismissed{};
    return read_job(file);
  }
  Job job = read_job(file);
  ranks.tell(pieces_of(job) > 1 ? "shared" : "alone");
  return job;
}

// Each rank repeats an optimiser's own steps, which stay alike only if they round alike.
void expect_one_kind(const Device& device, Ranks& ranks) {
  const std::vector<std::string> kinds = ranks.tell(
      fmt::format("{}a CPU with {}-bit vectors", device.is_cuda() ? device.name() + " and " : "",
                  8 * cpu::backend_of(device.host()).vector_bytes()));
  for (std::size_t rank = 1; rank < kinds.size(); ++rank) {
    if (kinds[rank] == kinds[0]) continue;
    throw ResourceError(
        fmt::format("rank 0 has {}, but rank {} has {}; all must have one kind of device", kinds[0],
                    rank, kinds[rank]));
  }
}

int ranks_at_work(const Job& job, const Ranks& ranks) {
  return static_cast<int>(std::clamp<Index>(pieces_of(job), 1, ranks.size()));
}

Device device_for(const Job& job, const std::string& name, Ranks& ranks) {
  const int at_work = ranks_at_work(job, ranks);
  if (at_work > 1 && std::getenv("OMP_NUM_THREADS") == nullptr)
    omp_set_num_threads(std::max(omp_get_max_threads() / ranks.ranks_on_cores(), 1));
  // Their threads may differ, so the first chooses for all.
  Device device = ranks.rank() == 0
                      ? open_device(name, name == "auto" ? core_seconds_of(job) / at_work : 0)
                      : open_device(ranks.tell("")[0], 0, ranks.place());
  if (at_work == 1) return device;
  if (ranks.rank() == 0) ranks.tell(device.is_cuda() ? "cuda" : "cpu");
  expect_one_kind(device, ranks);
  device.join({std::shared_ptr<Team>(), &ranks});  // They outlive every device.
  return device;
}

OutputFolder folder_for(const Ranks& ranks, const fs::path& path, const Job& job,
                        const std::vector<fs::path>& planned) {
  return ranks.rank() == 0 ? OutputFolder(path, job.inputs, planned) : OutputFolder(path);
}

}  // namespace

Device open_device(const std::string& name, double core_seconds, int place) {
  try {
    return Device::named(name, place,
                         core_seconds / std::min(omp_get_max_threads(), useful_threads));
  } catch (const ResourceError& missing) {
    if (name != "cuda") throw;
    throw ResourceError(
        fmt::format("there is no GPU to use: {}; run with --device cpu", missing.what()));
  }
}

Session::Session(const fs::path& file, const fs::path& output, const std::string& device_name,
                 Ranks& ranks, const std::function<std::vector<fs::path>(const Job&)>& plan)
    : job(read_in_turn(file, ranks)),
      device(device_for(job, device_name, ranks)),
      ranks_(ranks),
      reading_(progress.seconds()),
      folder(folder_for(ranks, output.empty() ? usual_folder(file) : output, job, plan(job))) {}

// Many problem files are named problem.toml, and then their folder says more.
std::string Session::title() const {
  const fs::path file = fs::absolute(job.file).lexically_normal();
  return file.stem() == "problem" ? file.parent_path().filename() : file.stem();
}

std::function<void(int, double)> Session::follow(const char* loss) {
  return [this, loss](int iteration, double value) {
    progress.show(activity_ = fmt::format("iteration {}, {} {:.6g}", iteration, loss, value));
  };
}

void Session::commit(OutputFolder& into, nlohmann::ordered_json result) {
  auto& timings = result["timings"];
  for (const double seconds : timings) solving_ += seconds;
  const double total = progress.seconds();
  timings["read"] = reading_;
  timings["write"] = total - reading_ - solving_;
  timings["total"] = total;
  result["peak_bytes"] = device.peak_bytes();
  if (const Traffic& traffic = ranks_.traffic(); ranks_.size() > 1) {
    result["ranks"] = {{"count", ranks_.size()},
                       {"at_work", ranks_at_work(job, ranks_)},
                       {"exchanges", traffic.exchanges},
                       {"bytes", traffic.bytes},
                       {"waiting", traffic.waiting_seconds},
                       {"moving", traffic.moving_seconds}};
  }
  stop_if_interrupted();
  into.commit(std::move(result));
  progress.clear();
}

void Session::print_closing(const std::string& picture) const {
  if (const int at_work = ranks_at_work(job, ranks_); ranks_.size() > 1)
    print_line("ranks", fmt::format("{} of {} had work", at_work, ranks_.size()));
  print_line("time",
             fmt::format("{:.3g} s, of which {:.3g} s to solve", progress.seconds(), solving_));
  print_line("results", folder.path().string());
  if (job.output.png && !picture.empty()) print_line("picture", (folder.path() / picture).string());
}

}  // namespace fieldgrad::cli
