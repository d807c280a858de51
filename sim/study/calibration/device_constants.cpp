#include "sim/io/scenario/entry.hpp"
#include "sim/study/calibration/constants.hpp"

namespace stepsim {

std::vector<Constant> device_constants(const Reference& device, const Calibration& calibration) {
  const DeviceSpec spec = read_spec(use_of(device), device_section, calibration);
  ConstantList list("devices", device, calibration);
  list.add("efficiency.gemm", spec.efficiency.gemm, 0.2, 1);
  list.add("efficiency.attention", spec.efficiency.attention, 0.1, 1);
  for (const MemorySpec& tier : spec.memory) list.add("memory." + tier.name + ".efficiency", tier.efficiency, 0.2, 1);
  list.add("overhead", spec.overhead, Seconds(0.5e-6), Seconds(30e-6));
  return list.take();
}

}  // namespace stepsim
