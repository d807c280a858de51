#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/config/yaml/calibration.hpp"
#include "sim/config/yaml/tree.hpp"

namespace stepsim {

/// The catalog entries that one mapping uses: the one that it names, then the one which that uses, and so on.
struct Lineage {
  std::string kind;
  std::vector<std::string> names;
  bool changed = false;  ///< The mapping makes the first into another thing, with a peak of its own, say.
};

/// Applies `use` and `--set`. A mapping is expanded only when a reader enters it, since only the schema knows
/// whether a bare word stands for `{use: word}`.
class Inheritance {
 public:
  explicit Inheritance(Warnings& warnings, const Calibration& calibration = Calibration::of_catalog(),
                       InputFiles inputs = {})
      : warnings_(warnings), calibration_(calibration), inputs_(std::move(inputs)) {}

  /// Replaces a mapping, or a bare name, by what it uses with its own keys laid over that.
  /// `kinds` lists the kinds of catalog entry that suit this place; "any" admits all.
  void expand(Tree& tree, std::string_view kinds);

  /// Acts as if the file had said `a.b.c=value`.
  void apply_setting(Tree& root, std::string_view setting);

  Warnings& warnings() { return warnings_; }
  [[nodiscard]] const InputFiles& inputs() const { return inputs_; }
  /// Of the mappings that readers have entered since the last call.
  std::vector<Lineage> take_lineages() { return std::exchange(lineages_, {}); }

 private:
  void expand(Tree& tree, std::string_view kinds, Lineage& lineage);
  std::optional<Tree> load_entry(const Tree& name, std::string_view kinds, Lineage& lineage);
  Tree load_file(const Tree& name, std::string_view kinds, std::string& identity);
  void assign(Tree& tree, Tree inherited, std::vector<std::string_view> path, const Tree& value);

  Warnings& warnings_;
  const Calibration& calibration_;
  InputFiles inputs_;
  std::vector<Lineage> lineages_;
  std::vector<std::string> in_use_;
  std::map<std::string, Tree> loaded_;
};

/// `a.b` of `a.b=value`.
std::string_view key_of_setting(std::string_view setting);

/// In a setting's key, an item of a list goes by its name, or else by its index.
std::optional<int> index_of_item(const Tree& list, std::string_view key);

/// Whether one setting undoes an earlier one, as `system=x` undoes `system.nodes=4`. Either may be a bare key.
bool undoes(std::string_view later, std::string_view earlier);

/// Of settings that a later one wipes out along with all their neighbours, which is seldom meant.
void warn_of_undone_settings(const std::vector<std::string>& settings, Warnings& warnings);

/// `{use: name}`.
Tree as_use(const Tree& name);

/// Mappings merge, and lists and scalars replace.
Tree laid_over(Tree base, const Tree& own);

/// Keys of which a mapping may state only one.
const std::vector<std::vector<std::string_view>>& alternative_keys();

}  // namespace stepsim
