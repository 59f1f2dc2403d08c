#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "fieldgrad/io/vti.hpp"
#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// Writes a mesh's nodes and cells as a VTK unstructured grid (.vtu), one field at a time.
/// Throws ResourceError if the file cannot be written.
class VtuWriter {
 public:
  VtuWriter(const std::filesystem::path& path, const Mesh& mesh,
            const std::vector<VtiField>& fields);
  VtuWriter(VtuWriter&&) noexcept;
  VtuWriter& operator=(VtuWriter&&) noexcept;
  /// Removes the file unless `close` has succeeded.
  ~VtuWriter();

  /// The next declared field, in its declared type, of shape (nodes or cells[, components]).
  void write(const NdArray& values);

  /// Completes the file. Every field must have been written.
  void close();

 private:
  std::unique_ptr<VtkFile> file_;
};

}  // namespace fieldgrad
