#pragma once

#include <filesystem>
#include <string>

// HDF5 notices little damage to a file, and never returns from some, so a checksum follows its data.

namespace stepsim {

/// The bytes of a file, followed by their checksum.
std::string sealed(std::string bytes);

/// A file without a seal passes: another program has changed it on purpose.
bool seal_is_broken(const std::filesystem::path& path);

}  // namespace stepsim
