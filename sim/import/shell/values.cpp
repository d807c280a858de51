#include "sim/import/shell/values.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/files/words.hpp"

namespace stepsim {
namespace {

constexpr char doubt_begin = '\x01';
constexpr char doubt_end = '\x02';

std::string without_spans(std::string_view text, char begin, char end) {
  std::string rest;
  bool is_inside = false;
  for (const char letter : text) {
    if (letter != begin && !is_inside) rest += letter;
    is_inside = letter == begin || (is_inside && letter != end);
  }
  return rest;
}

std::string in_doubt(std::string_view word, int line) {
  return doubt_in(word) > 0 ? std::string(word) : fmt::format("{}{}{}{}", word, doubt_begin, line, doubt_end);
}

/// The words before the first flag, and then each flag with the words after it.
std::vector<Words> flags_with_values(std::string_view text) {
  std::vector<Words> groups(1);
  for (const std::string_view word : words_of(text)) {
    if (word.starts_with("--")) groups.emplace_back();
    groups.back().push_back(word);
  }
  return groups;
}

ShellVariable either_variable(ShellVariable one, const ShellVariable& other, int line) {
  const auto is_plain = [](const ShellVariable& variable) {
    return variable.items.empty() || (variable.items.size() == 1 && variable.items.contains("0"));
  };
  if (!is_plain(one) || !is_plain(other) || other.doubt > 0) one.doubt = line;
  const std::string value = either_value(one.joined(), other.joined(), line);
  one.items = {{"0", value}};
  return one;
}

}  // namespace

bool is_mark(char letter) {
  return letter >= doubt_begin && letter <= unset_end;
}

std::string unknown_value(int line, std::string_view name) {
  return in_doubt(fmt::format("${}", name), line);
}

std::string unset_value(std::string_view name) {
  return fmt::format("{}${}{}", unset_begin, name, unset_end);
}

std::string either_value(std::string_view one, std::string_view other, int line) {
  if (value_of(one) == value_of(other)) return std::string(one);
  const std::vector<Words> first = flags_with_values(one);
  const std::vector<Words> second = flags_with_values(other);
  const std::set<Words> in_first(first.begin(), first.end());
  const std::set<Words> in_second(second.begin(), second.end());
  std::vector<std::string> words;
  const auto add = [&](const Words& group) {
    const bool is_shared = in_first.contains(group) && in_second.contains(group);
    for (const std::string_view word : group) words.push_back(is_shared ? std::string(word) : in_doubt(word, line));
  };
  add(first.front());
  if (second.front() != first.front()) add(second.front());
  // Two values for one place stay one word.
  if (words.size() == 2 && first.front().size() == 1) words = {words[0] + ',' + words[1]};
  std::for_each(first.begin() + 1, first.end(), add);
  std::for_each(second.begin() + 1, second.end(), [&](const Words& group) {
    if (!in_first.contains(group)) add(group);
  });
  return fmt::format("{}{}{}", one.starts_with(' ') || other.starts_with(' ') ? " " : "", fmt::join(words, " "),
                     one.ends_with(' ') || other.ends_with(' ') ? " " : "");
}

int doubt_in(std::string_view text) {
  const std::size_t at = text.find(doubt_begin);
  if (at == std::string_view::npos) return 0;
  return small_integer(text.substr(at + 1, text.find(doubt_end, at) - at - 1)).value_or(1);
}

std::string value_of(std::string_view text) {
  return without_spans(text, unset_begin, unset_end);
}

std::string shown_value(std::string_view text) {
  std::string shown = without_spans(text, doubt_begin, doubt_end);
  std::erase_if(shown, is_mark);
  return shown;
}

void ShellVariable::append(std::string item) {
  const int next = items.empty() ? 0 : small_integer(items.rbegin()->first).value_or(0) + 1;
  items[std::to_string(next)] = std::move(item);
}

std::string ShellVariable::joined(char separator) const {
  std::string text;
  for (const auto& [key, item] : items) text += item + separator;
  if (!text.empty()) text.pop_back();
  return text;
}

const ShellVariable* ShellVariables::find(std::string_view name) const {
  const auto found = named.find(name);
  return found == named.end() ? nullptr : &found->second;
}

std::string ShellVariables::get(std::string_view name, const std::string& key) const {
  const ShellVariable* variable = find(name);
  if (doubt_in(key) > 0) return unknown_value(doubt_in(key));
  if (variable == nullptr) return doubt > 0 ? unknown_value(doubt, name) : unset_value(name);
  if (variable->doubt > 0)
    return key == "0" ? either_value(variable->joined(), "", variable->doubt) : unknown_value(variable->doubt);
  const auto item = variable->items.find(key);
  return item == variable->items.end() ? unset_value(name) : item->second;
}

void ShellVariables::set(const std::string& name, std::string value, const std::string& key) {
  ShellVariable& variable = named[name];
  if (variable.is_readonly) return;
  if (const int line = std::max(doubt_in(key), variable.doubt); line > 0) {
    variable.items = {{"0", either_value(variable.joined(), value, line)}};
    variable.doubt = line;
  } else {
    variable.items[key] = std::move(value);
  }
}

void ShellVariables::forget(const std::string& name, int line) {
  ShellVariable& variable = named[name];
  if (!variable.is_readonly) variable = either_variable(variable, {{{"0", unknown_value(line)}}}, line);
}

void ShellVariables::forget_all(int line) {
  for (const auto& [name, variable] : named) {
    if (name != "@" && !name.starts_with("SLURM_")) forget(name, line);
  }
  doubt = line;
}

void ShellVariables::join(const ShellVariables& other, int line) {
  const auto when_absent = [](const ShellVariables& in, const std::string& name) {
    return in.doubt > 0 ? ShellVariable{{{"0", in.get(name)}}} : ShellVariable();
  };
  for (const auto& [name, variable] : other.named) named.try_emplace(name, when_absent(*this, name));
  for (auto& [name, variable] : named) {
    const ShellVariable* theirs = other.find(name);
    if (theirs == nullptr || *theirs != variable)
      variable = either_variable(variable, theirs != nullptr ? *theirs : when_absent(other, name), line);
  }
  doubt = std::max(doubt, other.doubt);
}

}  // namespace stepsim
