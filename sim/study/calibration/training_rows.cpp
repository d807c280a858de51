#include <algorithm>

#include <fmt/format.h>

#include "sim/io/scenario/entry.hpp"
#include "sim/study/calibration/experiment.hpp"
#include "sim/study/calibration/machine.hpp"

namespace stepsim {
namespace {

/// A column, and the key that it is under another name.
using Renaming = std::pair<std::string_view, std::string_view>;

void copy_cells(const Row& row, std::initializer_list<Renaming> columns, Tree& target) {
  for (const auto& [column, key] : columns) {
    if (row.has(column)) target.set_path(key, row.cell(column));
  }
}

Tree truth(const Row& row, std::string_view column) {
  return row.yaml(row.is_set(column) ? "true" : "false", column);
}

/// The table has no columns for the rest of a block. A gated MLP goes with Llama's choices, and a plain one with GPT's.
Tree model_of(const Row& row) {
  Tree model = Tree::mapping(row.at("layers"));
  copy_cells(row,
             {{"layers", "layers"},
              {"hidden", "hidden"},
              {"ffn_hidden", "ffn_hidden"},
              {"heads", "heads"},
              {"kv_heads", "kv_heads"},
              {"vocab", "vocab"},
              {"mlp", "mlp"}},
             model);
  if (row.is_set("tied_embeddings")) model.set("tied_embeddings", truth(row, "tied_embeddings"));
  if (row.word("mlp") == "swiglu") {
    model.set("norm", row.yaml("rmsnorm"));
  } else {
    model.set("positions", row.cell("seq_len"));
  }
  // Dropout went out of use as fused attention came in.
  if (row.word("attention") == "unfused" && row.word("mlp") != "swiglu") {
    model.set("dropout", row.yaml("true"));
    model.set("bias", row.yaml("all"));
  }
  if (row.get_or("experts", 0, at_least(0)) > 0)
    copy_cells(row, {{"experts", "experts.count"}, {"top_k", "experts.top_k"}}, model);
  return model;
}

Tree parallel_of(const Row& row) {
  Tree parallel = Tree::mapping(row.at("dp"));
  copy_cells(row, {{"dp", "data"}, {"sharding", "sharding"}}, parallel);
  for (const auto& [column, key] :
       {Renaming{"tp", "tensor"}, {"pp", "pipeline"}, {"cp", "context"}, {"ep", "expert"}}) {
    if (row.get_or(column, 1) > 1) parallel.set(key, row.cell(column));
  }
  if (row.get_or("pp", 1) > 1 && row.get_or("virtual_stages", 1) > 1)
    parallel.set("virtual_stages", row.cell("virtual_stages"));
  if (row.get_or("tp", 1) > 1 && row.has("sequence_parallel"))
    parallel.set("sequence_parallel", truth(row, "sequence_parallel"));
  return parallel;
}

/// `none`, or the axes that overlap, such as `data+tensor`.
Tree overlap_of(const Row& row) {
  const std::string text = row.word("overlap");
  const std::vector<std::string_view> axes = split(text, '+');
  const std::vector<std::string> known{"none", "data", "tensor", "pipeline", "context"};
  for (const std::string_view axis : axes) {
    if (std::ranges::count(known, axis) == 0)
      throw InputError(row.at("overlap"), fmt::format("unknown overlap '{}'; {}", axis, suggest(axis, known)));
  }
  const auto lists = [&](std::string_view axis) { return std::ranges::count(axes, axis) > 0; };
  Tree overlap = row.yaml(
      fmt::format("{{data: {}, tensor: {}}}", lists("data"), lists("tensor") && row.get_or("tp", 1) > 1), "overlap");
  for (const auto& [axis, degree] : {Renaming{"pipeline", "pp"}, {"context", "cp"}}) {
    if (lists(axis) && row.get_or(degree, 1) > 1) overlap.set(axis, row.yaml("true", "overlap"));
  }
  return overlap;
}

Tree training_of(const Row& row) {
  Tree training = Tree::mapping(row.at());
  training.set("model", model_of(row));
  copy_cells(row,
             {{"framework", "framework"},
              {"seq_len", "sequence"},
              {"global_batch", "batch.global"},
              {"micro_batch", "batch.micro"},
              {"dtype", "precision"},
              {"recompute", "recompute"},
              {"attention", "attention"}},
             training);
  if (row.word("attention").starts_with("flash")) training.set("attention", row.yaml("flash", "attention"));
  if (row.has("compiled")) training.set("fused", truth(row, "compiled"));
  training.set("parallel", parallel_of(row));
  if (row.has("overlap")) training.set("overlap", overlap_of(row));
  return training;
}

Reference framework_of(const Row& row) {
  return row.has("framework") ? row.name("framework") : Reference{"pytorch"};
}

Experiment training_experiment(const Row& row) {
  const int gpus = row.get<int>("gpus", between(1, limits::devices));
  const Machine machine = machine_of(row, gpus);
  Tree scenario = Tree::mapping(row.at());
  if (row.has("id")) scenario.set("description", Tree::scalar(row.text("id"), row.at("id")));
  scenario.set("system", machine.system);
  scenario.set_path("workload.placement.devices_per_node", row.yaml(std::to_string(machine.devices_per_node), "gpus"));
  scenario.set_path("workload.training", training_of(row));
  scenario.set("run", row.yaml("out_of_memory: warn"));
  const double ranks = 1.0 * row.get_or("dp", 1) * row.get_or("tp", 1) * row.get_or("pp", 1) * row.get_or("cp", 1);
  if (row.has("dp") && ranks != gpus) {
    throw InputError(row.at("gpus"), fmt::format("dp x tp x pp x cp is {}, and must equal 'gpus'", ranks));
  }
  Experiment experiment = scenario_experiment(row, std::move(scenario));
  experiment.constants = [framework = framework_of(row)](const Calibration& calibration) {
    return framework_constants(framework, calibration);
  };
  return experiment;
}

}  // namespace

TableKind training_runs_table() {
  return {.name = training_table,
          .columns = {"node", "gpus", "layers", "hidden", "heads", "vocab", "seq_len"},
          .measure = Measure::step,
          .stage = 2,
          .independent_rows = 8,
          .experiments = each_row<training_experiment>};
}

}  // namespace stepsim
