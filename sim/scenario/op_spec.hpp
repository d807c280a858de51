#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/training_spec.hpp"

namespace stepsim {

enum class Access : std::uint8_t { coalesced, strided, random };
constexpr auto names_of(Access /*tag*/) {
  return spellings("coalesced", "strided", "random");
}

enum class Pass : std::uint8_t { forward, backward };
constexpr auto names_of(Pass /*tag*/) {
  return spellings("forward", "backward");
}

/// One entry of an op list. sim/config/keys/op_keys.cpp explains each field, and sim/workload/ops/op_kinds.cpp says
/// which of them each `op` takes.
struct OpSpec {
  Places at;
  std::string op;
  std::string name;
  std::optional<IndexList> ranks;
  std::string stream = "main";
  int repeat = 1;
  std::vector<Reference> after;

  Bytes bytes;
  Flops flops;
  std::optional<Seconds> time;
  std::optional<Bytes> working_set;
  std::optional<Dtype> dtype;
  double accesses = 1;
  double in_flight = 1;
  double occupancy = 1;
  Access access = Access::coalesced;
  int stride = 2;
  bool spill = false;
  bool zero_copy = false;

  double batch = 1;
  double m = 1;
  double n = 1;
  double k = 1;
  std::vector<int> tile;
  std::optional<Dtype> weight_dtype;
  SparsitySpec sparsity;
  bool cast = false;

  double seq = 1;
  double heads = 1;
  std::optional<double> kv_heads;
  double head_dim = 1;
  std::optional<double> window;
  bool causal = false;
  Pass pass = Pass::forward;
  std::optional<bool> prefill;

  double rows = 1;
  double cols = 1;
  int chain = 1;
  bool fused = false;

  Reference from;
  Reference to;
  double requests = 1;
  bool pinned = true;

  std::optional<std::string> algorithm;
  std::optional<IndexList> group;

  [[nodiscard]] Dtype element_type() const { return dtype.value_or(Dtype::bf16); }
};

}  // namespace stepsim
