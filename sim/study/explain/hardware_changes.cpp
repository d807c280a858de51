#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "sim/config/keys/sections.hpp"
#include "sim/study/explain/changes.hpp"

namespace stepsim {
namespace {

/// A rate that has no limit cannot be raised.
template <Dimension Kind>
Settings doubled(const std::string& key, Quantity<Kind> rate) {
  return rate.limited() ? Settings{fmt::format("{}={}", key, setting_value(rate * 2))} : Settings();
}

Settings halved(const std::string& key, Seconds time) {
  return time > Seconds(0) ? Settings{fmt::format("{}={}", key, setting_value(time / 2))} : Settings();
}

class HardwareChanges {
 public:
  explicit HardwareChanges(const ExplainedJob& explained) : explained_(explained), system_(explained.scenario.system) {}

  std::vector<Remedy> list() && {
    if (explained_.spends_time_on(Term::compute)) add_devices();
    if (explained_.spends_time_on(Term::host)) add_hosts();
    add_links();
    for (const StoreSpec& store : system_.storage) add_store("system.storage", store);
    for (const StoreSpec& store : system_.shared_storage) add_store("system.shared_storage", store);
    if (!system_.degrade.empty()) add("Mend the degraded parts", {"system.degrade=null"});
    if (explained_.spec.training) add_scaling(*explained_.spec.training);
    return std::move(changes_);
  }

 private:
  void add(std::string name, Settings settings, Remedy::Role role = Remedy::hardware) {
    if (!settings.empty()) changes_.push_back({std::move(name), std::move(settings), role});
  }

  [[nodiscard]] bool on_path(Term term, Limit limit) const {
    return std::ranges::any_of(explained_.job.critical_path,
                               [&](const PathPiece& piece) { return piece.term == term && piece.limit == limit; });
  }

  /// To keep the settings few, the peaks of other types stay as they are.
  [[nodiscard]] std::set<Dtype> types_in_use() const {
    const auto all = every<Dtype>();
    if (explained_.spec.trace) return {all.begin(), all.end()};
    std::set<Dtype> types{Dtype::fp32};
    for (const OpSpec& op : explained_.spec.ops) types.insert({op.element_type(), result_type(op.element_type())});
    if (const ModelRunSpec* model = explained_.model()) {
      types.insert({model->product_type(), result_type(model->product_type())});
      for (const LayerPrecisionSpec& layers : model->layer_precision) types.insert(layers.precision);
    }
    return types;
  }

  [[nodiscard]] Settings faster_arithmetic(const std::string& key, const PeakSpec& peak) const {
    if (peak.for_all) return doubled(key + ".peak", *peak.for_all);
    std::set<std::string> settings;
    for (const Dtype wanted : types_in_use()) {
      const Dtype type = arithmetic_type(peak, wanted).value_or(wanted);
      for (const std::string& setting :
           doubled(fmt::format("{}.peak.{}", key, name_of(type)), peak.by_type[type].value_or(FlopRate(unlimited))))
        settings.insert(setting);
    }
    return {settings.begin(), settings.end()};
  }

  static Settings faster_memory(const std::string& key, const ProcessorSpec& processor) {
    Settings settings;
    for (const MemorySpec& tier : processor.memory)
      settings = settings + doubled(fmt::format("{}.memory.{}.bandwidth", key, tier.name), tier.bandwidth);
    return settings;
  }

  /// Work whose time the scenario states follows no hardware, so faster hardware means shorter times.
  [[nodiscard]] Settings shorter_ops(std::string_view kind) const {
    Settings settings;
    for (int index = 0; index < count_of(explained_.spec.ops); ++index) {
      const OpSpec& op = explained_.spec.ops[index];
      if (op.op == kind && op.time)
        settings.push_back(explained_.set(fmt::format("ops.{}.time", index), setting_value(*op.time / 2)));
    }
    return settings;
  }

  [[nodiscard]] Settings shorter_layers() const {
    Settings settings;
    if (explained_.model() == nullptr) return settings;
    const std::vector<PlainLayerSpec>& layers = explained_.model()->model.plain_layers;
    for (int index = 0; index < count_of(layers); ++index) {
      const auto halve = [&](std::string_view pass, Seconds time) {
        settings.push_back(
            explained_.set_in_model(fmt::format("model.layers.{}.{}", index, pass), setting_value(time / 2)));
      };
      halve("forward", layers[index].forward);
      if (const std::optional<Seconds> backward = layers[index].backward) halve("backward", *backward);
    }
    return settings;
  }

  void add_devices() {
    // Without the device that they ran on, a trace's kernels take as long on any.
    if (explained_.spec.trace && !explained_.spec.trace->traced_on) return;
    Settings arithmetic;
    Settings bandwidth;
    Settings latency;
    Settings capacity;
    for (const DeviceSpec& device : system_.devices) {
      const std::string key = "system.devices." + device.name;
      arithmetic = arithmetic + faster_arithmetic(key, device.peak);
      bandwidth = bandwidth + faster_memory(key, device);
      latency = latency + halved(key + ".overhead", device.overhead);
      for (const MemorySpec& tier : device.memory) {
        latency = latency + halved(fmt::format("{}.memory.{}.latency", key, tier.name), tier.latency);
        capacity = capacity + doubled(fmt::format("{}.memory.{}.capacity", key, tier.name), tier.capacity);
      }
    }
    add("GPUs twice as fast", arithmetic + bandwidth + shorter_ops("kernel") + shorter_layers(), Remedy::faster_gpu);
    add("Twice the arithmetic", arithmetic);
    add("Twice the memory bandwidth", bandwidth);
    if (on_path(Term::compute, Limit::latency)) add("Half the latency in the GPU", latency);
    if (on_path(Term::compute, Limit::capacity)) add("Twice the GPU's memory", capacity);
  }

  [[nodiscard]] Settings shorter_host_work(const ModelRunSpec& model) const {
    Settings settings;
    const auto halve = [&](std::string_view key, Seconds time) {
      if (time > Seconds(0)) settings.push_back(explained_.set_in_model(key, setting_value(time / 2)));
    };
    halve("framework.dispatch", model.framework.dispatch);
    halve("framework.collective_dispatch", model.framework.collective_dispatch);
    halve("framework.update_overhead", model.framework.update_overhead);
    halve("framework.micro_batch_overhead", model.framework.micro_batch_overhead);
    halve("framework.step_overhead", model.framework.step_overhead);
    // Keys by themselves would describe a new framework, which is ideal in all else.
    if (!settings.empty() && !model.at.states("framework"))
      settings.insert(
          settings.begin(),
          explained_.set_in_model("framework", explained_.spec.inference ? serving_framework : training_framework));
    if (const std::optional<TrainingSpec>& training = explained_.spec.training; training && training->input)
      halve("input.preprocess", training->input->preprocess);
    return settings;
  }

  void add_hosts() {
    if (const std::optional<TraceSpec>& trace = explained_.spec.trace)
      return add("A host twice as fast", {explained_.set("trace.host_speed", fmt::to_string(2 * trace->host_speed))});
    Settings faster = shorter_ops("host");
    Settings cores;
    for (const HostSpec& host : system_.hosts) {
      const std::string key = "system.hosts." + host.name;
      faster = faster + halved(key + ".launch", host.launch);
      if (!explained_.spec.ops.empty()) {
        faster = faster + faster_arithmetic(key, host.peak) + faster_memory(key, host) +
                 doubled(key + ".core_bandwidth", host.core_bandwidth);
      }
      // The cores share the host's peak.
      if (host.cores) cores = cores + Settings{fmt::format("{}.cores={}", key, 2LL * *host.cores)};
      if (host.cores && !explained_.spec.ops.empty()) cores = cores + faster_arithmetic(key, host.peak);
    }
    if (const ModelRunSpec* model = explained_.model()) faster = faster + shorter_host_work(*model);
    add("A host twice as fast", faster);
    if (on_path(Term::host, Limit::compute)) add("Twice the host's cores", cores);
  }

  [[nodiscard]] bool is_used(std::string_view link) const {
    return std::ranges::any_of(explained_.result.levels, [&](const LevelUse& level) {
      return level.bytes > Bytes(0) && (link.empty() ? level.in_network : !level.in_network && level.name == link);
    });
  }

  /// For long enough that it is worth asking which.
  [[nodiscard]] bool waits_for_links() const {
    constexpr double least_share = 0.01;
    Seconds moving;
    for (const PathPiece& piece : explained_.job.critical_path) {
      if (piece.limit == (piece.term == Term::compute ? Limit::capacity : Limit::bandwidth)) moving += piece.time;
    }
    return moving > explained_.job.step_time * least_share;
  }

  void add_links() {
    Settings all_wider;
    Settings all_sooner;
    const auto add_cable = [&](std::string_view name,
                               const std::vector<std::pair<std::string, const CableSpec*>>& cables) {
      Settings wider;
      for (const auto& [key, cable] : cables) {
        wider = wider + doubled(key + ".bandwidth", cable->bandwidth);
        all_sooner = all_sooner + halved(key + ".latency", cable->latency) + halved(key + ".overhead", cable->overhead);
      }
      if (waits_for_links()) add(fmt::format("Twice the bandwidth of {}", name), wider);
      all_wider = all_wider + wider;
    };
    for (const LinkSpec& link : system_.links) {
      if (is_used(link.name)) add_cable(fmt::format("link '{}'", link.name), {{"system.links." + link.name, &link}});
    }
    if (system_.network && is_used({})) {
      const NetworkSpec& network = *system_.network;
      std::vector<std::pair<std::string, const CableSpec*>> cables;
      if (network.at.states("link")) cables.emplace_back("system.network.link", &network.link);
      if (network.global_link) cables.emplace_back("system.network.global_link", &*network.global_link);
      for (const LinkSpec& link : network.links) cables.emplace_back("system.network.links." + link.name, &link);
      add_cable("the network", cables);
      add_topology(network);
    }
    // Links of one speed in a row gain nothing one by one.
    add("Twice the bandwidth of every link", all_wider);
    add("Half the latency of every link and collective", all_sooner + shorter_protocols());
  }

  /// Most of a small message's latency is the library's.
  [[nodiscard]] Settings shorter_protocols() const {
    Settings settings;
    for (const ProtocolSpec& protocol : system_.library.protocols) {
      if (std::ranges::count(explained_.job.collectives, protocol.name, &CollectiveChoice::protocol) == 0) continue;
      const std::string key = "system.library.protocols." + protocol.name;
      settings = settings + halved(key + ".startup", protocol.startup) + halved(key + ".hop", protocol.hop);
      if (is_used({})) settings = settings + halved(key + ".network_hop", protocol.network_hop);
    }
    for (const AlgorithmSpec& algorithm : system_.library.algorithms) {
      if (std::ranges::count(explained_.job.collectives, algorithm.name, &CollectiveChoice::algorithm) == 0) continue;
      const std::string key = "system.library.algorithms." + algorithm.name;
      settings = settings + halved(key + ".startup", algorithm.startup) + halved(key + ".peer", algorithm.peer);
    }
    return settings;
  }

  void add_topology(const NetworkSpec& network) {
    Settings unblocked;
    if (network.oversubscription > 1 || network.spines) unblocked.emplace_back("system.network.oversubscription=1");
    if (network.core_oversubscription > 1) unblocked.emplace_back("system.network.core_oversubscription=1");
    add("A network without oversubscription", unblocked);
    if (network.routing != Routing::spread) add("Spread traffic over all paths", {"system.network.routing=spread"});
  }

  void add_store(std::string_view section, const StoreSpec& store) {
    if (std::ranges::count(explained_.job.critical_path, store.name, &PathPiece::resource) == 0) return;
    const std::string key = fmt::format("{}.{}", section, store.name);
    Settings faster = doubled(key + ".per_stream", store.per_stream);
    if (explained_.spends_time_on(Term::save))
      faster =
          faster + doubled(key + ".write", store.rates.write) + doubled(key + ".per_node.write", store.per_node.write);
    if (explained_.spends_time_on(Term::load) || !explained_.spends_time_on(Term::save))
      faster = faster + doubled(key + ".read", store.rates.read) + doubled(key + ".per_node.read", store.per_node.read);
    add(fmt::format("Twice the bandwidth of store '{}'", store.name), faster);
    Settings sooner = halved(key + ".latency", store.latency);
    if (store.requests_per_second < unlimited)
      sooner.push_back(fmt::format("{}.requests_per_second={}", key, 2 * store.requests_per_second));
    add(fmt::format("Half the latency of store '{}'", store.name), sooner);
  }

  /// With the same global batch, if there is a way to divide it.
  void add_scaling(const TrainingSpec& training) {
    const auto scaled = [&](double factor) {
      Settings settings = explained_.on_more_devices(factor);
      if (const std::optional<int> data = training.parallel.data; data && !settings.empty())
        settings.push_back(explained_.set("training.parallel.data", fmt::to_string(*data * factor)));
      return settings;
    };
    add("Half the GPUs", scaled(0.5), Remedy::fewer_devices);
    const Settings twice = scaled(2);
    if (twice.empty()) return;
    const BatchSpec& batch = training.batch;
    const int of_replica = batch.global.value_or(0) / explained_.replicas();
    if (!batch.global) {
      add("Twice the GPUs, and so twice the batch", twice, Remedy::more_devices);
    } else if (of_replica % (2 * batch.micro_size()) == 0) {
      add("Twice the GPUs", twice, Remedy::more_devices);
    } else if (of_replica % 2 == 0) {
      add("Twice the GPUs, with half the micro-batch",
          twice + Settings{explained_.set("training.batch.micro", batch.micro_size() / 2)}, Remedy::more_devices);
    } else {
      add("Twice the GPUs and twice the batch",
          twice + Settings{explained_.set("training.batch.global", fmt::to_string(2LL * *batch.global))},
          Remedy::more_devices);
    }
  }

  const ExplainedJob& explained_;
  const SystemSpec& system_;
  std::vector<Remedy> changes_;
};

}  // namespace

std::vector<Remedy> hardware_changes(const ExplainedJob& explained) {
  return HardwareChanges(explained).list();
}

}  // namespace stepsim
