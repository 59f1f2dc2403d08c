#include <cmath>
#include <exception>

#include "fieldgrad/io/segy.hpp"
#include "io/segy/fields.hpp"
#include "io/segy/layout.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace segy {
namespace {

// What each trace's header says of things that the whole file must share.
struct Claims {
  std::uint16_t samples = 0;
  std::uint16_t interval = 0;
  std::int16_t unit = 0;

  bool geographic() const { return unit >= arc_seconds && unit <= sexagesimal; }
};

// Angles become degrees.
double coordinate(const Header& header, Field<std::int32_t> field) {
  const double value = scaled(header[field], header[trace::coordinate_scalar]);
  const int unit = header[trace::coordinate_unit];
  if (unit == arc_seconds) return value / 3600;
  if (unit != sexagesimal) return value;
  // The digits are DDDMMSS.
  return std::trunc(value / 1e4) + std::fmod(std::trunc(value / 100), 100) / 60 +
         std::fmod(value, 100) / 3600;
}

SegyTrace trace_of(const Header& header, int revision) {
  const int identification = header[trace::identification];
  const int time_scalar = revision >= 1 ? header[trace::time_scalar] : 1;
  SegyTrace result{.record = header[trace::record],
                   .delay = scaled(header[trace::delay], time_scalar) / 1000,
                   .in_line = header[trace::in_line],
                   .cross_line = header[trace::cross_line],
                   .dead = identification == dead || identification == dummy,
                   .auxiliary = is_auxiliary(identification)};
  for (const int axis : {0, 1}) {
    result.source[axis] = coordinate(header, trace::source[axis]);
    result.receiver[axis] = coordinate(header, trace::receiver[axis]);
    result.midpoint[axis] = coordinate(header, trace::midpoint[axis]);
  }
  const auto depth = [&](Index stored) {
    return scaled(static_cast<double>(stored), header[trace::elevation_scalar]);
  };
  result.source[2] = depth(Index{header[trace::source_depth]} - header[trace::surface_elevation]);
  result.receiver[2] = depth(-Index{header[trace::receiver_elevation]});
  return result;
}

std::vector<Claims> read_traces(const InputFile& file, const Layout& layout, Segy& segy) {
  const Index stride = layout.trace_bytes();
  const Index block = std::max<Index>(block_bytes / stride, 1);
  const std::span<float> samples = segy.samples.values<float>();
  std::vector<Claims> claims(layout.traces);
  const auto read_block = [&](Index first, std::vector<char>& buffer) {
    const Index count = std::min(block, layout.traces - first);
    buffer.resize(count * stride);
    file.read(layout.first_trace + first * stride, buffer.data(), count * stride);
    for (Index n = first; n < first + count; ++n) {
      const Header header{&buffer[(n - first) * stride], layout.big_endian};
      segy.traces[n] = trace_of(header, layout.revision);
      claims[n] = {header[trace::samples], header[trace::interval], header[trace::coordinate_unit]};
      layout.format.decode(header.bytes + layout.header_bytes,
                           samples.subspan(n * layout.samples, layout.samples));
    }
  };

  std::exception_ptr failure;
#pragma omp parallel if (layout.traces > 8 * block)
  {
    std::vector<char> buffer;
#pragma omp for
    for (Index first = 0; first < layout.traces; first += block) {
      try {
        read_block(first, buffer);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
  return claims;
}

// In microseconds. The binary header's holds, unless it is zero.
double settle_interval(const InputFile& file, double stated, std::span<const Claims> claims,
                       std::vector<std::string>& notes) {
  int own = 0;
  for (const Claims& claim : claims) {
    if (own == 0) own = claim.interval;
    if (claim.interval == 0 || claim.interval == own) continue;
    refuse_file(file.path(),
                "has varying sample intervals: trace {} gives {} and an earlier one {} "
                "microseconds; resample the traces to one interval",
                with_commas(&claim - claims.data() + 1), claim.interval, own);
  }
  const double interval = stated > 0 ? stated : own;
  if (interval == 0) {
    notes.push_back(file.path().string() + " gives no sample interval");
  } else if (own != 0 && std::abs(own - stated) >= 1) {
    notes.push_back(
        fmt::format("{} gives a sample interval of {} microseconds in its binary header and {} in "
                    "its traces; it was read with {}",
                    file.path().string(), stated, own, interval));
  }
  return interval;
}

}  // namespace
}  // namespace segy

Segy read_segy(const std::filesystem::path& path) {
  using namespace segy;
  const InputFile file(path);
  Segy result;
  const Layout layout = read_layout(file, result.notes);
  result.samples = allocate_for(path, {layout.traces, layout.samples}, Type::float32);
  result.traces.resize(layout.traces);
  const std::vector<Claims> claims = read_traces(file, layout, result);
  for (Index n = 0; n < layout.traces; ++n) expect_same_length(file, layout, n, claims[n].samples);
  result.interval = settle_interval(file, layout.interval, claims, result.notes) / 1e6;
  result.geographic = std::ranges::any_of(claims, &Claims::geographic);
  return result;
}

bool is_segy_name(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".sgy" || extension == ".segy";
}

}  // namespace fieldgrad
