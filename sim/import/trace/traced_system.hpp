#pragma once

#include "sim/config/gpu_models.hpp"
#include "sim/config/yaml/inherit.hpp"
#include "sim/scenario/trace.hpp"
#include "sim/scenario/trace_spec.hpp"

namespace stepsim {

/// The catalog's nearest to the GPU that a trace names. Null if there is none.
const GpuModel* gpu_model_of(const Trace& trace);

/// Reads the file that `spec` names, and works out what the model expects of its copies and collectives on `traced_on`.
/// That is by default the catalog's node for the trace's GPU, which is then added to `keys`, the trace's mapping.
void attach_trace(TraceSpec& spec, Tree& keys, Inheritance& inheritance);

}  // namespace stepsim
