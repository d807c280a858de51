#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// For text that a program printed and a person then copied.

namespace stepsim {

using Words = std::vector<std::string_view>;

/// Split at any white space.
Words words_of(std::string_view text);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);
bool has_word(const Words& words, std::string_view word);
bool contains(std::string_view text, std::string_view piece);
bool begins_with_digit(std::string_view text);

/// Digits alone, and few enough to be exact.
std::optional<double> large_integer(std::string_view text);
/// The same, of a number below a billion.
std::optional<int> small_integer(std::string_view text);

/// Without colour codes and the tags of `mpirun --tag-output`, and with plain spaces for those that do not break.
std::string without_decoration(std::string_view line);

/// Removes the first line from `text`, and returns it.
std::string_view take_line(std::string_view& text);

}  // namespace stepsim
