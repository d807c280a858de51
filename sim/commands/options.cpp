#include "sim/commands/options.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "sim/files/files.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

Subject Subject::with(const std::vector<std::string>& settings) const {
  Subject changed = *this;
  changed.overrides.settings.insert(changed.overrides.settings.end(), settings.begin(), settings.end());
  return changed;
}

Scenario Subject::load() const {
  return tree ? read_scenario(*tree, scenario, overrides) : load_scenario(scenario, overrides);
}

std::vector<std::string> Subject::command() const {
  std::vector<std::string> words{"stepsim run " + shell_quoted(scenario)};
  if (!overrides.variant.empty()) words.push_back("--variant " + shell_quoted(overrides.variant));
  if (!overrides.calibration.empty()) words.push_back("--calibration " + shell_quoted(overrides.calibration));
  for (const std::string& setting : overrides.settings) words.push_back(as_arguments({setting}));
  return words;
}

std::string study_file(const Output& output, const std::string& kind, const std::vector<std::string>& named,
                       const InputFiles& inputs) {
  const std::string name = std::filesystem::path(named.front()).stem().string();
  std::string file = output.path_or(fmt::format("{}-{}.h5", name, kind));
  if (file.empty()) return file;
  for (const std::string& input : named) inputs.note(input);
  check_writable(file, inputs);
  return file;
}

}  // namespace stepsim
