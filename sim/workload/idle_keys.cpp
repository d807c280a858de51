#include "sim/workload/idle_keys.hpp"

#include <initializer_list>

#include <fmt/format.h>

namespace stepsim {
namespace {

constexpr auto framework_keys_of_training =
    spellings("update_overhead", "weights", "gradients", "reduce", "bucket", "optimizer_passes", "clips_gradients",
              "reduces_each_micro_batch", "copies_shards", "fp32_logits", "overlaps_weight_gradients",
              "accumulates_apart", "selective", "sharding");

struct IdleKeys {
  Warnings& warnings;

  void unless(bool has_effect, const Places& mapping, std::initializer_list<std::string_view> keys,
              std::string_view reason) const {
    for (const std::string_view key : keys) {
      if (!has_effect && mapping.states(key))
        warnings.add(mapping(key), fmt::format("'{}' has no effect {}", key, reason));
    }
  }
};

void warn_of_common_keys(const ModelRunSpec& spec, const Layout& layout, const IdleKeys& idle) {
  const ModelSpec& model = spec.model;
  idle.unless(model.plain_layers.empty(), spec.at, {"layer_precision", "sparsity", "fused", "lora"},
              "on plain layers, whose times are given");
  idle.unless(model.is_transformer(), spec.at, {"attention", "sequence"}, "on a model that is not a transformer");
  idle.unless(layout.expert > 1, spec.at, {"experts"}, "unless 'parallel.expert' is above 1");
  idle.unless(spec.expert_dispatch() == Dispatch::all_to_all, spec.experts.at, {"max_nodes"}, "on an all-gather");
  idle.unless(model.transformer.window.has_value(), model.at, {"full_attention_every"}, "without a 'window'");
  // A key that only says "off" is what a sweep over the degrees needs, and misleads nobody.
  idle.unless(layout.tensor > 1 || !spec.parallel.sequence_parallel.value_or(false), spec.parallel.at,
              {"sequence_parallel"}, "unless 'tensor' is above 1");
  idle.unless(layout.tensor > 1 || !spec.overlap.tensor.value_or(false), spec.overlap.at, {"tensor"},
              "unless 'parallel.tensor' is above 1");
  idle.unless(layout.context > 1 || !spec.overlap.context.value_or(false), spec.overlap.at, {"context"},
              "unless 'parallel.context' is above 1");
  idle.unless(layout.pipeline > 1 || !spec.overlap.pipeline.value_or(false), spec.overlap.at, {"pipeline"},
              "unless 'parallel.pipeline' is above 1");
}

/// A whole framework serves many kinds of job, so only the keys that the user lays over one can be a slip.
std::vector<Places::Key> keys_laid_over_framework(const ModelRunSpec& spec) {
  const auto is_in_scenario = [&](const Places::Key& key) { return key.second.source == spec.at("model").source; };
  const bool is_written_out = std::ranges::all_of(
      spec.framework.at.keys(), [&](const Places::Key& key) { return is_in_scenario(key) || key.second.line == 0; });
  std::vector<Places::Key> keys;
  for (const Places::Key& key : spec.framework.at.keys()) {
    if (key.second.line == 0 || (is_in_scenario(key) && !is_written_out)) keys.push_back(key);
  }
  return keys;
}

void warn_of_narrow_types(const TrainingSpec& spec, Warnings& warnings) {
  const FrameworkSpec& framework = spec.framework;
  const Dtype results = result_type(spec.gemm_type());
  for (const auto& [name, position] : keys_laid_over_framework(spec)) {
    for (const auto& [key, type] :
         {std::pair("weights", framework.weights), {"gradients", framework.gradients}, {"reduce", framework.reduce}}) {
      if (name != key || size_of(type.value_or(results)) >= size_of(results)) continue;
      warnings.add(position,
                   fmt::format("'{}' is taken as {}, since it cannot be narrower than what 'precision' yields", name,
                               name_of(results)));
    }
  }
}

}  // namespace

void warn_of_idle_keys(const TrainingSpec& spec, const Layout& layout, const StepPlan& steps, Warnings& warnings) {
  const IdleKeys idle{warnings};
  warn_of_common_keys(spec, layout, idle);
  const Sharding sharding = spec.sharding();
  idle.unless(spec.parallel.schedule != "interleaved" || spec.parallel.chunks() > 1, spec.parallel.at, {"schedule"},
              "unless 'virtual_stages' is above 1; this is 1f1b");
  idle.unless(sharding == Sharding::hsdp, spec.parallel.at, {"shard_group"}, "without 'sharding: hsdp'");
  idle.unless(sharding >= Sharding::zero3 || spec.offload.parameters, spec.parallel.at, {"reshard"},
              "unless the weights are sharded or offloaded");
  idle.unless(sharding == Sharding::zero1 || sharding == Sharding::zero2, spec.overlap.at, {"parameters"},
              "except under zero1 and zero2");
  idle.unless(spec.overlaps_data() || !spec.overlaps_parameters(), spec.overlap.at, {"parameters"},
              "unless 'overlap.data' is true");
  if (spec.whole_run)
    idle.unless(spec.whole_run->node_mtbf.limited(), spec.whole_run->at, {"restart"}, "without a 'node_mtbf'");
  warn_of_narrow_types(spec, warnings);
  idle.unless(spec.lora || !spec.frozen.values.empty(), spec.at, {"weight_precision"},
              "without 'frozen' layers or 'lora'");
  idle.unless(spec.recomputation() != Recompute::selective || spec.model.is_transformer(), spec.at, {"recompute"},
              "on a model without attention; use 'full'");
  idle.unless(spec.whole_run || steps.plain_steps_from(steps.warmup) < steps.measured, spec.at, {"checkpoint"},
              "on the measured steps, which end before the next one; raise 'run.steps'");
  if (!spec.input) return;
  const InputSpec& input = *spec.input;
  idle.unless(input.workers > 0, input.at, {"prefetch"}, "without 'workers'");
  idle.unless(input.from.has_value(), input.at, {"file", "dataset", "cache"}, "without a store to read 'from'");
  idle.unless(input.dataset.has_value(), input.at, {"cache"}, "without the size of the 'dataset'");
  idle.unless(input.at.states("cache"), input.at, {"dataset"}, "without the size of the page 'cache'");
}

void warn_of_idle_keys(const InferenceSpec& spec, const Layout& layout, Warnings& warnings) {
  const IdleKeys idle{warnings};
  warn_of_common_keys(spec, layout, idle);
  idle.unless(false, spec.parallel.at, {"sharding", "shard_group", "reshard", "schedule", "virtual_stages"},
              "on inference");
  idle.unless(false, spec.overlap.at, {"data", "parameters"}, "on inference");
  for (const auto& [name, position] : keys_laid_over_framework(spec)) {
    if (is_among(name, framework_keys_of_training))
      warnings.add(position, fmt::format("'{}' has no effect on inference", name));
  }
}

}  // namespace stepsim
