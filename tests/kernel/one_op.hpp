#pragma once

#include "tests/support/support.hpp"

namespace stepsim::test {

// Of the GPU that each kernel test describes.
inline constexpr double peak = 1000e12;
inline constexpr double vector_peak = 50e12;
inline constexpr double hbm = 2e12;

inline constexpr double side = 8192;
inline constexpr double square_flops = 2 * side * side * side;
inline const std::string square = "op: gemm, m: 8192, n: 8192, k: 8192";
inline const std::string one_row = "op: gemm, m: 1, n: 8192, k: 8192";

/// Runs one op, which is named `it`. The settings are below `system.devices.gpu`.
inline JobResult run_one_op(const std::string& system, const std::string& keys, Settings of_gpu) {
  for (std::string& setting : of_gpu) setting.insert(0, "system.devices.gpu.");
  return run_job(system + ops("{name: it, " + keys + "}"), of_gpu);
}

}  // namespace stepsim::test
