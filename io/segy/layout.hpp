// Where the traces of a SEG-Y file lie.
#pragma once

#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/segy/samples.hpp"

namespace fieldgrad::segy {

struct Layout {
  bool big_endian = true;
  int revision = 0;
  SampleFormat format{};
  /// The binary header's, in microseconds.
  double interval = 0;
  Index first_trace = 0;
  /// Of all the headers of one trace.
  Index header_bytes = 0;
  Index traces = 0;
  Index samples = 0;
  /// What the first trace's header gives for `samples`.
  Index first_count = 0;

  Index trace_bytes() const { return header_bytes + samples * format.bytes; }
};

/// Refuses the file unless whole traces fill it.
Layout read_layout(const InputFile& file, std::vector<std::string>& notes);

/// Refuses the file if `count`, from the header of the trace at `index`, shows another length.
void expect_same_length(const InputFile& file, const Layout& layout, Index index, Index count);

}  // namespace fieldgrad::segy
