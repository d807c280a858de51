#pragma once

#include <string>

namespace stepsim::test {

// Small systems whose answers can be worked out by hand. Each is the `system` of a scenario.

/// Eight GPUs, each with 100 GB/s to one switch.
inline const std::string one_switch = R"(
system:
  devices: {gpu: {count: 8}}
  switches: {fabric: {}}
  links:
    port: {between: [gpu, fabric], bandwidth: 100 GB/s}
)";

/// Two nodes of four GPUs, each with 400 GB/s inside its node and its own NIC of 50 GB/s.
inline const std::string two_nodes = R"(
system:
  devices: {gpu: {count: 4}}
  switches: {nvswitch: {}}
  nics: {nic: {count: 4}}
  links:
    nvlink: {between: [gpu, nvswitch], bandwidth: 400 GB/s}
    slot: {between: [gpu, nic], bandwidth: 50 GB/s}
  nodes: 2
  network: {topology: switch, link: {bandwidth: 50 GB/s}}
)";

/// Sixteen nodes of one GPU and one NIC of 50 GB/s.
inline const std::string thin_nodes = R"(
system:
  devices: {gpu: {}}
  nics: {nic: {}}
  links:
    slot: {between: [gpu, nic]}
  nodes: 16
  network: {topology: switch, link: {bandwidth: 50 GB/s}}
)";

/// A GPU behind 25 GB/s of PCIe, with a host and a disk that are ideal until a setting says otherwise.
inline const std::string workstation = R"(
system:
  hosts: {cpu: {}}
  devices: {gpu: {}}
  storage: {disk: {}}
  links:
    pcie: {between: [gpu, cpu], bandwidth: 25 GB/s}
    bus: {between: [cpu, disk]}
)";

/// The `workload` of a scenario, from the inside of a list of ops or flows, or of the mapping `training`.
inline std::string ops(const std::string& entries) {
  return "workload:\n  ops: [" + entries + "]\n";
}
inline std::string flows(const std::string& entries) {
  return "workload:\n  flows: [" + entries + "]\n";
}
inline std::string training(const std::string& keys) {
  return "workload:\n  training: {" + keys + "}\n";
}

}  // namespace stepsim::test
