#include "sim/study/explain/changes.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace stepsim {

Settings operator+(Settings first, const Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string with_small_initial(std::string text) {
  return text.replace(0, 1, lower_case(text.substr(0, 1)));
}

std::string ExplainedJob::set(std::string_view key, std::string_view value) const {
  return fmt::format("workload.{}{}={}", spec.name.empty() ? "" : fmt::format("jobs.{}.", spec.name), key, value);
}

const ModelRunSpec* ExplainedJob::model() const {
  if (spec.training) return &*spec.training;
  return spec.inference ? &*spec.inference : nullptr;
}

std::string ExplainedJob::set_in_model(std::string_view key, std::string_view value) const {
  return set(fmt::format("{}.{}", spec.training ? "training" : "inference", key), value);
}

int ExplainedJob::replicas() const {
  const ParallelSpec& parallel = model()->parallel;
  return job.ranks / (parallel.tensor_degree() * parallel.pipeline_degree() * parallel.context_degree());
}

Settings ExplainedJob::on_more_devices(double factor) const {
  const SystemSpec& system = scenario.system;
  if (model() == nullptr || !scenario.workload.jobs.empty() || spec.placement.nodes) return {};
  Settings settings;
  bool is_whole = true;
  const auto scaled = [&](int count) {
    is_whole = is_whole && std::trunc(count * factor) == count * factor && count * factor <= limits::devices;
    return is_whole ? static_cast<int>(count * factor) : 0;
  };
  const DeviceSpec& device = system.devices.front();
  const std::optional<int> per_node = spec.placement.devices_per_node;
  if (per_node && *per_node * factor <= device.count.value_or(1) && system.nodes == 1) {
    settings.push_back(set("placement.devices_per_node", scaled(*per_node)));
  } else if (system.network) {
    settings.push_back(fmt::format("system.nodes={}", scaled(system.nodes)));
    if (spec.placement.count) settings.push_back(set("placement.count", scaled(*spec.placement.count)));
  } else if (system.devices.size() == 1 && device.count && !per_node) {
    settings.push_back(fmt::format("system.devices.{}.count={}", device.name, scaled(*device.count)));
  }
  return is_whole ? settings : Settings();
}

bool ExplainedJob::spends_time_on(Term term) const {
  return job.charges.busy[term] + job.charges.exposed[term] > Seconds(0);
}

bool ExplainedJob::path_has(std::string_view name) const {
  return find_named(job.critical_path, name) != nullptr;
}

bool ExplainedJob::is_own_memory_warning(std::string_view warning) const {
  const auto is_at = [&](const Position& place) { return warning.starts_with(place.prefix(out_of_memory_opening)); };
  if (!spec.ops.empty())
    return is_at(spec.at("ops")) || std::ranges::any_of(spec.ops, [&](const OpSpec& op) { return is_at(op.at()); });
  return is_at(spec.at(spec.training ? "training" : "inference"));
}

Remedy flash_attention(const ExplainedJob& explained, const ModelRunSpec& model) {
  if (!model.model.is_transformer() || model.attention_kernel() != AttentionKernel::unfused) return {};
  return {"Use flash attention", {explained.set_in_model("attention", "flash")}};
}

Remedy weights_in(Dtype type, const ExplainedJob& explained, const InferenceSpec& inference) {
  if (size_of(inference.weight_precision.value_or(inference.product_type())) <= size_of(type)) return {};
  return {fmt::format("Keep the weights in {}", name_of(type)),
          {explained.set_in_model("weight_precision", name_of(type))}};
}

Remedy cache_in_fp8(const ExplainedJob& explained, const InferenceSpec& inference) {
  if (size_of(inference.cache_precision.value_or(Dtype::bf16)) <= size_of(Dtype::fp8)) return {};
  return {"Keep the cache in fp8", {explained.set_in_model("cache_precision", "fp8")}};
}

}  // namespace stepsim
