#include "fieldgrad/kernels/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "fieldgrad/error.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
// Asking the system what is free takes some 50 us, which only a large block repays.
constexpr std::size_t worth_asking = std::size_t{32} << 20;

// The number after the word `key` in a file, or the file's first word if `key` is empty.
std::size_t number_in(const std::string& path, const std::string& key, std::size_t absent) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::size_t number = 0;
  return file >> number ? number : absent;
}

std::size_t remainder_of(std::size_t limit, std::size_t used) {
  return limit - std::min(limit, used);
}

// A container or a batch scheduler may set its limit on any ancestor of the process's group.
std::size_t control_group_room() {
  std::ifstream groups("/proc/self/cgroup");
  std::string group;
  while (std::getline(groups, group) && !group.starts_with("0::")) {
  }
  std::size_t room = unlimited;
  if (!group.starts_with("0::")) return room;
  for (group = group.substr(3) + "/"; !group.empty();) {
    group.erase(group.rfind('/'));
    const std::string folder = "/sys/fs/cgroup" + group;
    room = std::min(room, remainder_of(number_in(folder + "/memory.max", "", unlimited),
                                       number_in(folder + "/memory.stat", "anon", 0)));
  }
  return room;
}

std::size_t address_space_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return remainder_of(limit.rlim_cur, number_in("/proc/self/statm", "", 0) * getpagesize());
}

[[noreturn]] void refuse(std::size_t bytes) {
  throw ResourceError(fmt::format("an array needs {}, but only {} of memory are free",
                                  describe_bytes(static_cast<double>(bytes)),
                                  describe_bytes(static_cast<double>(available_host_bytes()))));
}

}  // namespace

std::size_t available_host_bytes() {
  const std::size_t free = number_in("/proc/meminfo", "MemAvailable:", unlimited / 1024) * 1024;
  return std::min({free, control_group_room(), address_space_room()});
}

std::shared_ptr<void> allocate_host(std::size_t bytes) {
  if (bytes < huge_page / 2) {
    void* block = std::aligned_alloc(cache_line, (bytes / cache_line + 1) * cache_line);
    if (block == nullptr) refuse(bytes);
    return {block, std::free};
  }
  if (bytes >= worth_asking && bytes > available_host_bytes()) refuse(bytes);

  const std::size_t length = (bytes / huge_page + 3) * huge_page;
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) refuse(bytes);
  madvise(mapping, length, MADV_HUGEPAGE);

  // Arrays that all began on a page boundary would fight for the same cache sets when a loop runs
  // over them in step, so each starts at its own offset, scrambled from its address.
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t stagger = (address / huge_page * 0x9E3779B97F4A7C15ULL >> 54U) * cache_line;
  char* start = static_cast<char*>(mapping) + (huge_page - address % huge_page) % huge_page;
  return {start + stagger, [mapping, length](void*) { munmap(mapping, length); }};
}

std::string describe_bytes(double bytes) {
  constexpr double mebibyte = 1 << 20;
  constexpr double gibibyte = 1 << 30;
  std::string exact = with_commas(bytes) + " bytes";
  if (bytes < mebibyte) return exact;
  return bytes < gibibyte ? fmt::format("{} ({:.1f} MiB)", exact, bytes / mebibyte)
                          : fmt::format("{} ({:.1f} GiB)", exact, bytes / gibibyte);
}

}  // namespace fieldgrad
