#include "sim/workload/memory_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/kernel/residence.hpp"
#include "sim/system/node_routes.hpp"
#include "sim/workload/jobs.hpp"

namespace stepsim {
namespace {

Bytes capacity_of(const ProcessorSpec& processor) {
  const int main = main_memory(processor);
  return main == none ? Bytes(unlimited) : processor.memory[main].capacity;
}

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
  if (spec.batch.micro > 1) remedies.push_back({"batch.micro: 1", [](TrainingSpec& it) { it.batch.micro = 1; }});
  if (sharding != Sharding::zero3)
    remedies.push_back({"parallel.sharding: zero3", [](TrainingSpec& it) { it.parallel.sharding = Sharding::zero3; }});
  if (spec.recompute != Recompute::full)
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
  return fmt::format("out of memory: rank {} needs {}, but {} has {}. It holds {}. {}", fullest.rank,
                     pretty(fullest.use.total()), context.system.name(job.devices[fullest.rank]),
                     pretty(fullest.capacity), list_in_words(kinds_in_words(fullest.use)), advice);
}

/// The first host that has no room for `of_host` and for what each of its ranks needs, with the sum.
std::optional<std::pair<PartId, Bytes>> overfull_host(const Job& job, const System& system, Bytes of_host,
                                                      const std::function<Bytes(int)>& of_rank) {
  if (system.node().all(PartKind::host).empty()) return std::nullopt;
  NodeRoutes routes(system.node());
  std::map<PartId, Bytes> needed;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const PartId host{job.devices[rank].node, routes.host_of(job.devices[rank].part)};
    if (host.part != none) needed.try_emplace(host, of_host).first->second += of_rank(rank);
  }
  for (const auto& [host, bytes] : needed) {
    if (bytes > capacity_of(system.part(host).host())) return std::pair(host, bytes);
  }
  return std::nullopt;
}

/// Empty if every host has room.
std::string host_message(const Job& job, const System& system) {
  const int hosts = count_of(system.node().all(PartKind::host));
  const bool has_input = job.spec->training && job.spec->training->input;
  const Bytes page_cache = has_input && hosts > 0 ? job.spec->training->input->cache / hosts : Bytes(0);
  const auto overfull = overfull_host(job, system, page_cache,
                                      [&](int rank) { return job.programs[job.program_of_rank[rank]].host_memory; });
  if (!overfull) return {};
  const auto& [host, bytes] = *overfull;
  return fmt::format(
      "out of memory: host {} needs {} for offloaded state, staged checkpoints and input, but has {}. Offload to a "
      "store instead, cache or prefetch less, or add nodes",
      system.name(host), pretty(bytes), pretty(capacity_of(system.part(host).host())));
}

void out_of_memory(Job& job, const Position& position, const std::string& message, const JobContext& context) {
  if (context.run.out_of_memory == OutOfMemory::error) {
    throw CannotRun(position, message + ". To simulate it all the same, set 'run.out_of_memory: warn'");
  }
  context.warnings.add(position, message);
  job.fits = false;
}

/// Checks each working set of one rank by itself, and returns the largest that lies in the host's memory.
Bytes check_working_sets_of_rank(Job& job, int rank, const HostSpec* host, const JobContext& context) {
  const System& system = context.system;
  Bytes in_host;
  for (const NamedKernel& kernel : job.programs[job.program_of_rank[rank]].kernels) {
    if (kernel.shape.zero_copy && host == nullptr)
      throw InputError(kernel.position, "'zero_copy' reads the host's memory, and the system has no hosts");
    const ProcessorSpec* processor =
        kernel.on_host ? static_cast<const ProcessorSpec*>(host) : &system.part(job.devices[rank]).device();
    if (processor == nullptr) continue;
    const Bytes working_set = kernel.shape.working_set.value_or(Bytes(0));
    if (const std::optional<Residence> residence = residence_of(kernel.shape, *processor, host, system)) {
      if (residence->kind == (kernel.on_host ? Residence::own_memory : Residence::host_memory))
        in_host = std::max(in_host, working_set);
      continue;
    }
    const ProcessorSpec& holder = kernel.shape.zero_copy ? *host : *processor;
    out_of_memory(
        job, kernel.position,
        fmt::format("out of memory: the working set is {}, but {} has {}{}", pretty(working_set), holder.name,
                    pretty(capacity_of(holder)),
                    kernel.shape.spill ? ", and nothing farther out holds it either"
                                       : ". Make it smaller, or serve it from farther out with 'spill: true'"),
        context);
  }
  return in_host;
}

void check_working_sets(Job& job, const JobContext& context) {
  const System& system = context.system;
  NodeRoutes routes(system.node());
  std::map<std::pair<int, Vertex>, Bytes> in_host;
  const auto kind_of = [&](int rank) { return std::pair(job.program_of_rank[rank], job.devices[rank].part); };
  bool uses_hosts = false;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const auto [entry, is_new] = in_host.try_emplace(kind_of(rank));
    if (!is_new) continue;
    const Vertex host = routes.host_of(job.devices[rank].part);
    entry->second =
        check_working_sets_of_rank(job, rank, host == none ? nullptr : &system.node().parts()[host].host(), context);
    uses_hosts = uses_hosts || entry->second > Bytes(0);
  }
  if (!uses_hosts) return;
  const auto overfull = overfull_host(job, system, Bytes(0), [&](int rank) { return in_host.at(kind_of(rank)); });
  if (!overfull) return;
  const auto& [host, bytes] = *overfull;
  out_of_memory(job, job.spec->at("ops"),
                fmt::format("out of memory: host {} needs {} for the working sets of its ranks together, but has {}. "
                            "Make them smaller, or run them on fewer 'ranks'",
                            system.name(host), pretty(bytes), pretty(capacity_of(system.part(host).host()))),
                context);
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
    const Bytes capacity = capacity_of(system.part(job.devices[rank]).device());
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
    const Bytes room = capacity_of(system.part(job.devices[rank]).device()) - (use.total() - of_batch);
    growth = std::min(growth, room / of_batch);
  }
  if (growth == unlimited) return std::nullopt;
  const double largest = std::floor(growth * spec.batch / spec.micro_batches) * spec.micro_batches;
  return static_cast<int>(std::clamp(largest, 0.0, 1e9));
}

void check_memory(Job& job, const JobContext& context) {
  if (!job.spec->ops.empty()) return check_working_sets(job, context);
  const FullestDevice fullest = fullest_device(job, context.system);
  const std::string message =
      fullest.fits() ? host_message(job, context.system) : device_message(job, fullest, context);
  if (!message.empty())
    out_of_memory(job, job.spec->at(job.spec->training ? "training" : "inference"), message, context);
}

}  // namespace stepsim
