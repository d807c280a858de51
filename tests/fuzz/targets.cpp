#include "tests/fuzz/targets.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "sim/core/units.hpp"
#include "sim/io/files.hpp"
#include "sim/io/import/importer.hpp"
#include "sim/io/scenario/entry.hpp"
#include "sim/io/scenario/load.hpp"
#include "sim/io/trace/read_trace.hpp"
#include "sim/study/calibration/measurements.hpp"
#include "sim/system/system.hpp"

namespace stepsim::test {
namespace {

/// For the parsers that take a path.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& bytes) { std::ofstream(path_, std::ios::binary) << bytes; }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  [[nodiscard]] std::string path() const { return path_.string(); }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / fmt::format("stepsim-fuzz-{}", ::getpid());
};

/// What stepsim wrote itself, it must be able to read.
void must_load(const std::string& text, const std::function<void()>& load) {
  try {
    load();
  } catch (const InputError& refusal) {
    throw std::logic_error(fmt::format("{}\nin\n{}", refusal.what(), text));
  }
}

void parse_scenario(const std::string& bytes) {
  read_scenario(parse_yaml(as_utf8(bytes), {"fuzz.yaml", ""}), "fuzz");
}

/// One on each line.
void parse_settings(const std::string& bytes) {
  Overrides overrides;
  for (const std::string_view line : split(trimmed(bytes), '\n')) overrides.settings.emplace_back(line);
  constexpr auto scenario =
      "system: {devices: {gpu: {count: 2}}}\nworkload: {ops: [{name: a, op: kernel, time: 1 ms}]}";
  read_scenario(parse_yaml(scenario, {"fuzz.yaml", ""}), "fuzz", overrides);
}

/// The first byte picks the dimension.
void parse_units(const std::string& bytes) {
  if (bytes.empty()) return;
  const auto dimension = static_cast<Dimension>(static_cast<unsigned char>(bytes.front()) % 6);
  const double value = parse_quantity(std::string_view(bytes).substr(1), dimension);
  if (!std::isfinite(value) || format_quantity(value, dimension).empty())
    throw std::logic_error("a quantity is not a finite number");
}

void parse_flows(const std::string& bytes) {
  const ScratchFile file(bytes);
  read_scenario(parse_yaml(fmt::format("system: {{}}\nworkload: {{flows: '{}'}}", file.path()), {"fuzz.yaml", ""}),
                "fuzz");
}

void parse_measurements(const std::string& bytes) {
  read_measurements(ScratchFile(bytes).path());
}

void parse_calibration(const std::string& bytes) {
  const ScratchFile file(bytes);
  load_calibration({file.path(), {}}, Calibration());
}

void parse_any_trace(const std::string& bytes) {
  parse_trace("fuzz", bytes);
}

void parse_import(const Importer& importer, const std::string& bytes) {
  const ImportFile file("fuzz", bytes);
  importer.recognises(file);
  const Imported imported = import_any(file, {}, importer.name);
  if (importer.name == "nccl-tests")
    return must_load(imported.text, [&] { read_measurements(ScratchFile(imported.text).path()); });
  must_load(imported.text, [&] {
    const Description description = load_description(ScratchFile(imported.text).path());
    if (description.system && find_named(imported.facts, "gpus") != nullptr) const System system(*description.system);
  });
}

}  // namespace

bool FuzzTarget::accepts(const std::string& bytes) const {
  try {
    parse(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = [] {
    std::vector<FuzzTarget> all{{"scenario", parse_scenario},
                                {"settings", parse_settings},
                                {"units", parse_units},
                                {"flows", parse_flows},
                                {"measurements", parse_measurements},
                                {"calibration", parse_calibration},
                                {"pytorch-trace", parse_any_trace},
                                {"chakra", parse_any_trace}};
    for (const Importer& importer : importers()) {
      if (find_named(all, importer.name) == nullptr)
        all.push_back(
            {std::string(importer.name), [&importer](const std::string& bytes) { parse_import(importer, bytes); }});
    }
    return all;
  }();
  return targets;
}

}  // namespace stepsim::test
