#include <limits>

#include "fieldgrad/io/segy.hpp"
#include "io/file.hpp"
#include "io/segy/fields.hpp"
#include "io/segy/scalars.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace segy {
namespace {

constexpr double largest_word = std::numeric_limits<std::int32_t>::max();

// What the headers of all traces share.
struct Encoding {
  Index samples = 0;
  double interval = 0;  // In microseconds.
  bool geographic = false;
  Scaling coordinates{};
  Scaling depths{};
  Scaling delays{};

  // Seconds of arc keep more digits than degrees do.
  double coordinate_factor() const { return geographic ? 3600 : 1; }
};

void expect_writable(const std::filesystem::path& path, const Segy& segy) {
  const Shape& shape = segy.samples.shape();
  if (shape.size() != 2 || segy.samples.size() == 0 ||
      static_cast<double>(std::max(shape[0], shape[1])) > largest_word) {
    refuse_file(path, "cannot hold samples of shape {}; it needs (trace, sample), each 1 to {}",
                describe_shape(shape), with_commas(largest_word));
  }
  if (!segy.traces.empty() && std::ssize(segy.traces) != shape[0]) {
    refuse_file(path, "cannot hold {} with {}", counted(shape[0], "trace"),
                counted(segy.traces.size(), "header"));
  }
  if (!std::isfinite(segy.interval * 1e6) || segy.interval < 0) {
    refuse_file(path, "cannot hold a sample interval of {}", segy.interval);
  }
}

Scaling scaling_for(const std::filesystem::path& path, std::string_view name,
                    std::span<const double> values, double limit) {
  for (const double value : values) {
    if (!(std::abs(value) <= 10000 * limit))
      refuse_file(path, "cannot hold a {} of {}", name, value);
  }
  return best_scaling(values, limit);
}

Encoding encoding_of(const std::filesystem::path& path, const Segy& segy) {
  const double interval = segy.interval * 1e6;
  const bool whole = std::abs(interval - std::round(interval)) <= 1e-15 * interval;
  Encoding encoding{.samples = segy.samples.shape()[1],
                    .interval = whole ? std::round(interval) : interval,
                    .geographic = segy.geographic};
  std::vector<double> coordinates;
  std::vector<double> depths;
  std::vector<double> delays;
  for (const SegyTrace& one : segy.traces) {
    for (const int axis : {0, 1}) {
      for (const double value : {one.source[axis], one.receiver[axis], one.midpoint[axis]}) {
        coordinates.push_back(value * encoding.coordinate_factor());
      }
    }
    depths.insert(depths.end(), {one.source[2], one.receiver[2]});
    delays.push_back(one.delay * 1000);
  }
  encoding.coordinates = scaling_for(path, "coordinate", coordinates, largest_word);
  encoding.depths = scaling_for(path, "depth", depths, largest_word);
  encoding.delays = scaling_for(path, "delay in milliseconds", delays, 32767);

  const double error = std::max(encoding.coordinates.error, encoding.depths.error);
  const auto dwarfs_error = [&](double value) { return std::abs(value) >= 100 * error; };
  if (error > 0 && std::ranges::none_of(coordinates, dwarfs_error) &&
      std::ranges::none_of(depths, dwarfs_error)) {
    refuse_file(path,
                "cannot hold so small a survey: positions would move by {:.2g}, which is over 1% "
                "of the largest; give them in a smaller unit",
                error);
  }
  if (interval > 0 && encoding.delays.error * 1000 > interval / 2) {
    refuse_file(path,
                "cannot hold where the traces start: their 16-bit delays would move them by {:.2g} "
                "samples; give a rounder start",
                encoding.delays.error * 1000 / interval);
  }
  return encoding;
}

// For the old fields of 16 bits, in which zero means unknown.
double short_form(auto value) { return value <= 65535 ? std::round(value) : 0; }

std::string text_header(const Encoding& encoding) {
  std::array<std::string, 40> lines{
      "WRITTEN BY FIELDGRAD. SAMPLES ARE IEEE FLOATS OF 4 BYTES.",
      fmt::format("{} SAMPLES PER TRACE. THE INTERVAL IS AT BYTE 3273.", encoding.samples),
      "FIELD RECORD AT BYTE 9. INLINE AT 189. CROSSLINE AT 193.",
      "SOURCE X Y AT 73. RECEIVER X Y AT 81. CDP X Y AT 181. SCALAR AT 71.",
      "SOURCE DEPTH AT 49. RECEIVER ELEVATION AT 41. SCALAR AT 69."};
  lines[38] = "SEG-Y_REV2.0";
  lines[39] = "END TEXTUAL HEADER";
  std::string text;
  for (int n = 0; n < 40; ++n) text += fmt::format("C{:2} {:76}", n + 1, lines[n]);
  return in_ebcdic(text);
}

// The length that all records share, or zero.
Index traces_per_record(std::span<const SegyTrace> traces) {
  Index length = 0;
  for (Index n = 1; n < std::ssize(traces) + 1; ++n) {
    const bool ends = n == std::ssize(traces) || traces[n].record != traces[n - 1].record;
    if (length == 0 && ends) length = n;
    if (length > 0 && ends != (n % length == 0)) return 0;
  }
  return length;
}

std::string file_header(const Segy& segy, const Encoding& encoding) {
  std::string bytes = text_header(encoding);
  bytes.resize(file_header_bytes);
  char* const header = bytes.data();
  put(header, binary::ensemble_traces, short_form(traces_per_record(segy.traces)));
  put(header, binary::interval, short_form(encoding.interval));
  put(header, binary::samples, short_form(encoding.samples));
  put(header, binary::format, 5);
  put(header, binary::extended_samples, encoding.samples);
  put(header, binary::extended_interval, encoding.interval);
  put(header, binary::byte_order, order_marker);
  put(header, binary::major_revision, 2);
  put(header, binary::fixed_length, 1);
  put(header, binary::traces, segy.samples.shape()[0]);
  put(header, binary::first_trace, file_header_bytes);
  return bytes;
}

void put_trace(char* header, const SegyTrace& one, const Encoding& encoding) {
  put(header, trace::record, one.record);
  put(header, trace::identification, one.dead ? dead : live);
  const double offset =
      std::hypot(one.receiver[0] - one.source[0], one.receiver[1] - one.source[1]);
  put(header, trace::offset, encoding.geographic || offset > largest_word ? 0 : std::round(offset));
  put(header, trace::receiver_elevation, encoding.depths.stored(-one.receiver[2]));
  put(header, trace::source_depth, encoding.depths.stored(one.source[2]));
  put(header, trace::elevation_scalar, encoding.depths.scalar);
  put(header, trace::coordinate_scalar, encoding.coordinates.scalar);
  const auto stored = [&](double value) {
    return encoding.coordinates.stored(value * encoding.coordinate_factor());
  };
  for (const int axis : {0, 1}) {
    put(header, trace::source[axis], stored(one.source[axis]));
    put(header, trace::receiver[axis], stored(one.receiver[axis]));
    put(header, trace::midpoint[axis], stored(one.midpoint[axis]));
  }
  put(header, trace::coordinate_unit, encoding.geographic ? arc_seconds : length);
  put(header, trace::delay, encoding.delays.stored(one.delay * 1000));
  put(header, trace::time_scalar, encoding.delays.scalar);
  put(header, trace::samples, short_form(encoding.samples));
  put(header, trace::interval, short_form(encoding.interval));
  put(header, trace::in_line, one.in_line);
  put(header, trace::cross_line, one.cross_line);
}

void put_samples(char* stored, const NdArray& samples, Index index) {
  const Index count = samples.shape()[1];
  samples.visit([&](auto entries) {
    const auto row = entries.subspan(index * count, count);
    for (Index n = 0; n < count; ++n) store(stored + 4 * n, static_cast<float>(row[n]));
  });
}

}  // namespace
}  // namespace segy

void write_segy(const std::filesystem::path& path, const Segy& segy) {
  using namespace segy;
  expect_writable(path, segy);
  const Encoding encoding = encoding_of(path, segy);
  const Index traces = segy.samples.shape()[0];
  const Index stride = trace_header_bytes + 4 * encoding.samples;
  const Index block = std::clamp<Index>(block_bytes / stride, 1, traces);
  std::vector<char> buffer(block * stride);

  OutputFile file(path);
  file.write(file_header(segy, encoding));
  SegyTrace one;
  Index in_record = 0;
  for (Index n = 0; n < traces; ++n) {
    const int last_record = one.record;
    if (!segy.traces.empty()) one = segy.traces[n];
    in_record = one.record == last_record ? in_record + 1 : 1;
    char* const header = &buffer[n % block * stride];
    put(header, trace::number_in_line, n + 1);
    put(header, trace::number_in_file, n + 1);
    put(header, trace::number_in_record, in_record);
    put_trace(header, one, encoding);
    put_samples(header + trace_header_bytes, segy.samples, n);
    if ((n + 1) % block == 0 || n + 1 == traces)
      file.write(buffer.data(), (n % block + 1) * stride);
  }
  file.close();
}

}  // namespace fieldgrad
