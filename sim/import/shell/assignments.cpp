#include "sim/import/shell/assignments.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/shell/arithmetic.hpp"
#include "sim/import/shell/tokens.hpp"

namespace stepsim {
namespace {

std::string name_at(std::string_view word) {
  return begins_with_digit(word) ? "" : std::string(word.substr(0, name_length(word)));
}

/// Between the brackets of `NAME[subscript]`.
std::string_view subscript_of(std::string_view word) {
  word.remove_prefix(name_length(word));
  return word.starts_with('[') ? word.substr(1, word.find(']') - 1) : std::string_view();
}

void assign_array(const std::string& name, std::string_view items, bool appends, ShellExpander& expander) {
  const ShellVariable* old = expander.variables().find(name);
  ShellVariable array = old != nullptr ? *old : ShellVariable();
  if (array.is_readonly) return;
  if (!appends) array = {.is_associative = array.is_associative};
  for (const ShellToken& item : shell_tokens(items, {nullptr, expander.line()})) {
    if (item.is_operator) continue;
    const std::size_t sign = item.text.starts_with('[') ? item.text.find("]=") : std::string::npos;
    if (sign != std::string::npos) {
      array.items[expander.key(name, item.text.substr(1, sign - 1))] = expander.text(item.text.substr(sign + 2));
      continue;
    }
    if (lists_more(item.text)) array.doubt = expander.line();
    for (std::string& field : expander.fields({&item.text, 1})) {
      // It may stand for any number of items.
      if (array.doubt == 0 && !item.text.starts_with('"')) array.doubt = doubt_in(field);
      array.append(std::move(field));
    }
  }
  if (array.items.size() > 10'000) throw InputError({}, "this array is over the limit of 10,000 items");
  expander.variables().named[name] = std::move(array);
}

void declare_one(const std::string& written, std::string_view options, ShellExpander& expander,
                 ShadowedVariables* locals) {
  ShellVariables& variables = expander.variables();
  // As in `export "$NAME=1"`, where the name is known only once it is expanded.
  const bool is_plain = !assigned_name(written).empty();
  const std::string word = is_plain ? written : expander.text(written);
  const std::string name = name_at(word);
  if (name.empty() || (assigned_name(word).empty() && doubt_in(word) > 0)) {
    if (doubt_in(word) > 0) variables.forget_all(doubt_in(word));
    return;
  }
  const bool has_value = !assigned_name(word).empty();
  if (locals != nullptr && !locals->contains(name)) {
    shadow(name, variables, *locals);
    if (!has_value) variables.named.erase(name);
  }
  if (contains(options, "i")) variables.named[name].is_integer = true;
  if (contains(options, "A")) variables.named[name].is_associative = true;
  if (has_value)
    assign(is_plain ? word : word.substr(0, word.find('=') + 1) + "'" + word.substr(word.find('=') + 1) + "'",
           expander);
  // Names for other variables and changes of case are not followed, so such a variable stays in doubt.
  const bool is_lost = options.find_first_of("nlu") != std::string_view::npos;
  for (const std::string& lost : {contains(options, "n") ? name_at(variables.get(name)) : "", name}) {
    if (!is_lost || lost.empty()) continue;
    variables.forget(lost, expander.line());
    variables.named[lost].is_readonly = true;
  }
  if (contains(options, "r")) variables.named[name].is_readonly = true;
}

void unset(const std::string& word, ShellExpander& expander) {
  ShellVariables& variables = expander.variables();
  if (doubt_in(word) > 0) return variables.forget_all(doubt_in(word));
  const auto variable = variables.named.find(name_at(word));
  if (variable == variables.named.end() || variable->second.is_readonly) return;
  if (subscript_of(word).empty()) {
    variable->second = {};
  } else if (const std::string key = expander.key(variable->first, subscript_of(word)); doubt_in(key) > 0) {
    variables.forget(variable->first, doubt_in(key));
  } else {
    variable->second.items.erase(key);
  }
}

void shift_arguments(const std::string& count, ShellExpander& expander) {
  ShellVariable& arguments = expander.variables().named["@"];
  const std::optional<int> dropped = small_integer(count);
  if (!dropped || arguments.doubt > 0) return expander.variables().forget("@", expander.line());
  if (*dropped > count_of(arguments.items)) return;
  int place = 0;
  for (auto& [key, item] : std::exchange(arguments.items, {})) {
    if (place++ >= *dropped) arguments.append(std::move(item));
  }
}

void set_arguments(std::span<const std::string> fields, ShellVariables& variables) {
  if (fields.empty() || (fields.front() != "--" && fields.front().find_first_of("-+") == 0)) return;
  ShellVariable& arguments = variables.named["@"] = {};
  for (const std::string& field : fields.subspan(fields.front() == "--" ? 1 : 0)) {
    arguments.doubt = std::max(arguments.doubt, doubt_in(field));
    arguments.append(field);
  }
}

/// Every field that could be a variable is taken for one, and so are those that such commands set by default.
void read_from_outside(std::vector<std::string> fields, std::string_view command, ShellExpander& expander) {
  const auto asks_for_array = [](const std::string& field) { return field.starts_with('-') && field.ends_with('a'); };
  const bool fills_array = is_one_of(command, {"mapfile", "readarray"}) || std::ranges::any_of(fields, asks_for_array);
  const std::string unknown = unknown_value(expander.line());
  fields.insert(fields.end(), {"REPLY", "MAPFILE", "OPTARG"});
  for (const std::string& field : fields) {
    const std::string name = name_at(field);
    if (!name.empty() && (name == field || !subscript_of(field).empty()))
      expander.variables().set(name, unknown, fills_array || name != field ? unknown : "0");
  }
}

}  // namespace

void shadow(const std::string& name, const ShellVariables& variables, ShadowedVariables& shadowed) {
  const ShellVariable* old = variables.find(name);
  shadowed.try_emplace(name, old != nullptr ? std::optional(*old) : std::nullopt);
}

void restore(const ShadowedVariables& shadowed, ShellVariables& variables) {
  for (const auto& [name, old] : shadowed) {
    variables.named.erase(name);
    if (old) variables.named[name] = *old;
  }
}

std::string assigned_name(std::string_view word) {
  std::string name = name_at(word);
  const std::string_view subscript = subscript_of(word);
  word.remove_prefix(std::min(word.size(), name.size() + (subscript.empty() ? 0 : subscript.size() + 2)));
  return word.starts_with('=') || word.starts_with("+=") ? name : "";
}

void assign(std::string_view word, ShellExpander& expander) {
  ShellVariables& variables = expander.variables();
  const std::string name = name_at(word);
  const std::string_view subscript = subscript_of(word);
  const std::size_t sign = word.find('=', name.size() + subscript.size());
  const bool appends = word[sign - 1] == '+';
  const std::string_view written = word.substr(sign + 1);
  if (written.starts_with('(') && written.ends_with(')'))
    return assign_array(name, written.substr(1, written.size() - 2), appends, expander);
  const std::string key = subscript.empty() ? "0" : expander.key(name, subscript);
  std::string value = expander.text(written);
  // What is appended to a variable of the environment is all of it.
  std::string old = appends ? variables.get(name, key) : "";
  if (old == unset_value(name)) old.clear();
  if (const ShellVariable* variable = variables.find(name); variable != nullptr && variable->is_integer)
    return variables.set(name, evaluate_arithmetic(old + "+(" + value + ")", variables, expander.line()), key);
  variables.set(name, old + value, key);
}

void declare(std::span<const std::string> words, ShellExpander& expander, ShadowedVariables* locals) {
  std::string options = words.front() == "readonly" ? "r" : "";
  const bool is_export = words.front() == "export";
  for (const std::string& word : words.subspan(1)) {
    if (word.starts_with('-')) {
      if (!is_export) options += word;
    } else if (options.find_first_of("fFp") == std::string::npos) {
      const bool is_global = is_export || words.front() == "readonly" || contains(options, "g");
      declare_one(word, options, expander, is_global ? nullptr : locals);
    }
  }
}

bool change_variables(std::span<const std::string> words, ShellExpander& expander) {
  const std::string& command = words.front();
  const bool prints_to_variable = command == "printf" && words.size() > 2 && words[1] == "-v";
  if (!prints_to_variable && !is_one_of(command, {"unset", "shift", "set", "read", "mapfile", "readarray", "getopts"}))
    return false;
  const auto redirection = std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('<'); });
  std::vector<std::string> fields =
      expander.fields(prints_to_variable ? words.subspan(2, 1) : std::span(words.begin() + 1, redirection), true);
  if (command == "unset") {
    for (const std::string& field : fields) unset(field, expander);
  } else if (command == "shift") {
    shift_arguments(fields.empty() ? "1" : fields.front(), expander);
  } else if (command == "set") {
    set_arguments(fields, expander.variables());
  } else {
    read_from_outside(std::move(fields), command, expander);
  }
  return true;
}

}  // namespace stepsim
