// A network that stands in for the solver on a family of problems. See docs/surrogates.md.
#pragma once

#include <filesystem>

#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/physics/results.hpp"
#include "fieldgrad/surrogate/family.hpp"

namespace fieldgrad {

namespace surrogate {
struct Model;
}

/// Of one field or component, over the test samples. All but the first are fractions.
struct SurrogateError {
  /// Such as "displacement" or "stress_xx".
  std::string name;
  double mse = 0, mape = 0, smape = 0;
  /// Without the values that supports prescribe.
  double smape_free = 0;
  /// The largest error of any value, over the largest size in its sample's whole field.
  double worst = 0;
};

/// A table of parameters has a row for each sample, and the model's `columns`.
class Surrogate {
 public:
  explicit Surrogate(std::shared_ptr<const surrogate::Model> model) : model_(std::move(model)) {}
  /// Throws InputError for a damaged or foreign file.
  static Surrogate load(const std::filesystem::path& file,
                        const Device& device = Device::automatic());
  static bool is_in(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  const std::vector<FamilyParameter>& parameters() const;
  /// Their names. One with a value for each node or cell has NAME_0, NAME_1 and so on.
  std::vector<std::string> columns() const;
  /// That of one parameter's values: empty, or that of the nodes or cells.
  Shape shape_of(const FamilyParameter& parameter) const;
  std::vector<Field> fields() const;
  int dimension() const;
  const std::vector<SurrogateError>& errors() const;

  /// Throws InputError for a table of the wrong width or, unless `extrapolate`, for a value outside
  /// its trained range. Messages count the rows from 1.
  void check(const NdArray& table, bool extrapolate = false) const;
  /// For each field, float64 arrays as a solve gives them, behind one more axis for the samples.
  std::map<Field, NdArray> predict(const NdArray& table, bool extrapolate = false) const;
  /// The positions of the nodes: (sample, node..., axis).
  NdArray nodes(const NdArray& table) const;

  /// For one row of parameters: all fields in a .vtu file for a mesh, or a .vti file for a grid.
  void write(const std::filesystem::path& file, std::span<const double> row,
             bool extrapolate = false) const;
  bool is_on_mesh() const;

  /// For the library's own use.
  const surrogate::Model& model() const { return *model_; }

 private:
  std::shared_ptr<const surrogate::Model> model_;
};

/// The weight of each term. With the last two alone, no solution enters the loss.
struct LossWeights {
  double mse = 1, smape = 0.1, residual = 0, energy = 0;

  bool has_data() const { return mse > 0 || smape > 0; }
  bool has_equations() const { return residual > 0 || energy > 0; }
};

struct SurrogateOptions {
  /// Empty means the nodal fields, and the von Mises stress of a solid.
  std::vector<Field> fields{};
  /// An eighth as many again as the first, up to 1,000, choose among the models on the way.
  Index samples = 2000, test_samples = 500;
  std::uint64_t seed = 0;
  LossWeights loss{};

  /// The widths of the hidden dense layers.
  std::vector<Index> layers{64, 64, 64};
  /// If not zero, a convolution with that many channels comes first.
  Index channels = 0;
  /// Of Adam. Zero means 12,000, or 3,000 if the loss has the equations.
  int steps = 0;
  Index batch = 128;
  /// Its peak.
  double rate = 0.01;

  SolverOptions solver{};
  /// With steps taken and the loss on the validation samples. Either may throw to stop the work.
  std::function<void(int, double)> progress{};
  std::function<void(const std::string&)> activity{};
};

struct TrainedSurrogate {
  Surrogate model;
  /// Steps taken, and the loss on the validation samples after them.
  std::vector<double> steps{}, history{};
  /// For each field, such as "load^1 E^-1": the factors that are built in exactly.
  std::map<Field, std::string> laws{};
  /// The test sample with the largest error: its row of parameters, that field, and its solution.
  std::vector<double> worst_row{};
  Field worst_field = Field::displacement;
  NdArray worst_solution{};
  Index solves = 0;
  double solving_seconds = 0, training_seconds = 0;
  std::vector<std::string> notes{};

  /// Writes worst_solved.png, worst_predicted.png and worst_error.png.
  void draw_worst(const std::filesystem::path& folder, const std::string& title) const;
};

/// Its `last_converged` has the best model until the training diverged.
using DivergedSurrogate = UnfinishedLoad<TrainedSurrogate>;

/// A sample that fails throws the solver's error, with its parameters. The same options give the
/// same model on the same device.
TrainedSurrogate train_surrogate(const Family& family, const Device& device = Device::automatic(),
                                 const SurrogateOptions& options = {});

struct SurrogateOutline {
  Index nodes = 0, columns = 0, outputs = 0, solves = 0;
  /// Those that the samples take.
  double bytes = 0;
  std::vector<std::string> notes{};
};

/// Checks the family, and solves it in the middle of its ranges.
SurrogateOutline check_surrogate(const Family& family, const Device& device,
                                 const SurrogateOptions& options = {});

}  // namespace fieldgrad
