#include "surrogate/fields/scores.hpp"

#include <cmath>

#include "physics/field_kinds.hpp"

namespace fieldgrad::surrogate {
namespace {

constexpr Index chunk_entries = Index{1} << 22;

// Of one field, or of one of its components.
class Tally {
 public:
  Tally(std::string name, Index first, Index stride)
      : name_(std::move(name)), first_(first), stride_(stride) {}

  // Adds one sample's field, whose largest value has that `size`. Returns its worst error.
  double add(Row found, Row solved, std::span<const char> held, double size) {
    double least = INFINITY, most = -INFINITY, errors = 0, worst = 0;
    for (Index n = first_; n < std::ssize(solved); n += stride_) {
      if (std::isnan(solved[n])) continue;
      const double error = std::abs(found[n] - solved[n]);
      const double share = error == 0 ? 0 : error / (std::abs(found[n]) + std::abs(solved[n]));
      least = std::min(least, solved[n]);
      most = std::max(most, solved[n]);
      worst = std::max(worst, error);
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

}  // namespace

void score(const NdArray& table, const NdArray& solved, Model& model, TrainedSurrogate& result) {
  std::vector<char> held(model.entries());
  for (const Support& support : model.supports) {
    for (const Index entry : support.entries) held[entry] = 1;
  }
  std::map<Field, std::vector<Tally>> tallies;
  for (const Output& output : model.outputs)
    tallies[output.field] = tallies_of(output, model.domain->dimension());

  double worst = -1;
  const Index rows = table.shape()[0], chunk = divide_up(chunk_entries, model.entries());
  for (Index first = 0; first < rows; first += chunk) {
    const Index count = std::min(chunk, rows - first);
    const std::map<Field, NdArray> fields =
        result.model.predict({{count, table.shape()[1]},
                              Type::float64,
                              {std::shared_ptr<void>(), row_of(table, first).data()}});
    for (const Output& output : model.outputs) {
      const Index width = output.end - output.first;
      const NdArray found = fields.at(output.field).reshaped({count, width});
      for (Index n = 0; n < count; ++n) {
        const Row truth = row_of(solved, first + n).subspan(output.first, width);
        double size = 0, error = 0;
        for (const double value : truth) size = larger(size, std::abs(value));
        for (Tally& tally : tallies[output.field])
          error = std::max(error, tally.add(row_of(found, n), truth,
                                            std::span(held).subspan(output.first), size));
        if (error <= worst) continue;
        worst = error;
        result.worst_row.assign(row_of(table, first + n).begin(), row_of(table, first + n).end());
        result.worst_field = output.field;
        result.worst_solution = {output.shape, std::vector(truth.begin(), truth.end())};
      }
    }
  }
  for (const Output& output : model.outputs) {
    for (const Tally& tally : tallies[output.field]) model.errors.push_back(tally.result());
  }
}

}  // namespace fieldgrad::surrogate
