#include "sim/import/importer.hpp"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "sim/core/names.hpp"
#include "sim/files/files.hpp"
#include "sim/import/importers.hpp"

namespace stepsim {
namespace {

/// The named one, or else the first that recognises the file. Null if none does.
const Importer* importer_of(const ImportFile& file, std::string_view kind, bool in_folder) {
  if (!kind.empty() && find_named(importers(), kind) == nullptr)
    throw InputError({}, "unknown --kind '{}'; {}", kind, suggest(kind, names_in(importers())));
  if (!kind.empty() && !in_folder) return find_named(importers(), kind);
  for (const Importer& importer : importers()) {
    const bool is_candidate = (!in_folder || importer.takes_folder) && (kind.empty() || importer.name == kind);
    if (is_candidate && importer.recognises(file)) return &importer;
  }
  return nullptr;
}

Imported convert(const Importer& importer, const ImportRequest& request) {
  const std::vector<std::string_view> followed = split(importer.flags, ' ');
  for (const ImportFlag& flag : import_flags()) {
    if (!(request.options.*flag.target).empty() && !is_among(flag.name, followed)) {
      throw InputError(request.file.position(), "--{} has no effect on {}; leave it out", flag.name,
                       importer.description);
    }
  }
  Imported imported = blaming(request.file.position(), [&] { return importer.convert(request); });
  imported.kind = importer.name;
  return imported;
}

Imported import_file(const ImportRequest& request, std::string_view kind) {
  const ImportFile& file = request.file;
  if (trimmed(file.start()).empty() && file.start().size() < ImportFile::start_bytes)
    throw InputError(file.position(), "the file is empty; check the command that was to write it");
  const Importer* importer = importer_of(file, kind, false);
  if (importer != nullptr) return convert(*importer, request);
  throw InputError(file.position(),
                   "this is no kind of file that can be imported, or its start is missing. --kind names one of these:" +
                       list_importers());
}

}  // namespace

void Imported::assume(std::string assumption) {
  if (!is_among(assumption, assumptions)) assumptions.push_back(std::move(assumption));
}

std::span<const Importer> importers() {
  // Those that go by a file's start come first, so that a large trace is never read as text.
  static const std::array table{
      profiler_trace_importer,  //
      chakra_trace_importer,    //
      hugging_face_importer,    //
      nccl_topology_importer,   //
      nccl_tests_importer,      //
      nvidia_smi_importer,      //
      torchtitan_importer,      //
      megatron_importer,
  };
  return table;
}

std::span<const ImportFlag> import_flags() {
  static constexpr auto table = std::to_array<ImportFlag>({
      {"device", &ImportOptions::device, "The GPU, by its catalog name, for a topology"},
      {"node", &ImportOptions::node, "The node that it ran on: a catalog name or a file"},
      {"network", &ImportOptions::network, "The link between nodes, such as ib-ndr"},
      {"nodes", &ImportOptions::nodes, "How many nodes there are"},
      {"collective", &ImportOptions::collective, "The operation, for a log that does not name it"},
      {"model", &ImportOptions::model, "A catalog name or a config.json, for a training job"},
      {"without", &ImportOptions::without, "Flags or keys of a training job to do without, with commas between"},
  });
  return table;
}

std::string list_importers(bool only_for_folders) {
  std::string list;
  for (const Importer& importer : importers()) {
    if (!only_for_folders || importer.takes_folder)
      list += fmt::format("\n  {:<18}{}", importer.name, importer.description);
  }
  return list;
}

Imported import_any(const std::filesystem::path& path, const std::filesystem::path& output,
                    const ImportOptions& options, std::string_view kind) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
    return import_file({path, ImportFile(path), output, options}, kind);
  const Position place = Position::of(path.string());
  std::vector<std::filesystem::path> members = files_in(path, place);
  // Trainers leave other JSON with a `model_type` beside it.
  std::ranges::stable_partition(members, [](const auto& member) { return member.filename() == "config.json"; });
  for (const std::filesystem::path& member : members) {
    options.inputs.note(member);
    const ImportFile file(member);
    if (const Importer* importer = importer_of(file, kind, true))
      return convert(*importer, {path, file, output, options});
  }
  throw InputError(place, "name one file, since this folder holds none of these:" + list_importers(true));
}

Imported import_any(const ImportFile& file, const ImportOptions& options, std::string_view kind) {
  return import_file({file.path(), file, {}, options}, kind);
}

std::string to_json(const Imported& imported, const std::vector<std::string>& files) {
  nlohmann::ordered_json object{{"kind", imported.kind}, {"summary", imported.summary}};
  for (const Imported::Fact& fact : imported.facts) object[fact.name] = fact.value;
  object["assumptions"] = imported.assumptions;
  object["warnings"] = imported.warnings.messages();
  object["files"] = files;
  if (files.empty()) object["text"] = imported.text;
  return object.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace stepsim
