#include "sim/config/keys/key_reference.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/config/keys/sections.hpp"

namespace stepsim {
namespace {

std::string link_to_section(const Form& form) {
  const std::string_view several = form.nesting == Form::Nesting::list ? "list of: " : "names, each with: ";
  std::string anchor = lower_case(form.section);
  std::ranges::replace(anchor, ' ', '-');
  return fmt::format("{}[{}](#{})", form.nesting == Form::Nesting::single ? "" : several, form.section, anchor);
}

std::string type_in_words(SectionReference::Key key) {
  if (key.form.list_depth-- > 0) return "list of: " + type_in_words(key);
  const Rule& rule = key.form.rule;
  switch (key.form.kind) {
    case Form::Kind::text:
      return rule.choices.empty() ? "text" : fmt::format("`{}`", fmt::join(rule.choices, "`, `"));
    case Form::Kind::name:
      return "name";
    case Form::Kind::indices:
      return "numbers, such as `0-3,8` or `[0, 1]`";
    case Form::Kind::flag:
      return "true or false";
    case Form::Kind::whole_number:
      return "whole number, " + range_in_words({rule.least.value_or(1), rule.most});
    case Form::Kind::number:
      return "number, " + range_in_words(rule);
    case Form::Kind::quantity:
      return fmt::format("{}{}", noun_for(key.form.dimension), rule.above_least ? ", " + range_in_words(rule) : "");
    case Form::Kind::section:
      return link_to_section(key.form);
    case Form::Kind::anything:
      break;
  }
  return key.type;
}

}  // namespace

std::deque<SectionReference> all_sections() {
  std::deque<SectionReference> sections;
  Keys::list(scenario_section, sections);
  return sections;
}

std::string key_reference() {
  const std::deque<SectionReference> sections = all_sections();
  std::string text =
      "# Keys\n\nEvery key of a scenario, as `stepsim list --keys` prints it. [Scenarios](scenarios.md) explains "
      "units, `use` and\n`--set`.\n";
  for (const SectionReference& section : sections) {
    text += fmt::format("\n## {}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", section.name);
    for (const SectionReference::Key& key : section.keys)
      text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, type_in_words(key), key.by_default, key.help);
  }
  return text;
}

std::vector<std::string> keys_of_section(std::string_view title) {
  const std::deque<SectionReference> sections = all_sections();
  std::vector<std::string> names = names_in(find_named(sections, title)->keys);
  names.erase(std::unique(names.begin(), names.end()), names.end());  // A key with two forms is listed twice.
  return names;
}

std::vector<std::string> homes_of_key(std::string_view key) {
  const std::deque<SectionReference> sections = all_sections();
  std::vector<std::string> homes;
  std::set<std::string_view> visited;
  std::deque<std::pair<const SectionReference*, std::string>> queue{{&sections.front(), ""}};
  for (; !queue.empty(); queue.pop_front()) {
    const auto& [section, path] = queue.front();
    if (find_named(section->keys, key) != nullptr) homes.push_back(path);
    for (const SectionReference::Key& inner : section->keys) {
      if (inner.form.kind != Form::Kind::section || !visited.insert(inner.form.section).second) continue;
      const std::string_view item = inner.form.nesting == Form::Nesting::single ? "" : ".NAME";
      queue.emplace_back(find_named(sections, inner.form.section),
                         fmt::format("{}{}{}{}", path, path.empty() ? "" : ".", inner.name, item));
    }
  }
  return homes;
}

}  // namespace stepsim
