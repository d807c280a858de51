#pragma once

#include "sim/import/importer.hpp"

// The rows of `importers()`. Each is defined in a file of its own.

namespace stepsim {

extern const Importer profiler_trace_importer;
extern const Importer chakra_trace_importer;
extern const Importer hugging_face_importer;
extern const Importer megatron_importer;
extern const Importer nccl_tests_importer;
extern const Importer nccl_topology_importer;
extern const Importer nvidia_smi_importer;
extern const Importer torchtitan_importer;

}  // namespace stepsim
