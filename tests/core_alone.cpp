// Simulates a scenario that never was a file, with the core library alone.
#include <cmath>
#include <exception>

#include <fmt/format.h>

#include "sim/result/simulate.hpp"

int main() try {
  using namespace stepsim;
  constexpr FlopRate peak(1e12);
  constexpr Flops work(2e9);
  Scenario scenario;
  DeviceSpec& device = scenario.system.devices.emplace_back();
  device.name = "gpu";
  device.peak.for_all = peak;
  OpSpec& kernel = scenario.workload.ops.emplace_back();
  kernel.op = "kernel";
  kernel.flops = work;

  const Seconds step = simulate(scenario).headline().step_time;
  fmt::print("a step takes {} s\n", step.value);
  return std::abs(step / (work / peak) - 1) < 1e-9 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
