#include "sim/import/shell_script.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fnmatch.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/import/words.hpp"

namespace stepsim {
namespace {

using Span = std::span<const std::string>;

constexpr std::size_t largest_expansion = 1 << 24;
constexpr int most_commands = 1'000'000;
constexpr int most_arguments = 9;

std::string value_of(const std::string& expanded) {
  return is_unset(expanded) ? std::string() : expanded;
}

/// Patterns with many stars, which could take exponential time, never match.
bool matches(const std::string& text, const std::string& pattern) {
  return text == pattern || (std::ranges::count(pattern, '*') <= 2 && ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0);
}

/// As in `export NAME=1` or `declare -a NAME=(1 2)`.
Span without_declaration(Span words) {
  if (words.empty() || !is_one_of(words.front(), {"export", "local", "readonly", "declare", "typeset"})) return words;
  return {std::find_if(words.begin() + 1, words.end(), [](const auto& word) { return !word.starts_with('-'); }),
          words.end()};
}

bool assigns(Span words) {
  words = without_declaration(words);
  return !words.empty() && contains(words.front(), "=");
}

/// What is between the brackets of a test. Nothing if it cannot be decided, as whether a file exists.
std::optional<bool> outcome_of(Span test) {
  if (std::ranges::any_of(test, is_unknowable)) return std::nullopt;
  if (!test.empty() && test.front() == "!") {
    const std::optional<bool> inner = test.size() > 1 && test[1] != "!" ? outcome_of(test.subspan(1)) : std::nullopt;
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (test.size() == 1) return !value_of(test[0]).empty();
  if (test.size() == 2 && is_one_of(test[0], {"-z", "-n"})) return value_of(test[1]).empty() == (test[0] == "-z");
  if (test.size() != 3) return std::nullopt;
  const std::string& sign = test[1];
  if (is_one_of(sign, {"=", "==", "!="})) return matches(value_of(test[0]), value_of(test[2])) == (sign != "!=");
  const std::optional<double> left = parse_number(test[0]);
  const std::optional<double> right = parse_number(test[2]);
  if (!left || !right || !is_one_of(sign, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})) return std::nullopt;
  if (*left == *right) return is_one_of(sign, {"-eq", "-le", "-ge"});
  return sign == "-ne" || sign.starts_with(*left < *right ? "-l" : "-g");
}

class ScriptReader {
 public:
  ScriptReader(const ImportFile& file, Warnings& warnings)
      : file_(file), warnings_(warnings), commands_(split_shell_commands(file)) {}

  ShellScript read(ShellVariables environment) {
    script_.variables = std::move(environment);
    for (std::size_t index = 0; index < commands_.size(); ++index) follow_command(index, false);
    if (!branches_.empty())
      throw InputError(file_.position(branches_.back().line, 1),
                       "this is never closed, so the script may be cut short");
    return std::move(script_);
  }

 private:
  /// An `if`, a `case`, or commands in braces.
  struct Branch {
    int line = 0;
    bool is_reached = false;
    bool runs = false;     ///< The arm that is being read.
    bool has_run = false;  ///< That arm or an earlier one.
    bool is_group = false;
    std::optional<std::string> subject;  ///< Of a `case`.
    bool awaits_pattern = false;
    bool is_guess = false;  ///< The script does not settle its condition, and no warning has said so yet.
  };

  [[nodiscard]] bool runs() const { return branches_.empty() || branches_.back().runs; }

  void warn(int line, std::string_view message) { warnings_.add(file_.position(line, 1), message); }

  std::string expand(std::string_view word) {
    std::string text = expand_shell_word(word, script_.variables);
    expanded_ += text.size();
    if (expanded_ > largest_expansion) throw InputError({}, "the script expands to over 16 MiB");
    return text;
  }

  void enter(bool holds) {
    Branch& branch = branches_.back();
    branch.runs = branch.is_reached && !branch.has_run && holds;
    branch.has_run = branch.has_run || branch.runs;
  }

  /// `words` begin with `{`.
  void follow_group(Span words, bool holds) {
    check_nesting(count_of(branches_));
    branches_.push_back({.line = line_, .is_reached = runs(), .is_group = true});
    enter(holds);
    follow(words.subspan(1));
  }

  /// The body of a function runs only if it `is_called`.
  void follow_command(std::size_t index, bool is_called) {
    const ShellCommand& command = commands_[index];
    line_ = command.line;
    blaming(file_.position(line_, 1), [&] {
      if (++followed_ > most_commands) throw InputError({}, "the script runs over the limit of a million commands");
      if (command.function.empty()) return follow(command.words);
      if (runs()) functions_[command.function] = index;
      follow_group(command.words, is_called);
    });
  }

  /// `words` are the function's name and its arguments.
  void call(std::size_t body, Span words) {
    check_nesting(++calls_);
    ShellVariables callers;
    for (int number = 1; number <= most_arguments; ++number) {
      const std::string name = std::to_string(number);
      callers.insert(script_.variables.extract(name));
      if (number < count_of(words)) script_.variables[name] = words[number];
    }
    const std::size_t depth = branches_.size();
    follow_command(body, true);
    while (branches_.size() > depth && ++body < commands_.size()) follow_command(body, false);
    for (int number = 1; number <= most_arguments; ++number) script_.variables.erase(std::to_string(number));
    script_.variables.merge(callers);
    --calls_;
  }

  /// Takes one keyword or pattern from the front, and returns whether there was one.
  bool follow_keyword(Span& words) {
    const std::string& word = words.front();
    if (word == "if" || word == "case") branches_.push_back({.line = line_, .is_reached = runs()});
    if (branches_.empty()) return false;
    Branch& branch = branches_.back();
    if (word == "case") {
      branch.subject = expand(words.size() > 1 ? words[1] : "");
      branch.is_guess = contains(*branch.subject, "$");
      branch.awaits_pattern = true;
      words = words.subspan(std::min<std::size_t>(2, words.size() - 1));
    } else if (word == "fi" || word == "esac" || (branch.is_group && word.starts_with('}'))) {
      branches_.pop_back();
    } else if (word == ";;") {
      branch.awaits_pattern = branch.subject.has_value();
      branch.runs = false;
    } else if (branch.awaits_pattern) {
      follow_pattern(word);
    } else if (word == "if" || word == "elif") {
      in_condition_ = true;
    } else if (word == "then" || word == "else") {
      branch.is_guess = !branch.has_run && (branch.is_guess || (word == "then" && !status_));
      enter(word == "else" || status_.value_or(false));
      in_condition_ = false;
    } else {
      return false;
    }
    words = words.subspan(1);
    return true;
  }

  /// The patterns before a `|` come as commands of their own.
  void follow_pattern(std::string_view word) {
    Branch& branch = branches_.back();
    branch.awaits_pattern = !word.ends_with(')');
    if (word.starts_with('(')) word.remove_prefix(1);
    if (!branch.runs) enter(matches(value_of(branch.subject.value_or("")), expand(word.substr(0, word.find(')')))));
  }

  void follow(Span words) {
    while (!words.empty()) {
      if (words.front() == "{") return follow_group(words, true);
      if (is_one_of(words.front(), {"&&", "||"})) return follow_if_status(words.front() == "&&", words.subspan(1));
      if (is_one_of(words.front(), {"do", "done"})) {
        words = words.subspan(1);
      } else if (!follow_keyword(words)) {
        return follow_simple(words);
      }
    }
  }

  /// What comes after `&&` or `||`. A command is taken to succeed, unless it is the condition of an `if`.
  void follow_if_status(bool needs_success, Span words) {
    const bool holds = status_.value_or(!in_condition_) == needs_success;
    if (follows_open_test_ && !in_condition_ && runs() && assigns(words))
      warn(line_, "this test depends on more than the script, and is taken as met");
    if (!words.empty() && words.front() == "{") return follow_group(words, holds);
    if (holds) follow_simple(words);
  }

  void follow_simple(Span words) {
    status_.reset();
    follows_open_test_ = false;
    if (!runs() && !in_condition_) return note_skipped(words);
    words = without_declaration(words);
    while (!words.empty() && assign(words.front())) words = words.subspan(1);
    if (words.empty()) return;
    ShellCommand command{line_};
    for (const std::string& word : words) command.words.push_back(expand(word));
    if (words.front() == ":") return assign_defaults(words, command.words);
    if (in_condition_ || is_one_of(words.front(), {"[", "[[", "test"})) return test(command.words);
    if (const auto function = functions_.find(command.words.front()); function != functions_.end())
      return call(function->second, command.words);
    follow_builtin(command.words);
    script_.commands.push_back(std::move(command));
  }

  void follow_builtin(Span words) {
    if (words.front() == "for" && words.size() > 3) {
      script_.variables[words[1]] = words[3];
      if (words.size() > 4 && words[1] != "i") warn(line_, "only the first round of this loop is followed");
    } else if (words.front() == "unset") {
      for (const std::string& name : words.subspan(1)) script_.variables.erase(name);
    } else if (is_one_of(words.front(), {"source", "."}) && words.size() > 1) {
      const auto names = [&](std::string_view piece) { return contains(words[1], piece); };
      if (std::ranges::none_of(spellings("activate", "conda", "bashrc", "profile"), names))
        warn(line_, fmt::format("{} is not read, so whatever it sets is missing", words[1]));
    }
  }

  /// As in `: "${NAME:=default}"`.
  void assign_defaults(Span written, Span expanded) {
    for (std::size_t index = 0; index < written.size(); ++index) {
      const std::string& word = written[index];
      const std::size_t name = word.find("${");
      if (name != std::string::npos && contains(word, "="))
        script_.variables[word.substr(name + 2, word.find_first_of(":=", name) - name - 2)] = expanded[index];
    }
  }

  void test(Span words) {
    if (is_one_of(words.front(), {"true", "false"})) {
      status_ = words.front() == "true";
      return;
    }
    if (is_one_of(words.front(), {"[", "[[", "test"})) words = words.subspan(1);
    if (!words.empty() && is_one_of(words.back(), {"]", "]]"})) words = words.first(words.size() - 1);
    status_ = outcome_of(words);
    follows_open_test_ = !status_;
  }

  void note_skipped(Span words) {
    const auto skipped = std::ranges::find(branches_, false, &Branch::runs);
    if (!skipped->is_guess || !assigns(words)) return;
    warn(skipped->line, "this depends on more than the script, and is taken as not met");
    skipped->is_guess = false;
  }

  bool assign(std::string_view word) {
    const std::size_t sign = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    if (sign == 0 || sign == std::string_view::npos) return false;
    const bool appends = word.substr(sign).starts_with("+=");
    if (!appends && word[sign] != '=') return false;
    std::string_view written = word.substr(sign + (appends ? 2 : 1));
    const bool is_array = written.starts_with('(') && written.ends_with(')');
    if (is_array) written = written.substr(1, written.size() - 2);
    const std::string value = (is_array ? " " : "") + expand(written);
    std::string& variable = script_.variables[std::string(word.substr(0, sign))];
    variable = appends ? variable + value : value;
    return true;
  }

  const ImportFile& file_;
  Warnings& warnings_;
  const std::vector<ShellCommand> commands_;
  std::map<std::string, std::size_t> functions_;  ///< The command that begins each.
  ShellScript script_;
  std::vector<Branch> branches_;
  std::optional<bool> status_;      ///< Of the last command, if it was a test that could be decided.
  bool follows_open_test_ = false;  ///< It was one that could not.
  bool in_condition_ = false;
  int line_ = 0;
  int calls_ = 0;  ///< That have not returned.
  int followed_ = 0;
  std::size_t expanded_ = 0;
};

}  // namespace

ShellScript read_shell_script(const ImportFile& file, ShellVariables environment, Warnings& warnings) {
  file.check_size(1, "a script");
  return ScriptReader(file, warnings).read(std::move(environment));
}

}  // namespace stepsim
