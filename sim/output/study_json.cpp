#include "sim/output/study_json.hpp"

#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/output/json.hpp"

namespace stepsim {
namespace {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as in a file's name, are replaced.
std::string dump_leniently(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void erase_long_lists(Json& summary) {
  for (const char* key : {"kernels", "collectives", "stages", "levels"}) summary.erase(key);
}

Figures pick_figures(const Json& summary) {
  Figures figures;
  figures.ranks = summary.at("ranks");
  figures.fits = summary.at("fits");
  figures.layout = summary.value("layout", "");
  figures.bottleneck = summary.value("bottleneck", "");
  figures.warnings = summary.at("warnings").get<std::vector<std::string>>();
  for (const FigureSource& source : figure_sources()) {
    const Json::json_pointer pointer{std::string(source.pointer)};
    if (summary.contains(pointer) && summary[pointer].is_number())
      figures.numbers.emplace(source.name, summary[pointer].get<double>());
  }
  const Json jobs = summary.value("jobs", Json::object());
  for (const auto& [name, job] : jobs.items()) {
    figures.numbers["jobs." + name + ".step_time_s"] = job.at("step_time_s");
    figures.fits = figures.fits && job.at("fits");
  }
  return figures;
}

}  // namespace

std::string brief_summary(const Result& result) {
  Json summary = Json::parse(to_json(result));
  erase_long_lists(summary);
  if (summary.contains("jobs")) {
    for (Json& job : summary["jobs"]) erase_long_lists(job);
  }
  return dump_leniently(summary, -1);
}

Figures figures_in(std::string_view summary) {
  try {
    return pick_figures(Json::parse(summary));
  } catch (const Json::exception&) {
    throw InputError({}, "its summary is damaged; run the scenario again");
  }
}

std::string settings_as_json(const Study& study) {
  Json runs = Json::array();
  for (const StudyRun& run : study.runs) runs.push_back(run.settings);
  return dump_leniently(runs, -1);
}

std::string to_json(const Study& study) {
  Json json{{"kind", study.kind}, {"name", study.name}, {"varied", study.varied}};
  const StudyRun* best = study.best();
  json["best"] = best != nullptr ? Json(best - study.runs.data()) : Json();
  for (const Finding& finding : study.findings)
    std::visit([&](const auto& value) { json[Json::json_pointer("/" + finding.name)] = value; }, finding.value);
  for (const Table& table : study.tables) json[table.name()] = Json::parse(to_json(table));
  Json& rows = json["runs"] = Json::parse(to_json(table_of_runs(study)));
  for (int row = 0; row < count_of(study.runs); ++row) {
    rows[row]["fits"] = study.runs[row].figures.fits;
    rows[row]["warnings"] = study.runs[row].figures.warnings;
    rows[row]["notes"] = study.runs[row].notes;
    rows[row]["settings"] = study.runs[row].settings;
  }
  return dump_leniently(json, 2);
}

}  // namespace stepsim
