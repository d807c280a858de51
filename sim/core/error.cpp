#include "sim/core/error.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/names.hpp"

namespace stepsim {

std::string Position::prefix(std::string_view message) const {
  if (!source) return std::string(message);
  if (line == 0) return fmt::format("{}: {}", source->name, message);
  if (line <= count_of(source->key_paths)) return fmt::format("{}: {}", source->key_paths[line - 1], message);
  return fmt::format("{}:{}:{}: {}", source->name, line, column, message);
}

Places::Places(Position mapping, std::vector<Key> keys) : mapping_(std::move(mapping)), keys_(std::move(keys)) {}

Position Places::operator()(std::string_view key) const {
  const auto found = std::ranges::find(keys_, key, &Key::first);
  return found == keys_.end() ? mapping_ : found->second;
}

bool Places::states(std::string_view key) const {
  return std::ranges::find(keys_, key, &Key::first) != keys_.end();
}

void Warnings::add(const Position& position, std::string_view message) {
  constexpr std::size_t most_kept = 100;
  if (messages_.size() > most_kept) return;
  std::string text = messages_.size() < most_kept ? position.prefix(message) : "further warnings are left out";
  if (!is_among(text, messages_)) messages_.push_back(std::move(text));
}

}  // namespace stepsim
