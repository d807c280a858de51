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

Error::Error(const Diagnostic& diagnostic)
    : std::runtime_error(diagnostic.text()), diagnostic_(std::make_shared<const Diagnostic>(diagnostic)) {}

InputError::InputError(const Position& position, std::string_view message)
    : Error({Code::bad_input, position, std::string(message)}) {}

CannotRun::CannotRun(const Position& position, std::string_view message, Code code)
    : Error({code, position, std::string(message)}) {}

void Warnings::add(const Position& position, std::string_view message, Code code) {
  constexpr std::size_t most_kept = 100;
  if (all_.size() > most_kept) return;
  Diagnostic warning{code, position, std::string(message)};
  if (all_.size() == most_kept) warning = {.message = "further warnings are left out"};
  const auto repeats = [&](const Diagnostic& old) { return old.message == message && old.text() == warning.text(); };
  if (std::ranges::none_of(all_, repeats)) all_.push_back(std::move(warning));
}

void Warnings::add_once(const Position& position, std::string_view message) {
  if (std::ranges::find(all_, message, &Diagnostic::message) == all_.end()) add(position, message);
}

Warnings Warnings::without(Code code) const {
  Warnings others = *this;
  std::erase_if(others.all_, [&](const Diagnostic& warning) { return warning.code == code; });
  return others;
}

std::vector<std::string> Warnings::messages() const {
  std::vector<std::string> texts(all_.size());
  std::ranges::transform(all_, texts.begin(), &Diagnostic::text);
  return texts;
}

}  // namespace stepsim
