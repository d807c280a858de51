#include "sim/io/import/shell_script.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fnmatch.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"
#include "sim/io/import/words.hpp"

namespace stepsim {
namespace {

using Span = std::span<const std::string>;

constexpr std::size_t largest_script = 1 << 20;
constexpr std::size_t largest_expansion = 1 << 24;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

/// What the script does not set is empty.
std::string_view value_of(std::string_view expanded) {
  return expanded.starts_with('$') ? std::string_view() : expanded;
}

/// What is between the brackets of a test. Nothing if it cannot be decided, as whether a file exists.
std::optional<bool> outcome_of(Span test) {
  if (!test.empty() && test.front() == "!") {
    const std::optional<bool> inner = test.size() > 1 && test[1] != "!" ? outcome_of(test.subspan(1)) : std::nullopt;
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (test.size() == 1) return !value_of(test[0]).empty();
  if (test.size() == 2 && is_one_of(test[0], {"-z", "-n"})) return value_of(test[1]).empty() == (test[0] == "-z");
  if (test.size() != 3) return std::nullopt;
  const std::string& sign = test[1];
  if (is_one_of(sign, {"=", "==", "!="})) return (value_of(test[0]) == value_of(test[2])) == (sign != "!=");
  const std::optional<double> left = parse_number(test[0]);
  const std::optional<double> right = parse_number(test[2]);
  if (!left || !right || !is_one_of(sign, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})) return std::nullopt;
  if (*left == *right) return is_one_of(sign, {"-eq", "-le", "-ge"});
  return sign == "-ne" || sign.starts_with(*left < *right ? "-l" : "-g");
}

class ScriptReader {
 public:
  ScriptReader(const ImportFile& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  ShellScript read() {
    for (const ShellCommand& command : split_shell_commands(file_)) {
      line_ = command.line;
      blaming(file_.position(line_, 1), [&] { follow(command.words); });
    }
    if (!branches_.empty())
      throw InputError(file_.position(branches_.back().line, 1),
                       "this is never closed, so the script may be cut short");
    return std::move(script_);
  }

 private:
  /// An `if` or a `case`.
  struct Branch {
    int line = 0;
    bool is_reached = false;
    bool runs = false;
    bool has_run = false;
    std::optional<std::string> subject;  ///< Of a `case`.
    bool awaits_pattern = false;
    bool is_guess = false;
  };

  [[nodiscard]] bool runs() const { return branches_.empty() || branches_.back().runs; }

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

  /// Takes one keyword or pattern from the front, and returns whether there was one.
  bool follow_keyword(Span& words) {
    const std::string& word = words.front();
    if (word == "if" || word == "case") branches_.push_back({line_, runs()});
    if (branches_.empty()) return false;
    Branch& branch = branches_.back();
    if (word == "case") {
      branch.subject = expand(words.size() > 1 ? words[1] : "");
      branch.is_guess = contains(*branch.subject, "$");
      branch.awaits_pattern = true;
      words = words.subspan(std::min<std::size_t>(2, words.size() - 1));
    } else if (word == "fi" || word == "esac") {
      branches_.pop_back();
    } else if (word == ";;") {
      branch.awaits_pattern = branch.subject.has_value();
      branch.runs = false;
    } else if (branch.awaits_pattern) {
      // The patterns before a `|` come as commands of their own.
      const std::string pattern = expand(word.substr(0, word.find(')')));
      const bool is_simple = std::ranges::count(pattern, '*') <= 2;
      if (!branch.runs) enter(is_simple && ::fnmatch(pattern.c_str(), branch.subject.value_or("").c_str(), 0) == 0);
      branch.awaits_pattern = !word.ends_with(')');
    } else if (word == "if" || word == "elif") {
      in_condition_ = true;
    } else if (word == "then" || word == "else") {
      enter(word == "else" || status_.value_or(false));
      branch.is_guess = branch.is_guess || (word == "then" && !status_);
      in_condition_ = false;
    } else {
      return false;
    }
    words = words.subspan(1);
    return true;
  }

  void follow(Span words) {
    while (!words.empty()) {
      if (is_one_of(words.front(), {"do", "done", "{", "}", "export", "local", "readonly", "declare"})) {
        words = words.subspan(1);
      } else if (!follow_keyword(words)) {
        return follow_simple(words);
      }
    }
  }

  void follow_simple(Span words) {
    if (is_one_of(words.front(), {"&&", "||"})) {
      // A command is taken to succeed.
      if (status_.value_or(!in_condition_) != (words.front() == "&&")) return;
      words = words.subspan(1);
    }
    status_.reset();
    if (!runs() && !in_condition_) return note_skipped(words);
    while (!words.empty() && assign(words.front())) words = words.subspan(1);
    if (words.empty()) return;
    ShellCommand command{line_};
    for (const std::string& word : words) command.words.push_back(expand(word));
    if (words.front() == ":") return assign_defaults(words, command.words);
    if (in_condition_ || is_one_of(words.front(), {"[", "[[", "test"})) return test(command.words);
    if (words.front() == "for" && words.size() > 3) {
      script_.variables[words[1]] = command.words[3];
      if (words.size() > 4 && words[1] != "i")
        warnings_.add(file_.position(line_, 1), "only the first round of this loop is followed");
    }
    script_.commands.push_back(std::move(command));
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
  }

  void note_skipped(Span words) {
    Branch& branch = branches_.back();
    const bool sets_flag = !words.empty() && contains(words.front(), "=");
    if (!branch.is_guess || !branch.is_reached || !sets_flag) return;
    warnings_.add(file_.position(branch.line, 1), "this depends on more than the script, and is taken as not met");
    branch.is_guess = false;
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
  ShellScript script_;
  std::vector<Branch> branches_;
  std::optional<bool> status_;  ///< Of the last command, if it was a test that could be decided.
  bool in_condition_ = false;
  int line_ = 0;
  std::size_t expanded_ = 0;
};

}  // namespace

ShellScript read_shell_script(const ImportFile& file, Warnings& warnings) {
  if (file.text().size() > largest_script)
    throw InputError(file.position(), "this is over the limit of 1 MiB for a script");
  return ScriptReader(file, warnings).read();
}

}  // namespace stepsim
