#include <algorithm>
#include <array>
#include <cmath>
#include <regex>
#include <tuple>

#include <fmt/format.h>

#include "sim/calibrate/experiment.hpp"
#include "sim/calibrate/machine.hpp"
#include "sim/config/keys/entry.hpp"

// Data-parallel runs and mixtures of experts, in a table that names things as their publishers did.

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

/// Where the free text of `details` has a number that a key of `training` takes.
struct Detail {
  const char* pattern;
  const char* key;
};

constexpr std::array<Detail, 21> details_of_experts{{{R"(seq_len (\d+))", "sequence"},
                                                     {R"((\d+) layers)", "model.layers"},
                                                     {R"(hidden (\d+))", "model.hidden"},
                                                     {R"((\d+) heads)", "model.heads"},
                                                     {R"((?:heads of|qk) (\d+))", "model.head_dim"},
                                                     {R"((\d+) kv heads)", "model.kv_heads"},
                                                     {R"(dense ffn (\d+))", "model.ffn_hidden"},
                                                     {R"(vocab (\d+))", "model.vocab"},
                                                     {R"((\d+) dense)", "model.experts.dense_layers"},
                                                     {R"((\d+) experts)", "model.experts.count"},
                                                     {R"(experts of (\d+))", "model.experts.ffn_hidden"},
                                                     {R"(top (\d+))", "model.experts.top_k"},
                                                     {R"(qk \d+\+(\d+))", "model.latent.rope_dim"},
                                                     {R"(, v (\d+))", "model.latent.value_dim"},
                                                     {R"(q rank (\d+))", "model.latent.query_rank"},
                                                     {R"(kv rank (\d+))", "model.latent.kv_rank"},
                                                     {R"(\bdp (\d+))", "parallel.data"},
                                                     {R"(\btp (\d+))", "parallel.tensor"},
                                                     {R"(\bpp (\d+))", "parallel.pipeline"},
                                                     {R"(\bep (\d+))", "parallel.expert"},
                                                     {R"(virtual (\d+))", "parallel.virtual_stages"}}};

/// Empty if the text lacks it.
std::string number_in(const Row& row, const char* pattern) {
  constexpr std::size_t longest_text = 2000;  // The library's matcher recurses on each character.
  const std::string details = row.text("details").substr(0, longest_text);
  std::smatch match;
  return std::regex_search(details, match, std::regex(pattern)) ? match.str(1) : "";
}

/// A mixture of experts is taken to run on Megatron Core, with Llama's vocabulary unless it states its own.
std::optional<Tree> training_of_experts(const Row& row) {
  if (number_in(row, R"((\d+) experts)").empty()) return std::nullopt;
  Tree training = row.yaml("{framework: megatron-core, model: {mlp: swiglu, norm: rmsnorm, vocab: 128256}}", "details");
  for (const auto& [pattern, key] : details_of_experts) {
    const std::string number = number_in(row, pattern);
    if (!number.empty()) training.set_path(key, Tree::scalar(number, row.at("details")));
  }
  const std::string details = row.text("details");
  // DeepEP sends a token to each node once, however many nodes that is.
  for (const auto& [phrase, key, value] : {std::tuple("fsdp on", "parallel.sharding", "zero3"),
                                           {"recompute full", "recompute", "full"},
                                           {"DeepEP", "experts.max_nodes", "1024"}}) {
    if (details.find(phrase) != std::string::npos) training.set_path(key, row.yaml(value, "details"));
  }
  const double shared_width = parse_number(number_in(row, R"(shared (\d+))")).value_or(0);
  const double width = parse_number(number_in(row, R"(experts of (\d+))")).value_or(unlimited);
  training.set_path("model.experts.shared", row.yaml(fmt::format("{}", std::round(shared_width / width)), "details"));
  return training;
}

/// Nothing where the table lacks what the time depends on, such as a loader's work or a store's rates.
std::optional<Tree> training_of(const Row& row) {
  if (row.word("kind") == "moe") return training_of_experts(row);
  if (row.word("kind") != "ddp") return std::nullopt;
  const std::string workload = lower_case(row.text("workload"));
  if (workload.starts_with("resnet50")) return row.yaml("{model: resnet-50, optimizer: sgd}");
  const std::string sequence = number_in(row, R"(seq_len (\d+))");
  if (workload != "bert-large" || sequence.empty()) return std::nullopt;
  return row.yaml(fmt::format("{{model: bert-large, sequence: {}, attention: unfused, fused: true}}", sequence));
}

std::optional<Tree> scenario_of(const Row& row) {
  const Gpu* gpu = find_named(gpus, row.word("gpu"));
  std::optional<Tree> training = training_of(row);
  if (gpu == nullptr || !training || !row.has("micro_batch") || !row.has("global_batch")) return std::nullopt;
  const int ranks = row.get<int>("gpus", between(1, limits::devices));
  const int per_node = std::min(ranks, row.get_or("gpus_per_node", 8));
  Tree scenario =
      row.yaml(fmt::format("system: {{use: {}, devices: {{gpu: {}}}, nodes: {}}}\n"
                           "workload: {{placement: {{devices_per_node: {}}}}}\n"
                           "run: {{out_of_memory: warn}}",
                           gpu->node, gpu->device, (ranks + per_node - 1) / per_node, per_node));
  if (ranks > per_node && row.text("internode").find(':') != std::string::npos)
    set_network(row, "internode", *scenario.find("system"));
  training->set_path("batch.global", row.cell("global_batch"));
  training->set_path("batch.micro", row.cell("micro_batch"));
  if (row.has("dtype")) training->set("precision", row.cell("dtype"));
  scenario.set_path("workload.training", std::move(*training));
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
          .optional_columns = "dtype gpus_per_node internode micro_batch global_batch details",
          .measure = Measure::step,
          .experiments = other_experiments};
}

}  // namespace stepsim
