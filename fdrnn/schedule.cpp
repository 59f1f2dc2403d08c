#include "fdrnn/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "fieldgrad/error.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {
namespace {

// Past this many repeats of a step, asking for memory is kinder than taking the time.
constexpr int most_repeats = 12;

// How many blocks that many checkpoints can reverse, if no step is repeated more often.
double reachable(Index checkpoints, int repeats) {
  double blocks = 1;
  for (int r = 1; r <= repeats; ++r) blocks = blocks * static_cast<double>(checkpoints + 1 + r) / r;
  return blocks;
}

// Those that repeat each step so often, beside the pass that keeps its history.
std::vector<Schedule> candidates(const WaveCosts& costs, Index batch, int repeats) {
  std::vector<Schedule> all;
  const auto shots = static_cast<double>(costs.shots), at_once = static_cast<double>(batch);
  for (Index block = 1;;
       block += block < steps_per_run
                    ? block
                    : steps_per_run * divide_up<Index>(block, Index{8} * steps_per_run)) {
    Schedule schedule{batch, std::min(block, costs.steps), repeats == 0};
    const Index blocks = divide_up(costs.steps, schedule.block);
    while (repeats > 0 && reachable(schedule.checkpoints, repeats) < static_cast<double>(blocks))
      ++schedule.checkpoints;
    const double histories = schedule.keeps && blocks == 1 ? shots : at_once;
    const double states = schedule.keeps ? shots * static_cast<double>(blocks - 1)
                                         : at_once * static_cast<double>(schedule.checkpoints);
    schedule.bytes = at_once * (2 * costs.working + costs.history) +
                     histories * static_cast<double>(schedule.block) * costs.history +
                     states * costs.checkpoint;
    all.push_back(schedule);
    if (blocks == 1) return all;
  }
}

Schedule smallest(const std::vector<Schedule>& all) {
  return std::ranges::min(all, {}, &Schedule::bytes);
}

[[noreturn]] void refuse(const char* work, double bytes, double budget) {
  throw ResourceError(fmt::format(
      "{} needs at least {}, but may take only {}; raise [wave] memory, or use a coarser grid",
      work, describe_bytes(bytes), describe_bytes(budget)));
}

}  // namespace

Index forward_batch(const WaveCosts& costs, double budget) {
  if (budget < costs.working) refuse("one shot", costs.working, budget);
  return static_cast<Index>(std::min(static_cast<double>(costs.batch), budget / costs.working));
}

double least_gradient_bytes(const WaveCosts& costs) {
  return smallest(candidates(costs, 1, most_repeats)).bytes;
}

Schedule gradient_schedule(const WaveCosts& costs, double budget) {
  for (int repeats = 0; repeats <= most_repeats; ++repeats) {
    // A small batch idles a GPU, so another pass is better until there are many.
    const Index least = costs.memory_is_fast && repeats < 2 ? divide_up<Index>(costs.batch, 4) : 1;
    for (Index batch = costs.batch; batch >= least; batch /= 2) {
      const std::vector<Schedule> all = candidates(costs, batch, repeats);
      if (repeats == 0 && costs.memory_is_fast && all.back().bytes <= budget) return all.back();
      if (const Schedule best = smallest(all); best.bytes <= budget) return best;
    }
  }
  refuse("the gradient", least_gradient_bytes(costs), budget);
}

void Reversal::operator()(Index first, Index last, const Restore& restore,
                          Index checkpoints) const {
  while (last > first) {
    Index later = 1;
    if (checkpoints > 0 && last - first > 1) {
      int repeats = 1;
      while (reachable(checkpoints, repeats) < static_cast<double>(last - first)) ++repeats;
      later = static_cast<Index>(
          std::min(reachable(checkpoints - 1, repeats), static_cast<double>(last - first - 1)));
    }
    restore();
    advance(first, last - later);
    later == 1 ? reverse_block(last - 1) : (*this)(last - later, last, save(), checkpoints - 1);
    last -= later;
  }
}

}  // namespace fieldgrad
