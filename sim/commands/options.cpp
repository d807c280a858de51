#include "sim/commands/options.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "sim/config/yaml/inherit.hpp"
#include "sim/files/files.hpp"
#include "sim/study/study.hpp"

namespace stepsim {
namespace {

void add_keys_in(const Tree& value, const std::string& path, std::vector<std::string>& keys) {
  keys.push_back(path);
  for (const Tree::Entry& entry : value.entries) {
    if (!entry.value.is(Tree::Kind::null)) add_keys_in(entry.value, path + '.' + entry.name, keys);
  }
}

}  // namespace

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

std::string file_or_name_in(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::exists(input, ignored) ? input : input.substr(0, input.rfind(':'));
}

Subject subject_of(const std::string& input, const Overrides& overrides, const std::optional<Tree>& tree) {
  Subject subject{file_or_name_in(input), overrides, tree};
  if (subject.scenario == input) return subject;
  if (!overrides.variant.empty()) throw InputError({}, "'{}' names its own variant; leave out --variant", input);
  subject.overrides.variant = input.substr(subject.scenario.size() + 1);
  return subject;
}

std::vector<std::string> keys_set_by(const std::vector<std::string>& settings) {
  std::vector<std::string> keys;
  for (const std::string& setting : settings) {
    const std::string path(key_of_setting(setting));
    try {
      add_keys_in(parse_yaml(setting.substr(setting.find('=') + 1), {}, false), path, keys);
    } catch (const InputError&) {
      keys.push_back(path);  // Reading the scenario reports it.
    }
  }
  return keys;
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
