#pragma once

#include <optional>

#include "sim/system/system.hpp"

namespace stepsim {

/// What the hardware costs to buy and to keep running, from the prices and power that its parts state.
struct Bill {
  Money price;
  Watts idle;
  Watts busy;

  void add(Money unit_price, const PowerSpec& power, double count);
};

/// The figures by which networks are compared. Bandwidths are nominal, one way, and leave faults out.
struct Survey {
  int devices = 0;
  int switches = 0;  ///< Of the network, as are `cables`.
  std::int64_t cables = 0;
  std::optional<int> diameter;  ///< In links: between NICs, or between devices where there is one node.
  std::optional<ByteRate> bisection;
  std::optional<ByteRate> network_per_device;
  Bill bill;
};

Survey survey(const System& system);

/// What a part draws while it works, within its cap.
Watts busy_power(const PowerSpec& power);

Bill bill_of(const System& system);

/// One node, without its devices.
Bill bill_of_node_without_devices(const System& system);

/// The network and the shared stores.
Bill bill_of_shared_parts(const System& system);

}  // namespace stepsim
