#include "sim/files/words.hpp"

#include <algorithm>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"

namespace stepsim {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

/// The length of the decoration with which `text` begins, if any.
std::size_t decoration_at(std::string_view text) {
  if (text.starts_with("\x1b[m") || text.starts_with("\x1b[K")) return 3;
  if (text.front() == '\x1b') return 1;
  // A paste often loses a colour code's escape character, or shows it in one of these ways.
  for (const std::string_view mark : {"\u00a0", "\ufffd", "\u241b", "^[", "\\e", "\\033", "\\x1b"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  if (text.front() != '[' || !begins_with_digit(text.substr(1))) return 0;
  const std::size_t end = std::min(text.size(), text.substr(0, 24).find_first_not_of("0123456789;,", 1));
  for (const std::string_view ending : {"m", "K", "]<stdout>:", "]<stderr>:"}) {
    if (text.substr(end).starts_with(ending)) return end + ending.size();
  }
  return 0;
}

}  // namespace

Words words_of(std::string_view text) {
  Words words;
  for (std::size_t at = text.find_first_not_of(blanks); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(blanks, at);
    words.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(blanks, end);
  }
  return words;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return is_among(word, choices);
}

bool has_word(const Words& words, std::string_view word) {
  return is_among(word, words);
}

bool contains(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

bool begins_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

std::optional<double> large_integer(std::string_view text) {
  const bool is_digits = text.size() < 16 && text.find_first_not_of("0123456789") == std::string_view::npos;
  return is_digits ? parse_number(text) : std::nullopt;
}

std::optional<int> small_integer(std::string_view text) {
  const std::optional<double> number = large_integer(text);
  return number && *number < 1e9 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string without_decoration(std::string_view line) {
  std::string plain;
  plain.reserve(line.size());
  while (!line.empty()) {
    const std::size_t length = decoration_at(line);
    if (length == 0) plain += line.front();
    if (line.starts_with("\u00a0")) plain += ' ';
    line.remove_prefix(std::max<std::size_t>(1, length));
  }
  return plain;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

}  // namespace stepsim
