// On the CPU a transfer goes row by row: whole rows combine along y and z, and only the result is
// resampled along x. That vectorises, where a loop over a node's 27 children does not.
#include "kernels/voxel/transfer.hpp"

#include <vector>

#include "kernels/loops.hpp"

namespace fieldgrad {
namespace {

// Calls body(y, z, buffer) on each row of `rows`, with room for `length` floats.
template <class Body>
void for_each_row(const Device& device, Extents rows, int length, const Body& body) {
  const cpu::CpuBackend& backend = cpu::backend_of(device);
  const Index block = divide_up<Index>(cpu::loop_block, length);
  cpu::in_blocks(backend, Index{rows.y} * rows.z, block, [&](Index first, Index last) {
    std::vector<float> buffer(length);
    cpu::vectorised(backend, [&](auto) {
      for (Index row = first; row < last; ++row) {
        body(static_cast<int>(row % rows.y), static_cast<int>(row / rows.y), buffer.data());
      }
    });
  });
}

void restrict_along_x(const AxisTransfer axis, const float* fine, float* coarse) {
  const int interior_end = axis.halved ? axis.fine_nodes / 2 : 1;
  FIELDGRAD_INDEPENDENT
  for (Index j = 1; j < interior_end; ++j) {
    coarse[j] = fine[2 * j] + 0.5F * (fine[2 * j - 1] + fine[2 * j + 1]);
  }
  for (int j = 0; j < axis.coarse_nodes; j = larger(j + 1, interior_end)) {
    coarse[j] = 0;
    for (int offset = -1; offset <= 1; ++offset) {
      const auto child = axis.child(j, offset);
      coarse[j] += child.weight * fine[child.node];
    }
  }
}

void prolong_along_x(const AxisTransfer axis, const float* coarse, float* fine) {
  const int pairs = axis.halved ? (axis.fine_nodes - 1) / 2 : 0;
  FIELDGRAD_INDEPENDENT
  for (Index j = 0; j < pairs; ++j) {
    fine[2 * j] = coarse[j];
    fine[2 * j + 1] = 0.5F * (coarse[j] + coarse[j + 1]);
  }
  for (int i = 2 * pairs; i < axis.fine_nodes; ++i) {
    fine[i] = 0.5F * (coarse[axis.parent(i, 0)] + coarse[axis.parent(i, 1)]);
  }
}

}  // namespace

void restrict_to(const Device& device, const Transfer& transfer, const float* fine, float* coarse) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) {
      return cuda::for_each(device, transfer.coarse, RestrictNode{transfer, fine, coarse});
    }
  }
  for_each_row(device, transfer.coarse, transfer.fine.x, [&](int y, int z, float* combined) {
    const int length = transfer.fine.x;
    for (int c = 0; c < transfer.components; ++c) {
      const auto combine = [&]<int Rows>() {
        const float* rows[Rows];
        float weights[Rows];
        for (int r = 0; r < Rows; ++r) {
          const auto along_y = transfer.y.child(y, r % 3 - 1);
          const auto along_z = transfer.z.child(z, Rows == 3 ? 0 : r / 3 - 1);
          rows[r] =
              fine + c * transfer.fine.count() + transfer.fine.at(0, along_y.node, along_z.node);
          weights[r] = along_y.weight * along_z.weight;
        }
        FIELDGRAD_INDEPENDENT
        for (int i = 0; i < length; ++i) {
          auto sum = nothing<float>();
          FIELDGRAD_UNROLL
          for (int r = 0; r < Rows; ++r) sum += weights[r] * rows[r][i];
          combined[i] = sum;
        }
      };
      transfer.z.halved ? combine.template operator()<9>() : combine.template operator()<3>();
      restrict_along_x(transfer.x, combined,
                       coarse + c * transfer.coarse.count() + transfer.coarse.at(0, y, z));
    }
  });
}

void add_prolonged(const Device& device, const Transfer& transfer, const float* coarse,
                   const Diagonal* diagonal, float* fine) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) {
      const ProlongColumn op{transfer, coarse, diagonal, fine};
      return cuda::for_each(device, op.extents(), op);
    }
  }
  const int room = transfer.fine.x + transfer.coarse.x;
  for_each_row(device, transfer.fine, room, [&](int y, int z, float* change) {
    const int fine_length = transfer.fine.x;
    const int coarse_length = transfer.coarse.x;
    float* combined = change + fine_length;
    const Diagonal* held = diagonal + transfer.fine.at(0, y, z);
    for (int c = 0; c < transfer.components; ++c) {
      const float* rows[4];
      for (int r = 0; r < 4; ++r) {
        rows[r] = coarse + c * transfer.coarse.count() +
                  transfer.coarse.at(0, transfer.y.parent(y, r % 2), transfer.z.parent(z, r / 2));
      }
      FIELDGRAD_INDEPENDENT
      for (int j = 0; j < coarse_length; ++j) {
        combined[j] = (rows[0][j] + rows[1][j] + rows[2][j] + rows[3][j]) / 4;
      }
      prolong_along_x(transfer.x, combined, change);
      float* out = fine + c * transfer.fine.count() + transfer.fine.at(0, y, z);
      FIELDGRAD_INDEPENDENT
      for (int i = 0; i < fine_length; ++i) out[i] += held[i].if_free(c, change[i]);
    }
  });
}

}  // namespace fieldgrad
