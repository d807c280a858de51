#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stepsim {

/// Where some input came from: a file, a catalog entry, a command-line argument or a dict of Python's.
struct Source {
  std::string name;            ///< As messages show it.
  std::string folder;          ///< What the paths inside it are relative to.
  std::string current_folder;  ///< Where its settings were typed, if that was not in this process's own.
  /// A dict counts each of its values as a line, and messages show these in place of the numbers.
  std::vector<std::string> key_paths;
};

struct Position {
  std::shared_ptr<const Source> source;
  int line = 0;  ///< From one; zero where the source has no lines.
  int column = 0;

  /// A whole file, or a flag of the command line.
  static Position of(std::string name) { return {std::make_shared<const Source>(Source{std::move(name)})}; }

  /// "file:line:column: message", with as much of the place as is known.
  [[nodiscard]] std::string prefix(std::string_view message) const;
};

/// The positions of a mapping and of the keys that it states, so that later stages can point at them.
class Places {
 public:
  using Key = std::pair<std::string, Position>;

  Places() = default;
  Places(Position mapping, std::vector<Key> keys);

  /// The position of `key`, or of the mapping if it does not state the key.
  [[nodiscard]] Position operator()(std::string_view key = {}) const;
  [[nodiscard]] bool states(std::string_view key) const;
  [[nodiscard]] const std::vector<Key>& keys() const { return keys_; }

 private:
  Position mapping_;
  std::vector<Key> keys_;
};

/// The input is wrong. The message says what, and how to mend it.
class InputError : public std::runtime_error {
 public:
  InputError(const Position& position, std::string_view message)
      : std::runtime_error(position.prefix(message)), placed_(position.source != nullptr) {}

  [[nodiscard]] bool placed() const { return placed_; }

 private:
  bool placed_;
};

/// The input is sound, but the job cannot run: it is out of memory, or its ranks wait for each other.
class CannotRun : public std::runtime_error {
 public:
  CannotRun(const Position& position, std::string_view message) : std::runtime_error(position.prefix(message)) {}
};

/// The caller asked a run to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted; no result was written") {}
};

/// Runs `action`, and gives `position` to any InputError that has no place of its own.
template <class Action>
decltype(auto) blaming(const Position& position, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    if (error.placed()) throw;
    throw InputError(position, error.what());
  }
}

/// What the user should know although the run goes on. Each message is kept once.
class Warnings {
 public:
  void add(const Position& position, std::string_view message);
  [[nodiscard]] const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
};

}  // namespace stepsim
