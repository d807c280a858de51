#include "sim/result/bottleneck.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

std::string about_kernels(const JobResult& result) {
  EnumArray<Bound, Seconds> by_bound;
  for (const KernelSummary& kernel : result.kernels) {
    for (const Bound bound : every<Bound>()) by_bound[bound] += kernel.time_by_bound[bound];
  }
  const Bound most = std::ranges::max(every<Bound>(), {}, [&](Bound bound) { return by_bound[bound]; });
  return fmt::format("kernels, mostly bound by {}",
                     EnumArray<Bound, const char*>{{"arithmetic", "memory bandwidth", "latency"}}[most]);
}

std::string about(Term term, const JobSpec& spec, const JobResult& result) {
  const auto by_axis = [&](Axis axis) { return result.attribution.exposed_by_axis[axis]; };
  switch (term) {
    case Term::compute:
      return about_kernels(result);
    case Term::load:
      return spec.trace ? "waiting for the data loader" : "waiting for storage";
    case Term::host:
      return "waiting for the host to prepare or launch work";
    case Term::transfer:
      return "copies between host and device";
    case Term::communication: {
      const Axis axis = std::ranges::max(every<Axis>(), {}, by_axis);
      return axis == Axis::other ? "communication" : fmt::format("communication, mostly {}-parallel", name_of(axis));
    }
    case Term::waiting:
      return result.stages.empty() ? "waiting for slower ranks" : "waiting for other pipeline stages";
    case Term::save:
      break;
  }
  return "saving";
}

template <class Test>
bool any_kernel(const Job& job, Test test) {
  return std::ranges::any_of(job.programs,
                             [&](const Program& program) { return std::ranges::any_of(program.kernels, test); });
}

}  // namespace

std::string name_bottleneck(const JobSpec& spec, const JobResult& result) {
  if (result.step_time == Seconds(0)) return "Nothing takes any time.";
  std::array terms = every<Term>();
  std::ranges::stable_sort(terms, std::greater<>(), [&](Term term) { return result.attribution.exposed[term]; });
  const auto share = [&](Term term) { return result.attribution.exposed[term] / result.step_time; };
  const std::string first =
      fmt::format("{} of the step goes to {}", format_percent(share(terms[0]), 0), about(terms[0], spec, result));
  constexpr double least_worth_naming = 0.05;
  if (share(terms[1]) < least_worth_naming) return first + ".";
  return fmt::format("{}, and {} to {}.", first, format_percent(share(terms[1]), 0), about(terms[1], spec, result));
}

std::vector<std::string> list_ideal(const System& system, const Job& job, const JobResult& result) {
  const SystemSpec& spec = system.spec();
  const DeviceSpec& device = system.part(job.devices.front()).device();
  const int main = main_memory(device);
  const bool computes =
      any_kernel(job, [](const NamedKernel& kernel) { return !kernel.on_host && kernel.shape.flops > Flops(0); });
  const bool streams =
      any_kernel(job, [](const NamedKernel& kernel) { return !kernel.on_host && kernel.shape.bytes > Bytes(0); });
  const bool has_peak =
      arithmetic_type(device.peak, Dtype::bf16) != Dtype::bf16 || peak_rate(device.peak, Dtype::bf16).limited();
  const bool communicates = !result.collectives.empty() && job.ranks() > 1;
  const bool uses_links = communicates || !job.programs.front().transfers.empty();
  const auto any_link = [&](auto test) {
    return std::ranges::any_of(spec.links, test) || (spec.network && test(spec.network->link));
  };
  const std::optional<TrainingSpec>& training = job.spec->training;

  const std::vector<std::pair<bool, const char*>> candidates{
      {computes && !has_peak, "arithmetic speed"},
      {computes && has_peak && device.efficiency.is_ideal(), "kernel efficiency"},
      {streams && (main == none || !device.memory[main].bandwidth.limited()), "memory bandwidth"},
      {job.work && !result.memory.capacity.limited(), "memory capacity"},
      {std::ranges::none_of(spec.hosts, [](const HostSpec& host) { return host.launch > Seconds(0); }), "launch cost"},
      {job.work && job.programs.front().dispatch == Seconds(0), "framework overhead"},
      {uses_links && any_link([](const CableSpec& link) { return !link.bandwidth.limited(); }),
       "the bandwidth of some links"},
      {uses_links && !any_link([](const CableSpec& link) { return link.latency > Seconds(0); }), "link latency"},
      {communicates && spec.library.protocols.empty(), "the collective library's overhead"},
      {training && !training->input, "input"},
      {training && !training->checkpoint, "checkpoints"},
  };
  std::vector<std::string> ideal;
  for (const auto& [applies, name] : candidates) {
    if (applies) ideal.emplace_back(name);
  }
  return ideal;
}

}  // namespace stepsim
