#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "sim/io/scenario/entry.hpp"
#include "sim/study/calibration/experiment.hpp"

// Data-parallel runs of the catalog's models, in a table that names things as their publishers did.

namespace stepsim {
namespace {

struct Gpu {
  std::string_view name;
  std::string_view node;
  std::string_view device;
};

constexpr std::array<Gpu, 6> gpus{{{"v100-sxm2-16gb", "dgx-1", "v100-sxm-16gb"},
                                   {"v100-sxm2-32gb", "dgx-1", "v100-sxm-32gb"},
                                   {"a100-sxm4-40gb", "dgx-a100", "a100-sxm-40gb"},
                                   {"a100-sxm4-80gb", "dgx-a100", "a100-sxm-80gb"},
                                   {"h100-sxm5-80gb", "dgx-h100", "h100-sxm"},
                                   {"b200-sxm", "dgx-b200", "b200"}}};

/// The number after a label in the free text, as in "seq_len 128".
std::optional<double> number_after(const std::string& details, std::string_view label) {
  const std::size_t at = details.find(label);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = trimmed(std::string_view(details).substr(at + label.size()));
  return parse_number(rest.substr(0, rest.find_first_not_of("0123456789")));
}

/// The keys of `training` that follow from the workload, if the catalog has it.
std::optional<std::string> workload_keys(const Row& row) {
  const std::string workload = lower_case(row.text("workload"));
  if (workload.starts_with("resnet50")) return "model: resnet-50, optimizer: sgd";
  const std::optional<double> sequence = number_after(row.text("details"), "seq_len");
  if (workload != "bert-large" || !sequence) return std::nullopt;
  return fmt::format("model: bert-large, sequence: {}, attention: unfused, fused: true", *sequence);
}

std::optional<Tree> scenario_of(const Row& row) {
  const Gpu* gpu = find_named(gpus, row.word("gpu"));
  const std::optional<std::string> workload = workload_keys(row);
  if (row.word("kind") != "ddp" || gpu == nullptr || !workload || !row.has("micro_batch") || !row.has("global_batch"))
    return std::nullopt;
  const int ranks = row.get<int>("gpus", between(1, limits::devices));
  const int per_node = std::min(ranks, row.get_or("gpus_per_node", 8));
  Tree scenario =
      row.yaml(fmt::format("system: {{use: {}, devices: {{gpu: {}}}, nodes: {}}}\n"
                           "workload: {{placement: {{devices_per_node: {}}}, training: {{{}}}}}\n"
                           "run: {{out_of_memory: warn}}",
                           gpu->node, gpu->device, (ranks + per_node - 1) / per_node, per_node, *workload));
  scenario.set_path("workload.training.batch.global", row.cell("global_batch"));
  scenario.set_path("workload.training.batch.micro", row.cell("micro_batch"));
  scenario.set_path("workload.training.parallel.data", row.cell("gpus"));
  if (row.has("dtype")) scenario.set_path("workload.training.precision", row.cell("dtype"));
  return scenario;
}

std::vector<Experiment> other_experiments(const CsvFile& file, const TableKind& /*kind*/) {
  std::vector<Experiment> experiments;
  for (int index = 0; index < file.rows(); ++index) {
    const Row row(file, index);
    if (const std::optional<Tree> scenario = scenario_of(row))
      experiments.push_back(scenario_experiment(row, *scenario));
  }
  return experiments;
}

}  // namespace

TableKind other_runs_table() {
  return {.name = "other_runs",
          .columns = {"kind", "workload", "gpu", "gpus"},
          .measure = Measure::step,
          .experiments = other_experiments};
}

}  // namespace stepsim
