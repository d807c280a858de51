#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/yaml/tree.hpp"

namespace stepsim {

/// Applies `use` and `--set`. A mapping is expanded only when a reader enters it, since only the schema knows
/// whether a bare word stands for `{use: word}`.
class Inheritance {
 public:
  explicit Inheritance(Warnings& warnings) : warnings_(warnings) {}

  /// Replaces a mapping, or a bare name, by what it uses with its own keys laid over that.
  /// `kinds` lists the kinds of catalog entry that suit this place; "any" admits all.
  void expand(Tree& tree, std::string_view kinds);

  /// Acts as if the file had said `a.b.c=value`.
  void apply_setting(Tree& root, std::string_view setting);

  Warnings& warnings() { return warnings_; }

 private:
  Tree load(const Tree& name, std::string_view kinds, std::string& identity);
  void assign(Tree& tree, Tree inherited, std::vector<std::string_view> path, const Tree& value);

  Warnings& warnings_;
  std::vector<std::string> in_use_;
  std::map<std::string, Tree> loaded_;
};

/// Keys of which a mapping may state only one.
const std::vector<std::vector<std::string_view>>& alternative_keys();

}  // namespace stepsim
