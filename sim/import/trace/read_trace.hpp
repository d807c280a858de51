#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "sim/core/error.hpp"
#include "sim/files/inputs.hpp"
#include "sim/scenario/trace.hpp"

namespace stepsim {

/// A PyTorch profiler trace or a Chakra trace, plain or gzipped, or a folder with one for each rank. `blame` is where
/// the path was given.
Trace read_trace(const std::filesystem::path& path, const Position& blame);

/// The same, but only once for a whole command, since a large trace takes longer to read than to replay.
std::shared_ptr<const Trace> shared_trace(const std::filesystem::path& path, const Position& blame,
                                          const InputFiles& inputs);

/// One rank's trace in memory, not gzipped.
Trace parse_trace(const std::string& name, std::string_view bytes);

}  // namespace stepsim
