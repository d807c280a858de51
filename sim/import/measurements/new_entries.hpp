#pragma once

#include <filesystem>
#include <span>

#include "sim/import/measurements/measurements.hpp"

// Entries for the names in a table that the catalog lacks. Each starts as a copy of a relative.

namespace stepsim {

/// Frameworks start as `pytorch`.
Calibration new_frameworks(const Measurements& table, const Calibration& known, Warnings& warnings);

/// Also stores, and devices, whose peaks and bandwidth come from their fastest rows. Each file of `facts` may state
/// their sizes, in the columns `device,memory_bytes,cache_bytes,units`.
Calibration new_entries(std::span<const Measurements> tables, std::span<const std::filesystem::path> facts,
                        const Calibration& known, Warnings& warnings);

}  // namespace stepsim
