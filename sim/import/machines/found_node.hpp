#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/demand.hpp"
#include "sim/import/importer.hpp"

namespace stepsim {

/// One node, as far as a topology file describes it: a PCIe tree under each NUMA node, and links between the GPUs.
struct FoundNode {
  static constexpr int most_parts = 1024;

  enum class Kind : std::uint8_t { host, bridge, gpu, nic };

  struct Pcie {
    double transfers = 0;  ///< In GT/s. Zero if the file does not say.
    int width = 16;
  };
  struct Part {
    Kind kind = Kind::host;
    int parent = none;  ///< Comes before the part.
    Pcie link;          ///< To the parent.
    int order = 0;      ///< Among its kind.
    double c2c = 0;  ///< The GB/s of a GPU's NVLink-C2C to its host, which replace `link`. Zero if the file lists none.
  };
  /// NVLinks or their like. Both ends index `parts`.
  struct PeerLink {
    int from = 0;
    int to = none;  ///< `none` is the switch.
    int lanes = 1;
  };

  std::vector<Part> parts;
  std::vector<PeerLink> peer_links;
  std::string_view device;     ///< One that `gpu_model` knows.
  std::string peer_link_rate;  ///< Of one lane, where it is not that of the device's usual link.
  std::string network_link;    ///< As YAML. Empty if the file does not say.
  int cores = 0;               ///< Of each host. Zero if the file does not say.

  int add(Kind kind, int parent, Pcie link, int order = 0) {
    parts.push_back({kind, parent, link, order});
    return static_cast<int>(parts.size()) - 1;
  }
};

/// Completes `imported` with a node that `system: {use: FILE}` takes, and with what had to be assumed for it.
void write_node(const FoundNode& machine, const ImportRequest& request, Imported& imported);

}  // namespace stepsim
