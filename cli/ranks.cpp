#include "cli/ranks.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "cli/terminal.hpp"
#include "physics/settings.hpp"

namespace fieldgrad::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A rank that waits first spins, and then sleeps for one part in `patience` of what it has waited.
constexpr Clock::duration longest_spin = 500us, longest_nap = 4ms;
constexpr int patience = 32;

// The note of a rank that has ended is empty, and all others begin with this.
constexpr char at_work = '+';

}  // namespace

void Ranks::open() {
  if (size() == 1) return;
  wire_ = connect(launch_);
  launch_.rank = wire_->rank();
  if (rank() != 0) hide_progress();
  at_each_interrupt_point([this] {
    if (wire_->alarmed()) throw Abandoned{};
  });
  find_neighbours();
}

void Ranks::find_neighbours() {
  struct Seat {
    char node[256];
    cpu_set_t cores;
  } own{};
  gethostname(own.node, sizeof own.node - 1);
  if (sched_getaffinity(0, sizeof own.cores, &own.cores) != 0)
    std::memset(&own.cores, 0xff, sizeof own.cores);
  const std::vector<std::string> notes = tell({reinterpret_cast<const char*>(&own), sizeof own});
  for (int r = 0; r < size(); ++r) {
    Seat other{};
    std::memcpy(&other, notes[r].data(), sizeof other);
    if (r == rank() || std::strcmp(other.node, own.node) != 0) continue;
    CPU_AND(&other.cores, &other.cores, &own.cores);
    ++ranks_on_node_;
    if (r < rank()) ++place_;
    if (CPU_COUNT(&other.cores) > 0) ++ranks_on_cores_;
  }
}

std::vector<std::string> Ranks::meet(const std::string& note) {
  return wire_->meet(note, [this, start = Clock::now()] {
    if (pending_interrupt() != 0) wire_->raise_alarm();
    const Clock::duration waited = Clock::now() - start;
    waited < longest_spin ? std::this_thread::yield()
                          : std::this_thread::sleep_for(std::min(waited / patience, longest_nap));
  });
}

std::vector<std::string> Ranks::tell(const std::string& note) {
  if (!wire_) return {note};
  std::vector<std::string> notes = meet(at_work + note);
  for (std::string& other : notes) {
    if (other.empty()) throw Abandoned{};
    other.erase(0, 1);
  }
  return notes;
}

void Ranks::exchange(const char* kind, std::size_t bytes, const std::function<void()>& move) {
  Stopwatch watch;
  const std::string note = kind + std::to_string(bytes);
  if (std::ranges::count(tell(note), note) < size())
    throw std::logic_error("the ranks no longer do the same work");
  traffic_.waiting_seconds += watch.lap();
  move();
  traffic_.moving_seconds += watch.lap();
  traffic_.bytes += bytes;
  ++traffic_.exchanges;
}

void Ranks::sum(std::span<double> values) {
  exchange("sum", values.size_bytes(), [&] { wire_->sum(values); });
}

void Ranks::gather(std::byte* bytes, std::span<const std::size_t> starts) {
  exchange("gather", starts.back(), [&] { wire_->gather(bytes, starts); });
}

Ending Ranks::close(bool failed, const std::function<Ending()>& own) {
  if (!wire_) return own();
  at_each_interrupt_point({});
  if (failed) wire_->raise_alarm();
  while (std::ranges::count(meet(""), "") < size()) {
  }
  const Ending mine = own();
  std::vector<Ending> all;
  for (const std::string& note : meet(static_cast<char>(mine.code) + mine.message))
    all.push_back({static_cast<unsigned char>(note[0]), note.substr(1)});
  if (all[0].code == 0) return all[0];
  const auto first = std::ranges::find_if(all, [](const Ending& e) { return !e.message.empty(); });
  if (first == all.end()) return {all[0].code, "internal fault: a rank ended before the others"};
  if (first != all.begin())
    first->message = fmt::format("rank {}: {}", first - all.begin(), first->message);
  return *first;
}

}  // namespace fieldgrad::cli
