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

/// Throws if there is no such op.
const OpDefinition& definition_of(const OpSpec& entry);

/// The entry's kernel, with the keys that all kernels share applied.
Kernel kernel_of(const OpSpec& entry, const OpDefinition& definition);

}  // namespace stepsim
