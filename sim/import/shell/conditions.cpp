#include "sim/import/shell/conditions.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "sim/files/words.hpp"
#include "sim/import/import_file.hpp"

namespace stepsim {
namespace {

class TestReader {
 public:
  using Operands = std::span<const std::string>;

  TestReader(ShellExpander& expander, bool is_extended) : expander_(expander), is_extended_(is_extended) {}

  ShellStatus status(Operands words, int depth) {
    check_nesting(depth);
    for (const bool is_or : {true, false}) {
      const std::size_t at = last_joint(words, is_or);
      if (at == 0) continue;
      const ShellStatus left = status(words.first(at), depth + 1);
      if (left == is_or) return left;
      const ShellStatus right = status(words.subspan(at + 1), depth + 1);
      return is_or ? either_succeeds(left, right) : both_succeed(left, right);
    }
    if (words.size() > 1 && words.front() == "!") return negated(status(words.subspan(1), depth + 1));
    if (words.size() > 2 && is_one_of(words.front(), {"(", "\\("}))
      return status(words.subspan(1, words.size() - 2), depth + 1);
    if (words.size() == 3) return compare(words[0], words[1], words[2]);
    if (words.size() == 2 && words[0] == "-v") return has_text(fmt::format("\"${{{}+x}}\"", words[1]));
    // Without quotes, an empty word vanishes from `[ -n $X ]`, and what is left is true.
    if (words.size() == 2 && words[0] == "-n" && !is_extended_ && !contains(words[1], "\"")) return true;
    if (words.size() == 2 && is_one_of(words[0], {"-n", "-z"}))
      return words[0] == "-n" ? has_text(words[1]) : negated(has_text(words[1]));
    return words.size() == 1 ? has_text(words[0]) : std::nullopt;
  }

 private:
  /// Outside any brackets. Zero if there is none.
  static std::size_t last_joint(Operands words, bool is_or) {
    std::size_t found = 0;
    int depth = 0;
    for (std::size_t at = 0; at < words.size(); ++at) {
      depth += is_one_of(words[at], {"(", "\\("}) ? 1 : (is_one_of(words[at], {")", "\\)"}) ? -1 : 0);
      if (depth == 0 && is_one_of(words[at], {is_or ? "||" : "&&", is_or ? "-o" : "-a"})) found = at;
    }
    return found;
  }

  ShellStatus has_text(const std::string& word) {
    const std::string value = value_of(expander_.text(word));
    return doubt_in(value) > 0 ? std::nullopt : ShellStatus(!value.empty());
  }

  ShellStatus compare(const std::string& left, const std::string& sign, const std::string& right) {
    constexpr auto signs = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"-eq", "=="}, {"-ne", "!="}, {"-lt", "<"}, {"-le", "<="}, {"-gt", ">"}, {"-ge", ">="}});
    if (left.starts_with('(') || right.ends_with(')')) return std::nullopt;
    for (const auto& [name, in_arithmetic] : signs) {
      if (sign == name)
        return status_of_number(expander_.arithmetic(fmt::format("({}) {} ({})", left, in_arithmetic, right)));
    }
    if (!is_one_of(sign, {"=", "==", "!="})) return std::nullopt;
    const std::string text = value_of(expander_.text(left));
    // There too an empty word vanishes, and the test is an error.
    if (!is_extended_ && text.empty() && !contains(left, "\"") && sign == "!=") return std::nullopt;
    const std::string other = is_extended_ ? expander_.pattern(right) : value_of(expander_.text(right));
    ShellStatus is_equal = status_of_match(text, other);
    if (is_equal && !is_extended_) is_equal = text == other;
    return sign == "!=" ? negated(is_equal) : is_equal;
  }

  ShellExpander& expander_;
  bool is_extended_;  ///< It is between `[[` and `]]`.
};

}  // namespace

ShellStatus both_succeed(ShellStatus a, ShellStatus b) {
  if (a == false || b == false) return false;
  return a && b ? ShellStatus(true) : std::nullopt;
}

ShellStatus either_succeeds(ShellStatus a, ShellStatus b) {
  return negated(both_succeed(negated(a), negated(b)));
}

ShellStatus negated(ShellStatus status) {
  return status ? ShellStatus(!*status) : std::nullopt;
}

ShellStatus status_of_test(std::span<const std::string> words, ShellExpander& expander) {
  const auto end = std::ranges::find_if(words, [](const std::string& word) { return is_one_of(word, {"]", "]]"}); });
  return TestReader(expander, words.front() == "[[").status({words.begin() + 1, end}, 0);
}

ShellStatus status_of_number(const std::string& value) {
  return doubt_in(value) > 0 ? std::nullopt : ShellStatus(value != "0");
}

ShellStatus status_of_match(const std::string& text, const std::string& pattern) {
  if (pattern == "*") return true;
  // bash's patterns such as `@(a|b)` are not those of `fnmatch`.
  if (doubt_in(text) > 0 || doubt_in(pattern) > 0 || contains(pattern, "(")) return std::nullopt;
  return matches_pattern(text, pattern);
}

}  // namespace stepsim
