// What VTK's XML formats share: a header that declares arrays, and then their raw bytes.
#pragma once

#include "fieldgrad/io/vti.hpp"
#include "io/file.hpp"

namespace fieldgrad {

/// Declare the arrays, open it, write them in the same order, and close it.
class VtkFile {
 public:
  explicit VtkFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Returns the DataArray element. `points` is the array's shape without its components.
  std::string declare(const VtiField& field, const Shape& points);

  /// Returns the PointData and CellData elements.
  std::string declare(const std::vector<VtiField>& fields, const Shape& nodes, const Shape& cells);

  /// `dataset` is the element of that type which holds the declarations.
  void open(std::string_view type, std::string_view dataset);

  void write(const NdArray& values);
  void close();

 private:
  struct Array {
    VtiField field;
    Shape points;
  };

  std::filesystem::path path_;
  std::vector<Array> arrays_;
  std::uint64_t offset_ = 0;
  std::size_t written_ = 0;
  std::unique_ptr<OutputFile> file_;
};

}  // namespace fieldgrad
