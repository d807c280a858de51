#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/core/names.hpp"
#include "sim/result/table.hpp"

namespace stepsim {

/// A column of a study's table, and where a run's JSON summary has its value.
struct FigureSource {
  std::string_view name;
  std::string_view pointer;
};

const std::vector<FigureSource>& figure_sources();

/// What a study keeps of a run: few enough numbers that it can hold thousands of runs.
struct Figures {
  int ranks = 0;
  bool fits = false;
  std::string layout;
  std::string bottleneck;
  std::vector<std::string> warnings;
  /// Those of `figure_sources` that the run has, and `jobs.NAME.step_time_s` for each of several jobs.
  std::map<std::string, double, std::less<>> numbers;

  [[nodiscard]] std::optional<double> find(std::string_view name) const;
  /// Zero if the run has no such figure.
  [[nodiscard]] double operator[](std::string_view name) const { return find(name).value_or(0); }
  [[nodiscard]] Seconds step_time() const { return Seconds((*this)["step_time_s"]); }
  /// Of a term of the equation, such as "compute".
  [[nodiscard]] Seconds time_of(std::string_view term) const { return Seconds((*this)[std::string(term) + "_s"]); }
  [[nodiscard]] double share_of(std::string_view term) const { return time_of(term) / step_time(); }
};

/// The fraction of a whole run's time that is not lost to failures. One if there is no whole run.
double surviving_share(const Figures& run);

/// How much more work `run` does in a second than `reference`. Work is counted in tokens or samples where both have
/// them, since their batches may differ, and net of failures where both go on to the end of a budget.
double speedup(const Figures& run, const Figures& reference);

/// What `run` pays for the work that `reference` does in a second.
double cost_of_same_work(const Figures& run, const Figures& reference);

enum class RunStatus : std::uint8_t { ok, invalid, cannot_run };
constexpr auto names_of(RunStatus /*tag*/) {
  return spellings("ok", "invalid", "cannot_run");
}

/// How many of a run's kernels take a time that the scenario states.
enum class StatedTimes : std::uint8_t { none, some, all };

/// What is known of the price of a run's hardware.
enum class Price : std::uint8_t { as_stated, unknown, of_another_device };

struct StudyRun {
  std::string name;
  std::vector<std::string> settings;  ///< What makes it differ, each as `--set` takes it.
  std::vector<std::string> values;    ///< Of a sweep's varied keys.
  RunStatus status = RunStatus::ok;
  std::string reason;  ///< Why it did not run.
  Figures figures;
  std::vector<std::string> notes;  ///< What the study did to keep it like the others.
  /// Those that another run has too, although its device differs.
  StatedTimes times_of_another_device = StatedTimes::none;
  Price price = Price::as_stated;

  [[nodiscard]] bool ran() const { return status == RunStatus::ok; }
};

/// A conclusion, for the top of a study's JSON. A slash in its name nests it.
struct Finding {
  std::string name;
  std::variant<std::string, double, int, bool, std::vector<std::string>> value;
};

/// Many runs as one table. docs/studies.md describes how it is stored.
struct Study {
  std::string kind;  ///< The command that made it.
  std::string name;
  std::string scenario_text;
  std::vector<std::string> varied;
  std::vector<StudyRun> runs;
  std::vector<Finding> findings;
  std::vector<Table> tables;  ///< Beside that of the runs.

  /// What speed-ups refer to: the first run that ran. Null if none did.
  [[nodiscard]] const StudyRun* reference() const;
  /// False if runs on different devices have all the same kernel times, so that none can be called the fastest.
  [[nodiscard]] bool speeds_compare() const;
  /// Of those that fit, the first that is the fastest. Null if there is none, or the speeds do not compare.
  [[nodiscard]] const StudyRun* best() const;
  /// Of those that fit, the first with the least cost for the same work. Null unless each has a cost of its own.
  [[nodiscard]] const StudyRun* cheapest() const;
};

/// The table `runs`. A figure that a run lacks is NaN.
Table table_of_runs(const Study& study);

/// One word of a POSIX shell's command line, in quotes if it needs them.
std::string shell_quoted(std::string_view word);

/// "--set a=1 --set 'b=2 ms'".
std::string as_arguments(const std::vector<std::string>& settings);

}  // namespace stepsim
