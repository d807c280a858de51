#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.hpp"
#include "sim/files/inputs.hpp"

namespace stepsim {

/// A text file's content as UTF-8, as it was when `inputs` first saw it. `blame` is where the path was given.
std::string read_text(const std::filesystem::path& path, const Position& blame, std::size_t most_bytes,
                      const InputFiles& inputs = {});

/// The ordinary files of a folder that are not hidden, by name.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, const Position& place);

/// Throws unless a file could be written there with no harm to `inputs`, so that a long run does not end in vain.
void check_writable(const std::filesystem::path& path, const InputFiles& inputs);

/// Writes beside the file and then renames, so that a crash or a full disk leaves the older file as it was.
void write_atomically(const std::filesystem::path& path, std::string_view content, const InputFiles& inputs);

/// A path as the file at `position` means it.
std::filesystem::path resolve_path(std::string_view path, const Position& position);

/// The same file, named so that it is found from any folder.
std::filesystem::path from_any_folder(const std::filesystem::path& path);

}  // namespace stepsim
