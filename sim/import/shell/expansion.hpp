#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/import/shell/values.hpp"

namespace stepsim {

/// Takes the quotes off the words of one command, and works out their variables and arithmetic, which may assign.
class ShellExpander {
 public:
  /// `budget` is the bytes that the whole script may still expand to.
  ShellExpander(ShellVariables& variables, int line, std::size_t& budget)
      : variables_(variables), line_(line), budget_(budget) {}

  /// As one text, as in an assignment.
  std::string text(std::string_view word);
  /// As a pattern, in which what is quoted stands for itself.
  std::string pattern(std::string_view word);
  /// Split as a command's arguments are. A variable that is not set stays a field unless `drops_unset`.
  std::vector<std::string> fields(std::span<const std::string> words, bool drops_unset = false);
  std::string arithmetic(std::string_view expression);
  /// The key of an array's item.
  std::string key(std::string_view array, std::string_view subscript);

  [[nodiscard]] ShellVariables& variables() const { return variables_; }
  [[nodiscard]] int line() const { return line_; }

 private:
  std::string expand(std::string_view word, bool escapes_quoted = false);
  std::string take_piece(std::string_view& word, char quote);
  std::string substitute(std::string_view whole);
  std::string output_of(std::string_view command);
  std::string parameter(std::string_view inside);
  std::string value_named(std::string_view name, std::string_view subscript);
  std::string with_default(const std::string& value, std::string_view name, std::string_view operation);
  std::string edited(const std::string& value, std::string_view operation);
  [[nodiscard]] std::string split_up(std::string text) const;

  ShellVariables& variables_;
  int line_;
  std::size_t& budget_;
  int depth_ = 0;
};

/// Whether a word as it is written may stand for file names or for a list in braces, which are not spelled out.
bool lists_more(const std::string& word);

/// Patterns with many stars, which could take exponential time, never match.
bool matches_pattern(const std::string& text, const std::string& pattern);

}  // namespace stepsim
