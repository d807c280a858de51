#include "sim/import/shell/arithmetic.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "sim/core/id.hpp"
#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/import_file.hpp"
#include "sim/import/shell/tokens.hpp"

namespace stepsim {
namespace {

/// One row for each level of precedence, from the loosest.
constexpr auto binary_signs = spellings("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**");
constexpr auto assignment_signs = spellings("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=");

/// The longest sign that the text begins with, and its level; `none` if there is no such sign.
std::pair<std::string_view, int> binary_sign_at(std::string_view text) {
  std::pair<std::string_view, int> longest{"", none};
  for (int level = 0; level < count_of(binary_signs); ++level) {
    for (const std::string_view sign : words_of(binary_signs[level])) {
      if (text.starts_with(sign) && sign.size() > longest.first.size()) longest = {sign, level};
    }
  }
  return longest;
}

std::string_view assignment_at(std::string_view text) {
  const auto* found =
      std::ranges::find_if(assignment_signs, [&](std::string_view sign) { return text.starts_with(sign); });
  return found == assignment_signs.end() || text.starts_with("==") ? std::string_view() : *found;
}

/// After a name and its subscript.
std::string_view after_variable(std::string_view text) {
  text.remove_prefix(name_length(text));
  if (text.starts_with('[')) text.remove_prefix(std::min(text.size() - 1, text.find(']')) + 1);
  return trimmed(text);
}

std::optional<bool> compare(std::string_view sign, std::int64_t a, std::int64_t b) {
  if (sign == "||") return a != 0 || b != 0;
  if (sign == "&&") return a != 0 && b != 0;
  if (!is_one_of(sign, {"==", "!=", "<", "<=", ">", ">="})) return std::nullopt;
  if (sign == "!=") return a != b;
  return a == b ? sign.ends_with('=') : sign.starts_with(a < b ? '<' : '>');
}

constexpr double largest_integer = 1e18;

/// `first` x `factor` ^ `count`, unless that overflows.
std::optional<std::int64_t> times_power(std::int64_t first, std::int64_t factor, std::int64_t count) {
  for (int turn = 0; turn < count; ++turn) {
    if (std::abs(1.0 * first * factor) >= largest_integer) return std::nullopt;
    first *= factor;
  }
  return first;
}

/// Nothing where bash would fail, or its integers would overflow.
std::optional<std::int64_t> operate(std::string_view sign, std::int64_t a, std::int64_t b) {
  if (const std::optional<bool> holds = compare(sign, a, b)) return *holds ? 1 : 0;
  if (sign == "&") return a & b;
  if (sign == "|") return a | b;
  if (sign == "^") return a ^ b;
  if (sign == "/" || sign == "%") return b == 0 ? std::nullopt : std::optional(sign == "/" ? a / b : a % b);
  if (sign == "+" || sign == "-") {
    const std::int64_t sum = sign == "+" ? a + b : a - b;
    return std::abs(1.0 * sum) < largest_integer ? std::optional(sum) : std::nullopt;
  }
  if (sign == "*") return times_power(a, b, 1);
  if (b < 0 || b > 62) return std::nullopt;
  if (sign == ">>") return a >> b;
  return sign == "<<" ? times_power(a, 2, b) : times_power(1, a, b);
}

class Arithmetic {
 public:
  Arithmetic(std::string_view text, ShellVariables& variables, int line, int depth)
      : rest_(trimmed(text)), variables_(variables), line_(line), depth_(depth) {}

  /// Zero if `failure` is set.
  std::int64_t evaluate() {
    check_known(rest_);
    const std::int64_t result = rest_.empty() ? 0 : list();
    if (!rest_.empty()) fail();
    return result;
  }

  std::string failure;  ///< The value in doubt.

 private:
  std::int64_t fail(std::string value = {}) {
    if (failure.empty()) failure = value.empty() ? unknown_value(line_) : std::move(value);
    rest_ = {};
    return 0;
  }

  /// A variable that is not set counts as 0 in bash, but a script that computes with one expects it from outside.
  void check_known(std::string_view text) {
    if (std::ranges::none_of(text, is_mark)) return;
    const std::string shown = shown_value(text);
    const std::size_t sign = contains(shown, "$?") ? std::string::npos : shown.find('$');
    const std::string_view name = sign == std::string::npos ? "" : std::string_view(shown).substr(sign + 1);
    fail(unknown_value(doubt_in(text) > 0 ? doubt_in(text) : line_,
                       name.empty() ? "?" : name.substr(0, name_length(name))));
  }

  bool take(std::string_view sign) {
    const bool found = rest_.starts_with(sign);
    if (found) rest_ = trimmed(rest_.substr(sign.size()));
    return found;
  }

  /// What `&&`, `||` and `?` pass over is parsed, and has no effect.
  template <class Parse>
  std::int64_t only_if(bool holds, const Parse& parse) {
    const bool was_live = std::exchange(is_live_, is_live_ && holds);
    check_nesting(++depth_);
    const std::int64_t value = parse();
    --depth_;
    is_live_ = was_live;
    return value;
  }

  std::int64_t apply(std::string_view sign, std::int64_t a, std::int64_t b) {
    const std::optional<std::int64_t> result = operate(sign, a, b);
    return result || !is_live_ ? result.value_or(0) : fail();
  }

  std::int64_t list() {
    std::int64_t last = assignment();
    while (take(",")) last = assignment();
    return last;
  }

  std::int64_t assignment() {
    const std::string_view sign = name_length(rest_) > 0 ? assignment_at(after_variable(rest_)) : "";
    if (sign.empty()) return choice();
    const Target target = take_target();
    take(sign);
    const std::int64_t old = sign == "=" ? 0 : read(target);
    const std::int64_t value = only_if(true, [&] { return assignment(); });
    return write(target, sign == "=" ? value : apply(sign.substr(0, sign.size() - 1), old, value));
  }

  std::int64_t choice() {
    const std::int64_t condition = binary(0);
    if (!take("?")) return condition;
    const std::int64_t one = only_if(condition != 0, [&] { return list(); });
    if (!take(":")) return fail();
    const std::int64_t other = only_if(condition == 0, [&] { return choice(); });
    return condition != 0 ? one : other;
  }

  std::int64_t binary(int least) {
    std::int64_t left = unary();
    while (true) {
      const auto [sign, level] = binary_sign_at(rest_);
      if (level < least) return left;
      const int next_level = level + (sign == "**" ? 0 : 1);  // Powers group from the right.
      take(sign);
      const bool is_needed = sign == "&&" ? left != 0 : (sign != "||" || left == 0);
      left = apply(sign, left, only_if(is_needed, [&] { return binary(next_level); }));
    }
  }

  std::int64_t unary() {
    for (const std::string_view sign : {"++", "--"}) {
      if (!rest_.starts_with(sign) || name_length(trimmed(rest_.substr(2))) == 0 ||
          begins_with_digit(trimmed(rest_.substr(2))))
        continue;
      take(sign);
      const Target target = take_target();
      return write(target, apply(sign.substr(1), read(target), 1));
    }
    const auto operand = [&] { return only_if(true, [&] { return unary(); }); };
    if (take("-")) return -operand();
    if (take("+")) return operand();
    if (take("!")) return operand() == 0 ? 1 : 0;
    if (take("~")) return ~operand();
    if (take("(")) {
      const std::int64_t inside = only_if(true, [&] { return list(); });
      return take(")") ? inside : fail();
    }
    if (begins_with_digit(rest_)) return number();
    const Target target = take_target();
    const std::int64_t value = read(target);
    if (take("++"))
      write(target, apply("+", value, 1));
    else if (take("--"))
      write(target, apply("-", value, 1));
    return value;
  }

  std::int64_t number() {
    const int base = take("10#") ? 10 : (take("0x") ? 16 : (rest_.starts_with('0') ? 8 : 10));
    const std::string_view digits = rest_.substr(0, name_length(rest_));
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    take(digits);
    return error == std::errc() && end == digits.data() + digits.size() ? apply("*", value, 1) : fail();
  }

  struct Target {
    std::string name;
    std::string key = "0";
  };

  Target take_target() {
    Target target{std::string(rest_.substr(0, name_length(rest_)))};
    if (target.name.empty()) fail();
    take(target.name);
    if (!take("[")) return target;
    if (const ShellVariable* array = variables_.find(target.name); array != nullptr && array->is_associative) {
      target.key = rest_.substr(0, rest_.find(']'));
      take(target.key);
    } else {
      target.key = std::to_string(only_if(true, [&] { return list(); }));
    }
    if (!take("]")) fail();
    return target;
  }

  /// A variable's text is an expression too.
  std::int64_t read(const Target& target) {
    if (!is_live_ || !failure.empty()) return 0;
    const std::string text = variables_.get(target.name, target.key);
    // Real scripts go one level down at most, and variables that name each other could take exponential time.
    if (levels_ > 2 || text.size() > 256) return fail(doubt_in(text) > 0 ? unknown_value(doubt_in(text)) : "");
    Arithmetic inner(text, variables_, line_, depth_);
    inner.levels_ = levels_ + 1;
    const std::int64_t value = inner.evaluate();
    return inner.failure.empty() ? value : fail(inner.failure);
  }

  std::int64_t write(const Target& target, std::int64_t value) {
    if (is_live_ && failure.empty()) variables_.set(target.name, std::to_string(value), target.key);
    return value;
  }

  std::string_view rest_;
  ShellVariables& variables_;
  int line_;
  int depth_;
  int levels_ = 0;
  bool is_live_ = true;
};

void spread_to_assigned(std::string_view text, const std::string& value, ShellVariables& variables) {
  const auto steps = [](std::string_view sign) { return is_one_of(sign, {"++", "--"}); };
  for (std::size_t at = 0; at < text.size(); at += std::max<std::size_t>(1, name_length(text.substr(at)))) {
    const std::string name(text.substr(at, name_length(text.substr(at))));
    if (name.empty() || begins_with_digit(name)) continue;
    const std::string_view before = trimmed(text.substr(0, at));
    const std::string_view after = after_variable(text.substr(at));
    if (assignment_at(after).empty() && !steps(after.substr(0, 2)) &&
        !steps(before.substr(std::max<std::size_t>(2, before.size()) - 2)))
      continue;
    variables.set(name, value, text.substr(at + name.size()).starts_with('[') ? value : "0");
  }
}

}  // namespace

std::string evaluate_arithmetic(std::string_view text, ShellVariables& variables, int line) {
  Arithmetic arithmetic(text, variables, line, 0);
  const std::int64_t value = arithmetic.evaluate();
  if (arithmetic.failure.empty()) return std::to_string(value);
  spread_to_assigned(text, arithmetic.failure, variables);
  return arithmetic.failure;
}

}  // namespace stepsim
