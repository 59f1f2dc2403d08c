// The only file that knows MPI. Its calls end the job if they fail, so none is checked.
#include "cli/mpi/wire.hpp"

#include <mpi.h>

#include <algorithm>
#include <numeric>

namespace fieldgrad::cli {
namespace {

// MPI counts in int.
constexpr std::size_t most_entries = std::size_t{1} << 30;

class MpiWire final : public Wire {
 public:
  MpiWire() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  // MPI may not end while a message is on its way.
  ~MpiWire() override {
    const int own = alarms_.empty() ? 0 : 1;
    int raised = 0;
    MPI_Allreduce(&own, &raised, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int n = own; n < raised; ++n)
      MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (MPI_Request& alarm : alarms_) MPI_Wait(&alarm, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::vector<std::string> meet(const std::string& note,
                                const std::function<void()>& idle) override {
    const auto length = static_cast<int>(note.size());
    std::vector<int> lengths(size_);
    MPI_Request request{};
    MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) idle();

    std::vector<int> starts(size_ + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string all(starts.back(), ' ');
    MPI_Allgatherv(note.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(),
                   MPI_CHAR, MPI_COMM_WORLD);
    std::vector<std::string> notes(size_);
    for (int r = 0; r < size_; ++r) notes[r] = all.substr(starts[r], lengths[r]);
    return notes;
  }

  // MPI_Allreduce need not give all ranks the same bits.
  void sum(std::span<double> values) override {
    for (std::size_t done = 0; done < values.size(); done += most_entries) {
      double* const first = values.data() + done;
      const auto count = static_cast<int>(std::min(most_entries, values.size() - done));
      MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : first, rank_ == 0 ? first : nullptr, count, MPI_DOUBLE,
                 MPI_SUM, 0, MPI_COMM_WORLD);
      MPI_Bcast(first, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
  }

  void gather(std::byte* bytes, std::span<const std::size_t> starts) override {
    std::vector<int> offsets(size_ + 1), counts(size_);
    for (std::size_t done = 0; done < starts.back(); done += most_entries) {
      for (int r = 0; r <= size_; ++r)
        offsets[r] = static_cast<int>(std::clamp(starts[r], done, done + most_entries) - done);
      for (int r = 0; r < size_; ++r) counts[r] = offsets[r + 1] - offsets[r];
      if (const auto only = std::ranges::find(counts, offsets.back()); only != counts.end()) {
        MPI_Bcast(bytes + done, *only, MPI_BYTE, static_cast<int>(only - counts.begin()),
                  MPI_COMM_WORLD);
      } else {
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, bytes + done, counts.data(), offsets.data(),
                       MPI_BYTE, MPI_COMM_WORLD);
      }
    }
  }

  void raise_alarm() override {
    if (!alarms_.empty()) return;
    alarms_.resize(size_, MPI_REQUEST_NULL);
    for (int r = 0; r < size_; ++r) {
      if (r != rank_) MPI_Isend(nullptr, 0, MPI_BYTE, r, 0, MPI_COMM_WORLD, &alarms_[r]);
    }
  }

  bool alarmed() override {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found != 0;
  }

 private:
  int rank_ = 0, size_ = 1;
  std::vector<MPI_Request> alarms_;
};

}  // namespace

Wire* fieldgrad_open_wire() { return new MpiWire; }

}  // namespace fieldgrad::cli
