// The linear residual network that the iteration and the corrector share. Its weights are float64
// filters of shape (filter, channel, channel, [3,] [3,] 3).
#pragma once

#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "fieldgrad/surrogate/corrector.hpp"
#include "io/model_file.hpp"

namespace fieldgrad::residual {

/// The step x <- x + leave(filter * enter(x)). The images between those two have a batch of one.
struct Block {
  LinearMap enter, leave;
  Var filter;
};

/// An empty x stands for zero, if the first block's `enter` takes that.
Var through_blocks(const std::vector<Block>& blocks, Var x, Padding padding);

inline int dimension_of(const Var& filters) { return static_cast<int>(filters.shape().size()) - 3; }
inline Index channels_of(const Var& filters) { return filters.shape()[1]; }

/// Filters that multiply by `factor`.
Tensor plain_filters(const Device& device, int count, int channels, int dimension, double factor);

/// Takes filters of that shape to their mean over all ways to mirror and swap the axes.
LinearMap symmetriser(const Tensor& like, ChannelSymmetry symmetry);

/// Lowers the loss of `filters_of(x)` by L-BFGS from x = `start`, and returns it. `best` changes
/// only for filters that are better than all before. Throws ConvergenceError if the loss is not
/// finite.
double fit(Tensor& best, const Tensor& start, const Objective& filters_of, const Objective& loss,
           int steps, const std::function<void(int, double)>& progress);

void save_filters(const std::filesystem::path& path, ModelKind kind, const Tensor& filters);
/// Throws InputError unless they are finite, and of a shape that `fits`.
Tensor load_filters(const std::filesystem::path& path, ModelKind kind, const Device& device,
                    const std::function<bool(const Tensor&)>& fits = {});

}  // namespace fieldgrad::residual
