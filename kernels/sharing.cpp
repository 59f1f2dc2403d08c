#include "kernels/sharing.hpp"

#include "kernels/backend.hpp"

namespace fieldgrad {
namespace {

Index start_of(int rank, int ranks, Index count) {
  return count / ranks * rank + std::min<Index>(rank, count % ranks);
}

// A GPU's bytes pass through the host, so a team need know nothing of it.
void gather(const Device& device, void* data, const std::vector<std::size_t>& starts) {
  if (ranks_of(device) == 1 || starts.back() == 0) return;
  auto* const bytes = static_cast<std::byte*>(data);
  if (!device.is_cuda()) return device.team()->gather(bytes, starts);
  const std::shared_ptr<void> block = device.host().backend().allocate(starts.back());
  auto* const staged = static_cast<std::byte*>(block.get());
  const auto copy = [&](std::byte* to, const std::byte* from, std::size_t first, std::size_t last) {
    if (last > first) device.backend().copy(to + first, from + first, last - first);
  };
  const int rank = rank_of(device);
  copy(staged, bytes, starts[rank], starts[rank + 1]);
  device.team()->gather(staged, starts);
  copy(bytes, staged, 0, starts[rank]);
  copy(bytes, staged, starts[rank + 1], starts.back());
}

// Takes a device out of its team for a while.
class Alone {
 public:
  explicit Alone(const Device& device) : device_(device), team_(device.team()) { device.join({}); }
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;
  ~Alone() { device_.join(team_); }

 private:
  const Device& device_;
  std::shared_ptr<Team> team_;
};

enum class Fault { none, input, usage, convergence, resource, other };

Fault kind_of(const Error& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return Fault::input;
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return Fault::usage;
  if (dynamic_cast<const ConvergenceError*>(&error) != nullptr) return Fault::convergence;
  return dynamic_cast<const ResourceError*>(&error) != nullptr ? Fault::resource : Fault::other;
}

[[noreturn]] void raise(Fault fault, const std::string& message) {
  if (fault == Fault::input) throw InputError(message);
  if (fault == Fault::usage) throw UsageError(message);
  if (fault == Fault::convergence) throw ConvergenceError(message);
  if (fault == Fault::resource) throw ResourceError(message);
  throw Error(message);
}

}  // namespace

int rank_of(const Device& device) { return device.team() ? device.team()->rank() : 0; }
int ranks_of(const Device& device) { return device.team() ? device.team()->size() : 1; }

Share share_of(const Device& device, Index count) {
  const int rank = rank_of(device), ranks = ranks_of(device);
  return {start_of(rank, ranks, count), start_of(rank + 1, ranks, count)};
}

void share_out(const Device& device, Index count, const std::function<void(Index)>& work) {
  const Share own = share_of(device, count);
  std::vector<Fault> faults(ranks_of(device));
  std::string message;
  try {
    const Alone alone(device);
    for (Index item = own.first; item < own.last; ++item) work(item);
  } catch (const Error& error) {
    if (faults.size() == 1) throw;
    faults[rank_of(device)] = kind_of(error);
    message = error.what();
  }
  gather_shares(device.host(), std::ssize(faults), faults.data(), faults.size() * sizeof(Fault));
  for (int rank = 0; rank < std::ssize(faults); ++rank) {
    if (faults[rank] == Fault::none) continue;
    broadcast_from(rank, device, message);
    raise(faults[rank], message);
  }
}

void gather_shares(const Device& device, Index count, void* items, std::size_t bytes) {
  const int ranks = ranks_of(device);
  std::vector<std::size_t> starts(ranks + 1);
  for (int rank = 0; rank <= ranks && count > 0; ++rank)
    starts[rank] = bytes / count * start_of(rank, ranks, count);
  gather(device, items, starts);
}

void sum_over_ranks(const Tensor& values) {
  if (!values || values.size() == 0 || ranks_of(values.device()) == 1) return;
  const Device& device = values.device();
  if (!device.is_cuda() && values.type() == Type::float64)
    return device.team()->sum({values.data<double>(), static_cast<std::size_t>(values.size())});
  std::vector<double> sums = values.to_vector();
  device.team()->sum(sums);
  const NdArray own = values.type() == Type::float64
                          ? NdArray({values.size()}, sums)
                          : NdArray({values.size()}, std::vector<float>(sums.begin(), sums.end()));
  device.backend().copy(values.storage().get(), own.data(), own.bytes());
}

void broadcast_from(int rank, const Device& device, void* data, std::size_t bytes) {
  std::vector<std::size_t> starts(rank + 1, 0);
  starts.resize(ranks_of(device) + 1, bytes);
  gather(device, data, starts);
}

void broadcast_from(int rank, const Device& device, Tensor& values) {
  Shape shape = values.shape();
  shape.push_back(static_cast<Index>(values.type()));
  broadcast_from(rank, device, shape);
  if (rank_of(device) != rank)
    values = {device, {shape.begin(), shape.end() - 1}, static_cast<Type>(shape.back())};
  broadcast_from(rank, device, values.storage().get(), values.bytes());
}

void share_rows(const Device& device, const std::vector<NdArray>& tables,
                const std::function<void(Index)>& fill) {
  const auto is_misshapen = [&](const NdArray& table) {
    return table.shape().empty() || table.shape()[0] != tables[0].shape()[0];
  };
  if (tables.empty() || std::ranges::any_of(tables, is_misshapen))
    throw UsageError("share_rows: there must be tables, and all with the same first axis");
  // Rounds double, so ranks seldom wait for each other, and yet an early failure is soon known.
  const Index count = tables[0].shape()[0];
  for (Index first = 0, rows = ranks_of(device); first < count; first += rows, rows *= 2) {
    rows = std::min(rows, count - first);
    share_out(device, rows, [&](Index row) { fill(first + row); });
    for (const NdArray& table : tables) {
      const std::size_t each = table.bytes() / count;
      gather_shares(device.host(), rows, static_cast<std::byte*>(table.data()) + first * each,
                    rows * each);
    }
  }
}

void dismiss_others(const Device& device) {
  if (rank_of(device) != 0) throw Dismissed{};
  device.join({});
}

}  // namespace fieldgrad
