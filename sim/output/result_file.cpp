#include "sim/output/result_file.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "sim/files/files.hpp"
#include "sim/output/hdf5.hpp"
#include "sim/output/json.hpp"
#include "sim/output/study_json.hpp"

namespace stepsim {
namespace {

constexpr std::string_view labels_ending = "_labels";

void write_table(const Table& table, Hdf5& parent) {
  Hdf5 group = parent.add_group(table.name());
  std::string names;
  for (const Column& column : table.columns()) {
    names += (names.empty() ? "" : ",") + column.name;
    Hdf5 dataset = column.type == Column::Type::real ? group.add(column.name, column.reals)
                                                     : group.add(column.name, column.integers);
    if (!column.units().empty()) dataset.set_attribute("units", std::string(column.units()));
    if (column.type == Column::Type::text) group.add(column.name + std::string(labels_ending), column.labels);
  }
  group.set_attribute("columns", names);
}

/// A matrix of steps by ranks.
template <class TimeOf>
void write_by_step_and_rank(const JobResult& job, Hdf5& group, std::string_view name, TimeOf time_of) {
  std::vector<double> by_class;
  const auto fill = [&](int record, std::span<double> row) {
    by_class.clear();
    for (const Charges& charges : job.records[record].classes) by_class.push_back(time_of(charges).seconds().value);
    std::ranges::transform(job.class_of_rank, row.begin(), [&](int rank_class) { return by_class[rank_class]; });
  };
  group.add_matrix(std::string(name), job.record_of_step, count_of(job.class_of_rank), fill)
      .set_attribute("units", "s");
}

void write_job(const JobResult& job, Hdf5& parent) {
  std::vector<double> times;
  times.reserve(job.record_of_step.size());
  for (const int record : job.record_of_step) times.push_back(job.records[record].duration.seconds().value);
  Hdf5 steps = parent.add_group("steps");
  steps.add("time", times).set_attribute("units", "s");
  steps.set_attribute("columns", "time");
  Hdf5 ranks = parent.add_group("ranks");
  ranks.add("class", job.class_of_rank);
  ranks.set_attribute("columns", "class");

  Hdf5 breakdown = parent.add_group("breakdown");
  Hdf5 busy = parent.add_group("busy");
  for (const EquationTerm term : every<EquationTerm>()) {
    write_by_step_and_rank(job, breakdown, name_of(term),
                           [&](const Charges& charges) { return in_equation(charges.exposed, term); });
    write_by_step_and_rank(job, busy, name_of(term),
                           [&](const Charges& charges) { return in_equation(charges.busy, term); });
  }
  Hdf5 sync = parent.add_group("sync");
  for (const Term term : {Term::communication, Term::waiting}) {
    write_by_step_and_rank(job, sync, name_of(term), [&](const Charges& charges) { return charges.exposed[term]; });
  }
  for (const Table& table : job.tables) write_table(table, parent);
}

Table read_columns(const Hdf5& group, const std::string& name) {
  const std::string names = group.text_attribute("columns");
  std::vector<Column> columns;
  for (const std::string_view column_name : split(names, ',')) {
    Column& column = columns.emplace_back(Column{std::string(column_name)});
    const Hdf5 dataset = group.open(column.name);
    const std::string labels = column.name + std::string(labels_ending);
    if (dataset.holds_integers()) {
      column.type = group.has(labels) ? Column::Type::text : Column::Type::integer;
      column.integers = dataset.integers();
    } else {
      column.reals = dataset.reals();
    }
    if (column.type == Column::Type::text) column.labels = group.open(labels).texts();
    const auto has_no_label = [&](int number) {
      return column.type == Column::Type::text && (number < 0 || number >= count_of(column.labels));
    };
    if (column.size() != columns.front().size() || std::ranges::any_of(column.integers, has_no_label)) {
      throw InputError({}, fmt::format("the table '{}' is damaged; run the scenario again", name));
    }
  }
  return {name, std::move(columns)};
}

Table read_breakdown(const Hdf5& job) {
  const Hdf5 breakdown = job.open("breakdown");
  const std::size_t ranks = std::max<std::size_t>(1, job.open("ranks/class").integers().size());
  std::vector<Column> columns{{"step", Column::Type::integer}, {"rank", Column::Type::integer}};
  for (const std::string_view term : names_of(EquationTerm())) {
    columns.push_back({fmt::format("{}_s", term), Column::Type::real, breakdown.open(std::string(term)).reals()});
    if (columns.back().size() != columns[2].size())
      throw InputError({}, "the breakdown is damaged; run the scenario again");
  }
  for (std::size_t row = 0; row < columns.back().size(); ++row) {
    columns[0].integers.push_back(static_cast<int>(row / ranks));
    columns[1].integers.push_back(static_cast<int>(row % ranks));
  }
  return {"breakdown", std::move(columns)};
}

Hdf5 open_job(const Hdf5& file, const std::string& job) {
  if (job.empty()) return file.open(".");
  const std::vector<std::string> jobs = file.has("jobs") ? file.open("jobs").children() : std::vector<std::string>();
  if (!is_among(job, jobs)) throw InputError({}, fmt::format("no job is called '{}'; {}", job, suggest(job, jobs)));
  return file.open("jobs").open(job);
}

/// The command that wrote the file. Early results of `run` do not say.
std::string kind_of(const Hdf5& file) {
  return file.has_attribute("kind") ? file.text_attribute("kind") : "run";
}

Table find_table(const Hdf5& file, const std::string& name, const std::string& job_name) {
  const Hdf5 job = open_job(file, job_name);
  std::vector<std::string> names;
  if (kind_of(file) == "run") {
    if (name == "breakdown") return read_breakdown(job);
    names.emplace_back("breakdown");
  }
  for (const Hdf5* parent : {&job, &file}) {
    for (const std::string& child : parent->children()) {
      if (!parent->open(child).has_attribute("columns")) continue;
      if (child == name) return read_columns(parent->open(child), name);
      if (!is_among(child, names)) names.push_back(child);
    }
  }
  throw InputError({}, fmt::format("no table is called '{}'; {}", name, suggest(name, names)));
}

Hdf5 begin_file(const std::string& kind, const std::string& scenario_text, const std::string& summary) {
  Hdf5 file = Hdf5::create_in_memory();
  file.set_attribute("format_version", result_format_version);
  file.set_attribute("stepsim_version", STEPSIM_VERSION);
  file.set_attribute("kind", kind);
  file.add_text("scenario", scenario_text);
  file.add_text("summary", summary);
  return file;
}

/// Gives the opened file to `read`, and its path to any message.
template <class Reader>
auto reading(const std::filesystem::path& path, const Reader& read) {
  const Position position = Position::of(path.string());
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    throw InputError(position, "there is no such file; check the path");
  return blaming(position, [&] {
    const Hdf5 file = Hdf5::open_file(path);
    if (const int version = file.integer_attribute("format_version"); version > result_format_version) {
      throw InputError({}, fmt::format("this result has format {}, and this stepsim reads up to {}; use a newer one",
                                       version, result_format_version));
    }
    return read(file);
  });
}

}  // namespace

void write_result(const Result& result, const std::filesystem::path& path, const InputFiles& inputs) {
  Hdf5 file = begin_file("run", result.scenario_text, to_json(result));
  file.set_attribute("description", result.description);
  for (const Table& table : result.tables) write_table(table, file);
  if (result.headline().name.empty()) {
    write_job(result.headline(), file);
  } else {
    Hdf5 jobs = file.add_group("jobs");
    for (const JobResult& job : result.jobs) {
      Hdf5 group = jobs.add_group(job.name);
      write_job(job, group);
    }
    const Hdf5 headline = jobs.open(result.headline().name);
    for (const std::string& name : headline.children()) file.add_alias(name, headline);
  }
  write_atomically(path, file.image(), inputs);
}

void write_study(const Study& study, const std::filesystem::path& path, const InputFiles& inputs) {
  Hdf5 file = begin_file(study.kind, study.scenario_text, to_json(study));
  write_table(table_of_runs(study), file);
  for (const Table& table : study.tables) write_table(table, file);
  write_atomically(path, file.image(), inputs);
}

bool is_result_file(const std::filesystem::path& path) {
  constexpr std::string_view signature = "\x89HDF";
  if (path.extension() == ".h5") return true;
  std::string start(signature.size(), '\0');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(start.data(), count_of(start));
  return start == signature;
}

Summary read_summary(const std::filesystem::path& path) {
  return reading(path, [](const Hdf5& file) {
    if (kind_of(file) != "run") {
      throw InputError(
          {}, fmt::format("this holds the many runs of 'stepsim {}'; give a result of 'stepsim run'", kind_of(file)));
    }
    return summary_in(file.open("summary").text());
  });
}

std::string read_scenario_text(const std::filesystem::path& path) {
  return reading(path, [](const Hdf5& file) { return file.open("scenario").text(); });
}

Table read_table(const std::filesystem::path& path, const std::string& name, const std::string& job) {
  return reading(path, [&](const Hdf5& file) { return find_table(file, name, job); });
}

}  // namespace stepsim
