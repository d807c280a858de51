#include "sim/study/premises.hpp"

#include <map>

#include "sim/core/digest.hpp"
#include "sim/scenario/trace.hpp"
#include "sim/workload/ops/op_kinds.hpp"

namespace stepsim {
namespace {

/// Sorts the kernels of jobs into those that take a stated time on any device, and those that follow the device.
struct KernelCensus {
  Digest times;
  bool any_stated = false;
  bool any_modelled = false;

  void add_stated(Seconds time) {
    times.add(time);
    any_stated = any_stated || time > Seconds(0);
  }

  void add(const ModelSpec& model) {
    any_modelled = any_modelled || model.plain_layers.empty();
    for (const PlainLayerSpec& layer : model.plain_layers) {
      add_stated(layer.forward);
      add_stated(layer.backward.value_or(Seconds(0)));
    }
  }

  void add(const OpSpec& op) {
    const OpDefinition* definition = find_named(op_definitions(), op.op);
    if (definition == nullptr || definition->family != OpFamily::kernel) return;
    any_modelled = any_modelled || !op.time;
    if (op.time) add_stated(*op.time);
  }

  void add(const TraceSpec& trace) {
    for (const TracedKernel& kernel : trace.recording->ranks.front().kernels) {
      const bool is_stated = !trace.traced_on && kernel.time > Seconds(0);
      any_modelled =
          any_modelled || trace.traced_on || (!is_stated && (kernel.flops > Flops(0) || kernel.bytes > Bytes(0)));
      if (is_stated) add_stated(kernel.time);
    }
  }

  void add(const JobSpec& job) {
    if (job.training) add(job.training->model);
    if (job.inference) add(job.inference->model);
    if (job.trace) add(*job.trace);
    for (const OpSpec& op : job.ops) add(op);
  }
};

void add_devices_to(Premises& premises, const SystemSpec& system) {
  Digest speeds;
  Digest capacities;
  Money purchase;
  for (const DeviceSpec& device : system.devices) {
    for (const std::optional<FlopRate>& peak : device.peak.by_type.values)
      speeds.add(peak.value_or(device.peak.for_all.value_or(FlopRate(0))));
    for (const MemorySpec& tier : device.memory) {
      speeds.add(tier.bandwidth);
      capacities.add(tier.capacity);
    }
    if (system.facility.lifetime) purchase += device.price;
  }
  premises.device_speed = speeds.value();
  premises.device = digest_of(speeds.value(), capacities.value());
  const Money rent = system.facility.price_per_device_hour;
  if (rent > Money(0) || purchase > Money(0)) premises.prices = digest_of(rent, purchase);
}

/// For each value of a figure, the device that it first came with.
class FirstDevices {
 public:
  bool had_another(std::optional<std::uint64_t> figure, std::uint64_t device) {
    return figure && devices_.try_emplace(*figure, device).first->second != device;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> devices_;
};

}  // namespace

Premises premises_of(const Scenario& scenario) {
  Premises premises;
  add_devices_to(premises, scenario.system);
  KernelCensus census;
  census.add(scenario.workload);
  for (const JobSpec& job : scenario.workload.jobs) census.add(job);
  if (!census.any_stated) return premises;
  premises.kernel_times = census.times.value();
  premises.stated = census.any_modelled ? StatedTimes::some : StatedTimes::all;
  return premises;
}

void mark_shared_premises(std::vector<StudyRun>& runs, const std::vector<std::optional<Premises>>& premises) {
  FirstDevices of_times;
  FirstDevices of_prices;
  for (int index = 0; index < count_of(runs); ++index) {
    const std::optional<Premises>& own = premises[index];
    if (!own) continue;
    StudyRun& run = runs[index];
    if (of_times.had_another(own->kernel_times, own->device_speed)) run.times_of_another_device = own->stated;
    if (run.settings.empty() && of_prices.had_another(own->prices, own->device)) run.price = Price::of_another_device;
  }
}

void qualify_figures(StudyRun& run) {
  if (!run.ran()) return;
  if (run.price == Price::unknown) {
    run.summary.cost_per_step.reset();
    run.summary.whole_run_cost.reset();
  }
  std::vector<std::string>& warnings = run.summary.warnings;
  if (run.price == Price::of_another_device)
    warnings.emplace_back("different devices have the same price, so none is called the cheapest; give each its own");
  if (run.times_of_another_device != StatedTimes::none) {
    warnings.emplace_back(
        "the stated kernel times did not change with the device, so its gain or loss in compute is left out; give the "
        "work by its shapes or FLOPs, say what a trace was 'traced_on', or state each device's times in a variant");
  }
}

}  // namespace stepsim
