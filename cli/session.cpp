#include "cli/session.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/summary.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

// Problem files that share a folder must not share their results.
fs::path usual_folder(const fs::path& file) {
  const fs::path results = file.parent_path() / "results";
  return file.filename() == "problem.toml" ? results : results / file.stem();
}

}  // namespace

Device open_device(const std::string& name) {
  try {
    return Device::named(name);
  } catch (const ResourceError& missing) {
    throw ResourceError(
        fmt::format("there is no GPU to use: {}; run with --device cpu", missing.what()));
  }
}

Session::Session(const fs::path& file, const fs::path& output, const std::string& device_name,
                 const std::function<std::vector<fs::path>(const Job&)>& plan)
    : device(open_device(device_name)),
      job(read_job(file)),
      reading_(progress.seconds()),
      folder(output.empty() ? usual_folder(file) : output, job.inputs, plan(job)) {}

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
  stop_if_interrupted();
  into.commit(std::move(result));
  progress.clear();
}

void Session::print_closing(const std::string& picture) const {
  print_line("time",
             fmt::format("{:.3g} s, of which {:.3g} s to solve", progress.seconds(), solving_));
  print_line("results", folder.path().string());
  if (job.output.png && !picture.empty()) print_line("picture", (folder.path() / picture).string());
}

}  // namespace fieldgrad::cli
