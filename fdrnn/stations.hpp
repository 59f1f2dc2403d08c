// Sources and receivers, as weights on tiles of a lattice.
#pragma once

#include "fdrnn/footprints.hpp"
#include "fieldgrad/kernels/tensor.hpp"
#include "kernels/array.hpp"
#include "kernels/wave/transfers.hpp"

namespace fieldgrad {

/// The sources of all shots, or the receivers. Each source is one channel.
struct Channels {
  Array<std::int32_t> slot, channel, point, channel_starts, slot_starts, by_slot;
  Tensor weights;
  /// The first channel of each shot, and one more.
  std::vector<Index> of_shots;
  /// Of each shot's.
  std::vector<WaveRange> ranges;

  template <class T>
  Links<T> links() const {
    return {slot.data(),           channel.data(),     weights.data<T>(), point.data(),
            channel_starts.data(), slot_starts.data(), by_slot.data()};
  }
};

struct Stations {
  Stations() = default;
  /// Throws InputError, as for a position outside the grid.
  Stations(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
           const Footprints& footprints, const Device& device, Type precision);

  Channels sources, receivers;
  /// Every shot has this many channels of receivers.
  Index most_receivers = 0;
  /// The channels of one receiver.
  int components = 1;
  /// See Taps.
  Array<std::int32_t> starts, columns;
  /// The first slot of each shot, and one more.
  std::vector<std::int32_t> slots_of_shots;
  /// One over the share of each slot's points, or zero.
  Tensor per_share;
};

}  // namespace fieldgrad
