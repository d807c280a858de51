#pragma once

#include "sim/import/hardware_names.hpp"
#include "sim/scenario/trace.hpp"

namespace stepsim {

/// The catalog's nearest to the GPU that a trace names. Null if there is none.
const GpuModel* gpu_model_of(const Trace& trace);

/// What the model expects of the trace's copies and collectives there. Unless the system states its `nodes`, it gets
/// as many as the ranks fill; they are spread evenly over them.
TracedSystem model_traced_system(const Trace& trace, SystemSpec spec);

}  // namespace stepsim
