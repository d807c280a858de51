#include <fmt/format.h>

#include "sim/calibrate/constants.hpp"
#include "sim/config/keys/entry.hpp"
#include "sim/config/yaml/catalog.hpp"

namespace stepsim {

std::vector<Constant> framework_constants(const Reference& framework, const Calibration& calibration) {
  const FrameworkSpec spec = read_spec(use_of(framework), framework_section, calibration);
  ConstantList list("frameworks", framework, calibration);
  list.add("kernel_efficiency", spec.kernel_efficiency, 0.4, 1.15);
  list.add("attention_efficiency", spec.attention_efficiency, 0.4, 1.6);
  list.add("sliced_efficiency", spec.sliced_efficiency, 0.5, 1.1);
  list.add("collective_efficiency", spec.collective_efficiency, 0.3, 1);
  list.add("elementwise_traffic", spec.elementwise_traffic, 0.5, 5);
  list.add("cast_traffic", spec.cast_traffic, 0.3, 5);
  list.add("collective_dispatch", spec.collective_dispatch, Seconds(10e-6), Seconds(1e-3));
  list.add("update_overhead", spec.update_overhead, Seconds(20e-6), Seconds(10e-3));
  list.add("dispatch", spec.dispatch, Seconds(2e-6), Seconds(200e-6));
  list.add("micro_batch_overhead", spec.micro_batch_overhead, Seconds(50e-6), Seconds(30e-3));
  list.add("step_overhead", spec.step_overhead, Seconds(200e-6), Seconds(0.3));
  list.add("optimizer_passes", spec.optimizer_passes, 1, 8);
  return list.take();
}

std::vector<Constant> host_constants(const Reference& host, const Calibration& calibration) {
  if (is_among(host.name, catalog_names("devices"))) {
    throw InputError(host.position, fmt::format("'{}' is a device, and only a host has a 'launch' to fit; {}",
                                                host.name, suggest("", catalog_names("hosts"))));
  }
  const HostSpec spec = read_spec(use_of(host), host_section, calibration);
  ConstantList list("hosts", host, calibration);
  list.add("launch", spec.launch, Seconds(0.3e-6), Seconds(30e-6));
  return list.take();
}

std::vector<Constant> store_constants(const Reference& store, const Calibration& calibration) {
  const StoreSpec spec = read_spec(use_of(store), store_section, calibration);
  ConstantList list("storage", store, calibration);
  list.add("read", spec.rates.read, ByteRate(1e6), ByteRate(1e12));
  list.add("write", spec.rates.write, ByteRate(1e6), ByteRate(1e12));
  list.add("latency", spec.latency, Seconds(1e-6), Seconds(1));
  return list.take();
}

}  // namespace stepsim
