#include <algorithm>
#include <string>
#include <vector>

#include "sim/calibrate/constants.hpp"
#include "sim/config/keys/entry.hpp"

namespace stepsim {
namespace {

// A library's figures depend on its code, so they are bounded by a factor either side of the entry's own.
constexpr double narrow = 2;
constexpr double wide = 8;

/// What the entry leaves ideal stays so.
template <Dimension Kind>
void add_near(ConstantList& list, const std::string& key, Quantity<Kind> value, double reach = narrow) {
  if (value.value > 0 && value.value < unlimited) list.add(key, value, value / reach, value * reach);
}

void add_protocols(ConstantList& list, const std::vector<ProtocolSpec>& protocols) {
  // Small messages show the quickest protocol's hops. Those of the others hide behind their time on the links.
  const auto quickest = std::ranges::min_element(protocols, {}, &ProtocolSpec::startup);
  // With too much room several protocols would trade places. A startup also holds the caller's own cost.
  const double reach = protocols.size() > 1 ? narrow : wide;
  for (const ProtocolSpec& protocol : protocols) {
    const std::string key = "protocols." + protocol.name;
    add_near(list, key + ".startup", protocol.startup, wide);
    add_near(list, key + ".limit", protocol.limit, reach);
    if (&protocol == &*quickest) add_near(list, key + ".hop", protocol.hop, reach);
  }
}

void add_algorithm(ConstantList& list, const AlgorithmSpec& algorithm) {
  const std::string key = "algorithms." + algorithm.name;
  add_near(list, key + ".startup", algorithm.startup);
  add_near(list, key + ".peer", algorithm.peer);
  add_near(list, key + ".limit", algorithm.limit);
  if (algorithm.fill > 0) list.add(key + ".fill", algorithm.fill, 0.1, 4);
  if (algorithm.efficiency < 1) list.add(key + ".efficiency", algorithm.efficiency, 0.5, 1);
}

}  // namespace

std::vector<Constant> link_constants(const Reference& link, const Calibration& calibration) {
  const CableSpec spec = read_spec(use_of(link), cable_section, calibration);
  ConstantList list("links", link, calibration);
  list.add("efficiency", spec.efficiency, 0.3, 0.99);  // Every packet has a header.
  if (spec.overhead > Seconds(0)) {
    list.add("overhead", spec.overhead, Seconds(0.5e-6), Seconds(200e-6));
  } else {
    list.add("latency", spec.latency, Seconds(0.05e-6), Seconds(50e-6));
  }
  return list.take();
}

std::vector<Constant> library_constants(const Reference& library, const Calibration& calibration) {
  const LibrarySpec spec = read_spec(use_of(library), library_section, calibration);
  ConstantList list("libraries", library, calibration);
  add_protocols(list, spec.protocols);
  for (const AlgorithmSpec& algorithm : spec.algorithms) add_algorithm(list, algorithm);
  add_near(list, "local_copy", spec.local_copy, wide);
  return list.take();
}

}  // namespace stepsim
