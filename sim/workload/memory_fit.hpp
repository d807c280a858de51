#pragma once

#include "sim/workload/job.hpp"

namespace stepsim {

/// Each kind that takes any memory, such as "weights 1 GB".
std::vector<std::string> kinds_in_words(const MemoryUse& use);

/// The rank that is nearest to its device's capacity, or farthest past it.
struct FullestDevice {
  int rank = 0;
  MemoryUse use;
  Bytes capacity{unlimited};

  [[nodiscard]] bool fits() const { return use.total() <= capacity; }
};

/// The share of a device's memory to keep free for an allocator's cache and fragmentation, which are not counted.
inline constexpr double advised_headroom = 0.1;

inline bool leaves_headroom(Bytes use, Bytes capacity, double headroom = advised_headroom) {
  return !capacity.limited() || use <= capacity * (1 - headroom);
}

FullestDevice fullest_device(const Job& job, const System& system);

/// Throws a CannotRun, or under `out_of_memory: warn` adds a warning and marks the job.
void report_out_of_memory(Job& job, const MemoryShortage& shortage, const JobContext& context);

/// If a job does not fit in its devices, or in its hosts beside the others, reports what filled them and what would
/// fit.
void check_memory(std::span<Job> jobs, const JobContext& context);

/// The largest batch whose cache and activations fit beside the weights; nothing if the memory has no limit.
std::optional<int> largest_batch(const Job& job, const InferenceSpec& spec, const System& system);

}  // namespace stepsim
