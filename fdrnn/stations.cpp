#include "fdrnn/stations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <numeric>

#include "fdrnn/medium.hpp"
#include "fdrnn/signals.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

// Right to 0.14% down to four points per wavelength.
constexpr double space_beta = 6.31;
// Of the spacing: how far outside a position may be, by rounding.
constexpr double slack = 1e-4;
constexpr std::size_t most_links = 100'000'000;

using Weights = std::map<int, double>;

// `centre` and `size` are in points, from the grid's first.
Weights weights_along(const WaveAxis& axis, double centre, double size) {
  Weights weights;
  const int parts = std::max(1, static_cast<int>(std::ceil(16 * size)));
  for (int part = 0; part < parts; ++part) {
    const double at = axis.first + std::clamp<double>(centre + size * ((part + 0.5) / parts - 0.5),
                                                      0, axis.last - axis.first - 1);
    for (int n = static_cast<int>(at) - most_reach + 1; n <= static_cast<int>(at) + most_reach;
         ++n) {
      const int end = axis.points - 1, folded = n < 0 ? -n : n > end ? 2 * end - n : n;
      const double weight =
          windowed_sinc(at - n, most_reach, space_beta) * (n < 0     ? axis.mirror[0]
                                                           : n > end ? axis.mirror[1]
                                                                     : 1);
      if (weight != 0 && axis.share(folded) > 0) weights[folded] += weight / parts;
    }
  }
  return weights;
}

// Links in the order of their channels, whose slots are at first the numbers of their tiles.
struct LinkList {
  std::vector<Index> tiles, of_shots{0};
  std::vector<std::int32_t> channel, point, channel_starts{0};
  std::vector<double> weights;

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
  Placer(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice)
      : survey_(survey),
        grid_(grid),
        lattice_(lattice),
        columns(divide_up(lattice.axes[0].points, wave_tile)) {}

  template <class Station>
  LinkList place(std::vector<Station> Shot::* member, const char* noun, Index each) const {
    LinkList list;
    for (Index shot = 0; shot < std::ssize(survey_.shots); ++shot) {
      const std::vector<Station>& stations = survey_.shots[shot].*member;
      for (Index n = 0; n < std::max(std::ssize(stations), each); ++n) {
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
          add(list, shot, stations[n].position, stations[n].size);
          if (list.tiles.size() == before)
            refuse("lies on a free side, where the field is zero; move it inward");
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
      refuse("needs a size that is not negative for each axis");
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

  void add(LinkList& list, Index shot, const std::vector<double>& position,
           const std::vector<double>& size) const {
    std::array<Weights, 3> along{Weights{{0, 1}}, {{0, 1}}, {{0, 1}}};
    for (int d = 0; d < grid_.dimension(); ++d)
      along.at(d) =
          weights_along(lattice_.axes[d], (position[d] - grid_.origin[d]) / grid_.spacing[d],
                        size.empty() ? 0 : size[d] / grid_.spacing[d]);
    const std::size_t first = list.tiles.size();
    for (const auto& [z, of_z] : along[2]) {
      for (const auto& [y, of_y] : along[1]) {
        for (const auto& [x, of_x] : along[0]) {
          const Index tile =
              (shot * lattice_.rows() + Index{z} * lattice_.axes[1].points + y) * columns +
              x / wave_tile;
          if (list.tiles.size() == first || list.tiles.back() != tile) {
            list.tiles.push_back(tile);
            list.channel.push_back(static_cast<std::int32_t>(list.channel_starts.size() - 1));
            list.weights.resize(list.weights.size() + wave_tile);
          }
          list.weights[list.weights.size() - wave_tile + x % wave_tile] = of_x * of_y * of_z;
        }
      }
    }
  }

  const Survey& survey_;
  const PointGrid& grid_;
  const WaveLattice& lattice_;

 public:
  const Index columns;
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
          list.of_shots};
}

}  // namespace

Stations::Stations(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
                   const Device& device, Type precision) {
  const Placer placer(survey, grid, lattice);
  const LinkList emitting = placer.place(&Shot::sources, "source", 0);
  most_receivers = most_receivers_of(survey);
  const LinkList listening = placer.place(&Shot::receivers, "receiver", most_receivers);
  std::vector<Index> tiles = emitting.tiles;
  tiles.insert(tiles.end(), listening.tiles.begin(), listening.tiles.end());
  std::ranges::sort(tiles);
  tiles.erase(std::ranges::unique(tiles).begin(), tiles.end());
  sources = upload(emitting, tiles, device, precision);
  receivers = upload(listening, tiles, device, precision);

  std::vector<std::int32_t> of_rows(survey.shots.size() * lattice.rows() + 1);
  std::vector<std::int32_t> within_rows;
  std::vector<double> factors;
  for (const Index tile : tiles) {
    const auto row = static_cast<int>(tile / placer.columns % lattice.rows());
    ++of_rows[tile / placer.columns + 1];
    const int first = wave_tile * within_rows.emplace_back(tile % placer.columns);
    for (int x = first; x < first + wave_tile; ++x) {
      const double share =
          lattice.share(x, row % lattice.axes[1].points, row / lattice.axes[1].points);
      factors.push_back(share > 0 ? 1 / share : 0);
    }
  }
  std::partial_sum(of_rows.begin(), of_rows.end(), of_rows.begin());
  for (std::size_t row = 0; row < of_rows.size(); row += lattice.rows())
    slots_of_shots.push_back(of_rows[row]);
  starts = {device, of_rows};
  columns = {device, within_rows};
  per_share = cast(Tensor::from(device, factors), precision).value();
}

}  // namespace fieldgrad
