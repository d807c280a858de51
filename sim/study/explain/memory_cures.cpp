#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/study/explain/changes.hpp"

namespace stepsim {
namespace {

using Cures = std::vector<Remedy>;

Remedy cure(const ExplainedJob& explained, std::string name, std::string_view key, std::string_view value,
            std::string family = {}) {
  return {std::move(name), {explained.set_in_model(key, value)}, Remedy::setting, std::move(family)};
}

Remedy together(const Remedy& first, const Remedy& second) {
  return {fmt::format("{}, and {}", first.name, with_small_initial(second.name)), first.settings + second.settings,
          std::max(first.role, second.role)};
}

/// Each replica is spread over more devices: the job's own, so that there are fewer replicas, or else new ones.
Cures split_further(const ExplainedJob& explained, Axis axis) {
  const ParallelSpec& parallel = explained.model()->parallel;
  const int replicas = explained.replicas();
  const int degree = axis == Axis::tensor ? parallel.tensor_degree() : parallel.pipeline_degree();
  Cures cures;
  for (const int factor : {2, 4, 8, 16}) {
    Remedy change =
        cure(explained, fmt::format("Split the model: {} {}", name_of(axis), degree * factor),
             fmt::format("parallel.{}", name_of(axis)), std::to_string(degree * factor), std::string(name_of(axis)));
    if (replicas % factor != 0) {
      const int times = factor % replicas == 0 ? factor / replicas : factor;
      const Settings more = explained.on_more_devices(times);
      if (more.empty()) continue;
      change.name += fmt::format(", on {} times the GPUs", times);
      change.settings = change.settings + more;
      change.role = Remedy::hardware;
    }
    if (parallel.data) change.settings.push_back(explained.set_in_model("parallel.data", "null"));
    cures.push_back(std::move(change));
  }
  return cures;
}

void add_larger_memory(const ExplainedJob& explained, Cures& cures) {
  const auto add = [&](const auto& processors, std::string_view section, std::string_view noun, Bytes needed) {
    Remedy change{{}, {}, Remedy::hardware, std::string(section)};
    for (const ProcessorSpec& processor : processors) {
      const int main = main_memory(processor);
      if (main == none || processor.memory[main].capacity >= needed) continue;
      change.name = fmt::format("{} with {} of memory", noun, pretty(needed));
      change.settings.push_back(fmt::format("system.{}.{}.memory.{}.capacity={}", section, processor.name,
                                            processor.memory[main].name, setting_value(needed)));
    }
    if (!change.settings.empty()) cures.push_back(std::move(change));
  };
  const SystemSpec& system = explained.scenario.system;
  Bytes needed = explained.job.memory.use.total();
  for (const OpSpec& op : explained.spec.ops) needed = std::max(needed, op.working_set.value_or(Bytes(0)));
  constexpr Bytes gigabyte(1e9);
  add(system.devices, "devices", "GPUs", gigabyte * std::ceil(needed / gigabyte));
  if (!explained.job.memory.fits() || system.hosts.empty() || main_memory(system.hosts.front()) == none) return;
  const Bytes of_host = system.hosts.front().memory[main_memory(system.hosts.front())].capacity;
  for (const int factor : {2, 4, 16}) add(system.hosts, "hosts", "Hosts", of_host * factor);
}

/// One of each kind, as far as it goes, from the least to the most drastic.
Cures strongest_for_training(const ExplainedJob& explained, const TrainingSpec& training) {
  Cures cures;
  if (Remedy flash = flash_attention(explained, training); !flash.settings.empty()) cures.push_back(std::move(flash));
  if (training.batch.micro_size() > 1)
    cures.push_back(cure(explained, "Micro-batches of 1", "batch.micro", "1", "micro"));
  if (training.sharding() != Sharding::zero3)
    cures.push_back(cure(explained, "Shard everything", "parallel.sharding", "zero3"));
  if (training.recomputation() != Recompute::full)
    cures.push_back(cure(explained, "Recompute every layer", "recompute", "full"));
  if (!training.offload.optimizer)
    cures.push_back(cure(explained, "Offload the optimizer", "offload.optimizer", "host"));
  return cures;
}

void add_milder_for_training(const ExplainedJob& explained, const TrainingSpec& training, Cures& cures) {
  for (int micro = training.batch.micro_size() / 2; micro > 1; micro /= 2)
    cures.push_back(
        cure(explained, fmt::format("Micro-batches of {}", micro), "batch.micro", std::to_string(micro), "micro"));
  if (training.sharding() < Sharding::zero1)
    cures.push_back(cure(explained, "Shard the optimizer", "parallel.sharding", "zero1"));
  if (training.sharding() < Sharding::zero2)
    cures.push_back(cure(explained, "Shard the optimizer and the gradients", "parallel.sharding", "zero2"));
  if (training.recomputation() == Recompute::none && training.model.is_transformer())
    cures.push_back(cure(explained, "Recompute attention", "recompute", "selective"));
  if (training.parallel.schedule == "gpipe")
    cures.push_back(cure(explained, "The 1F1B schedule", "parallel.schedule", "1f1b"));
  if (!training.offload.activations)
    cures.push_back(cure(explained, "Offload the activations", "offload.activations", "host"));
}

/// For when it is the host that is full.
void add_relief_for_host(const ExplainedJob& explained, const TrainingSpec& training, Cures& cures) {
  if (training.input && training.input->prefetch > 1)
    cures.push_back(cure(explained, "Prefetch one batch", "input.prefetch", "1"));
  if (training.input && training.input->cache > Bytes(0))
    cures.push_back(cure(explained, "Cache no input", "input.cache", "0"));
  if (!training.offload.optimizer) return;
  for (const StoreSpec& store : explained.scenario.system.storage)
    cures.push_back(
        cure(explained, fmt::format("Offload the optimizer to '{}'", store.name), "offload.optimizer", store.name));
}

/// The narrowest weights come last.
Cures narrower_for_inference(const ExplainedJob& explained, const InferenceSpec& inference) {
  Cures cures{cache_in_fp8(explained, inference), weights_in(Dtype::fp8, explained, inference),
              weights_in(Dtype::int4, explained, inference)};
  std::erase_if(cures, [](const Remedy& change) { return change.settings.empty(); });
  return cures;
}

Remedy batch_of(const ExplainedJob& explained, int batch) {
  return cure(explained, fmt::format("A batch of {}", batch), "batch", std::to_string(batch));
}

Cures splits(const ExplainedJob& explained) {
  Cures cures = split_further(explained, Axis::tensor);
  for (Remedy& change : split_further(explained, Axis::pipeline)) cures.push_back(std::move(change));
  return cures;
}

void add_to_each(const Cures& changes, const Remedy& further, Cures& cures) {
  for (const Remedy& change : changes) {
    cures.push_back(together(change, further));
    if (!change.family.empty()) cures.back().family = change.family + ", combined";
  }
}

Cures combined_for_training(const ExplainedJob& explained, const TrainingSpec& training) {
  const Cures strongest = strongest_for_training(explained, training);
  Cures cures;
  if (strongest.empty()) return cures;
  Remedy so_far = strongest.front();
  for (int last = 1; last < count_of(strongest); ++last) {
    for (int first = 0; first < last; ++first) cures.push_back(together(strongest[first], strongest[last]));
    so_far = {so_far.name + ", " + with_small_initial(strongest[last].name), so_far.settings + strongest[last].settings,
              Remedy::setting, "several"};
    if (last > 1) cures.push_back(so_far);
  }
  // More devices help only as far as the state is shared out among them.
  const Remedy lean{"Shard everything, recompute every layer",
                    {explained.set_in_model("parallel.sharding", "zero3"), explained.set_in_model("recompute", "full"),
                     explained.set_in_model("batch.micro", "1")}};
  add_to_each(split_further(explained, Axis::tensor), lean, cures);
  constexpr int largest_factor = 64;
  for (int factor = 2; factor <= largest_factor && !explained.on_more_devices(factor).empty(); factor *= 2) {
    Remedy more{fmt::format("Use {} times the GPUs", factor), explained.on_more_devices(factor), Remedy::hardware};
    if (training.parallel.data) more.settings.push_back(explained.set_in_model("parallel.data", "null"));
    if (const int global = training.batch.global.value_or(0); global % (1LL * factor * explained.job.ranks) != 0) {
      more.name += " and the batch";
      more.settings.push_back(explained.set_in_model("batch.global", std::to_string(1LL * factor * global)));
    }
    cures.push_back(together(lean, more));
    cures.back().family = "more devices";
  }
  return cures;
}

}  // namespace

std::vector<Remedy> memory_cures(const ExplainedJob& explained) {
  Cures cures;
  if (const std::optional<TrainingSpec>& training = explained.spec.training) {
    add_milder_for_training(explained, *training, cures);
    for (Remedy& change : strongest_for_training(explained, *training)) cures.push_back(std::move(change));
    if (explained.job.memory.fits()) add_relief_for_host(explained, *training, cures);
  } else if (explained.spec.inference) {
    cures = narrower_for_inference(explained, *explained.spec.inference);
    if (const int largest = explained.job.largest_batch.value_or(0); largest > 0)
      cures.push_back(batch_of(explained, largest));
  } else {
    Remedy spill{"Serve what does not fit from farther out"};
    for (int index = 0; index < count_of(explained.spec.ops); ++index) {
      if (explained.spec.ops[index].working_set)
        spill.settings.push_back(explained.set(fmt::format("ops.{}.spill", index), "true"));
    }
    cures.push_back(std::move(spill));
  }
  if (explained.model() != nullptr) {
    for (Remedy& change : splits(explained)) cures.push_back(std::move(change));
  }
  add_larger_memory(explained, cures);
  return cures;
}

std::vector<Remedy> combined_memory_cures(const ExplainedJob& explained) {
  if (explained.spec.training) return combined_for_training(explained, *explained.spec.training);
  Cures cures;
  if (!explained.spec.inference) return cures;
  const InferenceSpec& inference = *explained.spec.inference;
  const Cures narrower = narrower_for_inference(explained, inference);
  if (narrower.empty()) return cures;
  if (narrower.size() > 1) cures.push_back(together(narrower.front(), narrower.back()));
  add_to_each(splits(explained), narrower.back(), cures);
  for (int batch = inference.batch / 2; batch >= 1; batch /= 2) {
    cures.push_back(together(narrower.back(), batch_of(explained, batch)));
    cures.back().family = "batch";
  }
  return cures;
}

}  // namespace stepsim
