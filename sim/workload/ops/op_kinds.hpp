#pragma once

#include <string_view>
#include <vector>

#include "sim/kernel/kernel.hpp"
#include "sim/scenario/op_spec.hpp"

namespace stepsim {

enum class OpFamily : std::uint8_t { kernel, host, load, copy, save, collective, drain };

/// What an `op` of an op list is, and which keys it takes.
struct OpDefinition {
  std::string_view name;
  OpFamily family;
  std::vector<std::string_view> required;
  std::vector<std::string_view> optional;
  Kernel (*shape)(const OpSpec&) = nullptr;  ///< For kernels and host work.
  Collective collective = Collective::barrier;
};

const std::vector<OpDefinition>& op_definitions();

/// Throws if the entry lacks a key that its op needs, or has one that would have no effect.
const OpDefinition& checked_definition(const OpSpec& entry);

/// The entry's kernel, with the keys that all kernels share applied.
Kernel kernel_of(const OpSpec& entry, const OpDefinition& definition);

/// Throws if the pattern is one that no hardware has.
void check_sparsity(const SparsitySpec& sparsity);

}  // namespace stepsim
