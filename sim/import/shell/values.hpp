#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

// The values of a script that is read but not run. They are text with marks in it, so that whatever is built from a
// value in doubt is in doubt too.

namespace stepsim {

/// The bytes that marks are made of, which a script's own text must not have.
bool is_mark(char letter);

/// What only a run of `line` could tell. `name` is the variable of the environment that it lacks, if that is why.
std::string unknown_value(int line, std::string_view name = "?");
/// That of a variable which is not set. It counts as empty, and is shown by its name.
std::string unset_value(std::string_view name);
inline constexpr char unset_begin = '\x04';
inline constexpr char unset_end = '\x05';

/// A value that is one of two, as `line` decides. It has the flags of both, and those that they do not share are in
/// doubt.
std::string either_value(std::string_view one, std::string_view other, int line);

/// The line that puts some of the text in doubt, or zero.
int doubt_in(std::string_view text);
/// Without the variables that are not set.
std::string value_of(std::string_view text);
/// Without marks. What is not known begins with `$`, and is `$?` unless it comes from the environment.
std::string shown_value(std::string_view text);

struct ShellVariable {
  struct InOrderOfNumbers {
    bool operator()(const std::string& a, const std::string& b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };

  std::map<std::string, std::string, InOrderOfNumbers> items;  ///< A plain variable has only the item `0`.
  int doubt = 0;  ///< The line since which it is not known what item is where.
  bool is_integer = false;
  bool is_associative = false;
  bool is_readonly = false;

  void append(std::string item);
  [[nodiscard]] std::string joined(char separator = ' ') const;
  bool operator==(const ShellVariable&) const = default;
};

struct ShellVariables {
  std::map<std::string, ShellVariable, std::less<>> named;  ///< The arguments are the array `@`.
  int doubt = 0;  ///< A line that may have set any variable, such as a `source`.

  [[nodiscard]] const ShellVariable* find(std::string_view name) const;
  [[nodiscard]] std::string get(std::string_view name, const std::string& key = "0") const;
  /// A key in doubt puts all the items in doubt.
  void set(const std::string& name, std::string value, const std::string& key = "0");
  /// All its items.
  void forget(const std::string& name, int line);
  void forget_all(int line);
  /// Becomes what it is now or what `other` is, as `line` decides.
  void join(const ShellVariables& other, int line);
};

}  // namespace stepsim
