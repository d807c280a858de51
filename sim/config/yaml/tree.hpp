#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.hpp"
#include "sim/files/inputs.hpp"

namespace stepsim {

/// A YAML or JSON value that knows where it came from. Anchors and `<<` are already applied.
struct Tree {
  enum class Kind : std::uint8_t { null, scalar, list, mapping };
  struct Entry;

  Kind kind = Kind::null;
  Position position;
  std::string text;
  std::vector<Tree> items;
  std::vector<Entry> entries;
  bool replaces_something = false;  ///< For a setting, or a `null`, that was laid over a value.

  static Tree scalar(std::string text, Position position);
  static Tree mapping(Position position);

  [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
  /// Null if the key is absent or `null`.
  [[nodiscard]] const Tree* find(std::string_view key) const;
  Tree* find(std::string_view key);
  /// Adds the key, or replaces its value.
  Tree& set(std::string_view key, Tree value);
  /// The same for a path such as `a.b.c`. It adds the mappings on the way, and takes a name there for its `use`.
  Tree& set_path(std::string_view path, Tree value);
  void erase(std::string_view key);
};

struct Tree::Entry {
  std::string name;
  Position position;
  Tree value;
};

/// Reads one document, within limits on nesting and on what aliases expand to.
/// With `has_lines` false, positions name the source alone, as suits a command-line argument.
Tree parse_yaml(const std::string& text, const Source& source, bool has_lines = true);
Tree read_yaml_file(const std::filesystem::path& path, const Position& blame, const InputFiles& inputs);

/// Keys whose value is `null` are left out.
std::string to_yaml(const Tree& tree, bool on_one_line = false);

}  // namespace stepsim
