#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"
#include "sim/workload/program.hpp"

namespace stepsim {

/// Communicators of one size that make the same exchanges, such as the tensor groups of a stage.
/// No rank is in two of them.
struct GroupSet {
  Axis axis = Axis::other;
  int group_size = 1;
  std::vector<int> ranks;  ///< Group after group.
  std::vector<int> exchanges;

  [[nodiscard]] int groups() const { return count_of(ranks) / group_size; }
  [[nodiscard]] std::span<const int> group(int index) const {
    return std::span(ranks).subspan(static_cast<std::size_t>(index) * group_size, group_size);
  }
};

/// A collective or a send that each group of a set makes, `occurrences` times in a step.
struct Exchange {
  int group_set = 0;
  CollectiveCall call;
  std::string name;
  /// If not zero, it starts once this many members, counted from the first, have reached it; the others receive.
  int senders = 0;
  /// It moves nothing and takes no time: an `after` that names an entry of other ranks.
  bool is_signal = false;
  Position position;
  int occurrences = 0;
  int repeats = 1;        ///< Each occurrence stands for so many, one after another.
  double time_scale = 1;  ///< A trace showed that it takes so many times as long as the model says.
};

struct StepPlan {
  int warmup = 0;
  int measured = 1;
  int checkpoint_every = 0;  ///< Zero without checkpoints.
  int checkpoint_phase = 0;  ///< Steps of a period that count as done before the first.
  /// Zero if the job does not synchronise sites. A step with a checkpoint always does, and begins the count anew.
  int sync_every = 0;

  [[nodiscard]] int total() const { return warmup + measured; }
  /// How many steps from this one on have no checkpoint.
  [[nodiscard]] int steps_before_checkpoint(int step) const {
    return checkpoint_every == 0 ? limits::steps * 2 : checkpoint_every - 1 - since_checkpoint(step);
  }
  /// How many steps from this one on have neither a checkpoint nor a synchronisation.
  [[nodiscard]] int plain_steps_from(int step) const {
    if (sync_every == 0) return steps_before_checkpoint(step);
    return std::min(steps_before_checkpoint(step), sync_every - 1 - since_checkpoint(step) % sync_every);
  }
  [[nodiscard]] int since_checkpoint(int step) const {
    return checkpoint_every == 0 ? step : (step + checkpoint_phase) % checkpoint_every;
  }
};

/// The blocks of a captured model that have one name, as one rank of each stage holds them.
struct ModuleLoad {
  std::string name;
  int count = 0;
  double parameters = 0;
  Bytes saved;   ///< For the backward pass of one micro-batch.
  Seconds time;  ///< Of its kernels in a step. The result fills it in.
};

/// What one step of a model achieves, over all its ranks.
struct StepWork {
  double parameters = 0;
  double samples = 0;
  double tokens = 0;
  Flops model_flops;
  int decode_steps = 0;
  std::optional<int> largest_batch;  ///< That runs at once, where the server lets the rest of a batch wait.
  std::vector<ModuleLoad> modules;
};

/// Why a job does not fit.
struct MemoryShortage {
  Position position;
  std::string cause;
  std::string advice;
  bool in_host = false;  ///< Beside what other ranks and jobs keep there.

  [[nodiscard]] std::string message() const {
    return "out of memory: " + cause + (advice.empty() ? "" : ". ") + advice;
  }
};

/// With less than this share of a device's memory free, a real job may fail where the simulated one fits.
inline double tight_share(bool counts_allocator) {
  return counts_allocator ? 0.05 : 0.1;
}

/// What one rank asks of its device's memory.
struct DeviceMemory {
  int rank = 0;
  MemoryUse use;            ///< The live tensors at their peak.
  Bytes reserved;           ///< The most that the allocator holds. Without one, just the tensors.
  Bytes outside_allocator;  ///< Kept by the device's runtime and by the collective library.
  Bytes capacity{unlimited};
  bool has_allocator = false;
  int retries = 0;                   ///< How often in a step the allocator must give its cache back to go on.
  std::vector<LiveTensors> largest;  ///< At the peak.

  [[nodiscard]] Bytes needed() const { return reserved + outside_allocator; }
  [[nodiscard]] bool fits() const { return needed() <= capacity; }
  [[nodiscard]] bool is_tight() const { return retries > 0 || needed() > capacity * (1 - tight_share(has_allocator)); }
  /// Whether only the allocator's waste keeps it from fitting.
  [[nodiscard]] bool is_fragmented() const { return !fits() && use.total() + outside_allocator <= capacity; }
};

struct JobMemory {
  DeviceMemory fullest;
  Bytes reserved_by_first_rank;  ///< Which is the figure that logs print.
  std::optional<int> largest_micro_batch;
};

/// A workload, ready to run on particular devices.
struct Job {
  const JobSpec* spec = nullptr;
  std::vector<PartId> devices;  ///< By rank.
  std::vector<int> program_of_rank;
  std::vector<double> expert_loads;  ///< By rank: the tokens of its experts over the mean. Empty if they are even.
  std::vector<Program> programs;
  std::vector<GroupSet> group_sets;
  std::vector<Exchange> exchanges;
  StepPlan steps;
  std::optional<StepWork> work;
  std::string layout;     ///< In words, such as "data 4 x tensor 8".
  std::string placement;  ///< In words, if the ranks do not simply fill the nodes in order, or that cuts groups.
  // sim/memory fills these in.
  JobMemory memory;
  std::vector<MemoryShortage> shortages;

  [[nodiscard]] int ranks() const { return count_of(devices); }
  [[nodiscard]] double expert_load(int rank) const { return expert_loads.empty() ? 1 : expert_loads[rank]; }
  [[nodiscard]] const Program& program_of(int rank) const { return programs[program_of_rank[rank]]; }
  [[nodiscard]] std::vector<PartId> devices_of(std::span<const int> some_ranks) const {
    std::vector<PartId> found;
    found.reserve(some_ranks.size());
    for (const int rank : some_ranks) found.push_back(devices[rank]);
    return found;
  }
};

/// What the builders of a job need beside its own spec.
struct JobContext {
  const System& system;
  const RunSpec& run;
  Warnings& warnings;
};

}  // namespace stepsim
