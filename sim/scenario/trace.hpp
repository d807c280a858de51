#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/core/demand.hpp"
#include "sim/scenario/op_spec.hpp"
#include "sim/scenario/trace_spec.hpp"
#include "sim/scenario/training_spec.hpp"

// What a job did, as work and dependencies and with no instants, whichever tool recorded it.

namespace stepsim {

/// What limits a kernel, which decides how its time changes with the device.
enum class TracedWork : std::uint8_t { memory, gemm, attention };

/// `batch` GEMMs C[m, n] = A[m, k] B[k, n].
struct TracedGemm {
  double batch = 1;
  double m = 1;
  double n = 1;
  double k = 1;

  auto operator<=>(const TracedGemm&) const = default;
};

struct TracedAttention {
  double batch = 1;
  double heads = 1;
  double kv_heads = 1;
  double queries = 1;
  double keys = 1;
  double head_dim = 1;
  bool causal = false;
  Pass pass = Pass::forward;
  AttentionKernel kernel = AttentionKernel::flash;

  auto operator<=>(const TracedAttention&) const = default;
};

/// Calls of one kernel that do about the same work.
struct TracedKernel {
  int name = 0;
  TracedWork work = TracedWork::memory;
  Dtype dtype = Dtype::fp32;
  std::optional<TracedGemm> gemm;
  std::optional<TracedAttention> attention;
  Flops flops;  ///< With `bytes`, the work of a kernel that has no time.
  Bytes bytes;
  Seconds time;  ///< Of one of the calls.
};

struct TracedCollective {
  Collective op = Collective::all_reduce;
  Bytes bytes;            ///< The whole buffer, as in nccl-tests.
  int group = 0;          ///< One of the rank's. That of a send is its source and its destination.
  std::uint64_t tag = 0;  ///< Calls match in order among those with one tag.
  /// In place of `bytes` where no size was recorded: a stand-in has the size that takes so long on the traced system.
  Seconds time;

  [[nodiscard]] bool is_stand_in() const { return time > Seconds(0); }
  auto operator<=>(const TracedCollective&) const = default;
};

enum class TracedKind : std::uint8_t {
  kernel,       ///< `item` is one of the rank's kernels.
  device_copy,  ///< A copy or a fill inside the device, which is such a kernel too.
  host_kernel,  ///< Work on a core, likewise.
  to_device,
  to_host,
  collective,          ///< `item` is one of the rank's collectives.
  receive,             ///< The same, at the end of a send that does not hold the sender back.
  unknown_collective,  ///< Nothing is known of it but its time.
  join,                ///< Takes no time.
  host_wait,           ///< The host goes on once what it waits for has ended.
  batch,               ///< The host is in the data loader.
  step_end,
};

struct TracedOp {
  TracedKind kind = TracedKind::kernel;
  bool pinned = true;
  int name = 0;
  int stream = 0;
  int item = none;
  int step = 0;       ///< That launched it; `none` if that was before the first.
  Seconds host_time;  ///< For which the host worked between the op before and this one.
  /// For which its stream stood idle although nothing held it back. For a batch that the host had to wait for, how long
  /// the workers took since the last such one.
  Seconds gap;
  Seconds duration;
  Bytes bytes;
};

struct RankTrace {
  int rank = 0;
  Seconds lateness;           ///< With which it begins its first step.
  std::vector<TracedOp> ops;  ///< In the order in which the host issued them.
  /// For each op in turn, the earlier ops of other streams that it waits for.
  std::vector<int> waits;
  std::vector<int> first_wait{0};

  std::vector<std::string> names;
  std::vector<std::string> streams;
  std::vector<TracedKernel> kernels;
  std::vector<TracedCollective> collectives;
  std::vector<std::vector<int>> groups;  ///< Of ranks. An empty one stands for all.
  std::vector<Seconds> step_times;       ///< As the host saw them.

  [[nodiscard]] std::span<const int> waits_of(int op) const {
    return std::span(waits).subspan(first_wait[op], first_wait[op + 1] - first_wait[op]);
  }
};

/// The median time of an operation whose shape was recorded, with no other stream busy.
struct TracedTiming {
  Dtype dtype = Dtype::fp32;
  std::optional<TracedGemm> gemm;
  std::optional<TracedAttention> attention;
  Seconds time;
};

enum class TraceFormat : std::uint8_t { profiler, chakra };

struct Trace {
  TraceFormat format = TraceFormat::profiler;
  int world = 1;                 ///< The ranks of the traced job, which need not all have been traced.
  std::vector<RankTrace> ranks;  ///< In the order of their ranks.
  std::string device;            ///< As its driver names it. Empty if the trace does not say.
  Bytes device_memory;
  int devices_in_node = 0;  ///< That the process could see.
  Loading loading = Loading::none;
  std::int64_t events = 0;  ///< Or the nodes of a Chakra trace.
  std::vector<TracedTiming> timings;
  std::vector<std::string> doubts;  ///< What was not understood, with its count.

  [[nodiscard]] bool is_complete() const { return count_of(ranks) == world; }
};

/// What the simulator expects of the system that was traced. A replay scales each traced time by the ratio of what
/// it expects of the new system to this, so the model's errors cancel where nothing has changed.
struct TracedSystem {
  struct Path {
    Seconds latency;
    ByteRate rate{unlimited};
  };

  struct Call {
    Bytes bytes;
    Seconds time;
  };

  DeviceSpec device;
  int ranks_in_node = 1;
  /// For a copy to the device or to the host, and from pageable or pinned memory. Empty if there is no host.
  std::vector<Path> copy_paths;
  std::vector<std::vector<Call>> collectives;  ///< For each collective of each traced rank.

  static int copy_path(TracedKind direction, bool pinned) {
    return (direction == TracedKind::to_host ? 2 : 0) + (pinned ? 1 : 0);
  }
};

}  // namespace stepsim
