#include "kernels/material/tree.hpp"

#include <cmath>
#include <memory>
#include <numbers>

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad::material {
namespace {

constexpr Index block = 2 * Batch::lanes;

// What a pass takes and gives. The derivatives that it finds follow from which are there.
struct Work {
  const Tree& tree;
  const Batch& pairs;
  Batch* stiffness = nullptr;
  const Batch* strains = nullptr;
  float* jacobian = nullptr;
  const Batch* gradient = nullptr;
  Batch* of_freedoms = nullptr;
  Batch* of_pairs = nullptr;
};

// The stiffness is stationary in every jump. So, with the strains E of a part for some strains of
// the root, a change of that part alone changes the root's energies by its share times E' dC E.
template <int D, int Lanes>
class Pass {
 public:
  explicit Pass(const Work& work)
      : work_(work),
        laminates_(work.tree.laminates),
        parts_(std::make_unique_for_overwrite<Part[]>(phase_count + laminates_.size())) {}

  void run(Index sample) {
    sample_ = sample;
    const int count = work_.tree.size();
    for (int e = 0; e < phase_count * entries; ++e) {
      // Lanes past the last sample hold zeros, which cannot be factorised.
      V& entry = parts_[e / entries].stiffness.entries[e % entries] = load(work_.pairs, e);
      for (Index lane = larger<Index>(work_.pairs.samples() - sample, 0); lane < Lanes; ++lane)
        entry[lane] = work_.pairs(e, 0);
    }
    for (int k = 0; k < count; ++k) {
      const Laminate& own = laminates_[k];
      parts_[phase_count + k].set(own, parts_[own.parts[0]].stiffness,
                                  parts_[own.parts[1]].stiffness);
    }
    Part& root = parts_[phase_count + count - 1];
    if (work_.stiffness != nullptr) {
      for (int e = 0; e < entries; ++e)
        cpu::store(&(*work_.stiffness)(e, sample), root.stiffness.entries[e]);
      return;
    }
    root.share = 1;
    for (int n = 0; n < size * size; ++n) {
      root.strains[n / size][n % size] = work_.strains != nullptr
                                             ? load(*work_.strains, n)
                                             : broadcast<V>(n / size == n % size ? 1.0 : 0.0);
    }
    for (int e = 0; work_.gradient != nullptr && e < entries; ++e)
      seed_.entries[e] = load(*work_.gradient, e);
    Index freedom = work_.tree.freedoms();
    for (int k = count - 1; k >= 0; --k) descend(k, freedom -= work_.tree.freedoms(laminates_[k]));
  }

 private:
  using V = cpu::Vector<double, Lanes>;
  static constexpr int size = triangle(D), entries = triangle(size);

  struct alignas(sizeof(V)) Part : Condensed<D, V> {
    V strains[size][size];
    double share;
  };

  V load(const Batch& from, Index row) const {
    return cpu::load<double, Lanes>(&from(row, sample_));
  }

  void descend(int k, Index freedom) {
    const Laminate& laminate = laminates_[k];
    const Part& own = parts_[phase_count + k];
    Part &first = parts_[laminate.parts[0]], &second = parts_[laminate.parts[1]];
    const double c1 = laminate.fraction, c2 = 1 - c1;
    V strains[2][size][size], jumps[size][D] = {}, gaps[size][size], tractions[size][D];
    FIELDGRAD_ROLLED
    for (int i = 0; i < size; ++i) {
      V stress[size];
      own.split(laminate, own.strains[i], jumps[i], strains[0][i], strains[1][i]);
      apply(first.stiffness, strains[0][i], gaps[i]);
      apply(second.stiffness, strains[1][i], stress);
      traction(laminate.normal, [&](int m) { return stress[m]; }, tractions[i]);
      for (int m = 0; m < size; ++m) gaps[i][m] -= stress[m];
    }

    Symmetric<D, V> change;
    each_entry([&](int i, int j) {
      change(i, j) = dot(strains[1][i], gaps[j]) - dot(tractions[i], jumps[j]);
    });
    emit(freedom, own.share * c1 * c2, change);
    const auto tangents = tangents_of(laminate, D);
    const int freedoms = work_.tree.freedoms(laminate);
    FIELDGRAD_ROLLED
    for (int t = 1; t < freedoms; ++t) {
      FIELDGRAD_ROLLED
      for (int i = 0; i < size; ++i)
        traction(tangents[t - 1].data(), [&](int m) { return gaps[i][m]; }, tractions[i]);
      each_entry([&](int i, int j) {
        change(i, j) = dot(tractions[i], jumps[j]) + dot(tractions[j], jumps[i]);
      });
      emit(freedom + t, own.share * c1 * c2, change);
    }

    FIELDGRAD_ROLLED
    for (int side = 0; side < 2; ++side) {
      const int part = laminate.parts[side];
      parts_[part].share = own.share * (side == 0 ? c1 : c2);
      if (part >= phase_count) {
        std::memcpy(parts_[part].strains, strains[side], sizeof strains[side]);
      } else if (work_.of_pairs != nullptr) {
        add_leaf(part, strains[side]);
      }
    }
  }

  void emit(Index freedom, double factor, const Symmetric<D, V>& change) {
    if (work_.jacobian == nullptr)
      return cpu::store(&(*work_.of_freedoms)(freedom, sample_),
                        factor * dot(seed_.entries, change.entries));
    each_entry([&](int i, int j) {
      const V value = change(i, j) * (i == j ? factor : factor * std::numbers::sqrt2);
      cpu::store(
          work_.jacobian + (freedom * entries + packed(i, j)) * work_.pairs.pitch() + sample_,
          __builtin_convertvector(value, cpu::Vector<float, Lanes>));
    });
  }

  // Adds the share times E G E'. A packed entry off the diagonal stands for two.
  void add_leaf(int phase, const V (&strains)[size][size]) {
    V columns[size][size], weighted[size][size];
    Symmetric<D, V> full = seed_;
    for (int i = 0; i < size; ++i) full(i, i) *= 2;
    FIELDGRAD_ROLLED
    for (int m = 0; m < size; ++m) {
      for (int i = 0; i < size; ++i) columns[m][i] = strains[i][m];
      apply(full, columns[m], weighted[m]);
    }
    each_entry([&](int m, int n) {
      const Index row = phase * entries + packed(m, n);
      cpu::store(&(*work_.of_pairs)(row, sample_),
                 load(*work_.of_pairs, row) +
                     parts_[phase].share * (m == n ? 0.5 : 1) * dot(columns[m], weighted[n]));
    });
  }

  template <int N>
  static V dot(const V (&a)[N], const V (&b)[N]) {
    V sum = nothing<V>();
    FIELDGRAD_UNROLL
    for (int n = 0; n < N; ++n) sum += a[n] * b[n];
    return sum;
  }

  template <class Body>
  static void each_entry(const Body& body) {
    FIELDGRAD_ROLLED
    for (int i = 0; i < size; ++i) {
      FIELDGRAD_ROLLED
      for (int j = 0; j <= i; ++j) body(i, j);
    }
  }

  const Work& work_;
  const std::vector<Laminate>& laminates_;
  std::unique_ptr<Part[]> parts_;
  Index sample_ = 0;
  alignas(sizeof(V)) Symmetric<D, V> seed_{};
};

template <int D>
void run_in(const cpu::CpuBackend& backend, const Work& work) {
  cpu::in_blocks(backend, work.pairs.pitch(), block, [&](Index first, Index last) {
    cpu::vectorised(backend, [&](auto bytes) {
      constexpr int lanes = bytes() / sizeof(double);
      Pass<D, lanes> pass(work);
      for (Index sample = first; sample < last; sample += lanes) pass.run(sample);
    });
  });
}

void run(const Device& host, const Work& work) {
  (work.tree.dimension == 2 ? run_in<2> : run_in<3>)(cpu::backend_of(host), work);
}

}  // namespace

// Duff et al., "Building an orthonormal basis, revisited" (2017).
std::array<std::array<double, 3>, 2> tangents_of(const Laminate& laminate, int dimension) {
  const auto [x, y, z] = laminate.normal;
  if (dimension == 2) return {{{-y, x, 0}, {}}};
  const double sign = std::copysign(1.0, z), a = -1 / (sign + z), b = x * y * a;
  return {{{1 + sign * x * x * a, sign * b, -sign * x}, {b, sign + y * y * a, -y}}};
}

Batch stiffness_of(const Device& host, const Tree& tree, const Batch& pairs) {
  Batch stiffness(tree.entries(), pairs.samples());
  run(host, {.tree = tree, .pairs = pairs, .stiffness = &stiffness});
  return stiffness;
}

void jacobian_of(const Device& host, const Tree& tree, const Batch& pairs, const Batch& strains,
                 float* out) {
  run(host, {.tree = tree, .pairs = pairs, .strains = &strains, .jacobian = out});
}

TreeGradient pull_back(const Device& host, const Tree& tree, const Batch& pairs,
                       const Batch& gradient) {
  const Index freedoms = tree.freedoms();
  TreeGradient result{std::vector<double>(freedoms),
                      Batch(phase_count * tree.entries(), pairs.samples())};
  Batch by_sample(freedoms, pairs.samples());
  run(host, {.tree = tree,
             .pairs = pairs,
             .gradient = &gradient,
             .of_freedoms = &by_sample,
             .of_pairs = &result.pairs});
  for (Index n = 0; n < freedoms; ++n) {
    for (Index sample = 0; sample < pairs.samples(); ++sample)
      result.freedoms[n] += by_sample(n, sample);
  }
  return result;
}

}  // namespace fieldgrad::material
