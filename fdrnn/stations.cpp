#include "fdrnn/stations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "fdrnn/layout.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

// Of the spacing: how far outside a position may be, by rounding.
constexpr double slack = 1e-4;
constexpr std::size_t most_links = 100'000'000;

// Links in the order of their channels, whose slots are at first the numbers of their tiles.
struct LinkList {
  std::vector<Index> tiles, of_shots{0};
  std::vector<std::int32_t> channel, point, channel_starts{0};
  std::vector<double> weights;
  std::vector<WaveRange> ranges;

  void end_channel() {
    const auto own =
        std::span(weights).subspan(static_cast<std::size_t>(channel_starts.back()) * wave_tile);
    const bool single = own.size() == wave_tile && std::ranges::count(own, 0) == wave_tile - 1 &&
                        std::ranges::max(own) == 1;
    point.push_back(single ? static_cast<std::int32_t>(std::ranges::max_element(own) - own.begin())
                           : -1);
    channel_starts.push_back(static_cast<std::int32_t>(tiles.size()));
  }
};

class Placer {
 public:
  Placer(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
         const Footprints& footprints)
      : survey_(survey),
        grid_(grid),
        lattice_(lattice),
        footprints_(footprints),
        components_(components_heard(survey)) {}

  template <class Station>
  LinkList place(std::vector<Station> Shot::* member, const char* noun, Index each,
                 int channels) const {
    LinkList list;
    for (Index shot = 0; shot < std::ssize(survey_.shots); ++shot) {
      const std::vector<Station>& stations = survey_.shots[shot].*member;
      list.ranges.push_back({{0, 0, 0}, {wave_tile, 1, 1}});
      for (Index channel = 0; channel < channels * std::max(std::ssize(stations), each);
           ++channel) {
        const Index n = channel / channels;
        if (n < std::ssize(stations)) {
          const auto refuse = [&](const std::string& why) {
            throw InputError(survey_.sources(fmt::format("shot[{}].{}s", shot, noun)),
                             fmt::format("{} {} of shot {}, at ({:.9g}), {}", noun, n, shot,
                                         fmt::join(stations[n].position, ", "), why));
          };
          if (!fits(stations[n], refuse))
            refuse(fmt::format("is outside the grid, which spans {}; the {}s span {}",
                               describe_box(grid_.origin, far_corner()), noun, span_of(member)));
          const std::size_t before = list.tiles.size();
          if (!add(list, shot, stations[n].position, stations[n].size,
                   direction_of(stations[n], static_cast<int>(channel % channels), refuse)))
            refuse("lies in a void; move it into the material, or onto its surface");
          if (list.tiles.size() == before)
            refuse(fmt::format("lies on a {} side, where the field is zero; move it inward",
                               lattice_.is_elastic() ? "rigid" : "free"));
          if (list.tiles.size() > most_links)
            refuse("is past the limit on the points that a survey may touch; split the survey");
        }
        list.end_channel();
      }
      list.of_shots.push_back(std::ssize(list.channel_starts) - 1);
    }
    return list;
  }

 private:
  std::vector<double> far_corner() const {
    std::vector<double> corner = grid_.origin;
    for (int d = 0; d < grid_.dimension(); ++d)
      corner[d] += grid_.spacing[d] * static_cast<double>(grid_.points[d] - 1);
    return corner;
  }

  template <class Station, class Refuse>
  bool fits(const Station& station, const Refuse& refuse) const {
    const std::vector<double>& size = station.size;
    if (station.position.size() != grid_.points.size())
      refuse(fmt::format("needs one number for each of the grid's {} axes", grid_.dimension()));
    if (!size.empty() && (size.size() != grid_.points.size() || !(std::ranges::min(size) >= 0)))
      refuse(fmt::format("needs a size with a side of zero or more for each of {} axes",
                         grid_.dimension()));
    for (int d = 0; d < grid_.dimension(); ++d) {
      const double middle = static_cast<double>(grid_.points[d] - 1) / 2;
      if (!(std::abs((station.position[d] - grid_.origin[d]) / grid_.spacing[d] - middle) +
                (size.empty() ? 0 : size[d] / 2 / grid_.spacing[d]) <=
            middle + slack))
        return false;
    }
    return true;
  }

  template <class Station>
  std::string span_of(std::vector<Station> Shot::* member) const {
    std::vector<double> lowest(grid_.points.size(), INFINITY);
    std::vector<double> highest(grid_.points.size(), -INFINITY);
    for (const Shot& shot : survey_.shots) {
      for (const Station& station : shot.*member) {
        for (std::size_t d = 0; d < std::min(lowest.size(), station.position.size()); ++d) {
          const double half = d < station.size.size() ? station.size[d] / 2 : 0;
          lowest[d] = std::min(lowest[d], station.position[d] - half);
          highest[d] = std::max(highest[d], station.position[d] + half);
        }
      }
    }
    return describe_box(lowest, highest);
  }

  // The factor on each component for a source, or for one of a receiver's channels.
  template <class Refuse>
  std::vector<double> direction_of(const Source& source, int /*channel*/,
                                   const Refuse& refuse) const {
    if (!lattice_.is_elastic() && (source.explosive || !source.force.empty()))
      refuse("takes no force and is not explosive; those are for elastic waves");
    if (lattice_.is_elastic() && source.explosive != source.force.empty())
      refuse("needs either a force, such as force = [0, 1], or explosive = true, and not both");
    if (!lattice_.is_elastic()) return {1};
    if (!source.explosive) length_of(source.force, "force", refuse);
    return source.force;
  }

  template <class Refuse>
  std::vector<double> direction_of(const Receiver& receiver, int channel,
                                   const Refuse& refuse) const {
    std::vector<double> direction = receiver.direction;
    if (!lattice_.is_elastic() && !direction.empty())
      refuse("takes no direction; that is for elastic waves");
    if (lattice_.is_elastic() && direction.empty() != (components_ > 1))
      refuse("differs from the first: give a direction to all receivers, or to none");
    if (direction.empty()) {
      direction.resize(lattice_.components());
      direction[channel] = 1;
    }
    const double length =
        receiver.direction.empty() ? 1 : length_of(direction, "direction", refuse);
    for (double& part : direction) part /= length;
    return direction;
  }

  template <class Refuse>
  double length_of(const std::vector<double>& vector, const char* name,
                   const Refuse& refuse) const {
    double length = 0;
    for (const double part : vector) length = std::hypot(length, part);
    if (vector.size() != grid_.points.size() || !(length > 0 && length < INFINITY))
      refuse(fmt::format(
          "has {} = [{}], which needs a finite number for each of {} axes, and not all zero", name,
          fmt::join(vector, ", "), grid_.dimension()));
    return length;
  }

  // Without a direction it is an explosion.
  bool add(LinkList& list, Index shot, const std::vector<double>& position,
           const std::vector<double>& size, const std::vector<double>& direction) const {
    const std::size_t first = list.tiles.size();
    const auto link = [&](int component, const Footprints::Node& node, double weight) {
      const Index tile = (shot * lattice_.tap_rows() + component * lattice_.rows() +
                          Index{node[2]} * lattice_.axes[1].points + node[1]) *
                             lattice_.columns() +
                         node[0] / wave_tile;
      if (list.tiles.size() == first || list.tiles.back() != tile) {
        const bool starts = std::ssize(list.tiles) == list.channel_starts[list.of_shots.back()];
        for (int d = 0; d < 3; ++d) {
          auto& [low, high] = list.ranges.back();
          const int unit = d == 0 ? wave_tile : 1, own = node.at(d) / unit * unit;
          low[d] = starts ? own : std::min(low[d], own);
          high[d] = starts ? own + unit : std::max(high[d], own + unit);
        }
        list.tiles.push_back(tile);
        list.channel.push_back(static_cast<std::int32_t>(list.channel_starts.size() - 1));
        list.weights.resize(list.weights.size() + wave_tile);
      }
      list.weights[list.weights.size() - wave_tile + node[0] % wave_tile] = weight;
    };
    return direction.empty() ? footprints_.divergence(position, size, link)
                             : footprints_.along(position, size, direction, link);
  }

  const Survey& survey_;
  const PointGrid& grid_;
  const WaveLattice& lattice_;
  const Footprints& footprints_;
  int components_;
};

Channels upload(const LinkList& list, const std::vector<Index>& tiles, const Device& device,
                Type precision) {
  std::vector<std::int32_t> slots;
  std::vector<std::int32_t> starts(tiles.size() + 1);
  for (const Index tile : list.tiles)
    ++starts[slots.emplace_back(std::ranges::lower_bound(tiles, tile) - tiles.begin()) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int32_t> order(slots.size());
  std::vector<std::int32_t> next = starts;
  for (std::int32_t link = 0; link < std::ssize(slots); ++link) order[next[slots[link]]++] = link;
  return {{device, slots},
          {device, list.channel},
          {device, list.point},
          {device, list.channel_starts},
          {device, starts},
          {device, order},
          cast(Tensor::from(device, list.weights), precision).value(),
          list.of_shots,
          list.ranges};
}

}  // namespace

Stations::Stations(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
                   const Footprints& footprints, const Device& device, Type precision) {
  const Placer placer(survey, grid, lattice, footprints);
  const LinkList emitting = placer.place(&Shot::sources, "source", 0, 1);
  components = components_heard(survey);
  most_receivers = components * most_receivers_of(survey);
  const LinkList listening =
      placer.place(&Shot::receivers, "receiver", most_receivers_of(survey), components);
  std::vector<Index> tiles = emitting.tiles;
  tiles.insert(tiles.end(), listening.tiles.begin(), listening.tiles.end());
  std::ranges::sort(tiles);
  tiles.erase(std::ranges::unique(tiles).begin(), tiles.end());
  sources = upload(emitting, tiles, device, precision);
  receivers = upload(listening, tiles, device, precision);

  std::vector<std::int32_t> of_rows(survey.shots.size() * lattice.tap_rows() + 1);
  std::vector<std::int32_t> within_rows;
  std::vector<double> factors;
  const std::vector<double> tables = layer_tables_of(lattice, grid, {});
  for (const Index tile : tiles) {
    const auto row = static_cast<int>(tile / lattice.columns() % lattice.rows());
    ++of_rows[tile / lattice.columns() + 1];
    const int first = wave_tile * within_rows.emplace_back(tile % lattice.columns());
    const int y = row % lattice.axes[1].points, z = row / lattice.axes[1].points,
              halves = lattice.halves_of(static_cast<int>(tile / lattice.columns() /
                                                          lattice.rows() % lattice.components()));
    for (int x = first; x < first + wave_tile; ++x) {
      const double share = lattice.share(x, y, z);
      factors.push_back(lattice.is_staggered() ? lattice.squeeze(tables.data(), halves, x, y, z)
                        : share > 0            ? 1 / share
                                               : 0);
    }
  }
  std::partial_sum(of_rows.begin(), of_rows.end(), of_rows.begin());
  for (std::size_t row = 0; row < of_rows.size(); row += lattice.tap_rows())
    slots_of_shots.push_back(of_rows[row]);
  starts = {device, of_rows};
  columns = {device, within_rows};
  per_share = cast(Tensor::from(device, factors), precision).value();
}

}  // namespace fieldgrad
