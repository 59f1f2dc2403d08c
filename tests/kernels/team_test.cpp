#include "fieldgrad/kernels/team.hpp"

#include <condition_variable>
#include <thread>

#include "tests/fdrnn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Teams);

// Ranks as threads, of which one runs at a time, as the emulator needs.
struct Room {
  explicit Room(int size) : posted(size) {}

  void wait_for_all() {
    const int own = round;
    if (++arrived == std::ssize(posted)) {
      arrived = 0;
      ++round;
      changed.notify_all();
    }
    changed.wait(turn, [&] { return round != own; });
  }

  std::mutex turn;
  std::condition_variable_any changed;
  int arrived = 0, round = 0;
  std::vector<const void*> posted;
};

class ThreadTeam final : public Team {
 public:
  ThreadTeam(Room& room, int rank) : room_(room), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(room_.posted.size()); }
  int ranks_on_node() const override { return size(); }

  void sum(std::span<double> values) override {
    const std::vector<double> own(values.begin(), values.end());
    std::ranges::fill(values, 0);
    with_each(own.data(), [&](int /*rank*/, const double* other) {
      for (std::size_t n = 0; n < values.size(); ++n) values[n] += other[n];
    });
  }

  void gather(std::byte* bytes, std::span<const std::size_t> starts) override {
    with_each(bytes, [&](int rank, const std::byte* other) {
      if (rank != rank_)
        std::copy(other + starts[rank], other + starts[rank + 1], bytes + starts[rank]);
    });
  }

 private:
  template <class T, class Read>
  void with_each(const T* own, const Read& read) {
    room_.posted[rank_] = own;
    room_.wait_for_all();
    for (int rank = 0; rank < size(); ++rank) read(rank, static_cast<const T*>(room_.posted[rank]));
    room_.wait_for_all();
  }

  Room& room_;
  int rank_;
};

// Each rank has a new device like that one.
void in_team(const Device& like, int size, const std::function<void(const Device&)>& work) {
  const int vector_bytes = like.name().ends_with("512") ? 64 : like.name().ends_with("2") ? 32 : 16;
  Room room(size);
  std::vector<std::jthread> ranks(size);
  for (int rank = 0; rank < size; ++rank) {
    ranks[rank] = std::jthread([&, rank] {
      const std::scoped_lock lock(room.turn);
      const Device device = like.is_cuda() ? Device::cuda() : Device::cpu({1, vector_bytes});
      device.join(std::make_shared<ThreadTeam>(room, rank));
      work(device);
    });
  }
}

TEST(SharedRows, AreEachFilledOnceAndReachAll) {
  for (const auto& [size, count] : {std::pair{1, 5}, {2, 0}, {3, 2}, {3, 23}}) {
    std::vector<int> filled_by(size);
    in_team(Device::cpu(), size, [&, rows = Index{count}](const Device& device) {
      const int rank = device.team()->rank();
      const NdArray pairs({rows, 2}, Type::float32), numbers({rows}, Type::int64);
      share_rows(device, {pairs, numbers}, [&](Index row) {
        EXPECT_EQ(device.team(), nullptr);
        ++filled_by[rank];
        std::ranges::fill(pairs.values<float>().subspan(2 * row, 2), row + 1);
        numbers.values<std::int64_t>()[row] = -row;
      });
      for (Index n = 0; n < pairs.size(); ++n) EXPECT_EQ(pairs[n], 1 - numbers[n / 2]);
      for (Index row = 0; row < rows; ++row) EXPECT_EQ(numbers[row], -row);
      if (rank > 0) {
        EXPECT_THROW(dismiss_others(device), Dismissed);
      } else {
        dismiss_others(device);
        EXPECT_EQ(device.team(), nullptr);
      }
    });
    for (int rank = 0; rank < size; ++rank)
      EXPECT_EQ(filled_by[rank], (count + size - 1 - rank) / size);
  }
}

TEST(SharedRows, ThrowTheLowestFailureOnEveryRankAndSoon) {
  for (const int size : {1, 3}) {
    in_team(Device::cpu(), size, [](const Device& device) {
      const auto fill = [](Index row) {
        EXPECT_LT(row, 20);
        if (row == 6) throw ConvergenceError("row 6");
        if (row > 6) throw InputError("a later row");
      };
      EXPECT_THAT([&] { share_rows(device, {NdArray({1000}, Type::float64)}, fill); },
                  throws<ConvergenceError>("row 6"));
      EXPECT_NE(device.team(), nullptr);
    });
  }
}

// Every output, and the gradient for every input.
std::vector<std::vector<double>> propagated(const Device& device) {
  const WaveNetwork network(awkward({13, 7}, 4, {}, 8), device, in_double);
  const Shape of_state = network.propagate({.keep_state = true}).state.shape();
  Tape tape;
  const std::vector<Var> inputs{
      tape.variable(network.velocity()), tape.variable(network.wavelets()),
      tape.variable(Tensor::random(device, of_state, 1)), tape.variable(network.stencil())};
  const WaveOutputs outputs = network.propagate({.velocity = inputs[0],
                                                 .wavelets = inputs[1],
                                                 .state = inputs[2],
                                                 .keep_state = true,
                                                 .snapshots = 3,
                                                 .stencil = inputs[3]});
  std::vector<std::vector<double>> all{
      outputs.traces.value().to_vector(), outputs.state.value().to_vector(),
      outputs.snapshots.to_vector(), network.illumination().to_vector()};
  for (const Tensor& gradient :
       tape.gradients(sum(square(outputs.traces)) + sum(square(outputs.state)), inputs))
    all.push_back(gradient.to_vector());
  return all;
}

TEST_P(Teams, ShareShots) {
  const auto alone = propagated(device());
  for (const int size : {2, 4}) {
    in_team(device(), size, [&](const Device& own) {
      const auto shared = propagated(own);
      for (std::size_t n = 0; n < alone.size(); ++n) {
        // Only the order of the sum over shots differs.
        EXPECT_LT(relative(Tensor::from(own.host(), shared[n]), Tensor::from(own.host(), alone[n])),
                  1e-14)
            << n;
      }
    });
  }
}

TEST_P(Teams, ShareLoadCasesToTheLastBit) {
  const Problem cell{.physics = Physics::thermoelasticity,
                     .plane = Plane::strain,
                     .grid = {{6, 5}},
                     .materials = {{.E = "1 + x * y", .nu = 0.3, .expansion = "0.01 * x"}}};
  const auto solved = [&](const Device& on, std::map<std::string, double>& stresses) {
    return homogenize(cell, on,
                      {.local_fields = [&](const std::string& name, const Fields& fields) {
                        stresses[name] = fields.field(Field::von_mises)[7];
                      }});
  };
  std::map<std::string, double> expected;
  const Homogenized alone = solved(device(), expected);
  for (const int size : {3, 5}) {
    in_team(device(), size, [&](const Device& own) {
      std::map<std::string, double> stresses;
      const Homogenized shared = solved(own, stresses);
      EXPECT_EQ(shared.effective, alone.effective);
      EXPECT_EQ(shared.expansion, alone.expansion);
      EXPECT_EQ(shared.iterations, alone.iterations);
      EXPECT_EQ(stresses, own.team()->rank() == 0 ? expected : decltype(expected)());
    });
  }
}

}  // namespace
}  // namespace fieldgrad
