// What a device shares with the launches of its teams. No one else needs this.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/device.h"
#include "runtime/run_under_way.h"
#include "runtime/thread_pool.h"
#include "runtime/work_queue.h"

namespace meshwright {

/// Refuses at launch what could never run, while the caller still has its donations.
Status checkFits(std::span<const Program* const> programs, int64_t limitBytes);

struct Device::Threads {
  explicit Threads(int count) : pool(count) {}

  ThreadPool pool;
  RunUnderWay underWay;
  WorkQueue queue;
};

/// One device's run of one program.
class Device::Run final : public Job {
 public:
  /// The caller holds the device's mutex for these three. `interrupts` were counted before the
  /// launch waited for anything.
  Run(Device& device, Threads& threads, std::shared_ptr<LoadedProgram> loaded,
      std::span<Buffer* const> arguments, std::span<const int64_t> kept, int64_t interrupts);
  std::vector<Buffer> makeResults(const std::shared_ptr<Event>& ready) const;
  void takeDonations(std::span<Buffer* const> arguments, std::span<const int64_t> kept) const;

  /// Makes it part of a team's run, which begins once the team's `previous` run has ended.
  void join(Seat seat, std::shared_ptr<Event> previous);

  /// Whether it would have nothing to wait for.
  bool hasItsInputs() const;

  Status run() override;
  /// For a run that is not part of a team's.
  Status runAlone(RunUnderWay& underWay);
  bool expectsSuccessor() const override { return spins(); }

 private:
  /// The temporaries, and under a budget the hold on every array.
  struct Holdings {
    Block arena;
    std::unique_ptr<MemoryBudget::Lease> lease;
  };

  const Program& program() const { return *loaded_->program; }
  bool spins() const { return seat_.transport && !device_.options_.crowded; }
  std::span<const std::shared_ptr<Storage>> results() const {
    return std::span(storages_).last(program().results.size());
  }

  Status runInTeam();
  /// The caller keeps `holdings`, since peers may be using them when this fails.
  Status perform(Holdings& holdings, RunUnderWay& underWay);
  const Status& await(const Event& event) const;
  Status allocate(Holdings& holdings);
  Status lease(Holdings& holdings);
  Status bind(const Holdings& holdings, std::vector<void*>& addresses,
              std::vector<FiledArray*>& files);

  Device& device_;
  Threads& threads_;
  std::shared_ptr<LoadedProgram> loaded_;
  int64_t interrupts_;
  /// The arguments, then the results.
  std::vector<std::shared_ptr<Storage>> storages_;
  std::vector<std::shared_ptr<Event>> dependencies_;
  Seat seat_;
  std::shared_ptr<Event> previous_;
};

}  // namespace meshwright
