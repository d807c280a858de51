#include "sim/import/shell/expansion.hpp"

#include <algorithm>
#include <cctype>

#include <fnmatch.h>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/import_file.hpp"
#include "sim/import/shell/arithmetic.hpp"
#include "sim/import/shell/tokens.hpp"

namespace stepsim {
namespace {

constexpr char field_end = '\x03';
constexpr std::size_t longest_word = 1 << 16;

/// Of `$NAME`, `$1`, `${...}`, `$(...)`, `$[...]` or a command in backticks.
std::size_t substitution_length(std::string_view text) {
  if (text.front() == '`') return end_of_group(text, 0);
  if (text.starts_with("$(") || text.starts_with("${")) return end_of_group(text, 1);
  if (text.starts_with("$[")) return std::min(text.size() - 1, text.find(']')) + 1;
  const bool is_special = text.size() > 1 && contains("0123456789@*#?$!", text.substr(1, 1));
  return is_special ? 2 : 1 + name_length(text.substr(1));
}

std::string escaped(std::string_view text) {
  std::string pattern;
  for (const char letter : text)
    pattern += contains("*?[\\", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
  return pattern;
}

/// One that opens, or that closes the open `quote`.
bool is_quote_at(std::string_view word, char quote) {
  if (quote != 0) return word.front() == (quote == '"' ? '"' : '\'');
  return word.front() == '"' || word.front() == '\'' || word.starts_with("$'");
}

/// What a backslash and the letter after it stand for.
std::string_view after_backslash(std::string_view pair, char quote) {
  if (pair == "\\\n") return "";
  if (quote == '$' && is_one_of(pair, {"\\n", "\\t"})) return pair == "\\n" ? "\n" : "\t";
  // Flags in quotes often have a space after the backslash that continues their line.
  const bool stays = quote == '"' && pair.size() == 2 && !contains("$`\"\\ \t", pair.substr(1));
  return stays ? pair : pair.substr(1);
}

/// `${NAME#pattern}` and its kin.
std::string without_end(const std::string& value, const std::string& pattern, bool at_front, bool longest) {
  for (std::size_t turn = 0; turn <= value.size(); ++turn) {
    const std::size_t cut = longest ? value.size() - turn : turn;
    if (matches_pattern(at_front ? value.substr(0, cut) : value.substr(value.size() - cut), pattern))
      return at_front ? value.substr(cut) : value.substr(0, value.size() - cut);
  }
  return value;
}

}  // namespace

std::string ShellExpander::text(std::string_view word) {
  std::string whole = expand(word);
  std::ranges::replace(whole, field_end, ' ');
  return whole;
}

std::string ShellExpander::pattern(std::string_view word) {
  std::string whole = value_of(expand(word, true));
  std::ranges::replace(whole, field_end, ' ');
  return whole;
}

std::vector<std::string> ShellExpander::fields(std::span<const std::string> words, bool drops_unset) {
  std::vector<std::string> list;
  for (const std::string& word : words) {
    const std::string whole = expand(word);
    const bool stays_if_empty = word.find_first_of("\"'") != std::string::npos && !contains(word, "@");
    const std::vector<std::string_view> pieces = split(whole, field_end);
    for (const std::string_view field : pieces) {
      const bool is_empty = drops_unset ? value_of(field).empty() : field.empty();
      if (!is_empty || (stays_if_empty && pieces.size() == 1)) list.emplace_back(field);
    }
  }
  return list;
}

std::string ShellExpander::arithmetic(std::string_view expression) {
  return evaluate_arithmetic(text(expression), variables_, line_);
}

std::string ShellExpander::key(std::string_view array, std::string_view subscript) {
  const ShellVariable* variable = variables_.find(array);
  if (variable != nullptr && variable->is_associative) return value_of(text(subscript));
  std::string index = arithmetic(subscript);
  if (!index.starts_with('-') || variable == nullptr) return index;
  return std::to_string(count_of(variable->items) - small_integer(index.substr(1)).value_or(0));
}

std::string ShellExpander::split_up(std::string text) const {
  const std::string separators = variables_.find("IFS") != nullptr ? value_of(variables_.get("IFS")) : "";
  const bool is_usual = separators.empty() || doubt_in(separators) > 0;
  std::ranges::replace_if(
      text, [&](char letter) { return is_usual ? is_blank(letter) : contains(separators, {&letter, 1}); }, field_end);
  return text;
}

/// One letter, one escape or one substitution.
std::string ShellExpander::take_piece(std::string_view& word, char quote) {
  const auto take = [&](std::size_t length) {
    const std::string_view taken = word.substr(0, length);
    word.remove_prefix(taken.size());
    return taken;
  };
  const char letter = word.front();
  if (letter == '\\' && quote != '\'') return std::string(after_backslash(take(2), quote));
  if (letter == unset_begin) return std::string(take(std::min(word.size() - 1, word.find(unset_end)) + 1));
  if ((letter != '$' && letter != '`') || quote == '\'' || quote == '$') return std::string(take(1));
  const std::size_t length = substitution_length(word);
  const std::string_view whole = take(length);
  const std::string value = length == std::string_view::npos ? unknown_value(line_) : substitute(whole);
  return quote == 0 ? split_up(value) : value;
}

std::string ShellExpander::expand(std::string_view word, bool escapes_quoted) {
  check_nesting(++depth_);
  std::string whole;
  char quote = 0;  // `$` stands for `$'`.
  while (!word.empty()) {
    const char letter = word.front();
    if (is_quote_at(word, quote)) {
      word.remove_prefix(letter == '$' ? 2 : 1);
      quote = quote == 0 ? letter : '\0';
      continue;
    }
    const std::string piece = take_piece(word, quote);
    whole += escapes_quoted && (quote != 0 || letter == '\\') ? escaped(piece) : piece;
    if (whole.size() > longest_word) throw InputError({}, "this expands to over the limit of 64 KiB");
  }
  if (whole.size() > budget_) throw InputError({}, "the script expands to over the limit of 16 MiB");
  budget_ -= whole.size();
  --depth_;
  return whole;
}

std::string ShellExpander::substitute(std::string_view whole) {
  const auto inside = [&](std::size_t start) { return whole.substr(start, whole.size() - start - 1); };
  if (whole.size() == 1) return std::string(whole);
  if (whole.starts_with("${")) return parameter(inside(2));
  if (whole.starts_with("$((") || whole.starts_with("$[")) return arithmetic(inside(2));
  if (whole.starts_with("$(") || whole.starts_with('`'))
    return output_of(trimmed(inside(whole.front() == '`' ? 1 : 2)));
  return parameter(whole.substr(1));
}

/// No command is run, but `expr` and `echo ... | bc` compute with whole numbers as bash does.
std::string ShellExpander::output_of(std::string_view command) {
  const std::size_t pipe = command.rfind('|');
  const bool is_bc =
      command.starts_with("echo ") && pipe != std::string_view::npos && trimmed(command.substr(pipe + 1)) == "bc";
  if (!is_bc && !command.starts_with("expr ")) return unknown_value(line_);
  std::string sum = text(command.substr(5, is_bc ? pipe - 5 : std::string_view::npos));
  std::erase(sum, '\\');
  if (std::ranges::none_of(sum, is_mark) && sum.find_first_not_of("0123456789+-*/%() ") != std::string::npos)
    return unknown_value(line_);
  return evaluate_arithmetic(sum, variables_, line_);
}

std::string ShellExpander::value_named(std::string_view name, std::string_view subscript) {
  const bool is_argument = begins_with_digit(name) || is_one_of(name, {"@", "*", "#"});
  const ShellVariable* variable = variables_.find(is_argument ? "@" : name);
  if (name == "#") return variable->doubt > 0 ? unknown_value(variable->doubt) : std::to_string(variable->items.size());
  if (is_one_of(is_argument ? name : subscript, {"@", "*"}))
    return variable == nullptr ? variables_.get(name)
                               : variable->joined(name == "@" || subscript == "@" ? field_end : ' ');
  if (!is_argument) {
    if (name_length(name) == 0 || name == "RANDOM") return unknown_value(line_);
    return variables_.get(name, subscript.empty() ? "0" : key(name, subscript));
  }
  const std::string value = variables_.get("@", std::to_string(small_integer(name).value_or(0) - 1));
  return value == unset_value("@") ? unset_value(name) : value;
}

/// What is between the braces of `${...}`.
std::string ShellExpander::parameter(std::string_view inside) {
  const char prefix = inside.size() > 1 && contains("#!", inside.substr(0, 1)) ? inside.front() : '\0';
  if (prefix != 0) inside.remove_prefix(1);
  std::string name(inside.substr(0, std::max<std::size_t>(1, name_length(inside))));
  inside.remove_prefix(name.size());
  std::string_view subscript;
  if (inside.starts_with('[')) {
    subscript = inside.substr(1, inside.find(']') - 1);
    inside.remove_prefix(std::min(inside.size(), subscript.size() + 2));
  }
  const bool is_all = is_one_of(subscript, {"@", "*"});
  std::string value = value_named(name, subscript);
  if (prefix != 0 && (doubt_in(value) > 0 || (prefix == '!' && is_all)))
    return unknown_value(doubt_in(value) > 0 ? doubt_in(value) : line_);
  if (prefix == '#') {
    const ShellVariable* array = variables_.find(name);
    if (array != nullptr && array->doubt > 0) return unknown_value(array->doubt);
    return std::to_string(is_all && array != nullptr ? array->items.size() : value_of(value).size());
  }
  if (prefix == '!') {
    name = value_of(value);
    value = name_length(name) == name.size() ? value_named(name, "") : unknown_value(line_);
  }
  if (inside.empty()) return value;
  const bool is_default = inside.substr(inside.starts_with(':') ? 1 : 0).find_first_of("-=+?") == 0;
  if (is_default && contains(inside.substr(0, 2), "=") && !subscript.empty()) variables_.forget(name, line_);
  return is_default ? with_default(value, name, inside) : edited(value, inside);
}

/// `${NAME:-word}`, and the same with `=`, `+` or `?`.
std::string ShellExpander::with_default(const std::string& value, std::string_view name, std::string_view operation) {
  const bool has_colon = operation.starts_with(':');
  const char sign = operation[has_colon ? 1 : 0];
  const std::string_view word = operation.substr(has_colon ? 2 : 1);
  const bool is_missing = has_colon ? value_of(value).empty() : value == unset_value(name);
  const bool may_be_missing =
      doubt_in(value) > 0 && std::ranges::all_of(words_of(value), [](auto part) { return doubt_in(part) > 0; });
  if (sign == '?') return value;
  if (sign == '+')
    return is_missing ? "" : (may_be_missing ? either_value(text(word), "", doubt_in(value)) : expand(word));
  if (!is_missing && !may_be_missing) return value;
  std::string chosen = is_missing ? text(word) : either_value(value, text(word), doubt_in(value));
  if (sign == '=') variables_.set(std::string(name), chosen);
  return chosen;
}

/// Trimming, changes of case and the replacement of plain text. Any other edit is in doubt.
std::string ShellExpander::edited(const std::string& value, std::string_view operation) {
  constexpr std::size_t longest_trimmed = 512;
  if (std::ranges::any_of(value, is_mark)) return doubt_in(value) > 0 ? unknown_value(doubt_in(value)) : value;
  const char sign = operation.front();
  const bool is_doubled = operation.size() > 1 && operation[1] == sign;
  const std::string_view rest = operation.substr(is_doubled ? 2 : 1);
  const std::string sought = pattern(sign == '/' ? rest.substr(0, rest.find('/')) : rest);
  std::string result = value;
  if (doubt_in(sought) > 0) return unknown_value(doubt_in(sought));
  if ((sign == '#' || sign == '%') && value.size() <= longest_trimmed)
    return without_end(value, sought, sign == '#', is_doubled);
  if (operation == ",,") return lower_case(value);
  if (operation == "^^") {
    for (char& letter : result) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return result;
  }
  if (sign != '/' || sought.empty() || sought.find_first_of("*?[\\#%") != std::string::npos)
    return unknown_value(line_);
  const std::string replacement = contains(rest, "/") ? text(rest.substr(rest.find('/') + 1)) : "";
  for (std::size_t at = result.find(sought); at != std::string::npos && result.size() <= longest_word;) {
    result.replace(at, sought.size(), replacement);
    at = is_doubled ? result.find(sought, at + replacement.size()) : std::string::npos;
  }
  return result;
}

bool lists_more(const std::string& word) {
  for (std::string_view rest = word; !rest.empty();) {
    const char letter = rest.front();
    if (contains("*?{", {&letter, 1})) return true;
    std::size_t length = 1;
    if (letter == '"' || letter == '\'') length = end_of_group(rest, 0);
    if (letter == '$' || letter == '`') length = substitution_length(rest);
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return false;
}

bool matches_pattern(const std::string& text, const std::string& pattern) {
  return std::ranges::count(pattern, '*') <= 3 && ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace stepsim
