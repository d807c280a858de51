#include "tests/support/random_change.hpp"

#include "sim/system/system.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// The settings that multiply one figure of a system by a factor.
class Upgrades {
 public:
  explicit Upgrades(double factor) : factor_(factor) {}

  void add(const std::string& key, double value, std::string_view unit) {
    if (value < unlimited) all.push_back(fmt::format("system.{}={:.0f}{}", key, std::ceil(value * factor_), unit));
  }

  void add_memories(const std::string& owner, const ProcessorSpec& processor) {
    for (const MemorySpec& tier : processor.memory) {
      add(fmt::format("{}.memory.{}.bandwidth", owner, tier.name), tier.bandwidth.value, " B/s");
      add(fmt::format("{}.memory.{}.capacity", owner, tier.name), tier.capacity.value, " B");
    }
  }

  void add_stores(std::string_view section, const std::vector<StoreSpec>& stores) {
    for (const StoreSpec& store : stores) {
      add(fmt::format("{}.{}.read", section, store.name), store.rates.read.value, " B/s");
      add(fmt::format("{}.{}.write", section, store.name), store.rates.write.value, " B/s");
    }
  }

  std::vector<std::string> all;

 private:
  double factor_;
};

}  // namespace

std::string random_upgrade(Random& random, const SystemSpec& spec) {
  Upgrades upgrades(pick(random, {1.1, 2.0, 4.5}));
  for (const LinkSpec& link : spec.links)
    upgrades.add(fmt::format("links.{}.bandwidth", link.name), link.bandwidth.value, " B/s");
  if (spec.network) upgrades.add("network.link.bandwidth", spec.network->link.bandwidth.value, " B/s");
  for (const DeviceSpec& device : spec.devices) {
    upgrades.add_memories("devices." + device.name, device);
    if (device.peak.for_all)
      upgrades.add(fmt::format("devices.{}.peak", device.name), device.peak.for_all->value, " FLOP/s");
  }
  for (const HostSpec& host : spec.hosts) {
    upgrades.add_memories("hosts." + host.name, host);
    if (host.cores) upgrades.add(fmt::format("hosts.{}.cores", host.name), *host.cores, "");
  }
  upgrades.add_stores("storage", spec.storage);
  upgrades.add_stores("shared_storage", spec.shared_storage);
  return upgrades.all[random.below(count_of(upgrades.all))];
}

std::string random_damage(Random& random, const SystemSpec& spec) {
  const System system(spec);
  const int node = random.below(system.nodes());
  const double speed = pick(random, {0.0, 0.0, 0.5});
  std::string what;
  if (one_in(random, 3)) {
    what = "part: " + system.name(PartId{node, random.below(count_of(system.node().parts()))});
  } else if (system.network() != nullptr && one_in(random, 3)) {
    const std::vector<NetworkLink>& links = system.network()->fabric().links;
    const auto [a, b] = links[random.below(count_of(links))].ends;
    // A bundle such as spine0-3 has no name in `degrade`, but its first switch has.
    const auto first_of = [](const std::string& name) { return name.substr(0, name.find('-')); };
    what = fmt::format("link: [{}, {}]", first_of(system.network_name(a)), first_of(system.network_name(b)));
  } else {
    const auto [a, b] = system.node().links()[random.below(count_of(system.node().links()))].ends;
    what = fmt::format("link: [{}, {}]", system.name(PartId{node, a}), system.name(PartId{node, b}));
  }
  return fmt::format("system.degrade=[{{{}, speed: {}}}]", what, speed);
}

}  // namespace stepsim::test
