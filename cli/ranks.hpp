// The processes of one run, and how they end together.
#pragma once

#include "cli/launcher.hpp"
#include "fieldgrad/kernels/team.hpp"

namespace fieldgrad::cli {

/// Another rank has ended the run, and has the message.
struct Abandoned {};

struct Ending {
  int code = 0;
  /// It is empty unless this rank's own work has failed.
  std::string message{};
};

/// Of one rank's sums and gathers.
struct Traffic {
  Index exchanges = 0;
  std::size_t bytes = 0;
  double waiting_seconds = 0, moving_seconds = 0;
};

/// In a plain run there is one. Every exchange begins with a meeting, where the early ones sleep. A
/// rank that ends comes to the next meeting too, whatever that is for, so none waits in vain: the
/// others then throw Abandoned. If it has failed, it hurries them there with an alarm, which they
/// hear wherever they would hear Ctrl-C.
class Ranks final : public Team {
 public:
  /// Throws ResourceError. Only `rank` and `close` may be called unless it has returned.
  void open();
  /// Returns the run's ending: success if the first rank has it, else the lowest rank's failure.
  /// `own` is asked once all have come.
  Ending close(bool failed, const std::function<Ending()>& own);

  int rank() const override { return launch_.rank; }
  int size() const override { return launch_.size; }
  int ranks_on_node() const override { return ranks_on_node_; }
  /// Among those.
  int place() const { return place_; }
  /// How many ranks may run on this one's cores, with itself.
  int ranks_on_cores() const { return ranks_on_cores_; }

  const Traffic& traffic() const { return traffic_; }

  /// Returns each rank's note.
  std::vector<std::string> tell(const std::string& note);
  void sum(std::span<double> values) override;
  void gather(std::byte* bytes, std::span<const std::size_t> starts) override;

 private:
  std::vector<std::string> meet(const std::string& note);
  void exchange(const char* kind, std::size_t bytes, const std::function<void()>& move);
  void find_neighbours();

  Launch launch_ = find_launch();
  std::unique_ptr<Wire> wire_;
  Traffic traffic_;
  int ranks_on_node_ = 1, place_ = 0, ranks_on_cores_ = 1;
};

}  // namespace fieldgrad::cli
