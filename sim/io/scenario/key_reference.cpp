#include "sim/io/scenario/key_reference.hpp"

#include <fmt/format.h>

#include "sim/io/scenario/sections.hpp"

namespace stepsim {

std::string key_reference() {
  std::deque<SectionReference> sections;
  Keys::list(scenario_section, sections);
  std::string text =
      "# Keys\n\nEvery key of a scenario, as `stepsim list --keys` prints it. [Scenarios](scenarios.md) explains "
      "units, `use` and\n`--set`.\n";
  for (const SectionReference& section : sections) {
    text += fmt::format("\n## {}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", section.name);
    for (const SectionReference::Key& key : section.keys)
      text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, key.type, key.by_default, key.help);
  }
  return text;
}

}  // namespace stepsim
