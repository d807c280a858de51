#pragma once

#include "sim/kernel/kernel.hpp"
#include "sim/scenario/system_spec.hpp"

// How long each kind of kernel keeps a device's units busy at their full clock. docs/kernels.md has the equations.

namespace stepsim {

/// Two activities of one kernel: the longer of them at an `overlap` of 1, their sum at 0, and a p-norm between.
Seconds overlapped(Seconds first, Seconds second, double overlap);

/// A matrix instruction has a fixed shape, to which operands are padded. The vector units take any.
constexpr bool pads_operands(Dtype dtype) {
  return dtype != Dtype::fp32 && dtype != Dtype::fp64;
}

/// The tier just inside the main memory, or null.
const MemorySpec* cache_of(const DeviceSpec& device);

/// The rate at which the units together can fetch from that tier.
ByteRate cache_bandwidth(const DeviceSpec& device);

/// Into how many parts a kernel with only `blocks` pieces of work cuts their `depth`, to occupy more of the units.
double splits_of(double blocks, double depth, int units);

/// Both take a kernel in a type that the device has. `memory` is the rate at which results can be written. Throws if a
/// stated tile does not fit on chip.
Seconds gemm_time(const Kernel& kernel, const DeviceSpec& device, ByteRate memory);
Seconds attention_time(const Kernel& kernel, const DeviceSpec& device);

/// Of a generic or pointwise kernel, at the peak.
Seconds plain_time(const Kernel& kernel, const PeakSpec& peak);

}  // namespace stepsim
