#include "sim/output/json.hpp"

#include <nlohmann/json.hpp>

namespace stepsim {
namespace {

using Json = nlohmann::ordered_json;

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json six_terms(const EnumArray<Term, Seconds>& terms) {
  Json json;
  for (const EquationTerm term : every<EquationTerm>())
    json[std::string(name_of(term))] = in_equation(terms, term).value;
  return json;
}

template <class Enum, Dimension Kind>
Json by_name(const EnumArray<Enum, Quantity<Kind>>& amounts) {
  Json json;
  for (const Enum key : every<Enum>()) json[std::string(name_of(key))] = amounts[key].value;
  return json;
}

Json whole_run_of(const WholeRun& run) {
  Json json{{"steps", run.steps},           {"time_s", run.duration.value}, {"days", run.duration.value / 86400},
            {"goodput", run.goodput},       {"failures", run.failures},     {"restart_s", run.restart.value},
            {"energy_j", run.energy.value}, {"cost", run.cost.value}};
  if (run.best_interval) {
    json["best_checkpoint_every"] = *run.best_interval;
    json["best_goodput"] = run.best_goodput;
  }
  return json;
}

void add_model_figures(const JobResult& job, Json& json) {
  if (!job.work) return;
  json["layout"] = job.layout;
  if (!job.placement.empty()) json["placement"] = job.placement;
  json["parameters"] = std::llround(job.work->parameters);
  json["samples_per_s"] = job.work->samples / job.step_time.value;
  if (job.work->tokens > 0) json["tokens_per_s"] = job.work->tokens / job.step_time.value;
  if (job.work->model_flops > Flops(0)) json["model_flops"] = job.work->model_flops.value;
  if (job.mfu) json["mfu"] = *job.mfu;
  if (job.first_token) json["first_token_s"] = job.first_token->value;
  if (job.token_time) json["token_time_s"] = job.token_time->value;
  if (job.largest_batch) json["largest_batch"] = *job.largest_batch;
  if (job.largest_micro_batch) json["largest_micro_batch"] = *job.largest_micro_batch;
  if (job.memory.has_allocator) json["allocator_retries"] = job.memory.retries;
  for (const LiveTensors& alive : job.memory.largest) {
    json["alive_at_peak"].push_back(
        {{"name", alive.name}, {"kind", name_of(alive.kind)}, {"count", alive.count}, {"bytes", alive.bytes.value}});
  }
  for (const ModuleLoad& module : job.work->modules) {
    json["modules"].push_back({{"name", module.name},
                               {"count", module.count},
                               {"parameters", module.parameters},
                               {"time_s", module.time.value},
                               {"saved_bytes", module.saved.value}});
  }
  if (job.whole_run) json["whole_run"] = whole_run_of(*job.whole_run);
  for (const StageResult& stage : job.stages) {
    json["stages"].push_back({{"breakdown_s", six_terms(stage.attribution.exposed)},
                              {"bubble_s", stage.attribution.exposed[Term::waiting].value},
                              {"peak_memory_bytes", stage.peak_memory.value}});
  }
}

void add_lists(const JobResult& job, Json& json) {
  constexpr int most_listed = 100;  // The result file has them all.
  json["kernels"] = json["collectives"] = Json::array();
  for (const KernelSummary& kernel : std::span(job.kernels).first(std::min(count_of(job.kernels), most_listed))) {
    json["kernels"].push_back({{"name", kernel.name},
                               {"calls", kernel.calls},
                               {"time_s", kernel.time.value},
                               {"flops_per_byte", kernel.flops.value / std::max(1.0, kernel.bytes.value)},
                               {"bound", name_of(kernel.bound)},
                               {"served_by", kernel.served_by}});
  }
  for (const CollectiveChoice& choice :
       std::span(job.collectives).first(std::min(count_of(job.collectives), most_listed))) {
    json["collectives"].push_back({{"name", choice.name},
                                   {"op", name_of(choice.op)},
                                   {"axis", name_of(choice.axis)},
                                   {"ranks", choice.ranks},
                                   {"bytes", choice.bytes.value},
                                   {"calls", choice.calls},
                                   {"algorithm", choice.algorithm},
                                   {"protocol", choice.protocol},
                                   {"idle_time_s", choice.idle_time.value},
                                   {"bound_s", choice.bound.value}});
  }
}

void add_range(const JobResult& job, Json& json) {
  if (!job.uncertainty) return;
  const Range range = range_of(job.step_time.value, *job.uncertainty);
  json["step_time_range_s"] = {{"low", range.low}, {"high", range.high}};
  json["doubt"] = doubt_in_words(*job.uncertainty);
  json["doubts"] = Json::array();
  for (const auto& [cause, of, size] : job.uncertainty->doubts)
    json["doubts"].push_back({{"cause", name_of(cause)}, {"of", of}, {"size", size}});
  for (const auto& [culprit, factor] : job.uncertainty->factors)
    json["step_time_if_due_to_s"][std::string(name_of(culprit))] = job.step_time.value * factor;
}

void add_job(const JobResult& job, Json& json) {
  const MeanAttribution& attribution = job.attribution;
  json["ranks"] = job.ranks;
  json["steps"] = job.steps();
  json["warmup"] = job.warmup;
  json["simulated"] = {{"classes", job.classes}, {"steps", job.simulated_steps}};
  if (job.in_lock_step) json["simulated"]["lock_step"] = true;
  json["step_time_s"] = job.step_time.value;
  add_range(job, json);
  json["breakdown_s"] = six_terms(attribution.exposed);
  json["busy_s"] = six_terms(attribution.busy);
  json["sync_s"] = {{"communication", attribution.exposed[Term::communication].value},
                    {"waiting", attribution.exposed[Term::waiting].value}};
  json["communication_s"] = by_name(attribution.exposed_by_axis);
  json["busy_communication_s"] = by_name(attribution.busy_by_axis);
  json["step_percentiles_s"] = {{"p50", job.percentiles.p50.value},
                                {"p90", job.percentiles.p90.value},
                                {"p99", job.percentiles.p99.value},
                                {"max", job.percentiles.max.value}};
  json["fits"] = job.fits;
  json["may_not_fit"] = job.work && job.memory.fits() && job.memory.is_tight();
  json["memory_bytes"] = by_name(job.memory.use);
  json["memory_bytes"]["peak"] = job.memory.use.total().value;
  json["memory_bytes"]["reserved"] = job.memory.reserved.value;
  json["memory_bytes"]["outside_allocator"] = job.memory.outside_allocator.value;
  json["memory_bytes"]["capacity"] = job.memory.capacity.value;  // Unlimited comes out as null.
  json["energy_j"] = job.energy.value;
  json["energy_per_step_j"] = job.energy_per_step.value;
  if (job.cost_per_step > Money(0)) json["cost_per_step"] = job.cost_per_step.value;
  add_model_figures(job, json);
  json["bottleneck"] = job.bottleneck;
  json["left_ideal"] = job.left_ideal;
  add_lists(job, json);
}

void add_links(const Result& result, Json& json) {
  json["levels"] = Json::array();
  for (const LevelUse& level : result.levels) {
    json["levels"].push_back({{"name", level.name},
                              {"where", level.in_network ? "network" : "node"},
                              {"bytes", level.bytes.value},
                              {"mean_utilisation", level.mean_utilisation},
                              {"peak_utilisation", level.peak_utilisation}});
  }
  if (!result.busiest_link) return;
  const BusiestLink& link = *result.busiest_link;
  Json op_names;
  for (const auto& [name, share] : link.shared_by) op_names[name] = share;
  json["busiest_link"] = {{"from", link.from},
                          {"to", link.to},
                          {"level", link.level},
                          {"bytes", link.bytes.value},
                          {"utilisation", link.utilisation},
                          {"shared_by", op_names}};
}

void add_basis(const Basis& basis, Json& json) {
  Json& supports = json["rests_on"] = Json::array();
  for (const Support& support : basis.supports) {
    supports.push_back({{"part", support.part}, {"name", support.name}, {"footing", name_of(support.provenance)}});
    if (!support.from.empty()) supports.back()["from"] = support.from;
  }
  const std::optional<Evidence>& runs = basis.similar_runs;
  if (!runs) return;
  Json& similar = json["similar_runs"] = {{"runs", runs->rows}, {"error", runs->error}, {"framework", runs->name}};
  if (!runs->on.empty()) similar["device"] = runs->on;
  if (!runs->borrowed_from.empty()) similar["from"] = runs->borrowed_from;
}

}  // namespace

std::string to_json(const Result& result) {
  Json json{{"name", result.name}, {"total_time_s", result.total_time.value}};
  add_job(result.headline(), json);
  if (const std::optional<OverSeeds>& over = result.over_seeds) {
    json["over_seeds"] = {{"seeds", count_of(over->step_times)},
                          {"median_seed", over->median_seed},
                          {"min_step_time_s", std::ranges::min(over->step_times).value},
                          {"mean_step_time_s", over->mean().value},
                          {"max_step_time_s", std::ranges::max(over->step_times).value}};
  }
  for (const JobResult& job : result.jobs) {
    if (!job.name.empty()) add_job(job, json["jobs"][job.name]);
  }
  json["energy_j"] = result.energy.value;
  add_links(result, json);
  add_basis(result.basis, json);
  json["warnings"] = result.warnings.messages();
  return dumped(json, 2);
}

std::string to_json(const Table& table) {
  Json rows = Json::array();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Json& object = rows.emplace_back();
    for (const Column& column : table.columns()) {
      if (column.type == Column::Type::real) object[column.name] = column.reals[row];
      if (column.type == Column::Type::integer) object[column.name] = column.integers[row];
      if (column.type == Column::Type::text) object[column.name] = column.text(row);
    }
  }
  return dumped(rows, 2);
}

}  // namespace stepsim
