#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/files/inputs.hpp"
#include "sim/import/import_file.hpp"

namespace stepsim {

/// What a file cannot say. Each is empty unless the user gave it; `import_flags()` explains them.
struct ImportOptions {
  std::string device;
  std::string node;
  std::string network;
  std::string nodes;
  std::string collective;
  std::string model;
  std::string without;
  InputFiles inputs;  ///< Gets the files that the import reads.
};

struct ImportRequest {
  /// What the user named: `file` itself, or the folder that holds it.
  std::filesystem::path path;
  /// The file that was recognised.
  const ImportFile& file;
  /// Where the text will go, which the paths in it are relative to. Empty for standard output.
  std::filesystem::path output;
  ImportOptions options;
};

struct Imported {
  struct Fact {
    std::string name;
    std::int64_t value = 0;
  };
  struct SideFile {
    std::string ending;  ///< In place of the output's: `.kernels.csv` turns `job.yaml` into `job.kernels.csv`.
    std::string description;
    std::string text;
  };

  std::string_view kind;  ///< The importer's name. `import_any` fills it in.
  std::string text;       ///< YAML or CSV.
  std::string summary;    ///< What was found, as a phrase: "8 GPUs and 4 NICs on 2 sockets".
  std::string next;       ///< How to use the output, with `FILE` for its path.
  std::vector<Fact> facts;
  std::vector<SideFile> side_files;
  /// What the file does not say, and what was taken in its place. Whatever looks wrong is a warning instead.
  std::vector<std::string> assumptions;
  Warnings warnings;

  /// Keeps each assumption once.
  void assume(std::string assumption);
};

struct Importer {
  std::string_view name;
  std::string_view description;  ///< As it would follow "this is": "an NCCL topology file".
  std::string_view flags;        ///< Those that it follows, separated by spaces. Any other is refused.
  /// Must not throw for text of another kind. A damaged file of its own kind counts, so that it gets a message.
  bool (*recognises)(const ImportFile&);
  Imported (*convert)(const ImportRequest&);
  bool takes_folder = false;
};

struct ImportFlag {
  std::string_view name;
  std::string ImportOptions::* target;
  std::string_view help;
};

std::span<const Importer> importers();
std::span<const ImportFlag> import_flags();

/// Each importer's name and description, after a newline.
std::string list_importers(bool only_for_folders = false);

/// Recognises a file, or a folder by the first of its files that is known, and converts it. A `kind` that is not
/// empty names the importer.
Imported import_any(const std::filesystem::path& path, const std::filesystem::path& output,
                    const ImportOptions& options, std::string_view kind = {});
Imported import_any(const ImportFile& file, const ImportOptions& options = {}, std::string_view kind = {});

/// One object with the kind, the facts, the assumptions and the warnings; with no `files` written, also the text.
std::string to_json(const Imported& imported, const std::vector<std::string>& files);

}  // namespace stepsim
