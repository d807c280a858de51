#include "sim/io/scenario/entry.hpp"
#include "sim/study/calibration/constants.hpp"

namespace stepsim {

std::vector<Constant> link_constants(const Reference& link, const Calibration& calibration) {
  const CableSpec spec = read_spec(use_of(link), cable_section, calibration);
  ConstantList list("links", link, calibration);
  list.add("efficiency", spec.efficiency, 0.3, 1);
  return list.take();
}

std::vector<Constant> library_constants(const Reference& library, const Calibration& calibration) {
  const LibrarySpec spec = read_spec(use_of(library), library_section, calibration);
  ConstantList list("libraries", library, calibration);
  for (const ProtocolSpec& protocol : spec.protocols) {
    const std::string key = "protocols." + protocol.name;
    list.add(key + ".startup", protocol.startup, Seconds(1e-6), Seconds(200e-6));
    list.add(key + ".hop", protocol.hop, Seconds(0.1e-6), Seconds(30e-6));
  }
  return list.take();
}

}  // namespace stepsim
