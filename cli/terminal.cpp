#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <tuple>

namespace fieldgrad::cli {
namespace {

constexpr double terminal_delay = 0.5;
constexpr double terminal_interval = 0.1;
constexpr double log_interval = 5;
constexpr const char* erase_line = "\r\033[K";

std::atomic<int> pending_signal = 0;
std::atomic<std::int64_t> signalled_at = 0;
std::function<void()> other_check;
bool hidden = false;

// Some work, such as a sparse factorisation, cannot be left halfway.
void explain_delay(int /*signal*/) {
  constexpr std::string_view text =
      "\nstopping after this step; the same signal again stops at once\n";
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

// Launchers signal a process and then its group, so a quick second signal is the same request.
void note_signal(int signal) {
  constexpr std::int64_t same_request_milliseconds = 250;
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  if (pending_signal.exchange(signal) != signal) {
    signalled_at = now;
    alarm(1);
  } else if (const std::int64_t first = signalled_at;
             first > 0 && now - first > same_request_milliseconds) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = isatty(STDERR_FILENO) != 0 ? explain_delay : SIG_IGN;
  sigaction(SIGALRM, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, like a full disk.
}

void stop_if_interrupted() {
  if (pending_signal != 0) throw Interrupted{pending_signal};
  if (other_check) other_check();
}

int pending_interrupt() { return pending_signal; }
void at_each_interrupt_point(std::function<void()> check) { other_check = std::move(check); }
void hide_progress() { hidden = true; }

ProgressLine::ProgressLine()
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(on_terminal_ ? terminal_delay : log_interval) {}

double ProgressLine::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressLine::show(const Progress& progress) {
  show(fmt::format("{}: iteration {}, error {:.1e}", progress.stage, progress.iteration,
                   progress.error));
}

void ProgressLine::show(const std::string& activity) {
  stop_if_interrupted();
  const double now = seconds();
  if (hidden || now < next_) return;
  next_ = now + (on_terminal_ ? terminal_interval : log_interval);
  fmt::print(stderr, "{}[{:.1f} s] {}{}", on_terminal_ ? erase_line : "", now, activity,
             on_terminal_ ? "" : "\n");
  visible_ = on_terminal_;
}

void ProgressLine::clear() {
  if (visible_) std::fputs(erase_line, stderr);
  visible_ = false;
}

}  // namespace fieldgrad::cli
