#include "sim/study/study.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stepsim {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// One for equal numbers, even if they are zero.
double ratio(double numerator, double denominator) {
  return numerator == denominator ? 1 : numerator / denominator;
}

/// Builds a table column by column, from one function of a run for each.
class RunColumns {
 public:
  explicit RunColumns(const std::vector<StudyRun>& runs) : runs_(runs) {}

  void text(std::string name, const std::function<std::string(const StudyRun&)>& text_of) {
    Column& column = columns_.emplace_back(Column{std::move(name), Column::Type::text});
    std::map<std::string, int> numbers;
    for (const StudyRun& run : runs_) {
      const auto [entry, is_new] = numbers.try_emplace(text_of(run), count_of(column.labels));
      if (is_new) column.labels.push_back(entry->first);
      column.integers.push_back(entry->second);
    }
  }

  void integer(std::string name, const std::function<int(const StudyRun&)>& integer_of) {
    Column& column = columns_.emplace_back(Column{std::move(name), Column::Type::integer});
    for (const StudyRun& run : runs_) column.integers.push_back(integer_of(run));
  }

  void real(std::string name, const std::function<double(const StudyRun&)>& real_of) {
    Column& column = columns_.emplace_back(Column{std::move(name)});
    for (const StudyRun& run : runs_) column.reals.push_back(real_of(run));
  }

  void figure(const std::string& name) {
    real(name, [&](const StudyRun& run) { return run.figures.find(name).value_or(unknown); });
  }

  Table finish() && { return {"runs", std::move(columns_)}; }

 private:
  const std::vector<StudyRun>& runs_;
  std::vector<Column> columns_;
};

std::set<std::string> names_of_job_figures(const Study& study) {
  std::set<std::string> names;
  for (const StudyRun& run : study.runs) {
    for (const auto& entry : run.figures.numbers) {
      if (entry.first.starts_with("jobs.")) names.insert(entry.first);
    }
  }
  return names;
}

}  // namespace

const std::vector<FigureSource>& figure_sources() {
  static const std::vector<FigureSource> sources{{"step_time_s", "/step_time_s"},
                                                 {"load_s", "/breakdown_s/load"},
                                                 {"host_s", "/breakdown_s/host"},
                                                 {"transfer_s", "/breakdown_s/transfer"},
                                                 {"compute_s", "/breakdown_s/compute"},
                                                 {"sync_s", "/breakdown_s/sync"},
                                                 {"save_s", "/breakdown_s/save"},
                                                 {"communication_s", "/sync_s/communication"},
                                                 {"waiting_s", "/sync_s/waiting"},
                                                 {"samples_per_s", "/samples_per_s"},
                                                 {"tokens_per_s", "/tokens_per_s"},
                                                 {"mfu", "/mfu"},
                                                 {"first_token_s", "/first_token_s"},
                                                 {"token_time_s", "/token_time_s"},
                                                 {"peak_memory_bytes", "/memory_bytes/peak"},
                                                 {"memory_capacity_bytes", "/memory_bytes/capacity"},
                                                 {"energy_per_step_j", "/energy_per_step_j"},
                                                 {"cost_per_step", "/cost_per_step"},
                                                 {"whole_run_steps", "/whole_run/steps"},
                                                 {"whole_run_s", "/whole_run/time_s"},
                                                 {"whole_run_energy_j", "/whole_run/energy_j"},
                                                 {"whole_run_cost", "/whole_run/cost"},
                                                 {"goodput", "/whole_run/goodput"},
                                                 {"failures", "/whole_run/failures"},
                                                 {"best_checkpoint_every", "/whole_run/best_checkpoint_every"}};
  return sources;
}

std::optional<double> Figures::find(std::string_view name) const {
  const auto found = numbers.find(name);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

double surviving_share(const Figures& run) {
  if (!run.find("whole_run_steps")) return 1;
  const std::optional<double> duration = run.find("whole_run_s");  // It has none if it would never end.
  return duration ? ratio(run["whole_run_steps"] * run["step_time_s"], *duration) : 0;
}

double speedup(const Figures& run, const Figures& reference) {
  const auto both_have = [&](std::string_view name) { return run.find(name) && reference.find(name); };
  const double net = both_have("whole_run_steps") ? ratio(surviving_share(run), surviving_share(reference)) : 1;
  for (const std::string_view rate : {"tokens_per_s", "samples_per_s"}) {
    if (both_have(rate)) return net * ratio(run[rate], reference[rate]);
  }
  return net * ratio(reference["step_time_s"], run["step_time_s"]);
}

double cost_of_same_work(const Figures& run, const Figures& reference) {
  return run["cost_per_step"] / run["step_time_s"] / speedup(run, reference);
}

const StudyRun* Study::reference() const {
  const auto found = std::ranges::find_if(runs, &StudyRun::ran);
  return found == runs.end() ? nullptr : &*found;
}

bool Study::speeds_compare() const {
  return std::ranges::none_of(
      runs, [](const StudyRun& run) { return run.figures.fits && run.times_of_another_device == StatedTimes::all; });
}

const StudyRun* Study::best() const {
  if (!speeds_compare()) return nullptr;
  constexpr double rounding = 1e-9;
  const StudyRun* best = nullptr;
  // Failures count only between runs that both have a `whole_run`, so all are held against the same one.
  const auto gain_over_best = [&](const Figures& run) {
    const Figures& common = reference()->figures;
    if (surviving_share(common) == 0) return speedup(run, best->figures);
    return ratio(speedup(run, common), speedup(best->figures, common));
  };
  for (const StudyRun& run : runs) {
    if (run.figures.fits && (best == nullptr || gain_over_best(run.figures) > 1 + rounding)) best = &run;
  }
  return best;
}

const StudyRun* Study::cheapest() const {
  const auto cost_of = [&](const StudyRun& run) { return cost_of_same_work(run.figures, reference()->figures); };
  const StudyRun* least = nullptr;
  for (const StudyRun& run : runs) {
    if (!run.figures.fits) continue;
    const bool is_its_own = run.price == Price::as_stated && run.times_of_another_device == StatedTimes::none;
    if (!is_its_own || !(cost_of(run) > 0)) return nullptr;
    if (least == nullptr || cost_of(run) < cost_of(*least)) least = &run;
  }
  return least;
}

Table table_of_runs(const Study& study) {
  RunColumns columns(study.runs);
  columns.text("name", &StudyRun::name);
  for (int key = 0; key < count_of(study.varied); ++key)
    columns.text(study.varied[key], [&](const StudyRun& run) { return run.values[key]; });
  columns.text("status", [](const StudyRun& run) { return std::string(name_of(run.status)); });
  columns.text("reason", &StudyRun::reason);
  const StudyRun* reference = study.reference();
  columns.real("speedup",
               [&](const StudyRun& run) { return run.ran() ? speedup(run.figures, reference->figures) : unknown; });
  for (const FigureSource& source : figure_sources()) columns.figure(std::string(source.name));
  for (const std::string& name : names_of_job_figures(study)) columns.figure(name);
  columns.integer("ranks", [](const StudyRun& run) { return run.figures.ranks; });
  columns.integer("fits", [](const StudyRun& run) { return run.figures.fits ? 1 : 0; });
  columns.text("layout", [](const StudyRun& run) { return run.figures.layout; });
  columns.text("bottleneck", [](const StudyRun& run) { return run.figures.bottleneck; });
  columns.text("arguments", [](const StudyRun& run) { return as_arguments(run.settings); });
  columns.text("notes", [](const StudyRun& run) { return fmt::to_string(fmt::join(run.notes, "\n")); });
  columns.text("warnings", [](const StudyRun& run) { return fmt::to_string(fmt::join(run.figures.warnings, "\n")); });
  return std::move(columns).finish();
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(letter)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

std::string as_arguments(const std::vector<std::string>& settings) {
  std::string text;
  for (const std::string& setting : settings) text += (text.empty() ? "--set " : " --set ") + shell_quoted(setting);
  return text;
}

}  // namespace stepsim
