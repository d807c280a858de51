#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stepsim {

/// An enum that users can spell has a function `names_of(Enum)` beside it, which lists its values in order.
template <class... Text>
constexpr std::array<std::string_view, sizeof...(Text)> spellings(Text... text) {
  return {text...};
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// An array with one element for each value of an enum.
template <class Enum, class Value>
struct EnumArray {
  std::array<Value, names_of(Enum{}).size()> values{};

  constexpr Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  constexpr const Value& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
};

template <class Enum>
constexpr auto every() {
  std::array<Enum, names_of(Enum{}).size()> all{};
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = static_cast<Enum>(index);
  return all;
}

/// The `name` of each row of a table.
template <class Rows>
std::vector<std::string> names_in(const Rows& rows) {
  std::vector<std::string> names;
  names.reserve(std::size(rows));
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

/// The row of a table that has this `name`, or null.
template <class Rows>
auto find_named(const Rows& rows, std::string_view name) -> decltype(&*std::begin(rows)) {
  for (const auto& row : rows) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

template <class Value, class Range>
constexpr bool is_among(const Value& value, const Range& range) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// The number of elements as an int, the type of ids and counts. The limits on input keep it in range.
template <class Container>
constexpr int count_of(const Container& container) {
  return static_cast<int>(std::size(container));
}

/// "a, b and c", cut short if there are many.
std::string list_in_words(const std::vector<std::string>& words, std::string_view last_joint = "and");

/// The choice of which the word may be a slip, or nothing.
std::optional<std::string> nearest_choice(std::string_view word, const std::vector<std::string>& choices);

/// The end of a message about an unknown word: "did you mean 'x'?", or else the choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace stepsim
