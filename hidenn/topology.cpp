#include "hidenn/topology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

// An element is flat if its volume is below this share of its size to the power of its dimension.
constexpr double flatness = 1e-12;

struct Faces {
  int count;
  Element type;
  int corners[6][4];
  int flips[2][2];  // Swapping these pairs of corners turns the cell inside out.
};

constexpr Faces all_faces[] = {
    {0, Element::point, {}, {}},
    {2, Element::point, {{0}, {1}}, {{0, 1}}},
    {3, Element::segment, {{0, 1}, {1, 2}, {2, 0}}, {{1, 2}}},
    {4, Element::segment, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}, {{1, 3}}},
    {4, Element::triangle, {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}, {{1, 2}}},
    {6,
     Element::quadrilateral,
     {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}},
     {{1, 3}, {5, 7}}}};

const Faces& faces_table(Element type) { return all_faces[static_cast<int>(type)]; }

// It differs between the two cells that share a face, unless they overlap.
bool turn_of(const Piece& face) {
  const std::span corners = face.corners();
  if (corners.size() < 3) return corners.size() == 1 ? face.outward > 0 : corners[0] < corners[1];
  const std::size_t least = std::ranges::min_element(corners) - corners.begin();
  return corners[(least + 1) % corners.size()] <
         corners[(least + corners.size() - 1) % corners.size()];
}

}  // namespace

std::array<std::int32_t, 4> key_of(const Piece& face) {
  std::array<std::int32_t, 4> key{INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX};
  std::ranges::copy(face.corners(), key.begin());
  for (const auto& [a, b] : {std::pair{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}}) {
    if (key[b] < key[a]) std::swap(key[a], key[b]);
  }
  return key;
}

void Topology::place_nodes() {
  positions.assign(nodes(), Vector3d::Zero());
  for (Index n = 0; n < mesh.nodes.size(); ++n)
    positions[n / dimension()][n % dimension()] = mesh.nodes[n];
  lowest.setConstant(INFINITY);
  highest.setConstant(-INFINITY);
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) < dimension()) continue;
    for (const std::int32_t node : block.corners) {
      lowest = lowest.cwiseMin(positions[node]);
      highest = highest.cwiseMax(positions[node]);
    }
  }
}

Topology::Topology(std::shared_ptr<const Topology> given, const NdArray& nodes) : Topology(*given) {
  unmoved_ = std::move(given);
  mesh.nodes = nodes;
  place_nodes();
  for (Index index = 0; index < cells(); ++index) {
    if (is_reversed(index))
      throw InputError("the map turns " + unmoved_->describe_cell(index) + " inside out");
  }
}

Topology::Topology(Mesh given, const Device& host) : mesh(std::move(given)) {
  check_blocks();
  place_nodes();
  for (const ElementBlock& block : mesh.blocks) {
    first_cell_.push_back(cells());
    if (dimension_of(block.type) < dimension()) continue;
    block_.insert(block_.end(), block.size(), static_cast<std::int32_t>(first_cell_.size()) - 1);
  }
  if (cells() == 0)
    throw InputError(mesh.file, fmt::format("the mesh has no elements of its nodes' dimension, {}",
                                            dimension()));
  cpu::in_blocks(cpu::backend_of(host), cells(), 4096, [&](Index first, Index last) {
    for (Index cell = first; cell < last; ++cell) orient(cell);
  });
  find_neighbours(host);
}

void Topology::check_blocks() const {
  const Shape& shape = mesh.nodes.shape();
  if (shape.size() != 2 || shape[1] < 1 || shape[1] > 3)
    throw InputError(mesh.file,
                     fmt::format("the nodes have shape {}, but need (n, 1), (n, 2) or (n, 3)",
                                 describe_shape(shape)));
  for (const ElementBlock& block : mesh.blocks) {
    const auto below = [](Index count) { return [count](Index n) { return n >= 0 && n < count; }; };
    if (dimension_of(block.type) <= dimension() &&
        std::ssize(block.corners) == block.size() * corners_of(block.type) &&
        (block.numbers.empty() || std::ssize(block.numbers) == block.size()) &&
        std::ranges::all_of(block.corners, below(nodes())) &&
        std::ranges::all_of(block.groups, below(std::ssize(mesh.groups))))
      continue;
    throw InputError(
        mesh.file,
        fmt::format(
            "block {} does not hold whole elements of this mesh's nodes, groups and dimension",
            &block - mesh.blocks.data()));
  }
}

bool Topology::is_reversed(Index index) const {
  const Piece piece = cell(index);
  const Rule& corners = corner_rule(piece.type);
  std::size_t reversed = 0;
  for (const ReferencePoint& corner : corners) {
    const CellPoint point(piece, positions, corner);
    const double size = point.jacobian.topLeftCorner(dimension(), dimension()).norm();
    if (!(std::abs(point.determinant) > flatness * std::pow(size, dimension())))
      throw InputError(mesh.file,
                       describe_cell(index) + " is flat, or has a flat corner; remesh there");
    reversed += point.determinant < 0 ? 1 : 0;
  }
  if (reversed > 0 && reversed < corners.size())
    throw InputError(mesh.file, describe_cell(index) +
                                    " is tangled: it is twisted, or not convex; remesh there");
  return reversed > 0;
}

void Topology::orient(Index index) {
  if (!is_reversed(index)) return;
  const Piece piece = cell(index);
  std::int32_t* own = &mesh.blocks[block_[index]]
                           .corners[(index - first_cell_[block_[index]]) * corners_of(piece.type)];
  for (const auto& [a, b] : faces_table(piece.type).flips) std::swap(own[a], own[b]);
}

// Faces are sorted by their lowest node, and then within each node's short list.
void Topology::find_neighbours(const Device& host) {
  const Index each = 2 * dimension();
  if (cells() * each > INT32_MAX)
    throw ResourceError(
        fmt::format("a mesh in {}D may have {} cells", dimension(), INT32_MAX / each));
  const auto each_face = [&](const auto& visit) {
    for (Index index = 0; index < cells(); ++index) {
      const Piece piece = cell(index);
      const Faces& table = faces_table(piece.type);
      for (int f = 0; f < table.count; ++f) {
        std::int32_t least = INT32_MAX;
        for (int a = 0; a < corners_of(table.type); ++a)
          least = std::min(least, piece.nodes[table.corners[f][a]]);
        visit(least, index * each + f);
      }
    }
  };
  std::vector<std::int32_t> starts(nodes() + 2);
  each_face([&](Index node, Index) { ++starts[node + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int32_t> sorted(starts.back());
  each_face([&](Index node, Index place) {
    sorted[starts[node + 1]++] = static_cast<std::int32_t>(place);
  });

  neighbours_.assign(cells() * each, -1);
  cpu::in_blocks(cpu::backend_of(host), nodes(), 1024, [&](Index first, Index last) {
    std::vector<std::tuple<std::array<std::int32_t, 4>, bool, std::int32_t>> faces;
    for (Index node = first; node < last; ++node, faces.clear()) {
      for (Index n = starts[node]; n < starts[node + 1]; ++n) {
        const Piece one = face(cell(sorted[n] / each), static_cast<int>(sorted[n] % each));
        faces.emplace_back(key_of(one), turn_of(one), sorted[n]);
      }
      std::ranges::sort(faces);
      for (std::size_t n = 1; n < faces.size(); ++n) {
        const auto& [key, turn, place] = faces[n];
        const auto& [other_key, other_turn, other] = faces[n - 1];
        if (key != other_key) continue;
        if (turn == other_turn) {
          throw InputError(mesh.file,
                           fmt::format("{} is tangled: it overlaps {}; remesh there",
                                       describe_cell(place / each), describe_cell(other / each)));
        }
        neighbours_[place] = static_cast<std::int32_t>(other / each);
        neighbours_[other] = static_cast<std::int32_t>(place / each);
      }
    }
  });
}

Piece Topology::element(const ElementBlock& block, Index index) {
  Piece piece{block.type};
  for (int a = 0; a < corners_of(block.type); ++a)
    piece.nodes[a] = block.corners[index * corners_of(block.type) + a];
  return piece;
}

Piece Topology::cell(Index index) const {
  Piece piece = element(block_of(index), index - first_cell_[block_[index]]);
  piece.cell = static_cast<std::int32_t>(index);
  return piece;
}

int Topology::faces_of(Element type) { return faces_table(type).count; }

Piece Topology::face(const Piece& cell, int index) {
  const Faces& table = faces_table(cell.type);
  Piece piece{table.type, cell.type == Element::segment && index == 0 ? -1 : 1, cell.cell};
  for (int a = 0; a < corners_of(table.type); ++a)
    piece.nodes[a] = cell.nodes[table.corners[index][a]];
  return piece;
}

std::string Topology::describe_cell(Index index) const {
  const std::vector<Index>& numbers = block_of(index).numbers;
  return fmt::format("element {} at {}",
                     numbers.empty() ? index : numbers[index - first_cell_[block_[index]]],
                     describe(centre_of(cell(index), positions)));
}

std::string Topology::describe(const Vector3d& point) const {
  return fmt::format("({:.6g})", fmt::join(point.data(), point.data() + dimension(), ", "));
}

std::string Topology::describe_extent() const {
  std::vector<std::string> parts(dimension());
  for (int d = 0; d < dimension(); ++d)
    parts[d] = fmt::format("{} from {:.10g} to {:.10g}", "xyz"[d], lowest[d], highest[d]);
  return fmt::format("{}", fmt::join(parts, ", "));
}

Vector3d Topology::rounded(const Vector3d& point) const {
  const double scale = std::pow(10.0, 10 - std::ceil(std::log10((highest - lowest).maxCoeff())));
  return (point * scale).array().rint() / scale;
}

Positions to_host_vectors(const Tensor& field) {
  const NdArray values = field.to_host();
  const std::span entries = values.values<double>();
  Positions vectors(field.shape()[1], Vector3d::Zero());
  for (Index c = 0; c < field.shape()[0]; ++c) {
    for (std::size_t n = 0; n < vectors.size(); ++n)
      vectors[n][c] = entries[c * vectors.size() + n];
  }
  return vectors;
}

Tensor to_tensor(const Device& device, const Positions& field, int components) {
  std::vector<double> entries;
  entries.reserve(components * field.size());
  for (int c = 0; c < components; ++c) {
    for (const Vector3d& vector : field) entries.push_back(vector[c]);
  }
  return Tensor::from(device, entries).reshaped({components, std::ssize(field)});
}

}  // namespace fieldgrad
