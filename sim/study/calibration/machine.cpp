#include "sim/study/calibration/machine.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "sim/io/scenario/entry.hpp"
#include "sim/io/yaml/catalog.hpp"

namespace stepsim {
namespace {

template <class Parts>
int total_count(const Parts& groups) {
  int total = 0;
  for (const PartSpec& group : groups) total += group.count.value_or(1);
  return total;
}

/// A rack that is one node counts its NICs by the tray, as its rails do.
int nics_of_host(const SystemSpec& node) {
  return node.network && node.network->rails ? *node.network->rails : std::max(1, total_count(node.nics));
}

/// The catalog's link of this fabric that is nearest to the rate. Any other fabric is taken for Ethernet.
std::string nearest_link(const std::string& fabric, ByteRate rate) {
  std::string nearest;
  double least_distance = unlimited;
  for (const std::string& name : catalog_names("links")) {
    if (name != fabric && !name.starts_with(fabric + "-")) continue;
    const CableSpec link = read_spec(use_of({name}), cable_section, Calibration::of_catalog());
    const double distance = std::abs(std::log(link.nominal() / rate));
    if (distance >= least_distance) continue;
    least_distance = distance;
    nearest = name;
  }
  return nearest.empty() ? nearest_link("eth", rate) : nearest;
}

Tree network_link(const Row& row, const SystemSpec& node) {
  const std::string text = lower_case(row.text("network"));
  const std::vector<std::string_view> parts = split(text, ':');
  const double gigabits = parts.size() == 2 ? parse_number(trimmed(parts[1])).value_or(0) : 0;
  if (gigabits <= 0) {
    throw InputError(row.at("network"),
                     "write a network as fabric:rate, with the Gb/s of all of a host's NICs, "
                     "such as ib:3200");
  }
  const double per_nic = gigabits / nics_of_host(node);
  const std::string link = nearest_link(std::string(trimmed(parts[0])), ByteRate(per_nic * 1e9 / 8));
  return row.yaml(fmt::format("{{use: {}, bandwidth: {} Gb/s}}", link, per_nic), "network");
}

}  // namespace

Machine machine_of(const Row& row, int ranks, std::optional<int> ranks_per_host) {
  Machine machine{use_of(row.name("node"))};
  const SystemSpec node = read_spec(machine.system, system_section, Calibration::of_catalog());
  const int devices = total_count(node.devices);
  if (devices == 0) throw InputError(row.at("node"), "this node has no devices; name another");
  // With no network the ranks share one node, whatever its hosts.
  const bool is_one_node = !row.has("network") && ranks <= devices;
  machine.devices_per_node =
      std::min(ranks, is_one_node ? devices : std::min(devices, ranks_per_host.value_or(devices)));
  while (ranks % machine.devices_per_node != 0) --machine.devices_per_node;
  machine.nodes = ranks / machine.devices_per_node;

  for (const DeviceSpec& group : row.has("device") ? node.devices : std::vector<DeviceSpec>()) {
    machine.system.set_path("devices." + group.name, use_of(row.name("device")));
  }
  if (machine.nodes > 1) machine.system.set("nodes", row.yaml(std::to_string(machine.nodes)));
  if (machine.nodes > 1 && row.has("network")) machine.system.set_path("network.link", network_link(row, node));
  return machine;
}

}  // namespace stepsim
