#pragma once

#include <algorithm>

#include "fieldgrad/kernels/device.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {

/// Shares items among workers that each keep their own tallies, so that none has two writers. A
/// worker's items are `stride` apart: next to each other on a CPU, and to its neighbours' on a GPU.
struct Workers {
  /// The most tallies that all workers keep together.
  static constexpr Index most_tallies = 1 << 17;
  Index items, count, each, stride;

  Workers(const Device& device, Index all, Index tallies)
      : items(all),
        count(std::max<Index>(
            1, std::min(most_tallies / tallies,
                        device.is_cuda() ? divide_up<Index>(all, 16)
                                         : std::min<Index>(divide_up<Index>(all, 4096), 256)))),
        each(divide_up(all, count)),
        stride(device.is_cuda() ? count : 1) {}

  FIELDGRAD_INLINE Index first(Index worker) const { return stride == 1 ? worker * each : worker; }
  FIELDGRAD_INLINE Index end(Index worker) const {
    return smaller(items, first(worker) + each * stride);
  }
};

}  // namespace fieldgrad
