#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sim/scenario/system_spec.hpp"

namespace stepsim {

struct Trace;
struct TracedSystem;

/// Where the traced job's batches came from.
enum class Loading : std::uint8_t { none, in_process, by_workers };

/// A trace to replay, and what is to be different. sim/config/keys/trace_keys.cpp explains each key.
struct TraceSpec {
  Places at;
  Reference file;  ///< The path that opens it.
  std::optional<SystemSpec> traced_on;
  std::optional<int> ranks;
  bool fills_system = false;  ///< `ranks: all`.
  double host_speed = 1;
  std::optional<int> workers;
  std::optional<int> traced_workers;

  // What `attach_trace` found in the file:
  std::shared_ptr<const Trace> recording;
  std::shared_ptr<const TracedSystem> traced_system;  ///< Null without `traced_on`.
  Loading loading = Loading::none;
};

}  // namespace stepsim
