#pragma once

#include <optional>
#include <string_view>

#include "sim/import/hardware_names.hpp"

namespace stepsim {

/// The network that NCCL's own log says it uses.
struct LoggedFabric {
  std::string_view name;  ///< As the catalog's links begin.
  int nics = 0;           ///< Of a host. Zero if the log does not say.
  double gigabits = 0;    ///< Of one NIC. Likewise.

  /// The Gb/s of all of a host's NICs. What the log does not say is as on `node`, or as the fabric is sold.
  [[nodiscard]] double gigabits_on(const NodeOutline& node) const;
};

/// NCCL reports every transport that it finds, and then names the one that it takes.
class FabricReader {
 public:
  void read(std::string_view line);
  [[nodiscard]] std::optional<LoggedFabric> in_use() const;

 private:
  void read_provider(std::string_view rest);
  void read_ports(std::string_view rest);

  std::optional<LoggedFabric> plugin_;
  std::optional<LoggedFabric> verbs_;
  double port_gigabits_ = 0;
  bool takes_verbs_ = false;
  bool takes_sockets_ = false;
};

}  // namespace stepsim
