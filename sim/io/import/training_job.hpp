#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/import/importer.hpp"
#include "sim/io/yaml/tree.hpp"

// What the importers of training frameworks share.

namespace stepsim {

/// A framework's flags or keys. It remembers which were read, so that all the others can be listed.
class FrameworkSettings {
 public:
  using Names = std::initializer_list<std::string_view>;

  struct Setting {
    std::string name;
    std::string value;
    Position position;
    bool is_followed = false;
  };

  /// A later one replaces an earlier one of the same name.
  void add(Setting setting);

  /// The first of these that is given, which then counts as followed. Null if none is.
  const Setting* take(Names names);
  /// Given, and not `false`.
  bool flag(Names names);
  std::string text(Names names, std::string_view by_default = {});
  /// One of `choices`, in any letter case. The first is the default.
  std::string_view choice(Names names, Names choices);
  /// A whole number; nothing if it is absent.
  std::optional<std::int64_t> number(Names names);
  /// The same for a size or a degree, which is from 1 to 100,000,000.
  int count(Names names, int by_default);

  /// Does not count as reading it.
  [[nodiscard]] const Setting* find(std::string_view name) const;
  /// Takes back that it was followed.
  void give_up(std::string_view name);

  /// Those not followed, which have one of `signs` in their names, or which have none.
  [[nodiscard]] std::vector<std::string> unread(std::span<const std::string_view> signs, bool with_sign) const;

 private:
  std::vector<Setting> settings_;
};

struct TrainingJob {
  Tree training;
  int replica = 1;  ///< The ranks of one copy of the model.
  int ranks = 0;    ///< Each of these three is zero if the file does not say.
  int nodes = 0;
  int devices_per_node = 0;
  int checkpoint_every = 0;
  bool checkpoints_in_background = false;

  /// `path` is below `training`, as in `parallel.tensor`.
  void set(std::string_view path, std::string_view text);
  void set(std::string_view path, std::int64_t number) { set(path, std::to_string(number)); }
  void set_flag(std::string_view path, bool value) { set(path, value ? "true" : "false"); }
  /// Leaves out a degree of one.
  void set_degree(std::string_view axis, int degree);
};

/// Settles the job's nodes and ranks, from the flags, the file and what one replica needs.
void place_job(TrainingJob& job, const ImportRequest& request, Imported& imported);

/// Completes `imported` with a scenario. Settings with one of the `harmless` signs in their names do not bear on a
/// step's time, and are only listed; any other that was not followed gets a warning.
void write_scenario(TrainingJob job, const FrameworkSettings& settings, std::span<const std::string_view> harmless,
                    const ImportRequest& request, Imported& imported);

/// Checks the keys of a `model`, and counts its parameters.
double parameters_of(Tree model, Warnings& warnings);

}  // namespace stepsim
