#include "io/segy/layout.hpp"

#include <cmath>

#include "io/segy/fields.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::segy {
namespace {

constexpr Index largest_count = 65535;

bool is_big_endian(const InputFile& file, const char* bytes) {
  const Header header{bytes, true};
  const std::uint32_t marker = header[binary::byte_order];
  if (marker == order_marker || marker == reversed(order_marker)) return marker == order_marker;
  if (marker == 0x02010403) {
    refuse_file(file.path(), "has its bytes swapped in pairs; save it as big- or little-endian");
  }
  return header[binary::format] < 256 || reversed(header[binary::format]) >= 256;
}

int revision_of(const Header& header) {
  if (header[binary::byte_order] == order_marker) return 2;
  // Some programs write the two bytes as one number, and so in the other order.
  const int major = header[binary::major_revision];
  const int revision = major != 0 ? major : header[binary::minor_revision];
  return revision <= 2 ? revision : 0;
}

SampleFormat format_of(const InputFile& file, const Header& header) {
  const int code = header[binary::format];
  if (const auto format = sample_format(code, header.big_endian)) return *format;
  if (code == 4) {
    refuse_file(file.path(), "has sample format 4, fixed point with gain; save it as IEEE floats");
  }
  refuse_file(file.path(),
              "is not a SEG-Y file, or is damaged: bytes 3225-3226 give sample format {}, which is "
              "not one of 1 to 12, 15 and 16",
              code);
}

Index samples_of(const InputFile& file, const Header& header, int revision) {
  const std::uint32_t extended = revision >= 2 ? header[binary::extended_samples] : 0;
  if (extended == 0) return header[binary::samples];
  // segyio 1.9 leaves it big-endian in a little-endian file, with its low bits in the old field.
  const bool misordered = !header.big_endian && header[binary::byte_order] == 0 &&
                          extended > file.size() &&
                          reversed(extended) % (largest_count + 1) == header[binary::samples];
  return misordered ? reversed(extended) : extended;
}

double interval_of(const InputFile& file, const Header& header, int revision) {
  const double extended = revision >= 2 ? header[binary::extended_interval] : 0;
  if (!std::isfinite(extended) || extended < 0) {
    refuse_file(file.path(), "gives a sample interval of {} in bytes 3273-3280", extended);
  }
  return extended > 0 ? extended : header[binary::interval];
}

Index end_of_text(const InputFile& file) {
  const std::array<std::string, 4> endings{"EndText", "ENDTEXT", in_ebcdic("EndText"),
                                           in_ebcdic("ENDTEXT")};
  // Beyond 32,767 records a file must give the first trace's offset.
  const Index last = std::min(file.size(), file_header_bytes + 32767 * text_bytes);
  for (Index at = file_header_bytes; at < last; at += text_bytes) {
    const std::string record = file.read_up_to(at, text_bytes);
    for (const std::string& ending : endings) {
      if (record.find(ending) != std::string::npos) return at + text_bytes;
    }
  }
  refuse_file(file.path(),
              "announces extended text headers up to a ((SEG: EndText)) stanza, but has none");
}

Index first_trace_of(const InputFile& file, const Header& header, int revision) {
  const std::uint64_t stated = revision >= 2 ? header[binary::first_trace] : 0;
  const int texts = header[binary::extended_texts];
  double first = static_cast<double>(stated);
  if (stated == 0) {
    first = static_cast<double>(texts == -1 ? end_of_text(file)
                                            : file_header_bytes + texts * text_bytes);
  }
  if (first < file_header_bytes || first > static_cast<double>(file.size())) {
    refuse_file(file.path(), "is truncated or damaged: it has {}, but {} put its traces at byte {}",
                counted(file.size(), "byte"),
                stated == 0 ? counted(texts, "extended text header") : "bytes 3521-3528",
                with_commas(first));
  }
  return static_cast<Index>(first);
}

// The number of samples in the header of the trace at `index`, or -1 if the file ends before it.
Index count_in_trace(const InputFile& file, const Layout& layout, Index index) {
  const std::string bytes =
      file.read_up_to(layout.first_trace + index * layout.trace_bytes(), trace_header_bytes);
  if (std::ssize(bytes) < trace_header_bytes) return -1;
  return Header{bytes.data(), layout.big_endian}[trace::samples];
}

// The binary header's count holds, unless only the first trace's own leads to a second like it.
void settle_samples(const InputFile& file, Layout& layout, Index bytes,
                    std::vector<std::string>& notes) {
  const Index stated = layout.samples;
  if (stated == 0 && layout.first_count <= 0) {
    refuse_file(file.path(),
                "gives no number of samples, in bytes 3221-3222 or in its first trace");
  }
  if (layout.first_count <= 0 || layout.first_count == stated || stated > largest_count) return;
  Layout other = layout;
  other.samples = layout.first_count;
  const auto is_borne_out = [&](const Layout& one) {
    return bytes % one.trace_bytes() == 0 && count_in_trace(file, one, 1) == one.first_count;
  };
  if (stated == 0 || (!is_borne_out(layout) && is_borne_out(other))) layout = other;
  notes.push_back(fmt::format(
      "{} gives {} per trace in its binary header and {} in its first trace; it was read with {}",
      file.path().string(), counted(stated, "sample"), with_commas(layout.first_count),
      with_commas(layout.samples)));
}

Index count_traces(const InputFile& file, const Layout& layout, Index bytes) {
  const Index whole = bytes / layout.trace_bytes();
  const Index rest = bytes % layout.trace_bytes();
  if (rest == 0) return whole;
  for (Index index = 1; index <= whole; ++index) {
    expect_same_length(file, layout, index, count_in_trace(file, layout, index));
  }
  refuse_file(file.path(),
              "is truncated, or its header is wrong: a trace of {} takes {}, and {} are left after "
              "{}; copy or save it again",
              counted(layout.samples, "sample"), counted(layout.trace_bytes(), "byte"),
              with_commas(rest), counted(whole, "whole trace"));
}

// What revision 2 adds around the traces. Before it, these bytes may hold anything.
struct Extensions {
  Index extra_headers = 0;
  Index trailers = 0;  // Negative if unknown.
  double traces = 0;   // Zero if unknown.
};

Extensions extensions_of(const Header& header, int revision) {
  if (revision < 2) return {};
  const bool short_count = header[binary::minor_revision] == 1;
  return {.extra_headers =
              short_count ? header[binary::extra_headers_2_1] : header[binary::extra_headers],
          .trailers = header[binary::trailers],
          .traces = static_cast<double>(header[binary::traces])};
}

// How many bytes the traces take, according to the headers and the size of the file.
Index bytes_of_traces(const InputFile& file, const Layout& layout, const Extensions& extensions) {
  if (extensions.trailers >= 0) {
    const Index others = layout.first_trace + extensions.trailers * text_bytes;
    if (others == file.size()) refuse_file(file.path(), "is truncated or empty: it has no traces");
    file.expect_size(static_cast<double>(others + layout.header_bytes));
    return file.size() - others;
  }
  if (extensions.traces == 0) {
    refuse_file(file.path(), "gives neither its number of traces nor the length of its trailer");
  }
  const double bytes = extensions.traces * static_cast<double>(layout.trace_bytes());
  file.expect_size(static_cast<double>(layout.first_trace) + bytes);
  return static_cast<Index>(bytes);
}

}  // namespace

Layout read_layout(const InputFile& file, std::vector<std::string>& notes) {
  std::array<char, file_header_bytes> start{};
  file.read(0, start.data(), file_header_bytes);
  const Header header{start.data(), is_big_endian(file, start.data())};
  const int revision = revision_of(header);
  const Extensions extensions = extensions_of(header, revision);
  Layout layout{.big_endian = header.big_endian,
                .revision = revision,
                .format = format_of(file, header),
                .interval = interval_of(file, header, revision),
                .first_trace = first_trace_of(file, header, revision),
                .header_bytes = (1 + extensions.extra_headers) * trace_header_bytes,
                .samples = samples_of(file, header, revision)};
  const Index bytes = bytes_of_traces(file, layout, extensions);
  layout.first_count = count_in_trace(file, layout, 0);
  settle_samples(file, layout, bytes, notes);
  layout.traces = count_traces(file, layout, bytes);

  if (extensions.traces > 0 && extensions.traces != static_cast<double>(layout.traces)) {
    refuse_file(file.path(), "is truncated or damaged: it holds {}, but bytes 3513-3520 give {}",
                counted(layout.traces, "trace"), with_commas(extensions.traces));
  }
  if (extensions.extra_headers > 0) {
    notes.push_back(fmt::format("{} has {} for each trace; only the standard one was read",
                                file.path().string(),
                                counted(1 + extensions.extra_headers, "header")));
  }
  return layout;
}

void expect_same_length(const InputFile& file, const Layout& layout, Index index, Index count) {
  if (count <= 0 || count == layout.first_count || count == layout.samples) return;
  if (layout.samples > largest_count) return;
  refuse_file(file.path(),
              "has traces of varying length, or is damaged: trace {} gives {}, not {}; pad the "
              "traces to one length",
              with_commas(index + 1), counted(count, "sample"), with_commas(layout.samples));
}

}  // namespace fieldgrad::segy
