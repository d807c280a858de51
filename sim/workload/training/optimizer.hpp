#pragma once

#include <optional>
#include <span>

#include "sim/workload/stage_writer.hpp"

namespace stepsim {

/// What one trainable parameter takes, under a framework's conventions.
struct StateSizes {
  explicit StateSizes(const TrainingSpec& spec);

  Bytes computed;  ///< The weight as layers use it, and as it is gathered.
  Bytes weight;
  Bytes gradient;
  Bytes reduced;  ///< The gradient on the wire.
  Bytes optimizer;
};

/// Where an `offload` key sends its data: `host` or a store.
std::optional<Place> offload_target(const System& system, const std::optional<Reference>& target);

/// Clips the gradients if the framework does, and updates the parameters that this rank `owns` of each layer.
void add_optimizer_step(const TrainingSpec& spec, std::span<const double> owns, StageWriter& writer);

}  // namespace stepsim
