#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "sim/core/error.hpp"
#include "sim/scenario/trace.hpp"

namespace stepsim {

/// A PyTorch profiler trace or a Chakra trace, plain or gzipped, or a folder with one for each rank. `blame` is where
/// the path was given.
Trace read_trace(const std::filesystem::path& path, const Position& blame);

/// The same, but the last one is kept for as long as its files stay as they are.
std::shared_ptr<const Trace> shared_trace(const std::filesystem::path& path, const Position& blame);

/// One rank's trace in memory, not gzipped.
Trace parse_trace(const std::string& name, std::string_view bytes);

}  // namespace stepsim
