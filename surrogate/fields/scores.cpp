#include "surrogate/fields/scores.hpp"

#include <cmath>

#include "physics/field_kinds.hpp"

namespace fieldgrad::surrogate {
namespace {

constexpr Index chunk_entries = Index{1} << 22;
// A field that all but cancels counts as this share of the usual size.
constexpr double least_size = 0.1;

// Of one field, or of one of its components.
class Tally {
 public:
  Tally(std::string name, Index first, Index stride)
      : name_(std::move(name)), first_(first), stride_(stride) {}

  // Adds one sample's field, which has that `size`. Returns its worst error.
  double add(Row found, Row solved, std::span<const char> held, double size, bool to_means) {
    double least = INFINITY, most = -INFINITY, errors = 0, worst = 0;
    for (Index n = first_; n < std::ssize(solved); n += stride_) {
      if (std::isnan(solved[n])) continue;
      const double error = std::abs(found[n] - solved[n]);
      const double share = error == 0 ? 0 : error / (std::abs(found[n]) + std::abs(solved[n]));
      least = std::min(least, solved[n]);
      most = std::max(most, solved[n]);
      worst = std::max(worst, error);
      if (!to_means) continue;
      errors += error;
      squares_ += error * error;
      shares_ += share;
      ++count_;
      free_shares_ += held[n] != 0 ? 0 : share;
      free_count_ += held[n] != 0 ? 0 : 1;
    }
    // An even field has no range but rounding, and then its size serves.
    const double range = most - least > 1e-5 * size ? most - least : size;
    if (range > 0) ranged_ += errors / range;
    worst = worst == 0 ? 0 : size > 0 ? worst / size : 1;
    worst_ = std::max(worst_, worst);
    return worst;
  }

  SurrogateError result() const {
    return {name_,
            squares_ / count_,
            ranged_ / count_,
            shares_ / count_,
            free_count_ > 0 ? free_shares_ / free_count_ : 0,
            worst_};
  }

 private:
  std::string name_;
  Index first_, stride_;
  double count_ = 0, free_count_ = 0;
  double squares_ = 0, ranged_ = 0, shares_ = 0, free_shares_ = 0, worst_ = 0;
};

std::vector<Tally> tallies_of(const Output& output, int dimension) {
  std::vector<Tally> all{{std::string(name_of(output.field)), 0, 1}};
  const std::vector<std::string> names = component_names(output.field, dimension);
  for (Index c = 0; c < output.components && output.components > 1; ++c)
    all.emplace_back(names[c], c, output.components);
  return all;
}

Row field_of(const Tests& tests, Index row, const Output& output) {
  return row_of(tests.solved, row).subspan(output.first, output.end - output.first);
}

// The largest value, or for a temperature, whose zero means nothing, the largest difference.
double size_of(Row values, Field field) {
  double least = INFINITY, most = -INFINITY;
  for (const double value : values) {
    least = smaller(least, value);
    most = larger(most, value);
  }
  const double largest = std::max(-least, most);
  return field == Field::temperature && most - least > 1e-5 * largest ? most - least : largest;
}

class Scorer {
 public:
  Scorer(const Tests& uniform, const Model& model, TrainedSurrogate& result)
      : model_(model), result_(result), held_(model.entries()) {
    for (const Support& support : model.supports) {
      for (const Index entry : support.entries) held_[entry] = 1;
    }
    std::vector<double> sizes(uniform.table.shape()[0]);
    for (const Output& output : model.outputs) {
      tallies[output.field] = tallies_of(output, model.domain->dimension());
      for (Index row = 0; row < std::ssize(sizes); ++row)
        sizes[row] =
            size_of(field_of(uniform, row, output), output.field) / scale(uniform, row, output);
      std::ranges::sort(sizes);
      usual_[output.field] = sizes[sizes.size() / 2];
    }
  }

  void add(const Tests& tests, bool to_means) {
    const Index rows = tests.table.shape()[0], chunk = divide_up(chunk_entries, model_.entries());
    for (Index first = 0; first < rows; first += chunk) {
      const Index count = std::min(chunk, rows - first);
      const std::map<Field, NdArray> fields =
          result_.model.predict({{count, tests.table.shape()[1]},
                                 Type::float64,
                                 {std::shared_ptr<void>(), row_of(tests.table, first).data()}},
                                true);
      for (const Output& output : model_.outputs) {
        const NdArray found = fields.at(output.field).reshaped({count, output.end - output.first});
        for (Index n = 0; n < count; ++n) add(tests, first + n, output, row_of(found, n), to_means);
      }
    }
  }

  std::map<Field, std::vector<Tally>> tallies;

 private:
  double scale(const Tests& tests, Index row, const Output& output) const {
    return std::abs(output.scale(model_.domain->scalars(row_of(tests.table, row))));
  }

  void add(const Tests& tests, Index row, const Output& output, Row found, bool to_means) {
    const Row truth = field_of(tests, row, output);
    const double size = std::max(size_of(truth, output.field),
                                 least_size * usual_[output.field] * scale(tests, row, output));
    double error = 0;
    for (Tally& tally : tallies[output.field])
      error = std::max(
          error, tally.add(found, truth, std::span(held_).subspan(output.first), size, to_means));
    if (error <= worst_) return;
    worst_ = error;
    result_.worst_row.assign(row_of(tests.table, row).begin(), row_of(tests.table, row).end());
    result_.worst_field = output.field;
    result_.worst_solution = {output.shape, std::vector(truth.begin(), truth.end())};
  }

  const Model& model_;
  TrainedSurrogate& result_;
  std::vector<char> held_;
  std::map<Field, double> usual_;  // The median size, over the scale.
  double worst_ = -1;
};

}  // namespace

void score(const Tests& uniform, const Tests& edges, Model& model, TrainedSurrogate& result) {
  Scorer scorer(uniform, model, result);
  scorer.add(uniform, true);
  scorer.add(edges, false);
  for (const Output& output : model.outputs) {
    for (const Tally& tally : scorer.tallies[output.field]) model.errors.push_back(tally.result());
  }
}

}  // namespace fieldgrad::surrogate
