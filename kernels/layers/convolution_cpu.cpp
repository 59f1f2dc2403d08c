// The result is cut into patches, each within a plane. What a patch reads of the image is staged
// with its zeros, in rows of one pitch. Seen flat, each tap of the filter is then one offset into
// that copy, so vectors run on across the ends of rows, and a narrow image wastes no lanes. Places
// in the gaps between the result's rows are computed too, and dropped.
#include <algorithm>

#include "kernels/layers/convolution.hpp"
#include "kernels/layers/register_tile.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad::cpu {
namespace {

constexpr int longest_row = 128;
constexpr Index fewest_places = 256;
constexpr Index most_places = 1024;
constexpr Index enough_patches = 8;
constexpr Index most_blocks = 64;
constexpr Index widest_lanes = 16;

struct Patch {
  Index sample;
  int x, y, z, width, height;
};

struct Patches {
  explicit Patches(const Convolution& convolution) : sizes(convolution), result(sizes.result()) {
    const auto even_share = [](int total, Index most) {
      return static_cast<int>(divide_up(Index{total}, divide_up(Index{total}, most)));
    };
    const Index places =
        std::clamp(sizes.batch * result.count() / enough_patches, fewest_places, most_places);
    width = even_share(result.x, larger<Index>(longest_row, places / result.y));
    height = even_share(result.y, divide_up<Index>(places, width));
    grid = {divide_up(result.x, width), divide_up(result.y, height), result.z};
    pitch = width + sizes.filter.x - 1;
    // An odd number of cache lines in float, so that planes do not share cache sets.
    const auto with_slack = [&](Index rows) {
      return ((divide_up(rows * pitch, widest_lanes) + 1) | 1) * widest_lanes;
    };
    image_plane = with_slack(height + sizes.filter.y - 1);
    result_plane = with_slack(height);
    for (Index plane = 0; plane < image_planes(); ++plane) {
      for (Index y = 0; y < sizes.filter.y; ++y) {
        for (Index x = 0; x < sizes.filter.x; ++x)
          offsets.push_back(plane * image_plane + y * pitch + x);
      }
    }
  }

  Index count() const { return sizes.batch * grid.count(); }
  Index image_planes() const { return Index{sizes.in} * sizes.filter.z; }
  Index taps() const { return std::ssize(offsets); }
  Index places(const Patch& patch) const { return (patch.height - 1) * pitch + patch.width; }

  Patch operator[](Index n) const {
    const int x = static_cast<int>(n % grid.x) * width;
    const int y = static_cast<int>(n / grid.x % grid.y) * height;
    return {n / grid.count(),
            x,
            y,
            static_cast<int>(n / grid.plane() % grid.z),
            smaller(width, result.x - x),
            smaller(height, result.y - y)};
  }

  Index in_result(const Patch& patch, Index channel, int row) const {
    return (patch.sample * sizes.out + channel) * result.count() +
           result.at(patch.x, patch.y + row, patch.z);
  }

  Convolution sizes;
  Extents result, grid;
  int width, height;
  Index pitch, image_plane, result_plane;
  std::vector<Index> offsets;  // Of each tap, in the filter's order.
};

// One thread's copies of a patch of the image and of the result.
template <class T>
class Stage {
 public:
  explicit Stage(const Patches& patches)
      : patches_(patches),
        image_size_(patches.image_planes() * patches.image_plane),
        size_(image_size_ + patches.sizes.out * patches.result_plane),
        memory_(allocate_host(size_ * sizeof(T))) {}

  T* image() const { return static_cast<T*>(memory_.get()); }
  T* result() const { return image() + image_size_; }

  template <int Lanes>
  FIELDGRAD_INLINE void load_image(const Patch& patch, const T* x) {
    const auto& [batch, in, out, extents, filter, padding] = patches_.sizes;
    const int left = patch.x - padding.x, top = patch.y - padding.y;
    const int first_x = larger(left, 0), first_y = larger(top, 0);
    const int columns = smaller(left + patch.width + filter.x - 1, extents.x) - first_x;
    const int rows = smaller(top + patch.height + filter.y - 1, extents.y) - first_y;
    std::fill_n(image(), image_size_, T{0});
    for (Index plane = 0; plane < patches_.image_planes(); ++plane) {
      const int z = patch.z - padding.z + static_cast<int>(plane % filter.z);
      if (z < 0 || z >= extents.z) continue;
      const T* const from = x + (patch.sample * in + plane / filter.z) * extents.count() +
                            extents.at(first_x, first_y, z);
      T* const to = image() + plane * patches_.image_plane + (first_y - top) * patches_.pitch +
                    (first_x - left);
      for (Index row = 0; row < rows; ++row)
        copy_row<Lanes>(from + row * extents.x, columns, to + row * patches_.pitch);
    }
  }

  // With zeros in the gaps.
  template <int Lanes>
  FIELDGRAD_INLINE void load_result(const Patch& patch, const T* y) {
    std::fill(result(), image() + size_, T{0});
    each_row(patch, [&](T* staged, Index at) { copy_row<Lanes>(y + at, patch.width, staged); });
  }

  template <int Lanes>
  FIELDGRAD_INLINE void store_result(const Patch& patch, T* y) const {
    each_row(patch, [&](T* staged, Index at) { copy_row<Lanes>(staged, patch.width, y + at); });
  }

 private:
  template <class Body>
  FIELDGRAD_INLINE void each_row(const Patch& patch, const Body& body) const {
    for (Index channel = 0; channel < patches_.sizes.out; ++channel) {
      for (int row = 0; row < patch.height; ++row) {
        body(result() + channel * patches_.result_plane + row * patches_.pitch,
             patches_.in_result(patch, channel, row));
      }
    }
  }

  const Patches& patches_;
  Index image_size_, size_;
  std::shared_ptr<void> memory_;
};

// A tile is some output channels by three vectors of places.
template <class T, int Bytes>
FIELDGRAD_INLINE void correlate_patch(const Patches& patches, const Patch& patch,
                                      const Stage<T>& stage, const T* filter, const T* bias) {
  constexpr int lanes = Bytes / sizeof(T);
  using V = Vector<T, lanes>;
  const Index taps = patches.taps();
  const Index* const offsets = patches.offsets.data();
  const Index vectors = divide_up<Index>(patches.places(patch), lanes);
  in_groups<3>(0, vectors, [&](Index vector, auto length) {
    const T* const image = stage.image() + vector * lanes;
    in_groups<tile_registers(Bytes) / 3>(0, patches.sizes.out, [&](Index channel, auto height) {
      const T* const weights = filter + channel * taps;
      T* const result = stage.result() + channel * patches.result_plane + vector * lanes;
      sum_products<V, height(), length()>(
          taps, [&](Index k, int r) { return weights[r * taps + k]; },
          [&](Index k, int c) { return load<T, lanes>(image + offsets[k] + c * lanes); },
          [&](int r, int c, V sum) {
            store(result + r * patches.result_plane + c * lanes,
                  sum + (bias != nullptr ? bias[channel + r] : T{0}));
          });
    });
  });
}

template <class T, int Lanes>
FIELDGRAD_INLINE T sum_lanes(Vector<T, Lanes> value) {
  if constexpr (Lanes == 2) {
    return value[0] + value[1];
  } else {
    Vector<T, Lanes / 2> halves[2];
    std::memcpy(halves, &value, sizeof value);
    return sum_lanes<T, Lanes / 2>(halves[0] + halves[1]);
  }
}

// A tile is some taps by some output channels, and the sum runs over the vectors of places.
template <class T, int Bytes>
FIELDGRAD_INLINE void add_patch_gradient(const Patches& patches, const Patch& patch,
                                         const Stage<T>& stage, double* gradient) {
  constexpr int lanes = Bytes / sizeof(T);
  using V = Vector<T, lanes>;
  const Index taps = patches.taps();
  const Index vectors = divide_up<Index>(patches.places(patch), lanes);
  in_groups<tile_registers(Bytes) / 6>(0, patches.sizes.out, [&](Index channel, auto length) {
    const T* const result = stage.result() + channel * patches.result_plane;
    in_groups<6>(0, taps, [&](Index tap, auto height) {
      const Index* const offsets = patches.offsets.data() + tap;
      sum_products<V, height(), length()>(
          vectors,
          [&](Index k, int r) { return load<T, lanes>(stage.image() + offsets[r] + k * lanes); },
          [&](Index k, int c) {
            return load<T, lanes>(result + c * patches.result_plane + k * lanes);
          },
          [&](int r, int c, V sum) {
            gradient[(channel + c) * taps + tap + r] += sum_lanes<T, lanes>(sum);
          });
    });
  });
}

}  // namespace

void correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter, const Tensor& bias,
               const Tensor& y) {
  const CpuBackend& backend = backend_of(x.device());
  const Patches patches(sizes);
  const Index together = divide_up<Index>(patches.count(), backend.threads());
  visit_real(x.type(), [&]<class T>() {
    const T *image = x.data<T>(), *weights = filter.data<T>();
    const T* const shifts = bias ? bias.data<T>() : nullptr;
    T* const result = y.data<T>();
    in_blocks(backend, patches.count(), together, [&](Index first, Index last) {
      Stage<T> stage(patches);
      vectorised(backend, [&](auto bytes) {
        constexpr int lanes = bytes() / sizeof(T);
        for (Index n = first; n < last; ++n) {
          const Patch patch = patches[n];
          stage.template load_image<lanes>(patch, image);
          correlate_patch<T, bytes()>(patches, patch, stage, weights, shifts);
          stage.template store_result<lanes>(patch, result);
        }
      });
    });
  });
}

void filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar,
                     const Tensor& filter_bar) {
  const CpuBackend& backend = backend_of(x.device());
  const Patches patches(sizes);
  // Each block has sums of its own, so a large filter allows only a few.
  const Index entries = filter_bar.size();
  const Index blocks = std::clamp<Index>((x.size() + y_bar.size()) / entries, 4, most_blocks);
  const Index together = divide_up(patches.count(), blocks);
  const auto sums =
      Array<double>::zeros(x.device(), divide_up(patches.count(), together) * entries);
  visit_real(x.type(), [&]<class T>() {
    const T *image = x.data<T>(), *result = y_bar.data<T>();
    in_blocks(backend, patches.count(), together, [&](Index first, Index last) {
      Stage<T> stage(patches);
      vectorised(backend, [&](auto bytes) {
        constexpr int lanes = bytes() / sizeof(T);
        for (Index n = first; n < last; ++n) {
          const Patch patch = patches[n];
          stage.template load_image<lanes>(patch, image);
          stage.template load_result<lanes>(patch, result);
          add_patch_gradient<T, bytes()>(patches, patch, stage, &sums[first / together * entries]);
        }
      });
    });
    for (Index block = entries; block < sums.size(); block += entries) {
      for (Index i = 0; i < entries; ++i) sums[i] += sums[block + i];
    }
    std::copy_n(sums.data(), entries, filter_bar.data<T>());
  });
}

}  // namespace fieldgrad::cpu
