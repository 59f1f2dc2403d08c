// A thread takes a block of rows in one panel of columns, as wide as a register tile. Each entry is
// summed by one thread, in runs of `run` terms.
#include <algorithm>

#include "kernels/layers/product.hpp"
#include "kernels/layers/register_tile.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad::cpu {
namespace {

constexpr int tile_rows = 6;
constexpr Index run = 256;
constexpr Index fewest_rows = 8 * tile_rows;
constexpr Index most_rows = 44 * tile_rows;
constexpr Index enough_blocks = 8;
// Multiplications below which waking another thread costs more than it saves.
constexpr Index worth_a_thread = Index{1} << 18;

constexpr int panel_bytes(int vector_bytes) {
  return vector_bytes * (tile_registers(vector_bytes) / tile_rows);
}

struct Block {
  Index row, rows, column, columns;
};

template <class T>
struct Strided {
  explicit Strided(const Factor& factor)
      : data(factor.stored.data<T>()),
        down(factor.transposed ? 1 : factor.pitch()),
        across(factor.transposed ? factor.pitch() : 1) {}

  const T* at(Index row, Index column) const { return data + row * down + column * across; }

  template <int Lanes, class Row>
  FIELDGRAD_INLINE void copy(Block block, Row* to) const {
    const T* const from = at(block.row, block.column);
    if (across == 1) {
      for (Index r = 0; r < block.rows; ++r) copy_row<Lanes>(from + r * down, block.columns, to[r]);
      return;
    }
    // A cache line at a time: with a pitch of 2^n, it would be gone before its next entry's turn.
    in_groups<64 / sizeof(T)>(0, block.rows, [&](Index row, auto count) {
      for (Index c = 0; c < block.columns; ++c) {
        for (Index r = row; r < row + count; ++r) to[r][c] = from[c * across + r];
      }
    });
  }

  const T* data;
  Index down, across;
};

template <class T>
struct Product {
  Strided<T> a, b;
  const T* bias;
  T* out;
  Index depth, width;

  template <int Bytes>
  FIELDGRAD_INLINE void compute(Block block) const {
    constexpr int lanes = Bytes / sizeof(T);
    constexpr int columns = panel_bytes(Bytes) / sizeof(T);
    using V = Vector<T, lanes>;
    alignas(Bytes) T panel[run][columns];
    alignas(Bytes) T sums[most_rows][columns];
    alignas(Bytes) T start[columns] = {};
    if (bias != nullptr) copy_row<lanes>(bias + block.column, block.columns, start);

    const Index vectors = divide_up<Index>(block.columns, lanes);
    for (Index first = 0; first < depth; first += run) {
      const Index terms = smaller(run, depth - first);
      for (Index k = 0; k < terms; ++k) store(&panel[k][(vectors - 1) * lanes], V{});
      b.template copy<lanes>({first, terms, block.column, block.columns}, panel);
      in_groups<tile_rows>(0, block.rows, [&](Index row, auto height) {
        const T* const left = a.at(block.row + row, first);
        in_groups<columns / lanes>(0, vectors, [&](Index vector, auto length) {
          sum_products<V, height(), length()>(
              terms, [&](Index k, int r) { return left[r * a.down + k * a.across]; },
              [&](Index k, int c) { return load<T, lanes>(&panel[k][(vector + c) * lanes]); },
              [&](int r, int c, V sum) {
                const T* const so_far = first == 0 ? start : sums[row + r];
                const Index at = (vector + c) * lanes;
                store(sums[row + r] + at, load<T, lanes>(so_far + at) + sum);
              });
        });
      });
    }
    for (Index r = 0; r < block.rows; ++r)
      copy_row<lanes>(sums[r], block.columns, out + (block.row + r) * width + block.column);
  }
};

}  // namespace

void multiply(const Factor& a, const Factor& b, const Tensor& bias, const Tensor& out) {
  const CpuBackend& backend = backend_of(out.device());
  const Index height = a.rows(), depth = a.columns(), width = b.columns();
  const Index columns = panel_bytes(backend.vector_bytes()) / size_of(out.type());
  const Index panels = divide_up(width, columns);
  const Index wanted = std::clamp(height * panels / enough_blocks, fewest_rows, most_rows);
  const Index rows = divide_up(height, divide_up(height, wanted) * tile_rows) * tile_rows;
  const Index together = divide_up(worth_a_thread, rows * columns * depth);

  visit_real(out.type(), [&]<class T>() {
    const Product<T> product{Strided<T>(a), Strided<T>(b), bias ? bias.data<T>() : nullptr,
                             out.data<T>(), depth,         width};
    in_blocks(backend, divide_up(height, rows) * panels, together, [&](Index first, Index last) {
      vectorised(backend, [&](auto bytes) {
        for (Index n = first; n < last; ++n) {
          const Index row = n / panels * rows, column = n % panels * columns;
          product.template compute<bytes()>(
              {row, smaller(rows, height - row), column, smaller(columns, width - column)});
        }
      });
    });
  });
}

}  // namespace fieldgrad::cpu
