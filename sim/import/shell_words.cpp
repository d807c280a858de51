#include "sim/import/shell_words.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/import/words.hpp"

namespace stepsim {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_word = 1 << 16;

bool is_blank(char letter) {
  return std::isspace(static_cast<unsigned char>(letter)) != 0;
}

std::size_t name_length(std::string_view text) {
  const auto* end =
      std::ranges::find_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return end - text.begin();
}

bool opens_group(char letter) {
  return contains("'\"`({", std::string_view(&letter, 1));
}

/// Just past the quote or bracket that closes the one at `open`; `npos` if none does.
std::size_t end_of_group(std::string_view text, std::size_t open, int depth = 0) {
  check_nesting(depth);
  const char opener = text[open];
  const bool is_bracket = opener == '(' || opener == '{';
  const char closer = opener == '(' ? ')' : (opener == '{' ? '}' : opener);
  for (std::size_t at = open + 1; at < text.size();) {
    const char letter = text[at];
    const bool expands = text[at - 1] == '$' && (letter == '(' || letter == '{');
    if (letter == closer) return at + 1;
    if (opener != '\'' && letter == '\\') {
      at += 2;
    } else if (opener == '(' && letter == '#' && is_blank(text[at - 1])) {
      at = text.find('\n', at);
    } else if (is_bracket ? opens_group(letter) : (opener == '"' && expands)) {
      at = end_of_group(text, at, depth + 1);
    } else {
      ++at;
    }
  }
  return npos;
}

class CommandSplitter {
 public:
  explicit CommandSplitter(const ImportFile& file) : file_(file), text_(without_decoration(file.text())) {
    std::erase(text_, '\r');
  }

  std::vector<ShellCommand> split() {
    while (at_ < text_.size()) blaming(file_.position(line_, 1), [&] { step(); });
    if (trimmed(text_).ends_with('\\'))
      throw InputError(file_.position(line_, 1), "the command is cut short after a '\\'; copy all of it");
    end_command();
    return std::move(commands_);
  }

 private:
  void advance(std::size_t to, bool keep) {
    const std::string_view passed = std::string_view(text_).substr(at_, to - at_);
    if (keep && word_.empty() && command_.words.empty()) command_.line = line_;
    if (keep) word_ += passed;
    line_ += static_cast<int>(std::ranges::count(passed, '\n'));
    at_ += passed.size();
  }

  void end_word() {
    if (!word_.empty()) command_.words.push_back(std::exchange(word_, {}));
  }

  void end_command() {
    end_word();
    // The command after `&&` may be on the next line.
    if (command_.words.size() == 1 && is_one_of(command_.words.front(), {"&&", "||"})) return;
    if (!command_.words.empty()) take_function_name();
    if (command_.words.empty()) return;
    if (command_.words.front() != "{") command_.function.clear();
    commands_.push_back(std::exchange(command_, {}));
  }

  /// From `name() {`, `name () {` or `function name {`, where the brace may be on the next line.
  void take_function_name() {
    std::vector<std::string>& words = command_.words;
    const bool has_keyword = words.front() == "function";
    auto word = words.begin() + (has_keyword ? 1 : 0);
    std::string heading;
    while (word != words.end() && (heading.empty() || is_one_of(*word, {"()", "(){", "{"})) && !heading.ends_with('{'))
      heading += *word++;
    const std::string name = heading.substr(0, heading.find_first_of("({=$\"'"));
    const std::string rest = heading.substr(name.size());
    if (name.empty() || !(is_one_of(rest, {"()", "(){"}) || (has_keyword && is_one_of(rest, {"", "{"})))) return;
    command_.function = name;
    words.erase(words.begin(), word);
    if (rest.ends_with('{')) words.insert(words.begin(), "{");
  }

  void separate(std::string_view rest) {
    end_command();
    const bool is_double = rest.size() > 1 && rest[0] == rest[1] && rest[0] != '\n';
    advance(at_ + (is_double ? 2 : 1), is_double);
    end_word();
    if (rest.starts_with(";;")) end_command();
  }

  /// A here-document holds a configuration or a message, whose quotes need not match.
  void skip_document(std::string_view rest) {
    const std::string_view start = rest.substr(std::min(rest.size(), rest.find_first_not_of("<- '\"\\")));
    const std::string_view delimiter = start.substr(0, name_length(start));
    take_line(rest);
    while (!rest.empty() && trimmed(rest.substr(0, rest.find('\n'))) != delimiter) take_line(rest);
    advance(text_.size() - rest.size(), false);
    end_command();
  }

  void step() {
    const std::string_view rest = std::string_view(text_).substr(at_);
    const char letter = rest.front();
    const bool after_name = !word_.empty() && (word_.back() == '$' || (word_.back() == '=' && letter == '('));
    if (letter == '\\') {
      // People leave spaces after the backslash that continues a line.
      const std::size_t next = rest.find_first_not_of(" \t", 1);
      const bool continues = next != npos && rest[next] == '\n';
      advance(at_ + (continues ? next + 1 : 2), !continues);
    } else if (letter == '#' && word_.empty()) {
      advance(text_.find('\n', at_), false);
    } else if (rest.starts_with("<<") && !rest.starts_with("<<<") && !word_.ends_with('<')) {
      skip_document(rest);
    } else if (contains("\n;&|", rest.substr(0, 1))) {
      separate(rest);
    } else if (is_blank(letter)) {
      end_word();
      advance(at_ + 1, false);
    } else if (opens_group(letter) && (after_name || (letter != '(' && letter != '{'))) {
      const std::size_t end = end_of_group(text_, at_);
      if (end == npos)
        throw InputError({}, fmt::format("this {} is never closed, so the script may be cut short", letter));
      advance(end, true);
    } else {
      advance(at_ + 1, true);
    }
  }

  const ImportFile& file_;
  std::string text_;
  std::size_t at_ = 0;
  int line_ = 1;
  std::string word_;
  ShellCommand command_;
  std::vector<ShellCommand> commands_;
};

/// Whole numbers with + - * / % ** and brackets. NaN stands for what cannot be worked out.
class Arithmetic {
 public:
  Arithmetic(std::string text, const ShellVariables& variables) : text_(std::move(text)), variables_(variables) {
    std::erase_if(text_, is_blank);
    rest_ = text_;
  }

  std::optional<std::string> value() {
    const double result = sum(0);
    if (!rest_.empty() || !(std::abs(result) < 1e15)) return std::nullopt;
    return fmt::format("{}", static_cast<long long>(result));
  }

 private:
  bool take(std::string_view sign) {
    const bool found = rest_.starts_with(sign);
    if (found) rest_.remove_prefix(sign.size());
    return found;
  }

  double sum(int depth) {
    check_nesting(depth);
    double total = product(depth);
    while (rest_.starts_with('+') || rest_.starts_with('-')) total += product(depth);
    return total;
  }

  double product(int depth) {
    double total = power(depth);
    while (true) {
      if (take("*")) {
        total *= power(depth);
      } else if (take("/")) {
        total = std::trunc(total / power(depth));
      } else if (take("%")) {
        total = std::fmod(total, power(depth));
      } else {
        return total;
      }
    }
  }

  double power(int depth) {
    const double base = operand(depth);
    return take("**") ? std::pow(base, operand(depth)) : base;
  }

  double operand(int depth) {
    const double sign = !take("+") && take("-") ? -1 : 1;
    if (take("(")) {
      const double inside = sum(depth + 1);
      return take(")") ? sign * inside : NAN;
    }
    const std::string_view name = rest_.substr(0, name_length(rest_));
    rest_.remove_prefix(name.size());
    const auto variable = variables_.find(name);
    const bool is_variable = variable != variables_.end() && !begins_with_digit(name);
    return sign * parse_number(is_variable ? trimmed(variable->second) : name).value_or(NAN);
  }

  std::string text_;
  std::string_view rest_;
  const ShellVariables& variables_;
};

std::string expand(std::string_view word, const ShellVariables& variables, int depth);

/// What is between the braces of `${NAME}`, `${NAME[@]}` or `${NAME:-default}`.
std::optional<std::string> parameter(std::string_view inside, const ShellVariables& variables, int depth) {
  const auto variable = variables.find(inside.substr(0, name_length(inside)));
  const bool is_set = variable != variables.end();
  std::string_view rest = inside.substr(name_length(inside));
  if (rest.empty() || rest == "[@]" || rest == "[*]") return is_set ? std::optional(variable->second) : std::nullopt;
  if (rest.starts_with(':')) rest.remove_prefix(1);
  const bool has_value = is_set && !variable->second.empty() && !is_unset(variable->second);
  if (rest.starts_with('+')) return has_value ? expand(rest.substr(1), variables, depth) : "";
  if (has_value && (rest.starts_with('-') || rest.starts_with('=') || rest.starts_with('?'))) return variable->second;
  if (rest.starts_with('-') || rest.starts_with('=')) return expand(rest.substr(1), variables, depth);
  return std::nullopt;
}

/// `whole` is `$NAME`, `${...}`, `$((...))` or `$(...)`.
std::optional<std::string> substitute(std::string_view whole, const ShellVariables& variables, int depth) {
  if (whole.starts_with("${")) return parameter(whole.substr(2, whole.size() - 3), variables, depth);
  for (const std::string_view start : {"$((", "$(expr "}) {
    if (!whole.starts_with(start)) continue;
    const std::size_t from = start == "$((" ? 2 : start.size();
    return Arithmetic(expand(whole.substr(from, whole.size() - from - 1), variables, depth), variables).value();
  }
  return whole.size() > 1 && whole[1] != '(' ? parameter(whole.substr(1), variables, depth) : std::nullopt;
}

/// Appends the substitution that begins at `at`, and returns where it ends.
std::size_t append_substitution(std::string_view word, std::size_t at, const ShellVariables& variables, int depth,
                                std::string& text) {
  const std::string_view rest = word.substr(at + 1);
  const bool is_group = rest.starts_with('(') || rest.starts_with('{');
  const std::size_t end = is_group ? end_of_group(word, at + 1) : at + 1 + name_length(rest);
  const std::string_view whole = word.substr(at, end - at);
  std::string unknown(whole);
  std::ranges::replace_if(unknown, is_blank, '_');  // So that it stays one word.
  text += end == npos ? unknown : substitute(whole, variables, depth + 1).value_or(unknown);
  return end;
}

std::string expand(std::string_view word, const ShellVariables& variables, int depth) {
  check_nesting(depth);
  std::string text;
  char quote = 0;
  for (std::size_t at = 0; at < word.size();) {
    const char letter = word[at];
    if ((letter == '"' || letter == '\'') && (quote == 0 || quote == letter)) {
      quote = quote == 0 ? letter : '\0';
      ++at;
    } else if (letter == '\\' && quote != '\'') {
      text += word.substr(at + 1, 1) == "\n" ? "" : word.substr(at + 1, 1);
      at += 2;
    } else if (letter == '$' && quote != '\'') {
      at = append_substitution(word, at, variables, depth, text);
    } else if (letter == '#' && quote == 0 && (at == 0 || is_blank(word[at - 1]))) {
      at = word.find('\n', at);  // A comment in an array.
    } else {
      text += word[at++];
    }
    if (text.size() > longest_word) throw InputError({}, "this expands to over the limit of 64 KiB");
  }
  return text;
}

}  // namespace

std::vector<ShellCommand> split_shell_commands(const ImportFile& file) {
  return CommandSplitter(file).split();
}

std::string expand_shell_word(std::string_view word, const ShellVariables& variables) {
  return expand(word, variables, 0);
}

bool is_unknowable(std::string_view expanded) {
  return contains(expanded, "$(") || contains(expanded, "`");
}

bool is_unset(std::string_view expanded) {
  return expanded.starts_with('$') && !is_unknowable(expanded);
}

}  // namespace stepsim
