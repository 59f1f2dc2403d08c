#include "cli/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/file.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".fieldgrad-";
constexpr const char* manifest = "result.json";

int open_folder(const fs::path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
}

// Keeps two runs from changing one folder at the same moment.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) : descriptor_(open_folder(folder / ".")) {
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

// A run holds a lock on its staging folder, so one that can be locked was left by a killed run.
void remove_abandoned(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(staging_prefix) || name.size() != staging_prefix.size() + 6) continue;
    const int descriptor = open_folder(entry.path());
    if (descriptor < 0) continue;
    std::error_code ignored;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
    close(descriptor);
  }
}

// With itself, if it is ours at all.
std::vector<fs::path> files_listed_in(const fs::path& file) {
  const auto earlier = nlohmann::json::parse(std::ifstream(file), nullptr, false);
  std::vector<fs::path> names;
  if (!earlier.is_object() || !earlier.contains("fieldgrad") || !earlier.contains("files"))
    return names;
  names.emplace_back(manifest);
  for (const nlohmann::json& item : earlier["files"]) {
    if (!item.is_string()) continue;
    const fs::path name = item.get<std::string>();
    if (name.is_relative() && std::ranges::count(name, "..") == 0) names.push_back(name);
  }
  return names;
}

// All of them or, if that fails, none.
void move_all(const std::vector<fs::path>& names, const fs::path& from, const fs::path& to) {
  // Freeing a large file takes a while. A second name for each that is replaced puts that off
  // until all the renames, which then take microseconds, are done.
  const auto second_name = [&](std::size_t n) { return from / fmt::format("replaced-{}", n); };
  std::error_code absent;
  for (std::size_t n = 0; n < names.size(); ++n)
    fs::create_hard_link(to / names[n], second_name(n), absent);
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::error_code error;
    fs::rename(from / names[n], to / names[n], error);
    if (!error) continue;
    for (std::size_t moved = 0; moved < n; ++moved) {
      fs::rename(second_name(moved), to / names[moved], absent);
      if (absent) fs::remove(to / names[moved], absent);
    }
    throw ResourceError(
        fmt::format("{} cannot be written: {}", (to / names[n]).string(), error.message()));
  }
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, std::vector<fs::path> inputs,
                           const std::vector<fs::path>& planned)
    : folder_(std::move(folder)), inputs_(std::move(inputs)) {
  if (is_input(folder_))
    refuse_file(folder_, "is an input, so results may not go there; choose another --output");
  check_target(manifest);
  for (const fs::path& name : planned) check_target(name);
  try {
    for (fs::path missing = fs::absolute(folder_); !fs::exists(missing);
         missing = missing.parent_path())
      created_.push_back(missing);
    fs::create_directories(folder_);
    const FolderLock lock(folder_);
    remove_abandoned(folder_);
    std::string pattern = folder_ / fmt::format("{}XXXXXX", staging_prefix);
    if (mkdtemp(pattern.data()) == nullptr)
      throw fs::filesystem_error("", {errno, std::generic_category()});
    staging_ = pattern;
    staging_lock_ = open_folder(staging_);
    flock(staging_lock_, LOCK_EX);
  } catch (const fs::filesystem_error& error) {
    clean_up();
    const std::string message =
        fmt::format("results cannot be written in {} ({}); choose another --output",
                    folder_.string(), error.code().message());
    if (error.code() == std::errc::no_space_on_device) throw ResourceError(message);
    throw InputError(message);
  }
}

OutputFolder::~OutputFolder() { clean_up(); }

void OutputFolder::clean_up() noexcept {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  if (staging_lock_ >= 0) close(staging_lock_);
  for (const fs::path& folder : created_) rmdir(folder.c_str());  // Only if it is still empty.
}

bool OutputFolder::is_input(const fs::path& path) const {
  std::error_code absent;
  return fs::exists(path, absent) && std::ranges::any_of(inputs_, [&](const fs::path& input) {
           return fs::equivalent(input, path, absent);
         });
}

void OutputFolder::check_target(const fs::path& name) const {
  const fs::path target = folder_ / name;
  std::error_code absent;
  if (is_input(target) || is_input(target.parent_path())) {
    refuse_file(target,
                "is an input of this run, and a result would replace it; choose another --output");
  }
  if (fs::is_directory(target, absent) ||
      (name.has_parent_path() && fs::is_regular_file(target.parent_path(), absent))) {
    refuse_file(
        target,
        "cannot be written, as something else has its name; move that, or choose another --output");
  }
}

void OutputFolder::commit(nlohmann::ordered_json result) {
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(staging_));
  }
  std::ranges::sort(names);
  result["files"] = names;
  OutputFile file(staging_ / manifest);
  file.write(result.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  file.close();

  const FolderLock lock(folder_);
  for (const fs::path& name : names) {
    check_target(name);
    fs::create_directories((folder_ / name).parent_path());
  }
  const std::vector<fs::path> earlier = files_listed_in(folder_ / manifest);
  names.emplace_back(manifest);
  for (const fs::path& name : names) {
    if (std::ranges::count(earlier, name) > 0 || !fs::exists(folder_ / name)) continue;
    fmt::print(stderr, "{} was not an earlier result, so it is kept as {}\n",
               (folder_ / name).string(), set_aside(folder_ / name).filename().string());
  }
  move_all(names, staging_, folder_);
  remove_stale(earlier, names);
  std::vector<fs::path> partial = files_listed_in(folder_ / partial_folder / manifest);
  for (fs::path& name : partial) name = partial_folder / name;
  remove_stale(partial, {});
}

void OutputFolder::remove_stale(const std::vector<fs::path>& earlier,
                                const std::vector<fs::path>& fresh) const {
  for (const fs::path& name : earlier) {
    if (std::ranges::count(fresh, name) > 0 || is_input(folder_ / name)) continue;
    unlink((folder_ / name).c_str());
    if (name.has_parent_path()) rmdir((folder_ / name.parent_path()).c_str());
  }
}

}  // namespace fieldgrad::cli
