#include <cmath>
#include <cstdint>

#include "tests/kernel/one_op.hpp"

namespace stepsim::test {
namespace {

constexpr double l2 = 10e12;
constexpr double units = 100;
constexpr double square_time = square_flops / peak;
constexpr double matrix_bytes = 2 * side * side;

const std::string gpu = R"(
system:
  devices:
    gpu:
      peak: {fp32: 50 TFLOP/s, bf16: 1000 TFLOP/s, fp8: 2000 TFLOP/s}
      memory: {hbm: {capacity: 80 GB, bandwidth: 2 TB/s}, l2: {capacity: 40 MB, bandwidth: 10 TB/s}}
)";

double time_of(const std::string& keys, const Settings& of_gpu, const std::string& system = gpu) {
  return run_one_op(system, keys, of_gpu).step_time.value;
}

const std::string long_attention = "op: attention, heads: 100, head_dim: 128, seq: 8192";
constexpr double pairs = 100 * side * side;
/// What a unit takes to walk a block of 128 queries of width 128 along one key.
constexpr double per_key = 128 * 4 * 128 / (peak / units);

}  // namespace

TEST_CASE("Overlap goes from the longer of a kernel's two times to their sum", "[kernel]") {
  constexpr double memory = 3 * matrix_bytes / hbm;
  CHECK(time_of(square, {"overlap=0"}) == near(square_time + memory));
  CHECK(time_of(square, {"overlap=0.5"}) == near(std::hypot(square_time, memory)));
  CHECK(time_of("op: kernel, flops: 1e12, bytes: 1 GB", {"overlap=0"}) == near(1e12 / peak));
}

TEST_CASE("A kernel finds recent activations in the cache, but no weights", "[kernel]") {
  const Settings half{"cache_reuse=0.5"};
  CHECK(time_of("op: relu, rows: 1000, cols: 1000", half) == near(4e6 / l2));
  CHECK(time_of("op: relu, rows: 10000, cols: 10000", half) == near(20e6 / l2 + 380e6 / hbm));
  CHECK(time_of("op: relu, rows: 10000, cols: 10000, working_set: 1 GB", half) == near(400e6 / hbm));
  CHECK(time_of("op: gemm, m: 1, n: 1000, k: 1000", half) == near(4000 / l2 + 2e6 / hbm));
}

TEST_CASE("Only a long GEMM settles at the sustained clock", "[kernel]") {
  const Settings throttles{"sustained_clock=0.5", "memory=null"};
  CHECK(time_of("op: gemm, m: 1000, n: 1000, k: 1000", throttles) < 1.001 * 2e9 / peak);
  CHECK(time_of("op: gemm, m: 1e5, n: 1e5, k: 1e6", throttles) > 0.999 * 2 * 2e16 / peak);
}

TEST_CASE("Each type has its efficiency, and odd rows slow the matrix units", "[kernel]") {
  CHECK(time_of(square + ", dtype: fp32", {"efficiency={gemm: 0.5, gemm_fp32: 0.8}"}) == near(20 * square_time / 0.8));
  CHECK(time_of(square + ", dtype: fp8", {"gemm.narrow=0.8"}) == near(square_time / 2 / 0.8));
  for (const auto& [n, speed] : {std::pair(8200, 1.0), {8196, 0.5}, {8194, 0.25}, {8193, 0.125}}) {
    CHECK(time_of(fmt::format("op: gemm, m: 8192, k: 8192, n: {}", n), {"gemm.unaligned=0.125"}) ==
          near(square_time * n / side / speed));
  }
}

TEST_CASE("A tile pays for a part of the last wave, for its operands and for its result", "[kernel]") {
  const auto time_with = [](const std::string& setting) {
    return time_of("op: gemm, m: 1280, n: 1408, k: 65536, tile: [128, 128]",
                   {"units=100", "memory.hbm.bandwidth=1000 TB/s", setting});
  };
  constexpr double arithmetic = 2.0 * 128 * 128 * 65536 / (peak / units);
  constexpr double fetch = 2.0 * 256 * 65536 / (l2 / units);
  CHECK(time_with("gemm={fetched: 0, last_wave: 0.5}") == near((1.1 + 0.5 * 0.9) * arithmetic));
  CHECK(time_with("gemm={fetched: 1}") == near(2 * fetch));
  CHECK(time_with("gemm={fetched: 0, epilogue: 1}") == near(2 * (arithmetic + 2 * 128 * 128 / (1000e12 / units))));
}

TEST_CASE("Only the matrix units pad a single row", "[kernel]") {
  const Settings tiled{"units=1", "memory=null"};
  CHECK(time_of(one_row, tiled) == near(16 * 2 * side * side / peak));
  CHECK(time_of(one_row + ", dtype: fp32", tiled) == near(2 * side * side / vector_peak));
}

TEST_CASE("A cast and a prefill add their own kernels", "[kernel]") {
  const Settings casts{"gemm={cast_passes: 4, cast_overhead: 10 us}"};
  CHECK(time_of(square + ", dtype: fp8", casts) == near(square_time / 2));
  CHECK(time_of(square + ", dtype: fp8, cast: true", casts) ==
        near(square_time / 2 + 4 * matrix_bytes / hbm + 10 * us));
  CHECK_THAT(input_error([&] { time_of(square + ", cast: true", casts); }), says("narrower"));

  const Settings stores{"attention={prefill_copies: 1, prefill_overhead: 10 us}"};
  const std::string causal = long_attention + ", kv_heads: 10, causal: true";
  constexpr double keys_and_values = 2 * 2 * side * 10 * 128;
  CHECK(time_of(causal, stores) == near(pairs / 2 * 512 / peak + 2 * keys_and_values / hbm + 10 * us));
  CHECK(time_of(causal + ", prefill: false", stores) == near(pairs / 2 * 512 / peak));
}

TEST_CASE("The softmax limits attention with narrow heads", "[kernel]") {
  const Settings softmax{"attention.softmax_flops=20"};
  CHECK(time_of(long_attention, softmax) == near(pairs * 512 / peak));
  CHECK(time_of("op: attention, heads: 100, head_dim: 64, seq: 8192", softmax) == near(pairs * 20 / vector_peak));
  CHECK(time_of(long_attention + ", pass: backward", {"attention.backward=0.5"}) == near(5 * pairs * 512 / peak));
}

TEST_CASE("Attention runs in blocks of queries", "[kernel]") {
  const auto time_with = [](const std::string& keys, Settings of_gpu = {}) {
    of_gpu.insert(of_gpu.end(), {"units=100", "memory=null"});
    return time_of(keys, of_gpu);
  };
  CHECK(time_with(long_attention) == near(64 * side * per_key));
  CHECK(time_with(long_attention, {"attention.block_overhead=2us"}) == near(64 * (side * per_key + 2 * us)));
  // Under a mask, block i of 64 walks along 128 i keys.
  const std::string causal = long_attention + ", causal: true";
  CHECK(time_with(causal) == near(64 * 65 / 2.0 * 128 * per_key));
  CHECK(time_with(causal, {"attention.tail=0.5"}) == near((64 * 65 / 2.0 * 128 + side / 2) * per_key));
  // One head cannot fill the device, and takes as long as its last block.
  CHECK(time_with("op: attention, heads: 1, head_dim: 128, seq: 8192, causal: true") == near(side * per_key));
  CHECK(time_with("op: attention, heads: 100, head_dim: 108, seq: 8192") == near(time_with(long_attention)));
  const std::string grouped = "op: attention, batch: 100, heads: 2, kv_heads: 1, head_dim: 128, seq: 64";
  CHECK(time_with(grouped) == near(2 * 64 * per_key));
  CHECK(time_with(grouped, {"attention.packs_heads=true"}) == near(64 * per_key));
}

TEST_CASE("A function has its own efficiency, and long rows are read again", "[kernel]") {
  const std::string gelu = "op: gelu, rows: 10000, cols: 10000";
  CHECK(time_of(gelu, {"efficiency.gelu=0.01"}) == near(8e8 / (0.01 * vector_peak)));
  CHECK(time_of(gelu, {"efficiency.softmax=0.01"}) == near(400e6 / hbm));
  CHECK(time_of("op: layernorm, rows: 100000, cols: 1000", {"units=100"}) == near(400e6 / hbm));
  // Twelve rows of 200 kB on each unit are six times the cache.
  CHECK(time_of("op: softmax, rows: 10000, cols: 100000", {"units=100"}) == near((4e9 + 2 * 2e9 * 5 / 6) / hbm));
}

TEST_CASE("On a catalog device no shape beats the peak, and twice the batch is no faster", "[kernel]") {
  Random random(1);
  const auto extent = [&](int bits) -> std::int64_t { return 1 + random.below(1 << (1 + random.below(bits))); };
  for (const auto& [device, rate] : {std::pair("v100-sxm-32gb", 125e12), {"h100-sxm", 989e12}, {"b200", 2250e12}}) {
    const std::string system = fmt::format("system: {{devices: {{gpu: {{use: {}}}}}}}\n", device);
    for (int trial = 0; trial < 20; ++trial) {
      const auto a = extent(14);
      const auto b = extent(8);
      const auto c = extent(8);
      const bool gemm = trial % 2 == 0;
      const std::string op = gemm ? fmt::format("op: gemm, m: {}, n: {}, k: {}", a, 64 * b, 64 * c)
                                  : fmt::format("op: attention, seq: {}, heads: {}, head_dim: {}", a, b, c);
      const double flops = static_cast<double>(a * b * c) * (gemm ? 2.0 * 64 * 64 : 4.0 * static_cast<double>(a));
      CAPTURE(device, op);
      const double once = time_of(op + ", dtype: fp16", {}, system);
      CHECK(once > flops / rate);
      CHECK(time_of(op + ", dtype: fp16, batch: 2", {}, system) >= once);
    }
  }
}

}  // namespace stepsim::test
