#pragma once

#include <filesystem>
#include <functional>
#include <string>

// The files that one command has read. A study reads its scenario again for each run, and must get the same text even
// from a pipe, or while the user edits it. And no output may replace an input.

namespace stepsim {

/// Starts the record, for the rest of the process. Without it, files are read afresh each time.
void keep_inputs();

/// What `read` gave when this path was first asked for.
std::string kept_text(const std::filesystem::path& path, const std::function<std::string()>& read);

/// For a file that is too large to keep.
void note_input(const std::filesystem::path& path);

/// For a file that the command is meant to update.
void release_input(const std::filesystem::path& path);

/// Throws if writing `output` would destroy `input`.
void check_differs(const std::filesystem::path& output, const std::filesystem::path& input);

/// The same for all that have been read.
void check_is_no_input(const std::filesystem::path& output);

}  // namespace stepsim
