#include "sim/study/like_for_like.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "sim/config/yaml/tree.hpp"
#include "sim/core/units.hpp"
#include "sim/scenario/trace.hpp"
#include "sim/study/premises.hpp"
#include "sim/workload/placement.hpp"

namespace stepsim {
namespace {

std::string_view key_in(std::string_view setting) {
  return trimmed(setting.substr(0, setting.find('=')));
}

/// Whether a setting gives this key a value, by itself or inside a mapping.
bool sets_key(const std::vector<std::string>& settings, const std::string& key) {
  return std::ranges::any_of(settings, [&](const std::string& setting) {
    const std::string own = std::string(key_in(setting)) + '.';
    if (own.starts_with(key + '.')) return true;
    if (!key.starts_with(own)) return false;
    const Tree value = parse_yaml(setting.substr(setting.find('=') + 1), {}, false);
    const Tree* inner = &value;
    for (const std::string_view name : split(std::string_view(key).substr(own.size()), '.'))
      inner = inner != nullptr ? inner->find(name) : nullptr;
    return inner != nullptr;
  });
}

bool swaps_node(std::string_view setting) {
  return key_in(setting) == "system" || key_in(setting) == "system.use";
}

std::string job_key(const JobSpec& job, std::string_view key) {
  return job.name.empty() ? fmt::format("workload.{}", key) : fmt::format("workload.jobs.{}.{}", job.name, key);
}

/// In the order in which they are placed.
std::vector<const JobSpec*> jobs_with_steps(const WorkloadSpec& workload) {
  std::vector<const JobSpec*> jobs{&workload};
  for (const JobSpec& job : workload.jobs) jobs.push_back(&job);
  std::erase_if(jobs, [](const JobSpec* job) { return !job->has_steps(); });
  std::ranges::stable_partition(jobs, [](const JobSpec* job) { return job->placement.nodes.has_value(); });
  return jobs;
}

bool states_devices(const std::vector<std::string>& settings, const Scenario& changed) {
  std::vector<std::string> keys{"system.nodes", "system.network.shape"};
  for (const DeviceSpec& device : changed.system.devices)
    keys.push_back(fmt::format("system.devices.{}.count", device.name));
  for (const JobSpec* job : jobs_with_steps(changed.workload)) {
    for (const char* key : {"placement.nodes", "placement.count", "placement.devices_per_node", "trace.ranks",
                            "training.parallel.data", "inference.parallel.data"})
      keys.push_back(job_key(*job, key));
  }
  return std::ranges::any_of(keys, [&](const std::string& key) { return sets_key(settings, key); });
}

/// A job that states its ranks leaves the rest of what it is offered.
int devices_used(const JobSpec& job, int offered, bool plans) {
  double ranks = offered;
  if (job.trace && !job.trace->fills_system) ranks = job.trace->ranks.value_or(job.trace->recording->world);
  if (const ModelRunSpec* model = job.model_run(); model != nullptr && model->parallel.data && !plans)
    ranks = *model->parallel.data * model->parallel.replica_ranks();
  return static_cast<int>(std::min<double>(ranks, offered));
}

/// By the name of the job. Empty if the scenario is unsound, which its run will report.
std::map<std::string, int> devices_offered(const Scenario& scenario, bool plans) {
  std::map<std::string, int> devices;
  try {
    const System system(scenario.system);
    Warnings ignored;
    const JobContext context{system, scenario.run, ignored};
    Placer placer(context);
    for (const JobSpec* spec : jobs_with_steps(scenario.workload)) {
      Job job{.spec = spec, .devices = placer.offer(*spec)};
      devices[spec->name] = job.ranks();
      job.devices.resize(devices_used(*spec, job.ranks(), plans));
      placer.take(job);
    }
  } catch (const InputError&) {
    return {};
  }
  return devices;
}

/// The most that divide the job evenly among nodes, and if possible cut no tensor group in two.
int devices_in_each_node(const JobSpec& job, int devices, int node_size) {
  const int tensor = job.model_run() != nullptr ? job.model_run()->parallel.tensor_degree() : 1;
  const int unit = tensor <= node_size && devices % tensor == 0 ? tensor : 1;
  int each = std::min(devices, node_size) / unit * unit;
  while (devices % each != 0) each -= unit;
  return each;
}

std::string kept_in_words(const JobSpec& job, int devices, int each, int node_size) {
  return fmt::format(
      "{} keeps its {}, as {}{}", job.name.empty() ? "the job" : fmt::format("job '{}'", job.name),
      counted(devices, "GPU"), counted(devices / each, "node"),
      each < node_size ? fmt::format(" with {} of {} in use", each, node_size) : fmt::format(" of {}", node_size));
}

/// The numbers of the old nodes mean nothing among the new ones.
void set_placement(const JobSpec& job, const PlacementSpec& placement, std::vector<std::string>& settings) {
  const auto set = [&](std::string_view key, std::optional<int> value, std::optional<int> was) {
    if (value != was) settings.push_back(job_key(job, key) + '=' + (value ? std::to_string(*value) : "null"));
  };
  if (job.placement.nodes) settings.push_back(job_key(job, "placement.nodes=null"));
  set("placement.count", placement.count, job.placement.count);
  set("placement.devices_per_node", placement.devices_per_node, job.placement.devices_per_node);
}

void keep_devices(const Scenario& before, const Scenario& changed, bool plans, StudyRun& run) {
  if (std::ranges::none_of(run.settings, swaps_node) || states_devices(run.settings, changed)) return;
  const std::map<std::string, int> had = devices_offered(before, plans);
  const std::vector<const JobSpec*> jobs = jobs_with_steps(changed.workload);
  const auto is_new = [&](const JobSpec* job) { return !had.contains(job->name); };
  int node_size = 0;
  for (const DeviceSpec& device : changed.system.devices) node_size += device.count.value_or(1);
  if (node_size == 0 || std::ranges::any_of(jobs, is_new) || had == devices_offered(changed, plans)) return;

  // A mesh or a torus has as many nodes as its shape says, and the jobs take a part of it.
  const std::vector<int> shape = changed.system.network ? changed.system.network->shape : std::vector<int>();
  int nodes = 0;
  for (const JobSpec* job : jobs) {
    const int devices = devices_used(*job, had.at(job->name), plans);
    const int each = devices_in_each_node(*job, devices, node_size);
    PlacementSpec placement;
    if (jobs.size() > 1 || !shape.empty()) placement.count = devices / each;
    if (each < node_size) placement.devices_per_node = each;
    set_placement(*job, placement, run.settings);
    run.notes.push_back(kept_in_words(*job, devices, each, node_size));
    nodes += devices / each;
  }
  if (!shape.empty()) nodes = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
  if (nodes != changed.system.nodes) run.settings.push_back(fmt::format("system.nodes={}", nodes));
}

void drop_prices(const Scenario& before, const Scenario& changed, StudyRun& run) {
  const Premises was = premises_of(before);
  if (!was.prices || was.device == premises_of(changed).device) return;
  const bool replaces_system = std::ranges::count(run.settings, "system", key_in) > 0;
  bool has_own_price = false;
  const auto drop_if_carried = [&](const std::string& key, Money price, Money old_price) {
    if (price == Money(0)) return;
    if (price != old_price || replaces_system || sets_key(run.settings, key)) {
      has_own_price = true;
    } else {
      run.settings.push_back(key + "=null");
    }
  };
  const FacilitySpec& facility = changed.system.facility;
  drop_if_carried("system.facility.price_per_device_hour", facility.price_per_device_hour,
                  before.system.facility.price_per_device_hour);
  for (const DeviceSpec& device :
       facility.lifetime ? std::span(changed.system.devices) : std::span<const DeviceSpec>()) {
    const DeviceSpec* old = find_named(before.system.devices, device.name);
    drop_if_carried(fmt::format("system.devices.{}.price", device.name), device.price,
                    old != nullptr ? old->price : Money(0));
  }
  if (has_own_price) return;
  run.price = Price::unknown;
  run.notes.emplace_back("it has no cost, since the price was that of another device; state its own in a variant");
}

/// Another link either takes the old one's price over, or loses it and comes for free.
void doubt_link_price(const SystemSpec& before, const SystemSpec& changed, StudyRun& run) {
  if (!before.facility.lifetime || !before.network || !changed.network || run.price == Price::unknown) return;
  const CableSpec& was = before.network->link;
  const CableSpec& link = changed.network->link;
  const bool has_own_price =
      sets_key(run.settings, "system.network.link.price") || (link.price > Money(0) && link.price != was.price);
  if (was.price == Money(0) || link.nominal() == was.nominal() || has_own_price) return;
  run.price = Price::unknown;
  run.notes.emplace_back("it has no cost, since the price was that of another link; state its own 'price' with it");
}

}  // namespace

bool may_swap_hardware(const std::vector<std::string>& settings) {
  return std::ranges::any_of(settings, [](std::string_view setting) {
    const std::string_view key = key_in(setting);
    return swaps_node(setting) || key.starts_with("system.devices") || key == "system.network" ||
           key.starts_with("system.network.link");
  });
}

std::vector<std::string> keep_like_for_like(const Scenario& before, const Scenario& changed, StudyRun& run,
                                            bool plans) {
  const int own = count_of(run.settings);
  keep_devices(before, changed, plans, run);
  drop_prices(before, changed, run);
  doubt_link_price(before.system, changed.system, run);
  return {run.settings.begin() + own, run.settings.end()};
}

}  // namespace stepsim
