#include "sim/workload/memory_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/workload/jobs.hpp"
#include "sim/workload/working_sets.hpp"

namespace stepsim {
namespace {

struct Remedy {
  std::string setting;
  std::function<void(TrainingSpec&)> apply;
};

/// From the least to the most drastic.
std::vector<Remedy> remedies_for(const TrainingSpec& spec, bool has_hosts) {
  std::vector<Remedy> remedies;
  const Sharding sharding = spec.sharding();
  if (sharding == Sharding::none)
    remedies.push_back({"parallel.sharding: zero1", [](TrainingSpec& it) { it.parallel.sharding = Sharding::zero1; }});
  if (spec.batch.micro_size() > 1) remedies.push_back({"batch.micro: 1", [](TrainingSpec& it) { it.batch.micro = 1; }});
  if (sharding != Sharding::zero3)
    remedies.push_back({"parallel.sharding: zero3", [](TrainingSpec& it) { it.parallel.sharding = Sharding::zero3; }});
  if (spec.recomputation() != Recompute::full)
    remedies.push_back({"recompute: full", [](TrainingSpec& it) { it.recompute = Recompute::full; }});
  if (has_hosts && !spec.offload.optimizer) {
    remedies.push_back({"offload.optimizer: host", [](TrainingSpec& it) { it.offload.optimizer = Reference{"host"}; }});
  }
  return remedies;
}

/// Builds the job again with each remedy, and then with more and more of them, until it fits.
std::string training_advice(const Job& job, const TrainingSpec& training, const JobContext& context) {
  const std::vector<Remedy> remedies = remedies_for(training, !context.system.node().all(PartKind::host).empty());
  const auto peak_with = [&](int first, int last) -> std::optional<Bytes> {
    JobSpec spec = *job.spec;
    TrainingSpec changed = training;
    for (int index = first; index <= last; ++index) remedies[index].apply(changed);
    spec.training = changed;
    Warnings ignored;
    try {
      const FullestDevice fullest =
          fullest_device(build_job(spec, job.devices, {context.system, context.run, ignored}), context.system);
      return fullest.fits() ? std::optional(fullest.use.total()) : std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  };
  for (int index = 0; index < count_of(remedies); ++index) {
    if (const auto peak = peak_with(index, index))
      return fmt::format("It would fit, in {}, with '{}'", pretty(*peak), remedies[index].setting);
  }
  std::vector<std::string> settings;
  for (int last = 0; last < count_of(remedies); ++last) {
    if (remedies[last].setting.ends_with("zero3")) std::erase(settings, "'parallel.sharding: zero1'");
    settings.push_back(fmt::format("'{}'", remedies[last].setting));
    if (const auto peak = last > 0 ? peak_with(0, last) : std::nullopt) {
      return fmt::format("It would fit, in {}, with {}", pretty(*peak), list_in_words(settings));
    }
  }
  return fmt::format(
      "No sharding or recomputation is enough in this layout; add nodes, raise 'parallel.tensor', "
      "'parallel.pipeline'{}, "
      "or let 'stepsim plan' search",
      training.model.transformer.experts ? " or 'parallel.expert'" : "");
}

std::string inference_advice(const Job& job, const InferenceSpec& spec, const System& system) {
  if (const int largest = largest_batch(job, spec, system).value_or(0); largest > 0)
    return fmt::format("The largest batch that fits is {}", largest);
  return "No batch fits; raise 'parallel.tensor' or 'parallel.pipeline', or set a narrower 'weight_precision'";
}

std::string device_message(const Job& job, const FullestDevice& fullest, const JobContext& context) {
  std::string advice;
  if (job.spec->training) advice = training_advice(job, *job.spec->training, context);
  if (job.spec->inference) advice = inference_advice(job, *job.spec->inference, context.system);
  return fmt::format("rank {} needs {}, but {} has {}. It holds {}. {}", fullest.rank, pretty(fullest.use.total()),
                     context.system.name(job.devices[fullest.rank]), pretty(fullest.capacity),
                     list_in_words(kinds_in_words(fullest.use)), advice);
}

void check_model(Job& job, const JobContext& context, HostLedger& hosts) {
  const Position position = job.spec->at(job.spec->training ? "training" : "inference");
  if (const FullestDevice fullest = fullest_device(job, context.system); !fullest.fits()) {
    report_out_of_memory(job, position, device_message(job, fullest, context), context);
  } else if (const std::optional<HostShortage> shortage = hosts.shortage_with(job)) {
    report_out_of_memory(job, position,
                         shortage->in_words("offloaded state, staged checkpoints and input", context.system) +
                             ". Offload to a store instead, cache or prefetch less, or add nodes",
                         context);
  }
}

bool may_spill(const Job& job) {
  return std::ranges::any_of(job.spec->ops, &OpSpec::spill);
}

}  // namespace

std::vector<std::string> kinds_in_words(const MemoryUse& use) {
  std::vector<std::string> kinds;
  for (const MemoryKind kind : every<MemoryKind>()) {
    if (use[kind] > Bytes(0)) kinds.push_back(fmt::format("{} {}", name_of(kind), pretty(use[kind])));
  }
  return kinds;
}

FullestDevice fullest_device(const Job& job, const System& system) {
  FullestDevice fullest;
  std::pair<double, Bytes> most{-1, Bytes(0)};
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const MemoryUse& use = job.programs[job.program_of_rank[rank]].peak_memory;
    const Bytes capacity = memory_capacity(system.part(job.devices[rank]).device());
    if (const std::pair fullness(use.total() / capacity, use.total()); fullness > most) {
      most = fullness;
      fullest = {rank, use, capacity};
    }
  }
  return fullest;
}

std::optional<int> largest_batch(const Job& job, const InferenceSpec& spec, const System& system) {
  // The cache and the activations grow in proportion to the batch, and faster on some stages than on others.
  double growth = unlimited;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const MemoryUse& use = job.programs[job.program_of_rank[rank]].peak_memory;
    const Bytes of_batch = use[MemoryKind::kv_cache] + use[MemoryKind::activations];
    const Bytes room = memory_capacity(system.part(job.devices[rank]).device()) - (use.total() - of_batch);
    growth = std::min(growth, room / of_batch);
  }
  if (growth == unlimited) return std::nullopt;
  const double largest = std::floor(growth * spec.batch / spec.micro_batches) * spec.micro_batches;
  return static_cast<int>(std::clamp(largest, 0.0, 1e9));
}

void report_out_of_memory(Job& job, const Position& position, std::string_view message, const JobContext& context) {
  const std::string text = fmt::format("{}{}", out_of_memory_opening, message);
  if (context.run.out_of_memory == OutOfMemory::error)
    throw CannotRun(position, text + ". To simulate it all the same, set 'run.out_of_memory: warn'",
                    Code::out_of_memory);
  context.warnings.add(position, text, Code::out_of_memory);
  job.fits = false;
}

void check_memory(std::span<Job> jobs, const JobContext& context) {
  HostLedger hosts(context.system);
  // Jobs that may spill take what the others leave.
  for (const bool spills : {false, true}) {
    for (Job& job : jobs) {
      if (may_spill(job) != spills) continue;
      if (job.spec->ops.empty()) {
        check_model(job, context, hosts);
      } else {
        place_working_sets(job, context, hosts);
      }
      if (jobs.size() > 1) hosts.add(job);
    }
  }
}

}  // namespace stepsim
