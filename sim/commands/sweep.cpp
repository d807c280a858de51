#include "sim/commands/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/commands/journal.hpp"
#include "sim/config/yaml/inherit.hpp"
#include "sim/core/parallel.hpp"
#include "sim/core/units.hpp"
#include "sim/files/files.hpp"
#include "sim/output/result_file.hpp"
#include "sim/output/study_json.hpp"
#include "sim/study/like_for_like.hpp"
#include "sim/study/premises.hpp"

namespace stepsim {
namespace {

constexpr int most_points = 100'000;

struct VariedKey {
  std::string name;
  std::vector<std::string> values;
};

Position place_of(std::string_view varied) {
  return Position::of(fmt::format("--vary {}", varied));
}

std::vector<std::string> split_outside_brackets(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char open_quote = 0;
  for (const char letter : text) {
    if (open_quote != 0) {
      if (letter == open_quote) open_quote = 0;
    } else if (letter == '"' || letter == '\'') {
      open_quote = letter;
    } else if (letter == ',' && depth == 0) {
      values.emplace_back();
      continue;
    } else {
      depth += (letter == '[' || letter == '{' ? 1 : 0) - (letter == ']' || letter == '}' ? 1 : 0);
    }
    values.back() += letter;
  }
  if (depth != 0 || open_quote != 0) throw InputError({}, "a bracket or a quote has no partner; add it");
  for (std::string& value : values) value = std::string(trimmed(value));
  return values;
}

void check_order(const std::vector<VariedKey>& keys) {
  for (int later = 0; later < count_of(keys); ++later) {
    const std::string& name = keys[later].name;
    for (const VariedKey& earlier : std::span(keys).first(later)) {
      if (name == earlier.name)
        throw InputError(place_of(name), "this key is varied twice; give all its values in one --vary");
      if (undoes(name, earlier.name))
        throw InputError(place_of(name), fmt::format("this would undo --vary {}; give it first", earlier.name));
    }
  }
}

int count_points(const std::vector<VariedKey>& keys) {
  double points = 1;
  for (const VariedKey& key : keys) points *= count_of(key.values);
  if (points > most_points) {
    throw InputError({}, fmt::format("the grid has {}, over the limit of {}; split it into several sweeps",
                                     counted(points, "point"), with_commas(most_points)));
  }
  return static_cast<int>(points);
}

StudyRun point_of(const std::vector<VariedKey>& keys, int index, int points) {
  StudyRun point;
  int stride = points;
  for (const VariedKey& key : keys) {
    stride /= count_of(key.values);
    point.values.push_back(key.values[index / stride % count_of(key.values)]);
    point.settings.push_back(key.name + "=" + point.values.back());
  }
  point.name = fmt::to_string(fmt::join(point.values, ", "));
  return point;
}

Scenario first_readable(const Subject& subject, const std::vector<StudyRun>& points, const RunControl& control) {
  std::exception_ptr first_error;
  for (int index = 0; index < count_of(points); ++index) {
    try {
      return subject.with(points[index].settings).load();
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
    }
    control.progress("reading", 1.0 * index / count_of(points));
  }
  std::rethrow_exception(first_error);
}

std::optional<Scenario> if_readable(const Subject& subject) {
  try {
    return subject.load();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void keep_points_alike(const Subject& subject, const Scenario& before, Study& grid, const RunControl& control) {
  std::vector<std::optional<Premises>> premises(grid.runs.size());
  const auto read_point = [&](int index) {
    const std::optional<Scenario> changed = if_readable(subject.with(grid.runs[index].settings));
    if (!changed) return;
    // The point keeps the changes as settings, since those are what a journal and a cluster know it by.
    keep_like_for_like(before, *changed, keys_set_by(grid.runs[index].settings), grid.runs[index]);
    premises[index] = premises_of(*changed);
  };
  for_each_in_parallel(count_of(grid.runs), read_point, control, "reading");
  mark_shared_premises(grid.runs, premises);
}

/// Returns the text after the status.
std::string_view read_outcome(std::string_view line, StudyRun& point) {
  const std::string_view word = line.substr(0, line.find(' '));
  const std::string_view rest = trimmed(line.substr(word.size()));
  const auto statuses = names_of(RunStatus());
  const auto status = std::ranges::find(statuses, word) - statuses.begin();
  if (status == count_of(statuses)) throw InputError({}, "begin the line with ok, invalid or cannot_run");
  point.status = static_cast<RunStatus>(status);
  if (point.ran()) {
    point.summary = summary_in(rest);
  } else {
    point.reason = rest.empty() ? word : rest;
  }
  qualify_figures(point);
  return rest;
}

VariedKey read_varied_key(std::string_view text) {
  return blaming(place_of(text), [&] {
    const std::size_t equals = text.find('=');
    VariedKey key{std::string(trimmed(text.substr(0, equals)))};
    if (equals == std::string_view::npos || key.name.empty())
      throw InputError({}, "write a key and its values, such as system.nodes=1,2,4");
    // The key names a column, which HDF5 would take for a path or for two columns.
    if (key.name.find_first_of(",/") != std::string::npos)
      throw InputError({}, "a varied key can have no comma or slash; address a list's item by its index");
    key.values = split_outside_brackets(text.substr(equals + 1));
    if (std::ranges::any_of(key.values, &std::string::empty))
      throw InputError({}, "a value is empty; remove the spare comma, or write null to leave the key out");
    return key;
  });
}

/// By the index of each point that is left to a cluster, its fingerprint.
using Fingerprints = std::vector<std::optional<std::uint64_t>>;

void run_on_cluster(const Cluster& cluster, const Fingerprints& left, Study& grid, Journal& journal) {
  std::vector<int> indices;
  std::vector<std::vector<std::string>> points;
  for (int index = 0; index < count_of(left); ++index) {
    if (!left[index]) continue;
    indices.push_back(index);
    points.push_back(grid.runs[index].settings);
  }
  if (points.empty()) return;
  cluster(points, [&](int point, std::string_view outcome) {
    const int index = indices.at(point);
    const std::string_view summary = read_outcome(outcome, grid.runs[index]);
    if (grid.runs[index].ran()) journal.add(*left[index], std::string(summary));
  });
}

/// Runs the points that the journal lacks, and adds them to it. Returns how many it had.
int run_grid(const SweepOptions& options, Study& grid, Journal& journal, const RunControl& control) {
  std::atomic<int> resumed = 0;
  Fingerprints left(grid.runs.size());
  const auto take_point = [&](int index, const RunControl& of_run) {
    attempt(grid.runs[index], [&] {
      Scenario scenario = options.subject.with(grid.runs[index].settings).load();
      const std::uint64_t fingerprint = fingerprint_of(scenario, options.subject.overrides.calibration);
      if (std::optional<Summary> earlier = journal.find(fingerprint)) {
        ++resumed;
        return *std::move(earlier);
      }
      if (options.cluster) {
        left[index] = fingerprint;
        return Summary();
      }
      const Result result = simulate_briefly(std::move(scenario), of_run);
      journal.add(fingerprint, brief_summary(result));
      return summary_of(result);
    });
    if (!left[index]) qualify_figures(grid.runs[index]);
  };
  for_each_run(count_of(grid.runs), take_point, control, "sweeping");
  run_on_cluster(options.cluster, left, grid, journal);
  return resumed;
}

}  // namespace

std::string run_point(const Subject& point, const RunControl& control) {
  StudyRun run;
  std::string summary;
  attempt(run, [&] {
    summary = brief_summary(simulate_briefly(point.load(), control));
    return Summary();
  });
  return fmt::format("{} {}", name_of(run.status), run.ran() ? summary : run.reason);
}

Study lay_out_grid(const SweepOptions& options, const RunControl& control) {
  const Subject& subject = options.subject;
  std::vector<VariedKey> keys(options.varied.size());
  std::ranges::transform(options.varied, keys.begin(), read_varied_key);
  check_order(keys);
  const int points = count_points(keys);
  Study grid{.kind = "sweep"};
  grid.varied = names_in(keys);
  for (int index = 0; index < points; ++index) grid.runs.push_back(point_of(keys, index, points));
  Scenario first = first_readable(subject, grid.runs, control);
  // A file may leave its system to the grid.
  if (may_swap_hardware(keys_set_by(grid.runs.front().settings)))
    keep_points_alike(subject, if_readable(subject).value_or(first), grid, control);
  grid.name = std::move(first.name);
  grid.scenario_text = std::move(first.resolved_text);
  return grid;
}

Study run_sweep(const SweepOptions& options, const RunControl& control) {
  Study grid = lay_out_grid(options, control);
  const std::string file = options.file();
  Journal journal(file.empty() ? "" : file + ".journal");
  try {
    if (const int resumed = run_grid(options, grid, journal, control); resumed > 0)
      control.notice(fmt::format("resumed with {} of {} done", resumed, counted(count_of(grid.runs), "point")));
  } catch (const Interrupted&) {
    control.notice(fmt::format("the finished points are in {}.journal, and the same command resumes", file));
    throw;
  }
  if (!file.empty()) write_study(grid, file, options.subject.overrides.inputs);
  journal.discard();
  return grid;
}

}  // namespace stepsim
