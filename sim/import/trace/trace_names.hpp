#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/import/trace/profiler_events.hpp"

// What the names in a trace mean, in all the versions of Kineto, PyTorch and the kernel libraries.

namespace stepsim {

enum class Category : std::uint8_t { host, runtime, device, sync, no_work, unknown };
Category category_of(std::string_view name);

CallKind kind_of_call(std::string_view name);
TracedKind kind_of_device_event(std::string_view category, std::string_view name);

enum class OperatorRole : std::uint8_t { none, collective, gemm, attention, convolution };
OperatorRole role_of_operator(std::string_view name);

/// What limits a kernel and the type of its arithmetic, as far as its name tells.
TracedKernel kernel_by_name(std::string_view name);

/// For names such as `allreduce`, `nccl:_all_gather_base` and `ncclKernel_AllReduce_RING_LL`.
std::optional<Collective> collective_by_name(std::string_view name);

/// What the name of a kernel tells of a call that the profiler has no notes on.
struct NamedCollective {
  Collective op = Collective::all_reduce;
  int ranks = 0;            ///< Zero if the name does not count them.
  bool is_in_node = false;  ///< It reads and writes its peers' memory, so they share a node.
};

/// Nothing for a kernel that only signals or waits, or whose name does not say which links it uses.
std::optional<NamedCollective> collective_of_kernel(std::string_view name);

/// For names such as `Float`, `c10::BFloat16` and `long int`.
std::optional<Bytes> size_of_element(std::string_view type);
std::optional<Dtype> dtype_by_name(std::string_view type);

/// A name from a trace, as one line of ASCII that is short enough to show.
std::string shown_name(std::string_view name);

}  // namespace stepsim
