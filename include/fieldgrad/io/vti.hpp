#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "fieldgrad/model/grid.hpp"

namespace fieldgrad {

class VtkFile;

struct VtiField {
  std::string name;
  bool on_nodes = false;
  /// As in the array given to `write`. A vector of 2 is padded to 3, which ParaView's Warp needs.
  int components = 1;
  /// The components are xx, yy, zz, yz, xz, xy, or xx, yy, xy, or xx. The file holds VTK's six:
  /// xx, yy, zz, xy, yz, xz, with zero for those not given.
  bool symmetric_tensor = false;
  Type type = Type::float64;
  /// Tells a vector of one component, which is padded too, from a scalar.
  bool vector = false;
};

/// Writes VTK image data (.vti) one field at a time, so that only one need be in memory.
/// Throws ResourceError if the file cannot be written.
class VtiWriter {
 public:
  VtiWriter(const std::filesystem::path& path, const Grid& grid,
            const std::vector<VtiField>& fields);
  VtiWriter(VtiWriter&&) noexcept;
  VtiWriter& operator=(VtiWriter&&) noexcept;
  /// Removes the file unless `close` has succeeded.
  ~VtiWriter();

  /// The next declared field, in its declared type, of shape (z, y, x) and then its components.
  void write(const NdArray& values);

  /// Completes the file. Every field must have been written.
  void close();

 private:
  std::unique_ptr<VtkFile> file_;
};

}  // namespace fieldgrad
