// MSH 2.2: a list of nodes, and a list of elements that each name one physical group.
#include <bit>

#include "io/gmsh/contents.hpp"
#include "io/gmsh/element_types.hpp"

namespace fieldgrad::gmsh {
namespace {

struct Record {
  Index number = 0;
  Index first_corner = 0;
  Element type = Element::point;
  std::optional<int> group{};
  bool repeat = false;
};

struct Listing {
  std::vector<Record> records;
  std::vector<std::int32_t> corners;

  std::span<const std::int32_t> corners_in(const Record& record) const {
    return std::span(corners).subspan(record.first_corner, corners_of(record.type));
  }
};

// It is text even in a binary file.
Index read_count(Scanner& scanner) {
  const auto count = scanner.text<Index>("a count");
  scanner.rest_of_line();
  return count;
}

Listing read_listing(Scanner& scanner, Contents& contents) {
  const Index count = scanner.plausible(read_count(scanner), 2, "element");
  Listing listing;
  listing.records.reserve(count);
  Record record;
  Index tags = 0;
  // In a binary file a header gives the type and the count of tags for a run of elements.
  for (Index left_in_run = 0; std::ssize(listing.records) < count; --left_in_run) {
    while (scanner.binary() && left_in_run == 0) {
      record.type = read_element_type(scanner);
      left_in_run = scanner.size("a count of elements");
      tags = scanner.size("a count of tags");
    }
    record.number = scanner.size("an element number");
    if (!scanner.binary()) {
      record.type = read_element_type(scanner);
      tags = scanner.size("a count of tags");
    }
    const int physical = tags > 0 ? scanner.value<int>("a physical tag") : 0;
    record.group = contents.group(scanner, dimension_of(record.type), physical);
    for (Index n = 1; n < tags; ++n) scanner.value<int>("a tag");  // The entity and partitions.
    record.first_corner = std::ssize(listing.corners);
    contents.nodes.read_corners(scanner, record.type, record.number, listing.corners);
    listing.records.push_back(record);
  }
  return listing;
}

// The same in any order of the corners, since a group may list its elements reversed.
std::uint64_t hash_of(std::span<const std::int32_t> corners) {
  std::uint64_t sum = 0;
  for (const std::uint64_t corner : corners) {
    const std::uint64_t spread = (corner + 1) * 0x9E3779B97F4A7C15ULL;
    sum += (spread ^ spread >> 32U) * 0xD6E8FEB86659FD93ULL;
  }
  return sum;
}

// Marks the records that repeat an earlier element, and returns in order the pairs of that
// element's record and a group that a repeat adds to it.
std::vector<std::pair<Index, int>> find_repeats(Listing& listing) {
  std::vector<Record>& records = listing.records;
  // With open addressing. A slot has the low bits of a hash above the bits of its record's place
  // plus one, so that a collision rarely costs a look at the corners.
  const auto bits = static_cast<unsigned>(std::bit_width(records.size() * 3 / 2 + 1));
  const std::uint64_t mask = (1ULL << bits) - 1;
  std::vector<std::uint64_t> slots(mask + 1);
  std::vector<std::uint64_t> hashes(records.size());
  std::ranges::transform(records, hashes.begin(),
                         [&](const Record& record) { return hash_of(listing.corners_in(record)); });
  std::vector<std::pair<Index, int>> added;
  for (std::size_t n = 0; n < records.size(); ++n) {
    __builtin_prefetch(&slots[hashes[std::min(n + 16, records.size() - 1)] >> (64 - bits)]);
    Record& record = records[n];
    const auto holds_it = [&](std::uint64_t entry) {
      if ((entry & ~mask) != hashes[n] << bits) return false;
      const Record& other = records[(entry & mask) - 1];
      return other.type == record.type &&
             std::ranges::is_permutation(listing.corners_in(other), listing.corners_in(record));
    };
    std::uint64_t slot = hashes[n] >> (64 - bits);
    while (slots[slot] != 0 && !holds_it(slots[slot])) slot = (slot + 1) & mask;
    record.repeat = slots[slot] != 0;
    if (!record.repeat) {
      slots[slot] = hashes[n] << bits | (n + 1);
    } else if (record.group) {
      added.emplace_back((slots[slot] & mask) - 1, *record.group);
    }
  }
  std::ranges::sort(added);
  return added;
}

}  // namespace

void read_nodes_2(Scanner& scanner, Nodes& nodes, bool parametric) {
  const Index count = read_count(scanner);
  nodes.reserve(scanner, count);
  while (nodes.size() < count) {
    nodes.read_number(scanner);
    nodes.read_position(scanner);
    if (parametric) {
      const int dimension = scanner.value<int>("an entity's dimension");
      scanner.value<int>("an entity's number");
      // Nodes inside a volume have no parameters.
      for (int n = 0; n < dimension % 3; ++n) scanner.skip_real();
    }
    scanner.end_record();
  }
}

void read_elements_2(Scanner& scanner, Contents& contents) {
  Listing listing = read_listing(scanner, contents);
  const std::vector<std::pair<Index, int>> added = find_repeats(listing);
  auto next = added.begin();
  std::vector<int> groups;
  for (Index n = 0; n < std::ssize(listing.records); ++n) {
    const Record& record = listing.records[n];
    if (record.repeat) continue;
    groups.clear();
    if (record.group) groups.push_back(*record.group);
    for (; next != added.end() && next->first == n; ++next) groups.push_back(next->second);
    ElementBlock& block = contents.block_for(record.type, groups);
    const std::span<const std::int32_t> corners = listing.corners_in(record);
    block.corners.insert(block.corners.end(), corners.begin(), corners.end());
    block.numbers.push_back(record.number);
  }
}

}  // namespace fieldgrad::gmsh
