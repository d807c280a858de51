#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "sim/config/yaml/tree.hpp"
#include "sim/core/units.hpp"
#include "sim/scenario/vocabulary.hpp"

namespace stepsim {

/// What a key's value must be, beyond its type.
struct Rule {
  std::optional<double> least;  ///< By default zero, or one for whole numbers.
  double most = 1e30;
  bool above_least = false;
  bool required = false;
  std::vector<std::string> choices;  ///< For text.

  [[nodiscard]] Rule needed() const {
    Rule rule = *this;
    rule.required = true;
    return rule;
  }
};

inline Rule required() {
  return {.required = true};
}
inline Rule positive() {
  return {.least = 0, .above_least = true};
}
inline Rule at_least(double least) {
  return {.least = least};
}
inline Rule between(double least, double most) {
  return {least, most};
}
inline Rule fraction() {
  return {0, 1, true};
}
inline Rule one_of(std::vector<std::string> choices) {
  return {.choices = std::move(choices)};
}

// For each type, `read_value` throws, with the place, unless the tree is such a value.

void read_value(const Tree& tree, std::string& value, const Rule& rule);
void read_value(const Tree& tree, Reference& value, const Rule& rule);
void read_value(const Tree& tree, bool& value, const Rule& rule);
void read_value(const Tree& tree, int& value, const Rule& rule);
void read_value(const Tree& tree, double& value, const Rule& rule);
void read_value(const Tree& tree, IndexList& value, const Rule& rule);
double read_quantity(const Tree& tree, Dimension dimension, const Rule& rule);
int read_choice(const Tree& tree, const std::vector<std::string>& choices);

/// "at least 1 and at most 8".
std::string range_in_words(const Rule& rule);

/// A value as a file would give it, or nothing if it says little.
template <class Value>
std::string default_of(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_same_v<Value, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return value < unlimited ? three_digits(value) : "unlimited";
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return value;
  } else if constexpr (requires { pretty(value); }) {
    return pretty(value);
  } else {
    return {};
  }
}

template <Dimension Kind>
void read_value(const Tree& tree, Quantity<Kind>& value, const Rule& rule) {
  value = Quantity<Kind>(read_quantity(tree, Kind, rule));
}

/// A price is written as a plain number, with no currency.
inline void read_value(const Tree& tree, Money& price, const Rule& rule) {
  read_value(tree, price.value, rule);
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read_value(const Tree& tree, Enum& value, const Rule& /*rule*/) {
  const auto names = names_of(value);
  value = static_cast<Enum>(read_choice(tree, {names.begin(), names.end()}));
}

/// A single value stands for a list of one.
template <class Value>
void read_value(const Tree& tree, std::vector<Value>& values, const Rule& rule) {
  values.clear();
  if (!tree.is(Tree::Kind::list)) return read_value(tree, values.emplace_back(), rule);
  for (const Tree& item : tree.items) read_value(item, values.emplace_back(), rule);
}

template <class Value>
void read_value(const Tree& tree, std::optional<Value>& value, const Rule& rule) {
  read_value(tree, value.emplace(), rule);
}

}  // namespace stepsim
