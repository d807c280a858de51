#include "tests/kernel/one_op.hpp"

namespace stepsim::test {
namespace {

const std::string gpu = R"(
system:
  hosts:
    cpu:
      cores: 10
      peak: 1 TFLOP/s
      memory: {dram: {capacity: 500 GB, bandwidth: 100 GB/s}, l3: {capacity: 100 MB, bandwidth: 400 GB/s}}
  devices:
    gpu:
      peak: {fp32: 50 TFLOP/s, bf16: 1000 TFLOP/s, fp8: 2000 TFLOP/s, int8: 2000 TFLOP/s, fp4: 4000 TFLOP/s}
      memory: {hbm: {capacity: 80 GB, bandwidth: 2 TB/s}, l2: {capacity: 50 MiB, bandwidth: 50 TB/s}}
  storage: {disk: {read: 5 GB/s}}
  links:
    pcie: {between: [gpu, cpu], bandwidth: 25 GB/s}
    bus: {between: [cpu, disk]}
)";

JobResult run_op(const std::string& keys, const Settings& of_gpu = {}) {
  return run_one_op(gpu, keys, of_gpu);
}

double time_of(const std::string& keys, const Settings& of_gpu = {}) {
  return run_op(keys, of_gpu).step_time.value;
}

const std::string sweep = "op: kernel, bytes: 1 GB";

}  // namespace

TEST_CASE("A GEMM takes the longer of its compute and memory times, and says which", "[kernel]") {
  const JobResult large = run_op(square);
  CHECK(large.step_time.value == near(square_flops / peak));
  CHECK(kernel_named(large, "it").bound == Bound::compute);
  CHECK(table_named(large.tables, "kernels").column("flops_per_byte").reals.at(0) ==
        near(square_flops / (3 * 2 * side * side)));
  const JobResult thin = run_op(one_row);
  CHECK(thin.step_time.value == near(2 * (side * side + 2 * side) / hbm));
  CHECK(kernel_named(thin, "it").bound == Bound::bandwidth);
}

TEST_CASE("Efficiencies and overhead are relative to the physics", "[kernel]") {
  CHECK(time_of(square, {"efficiency.gemm=0.8"}) == near(square_flops / (0.8 * peak)));
  CHECK(time_of(sweep, {"memory.hbm.efficiency=0.5"}) == near(1e9 / (0.5 * hbm)));
  CHECK(time_of(square, {"overhead=3us"}) == near(square_flops / peak + 3 * us));
}

TEST_CASE("Precision sets the peak and the bytes", "[kernel]") {
  const std::map<std::string, double> peaks{{"fp32", vector_peak}, {"tf32", vector_peak}, {"fp16", peak},
                                            {"fp8", 2 * peak},     {"int8", 2 * peak},    {"fp4", 4 * peak}};
  for (const auto& [dtype, rate] : peaks) {
    CAPTURE(dtype);
    CHECK(time_of(fmt::format("{}, dtype: {}", square, dtype)) == near(square_flops / rate));
  }
  CHECK(time_of(one_row + ", weight_dtype: int4") == near((0.5 * side * side + 2 * 2 * side) / hbm));
  CHECK_THAT(input_error([] { run_op(square + ", dtype: fp64"); }), says("test.yaml:") && says("no peak for fp64"));
}

TEST_CASE("Matrix units skip structured zeros, and other zeros go to the vector units", "[kernel]") {
  const std::string two_in_four = ", sparsity: {zeros: 0.5, structured: true}";
  CHECK(time_of(square + two_in_four, {"sparse_speedup=2"}) == near(square_flops / (2 * peak)));
  CHECK(time_of(square + two_in_four) == near(square_flops / peak));
  CHECK(time_of(square + two_in_four + ", dtype: fp32", {"sparse_speedup=2"}) == near(square_flops / vector_peak));
  // Half the values stay, each with two bits that say where.
  CHECK(time_of(one_row + two_in_four) == near((side * side / 2 * (2 + 0.25) + 4 * side) / hbm));
  CHECK(time_of(square + ", sparsity: {zeros: 0.9}", {"sparse_speedup=2"}) == near(0.1 * square_flops / vector_peak));
}

TEST_CASE("A fused chain passes through memory once", "[kernel]") {
  const std::string chain = "op: relu, rows: 8192, cols: 8192, chain: 5";
  constexpr double one_pass = 2 * 2 * side * side / hbm;
  CHECK(time_of(chain) == near(5 * one_pass));
  CHECK(time_of(chain + ", fused: true") == near(one_pass));
}

TEST_CASE("Each tile reads its own operands, and must fit on chip", "[kernel]") {
  for (const int tile : {16, 128}) {
    CHECK(time_of(square + fmt::format(", tile: [{0}, {0}]", tile)) ==
          near(2 * side * side * (2 * side / tile + 1) / hbm));
  }
  CHECK_THAT(input_error([] { run_op(square + ", tile: [1024, 1024]", {"scratchpad=100kB"}); }), says("scratchpad"));
}

TEST_CASE("One tile more than the units costs a whole wave", "[kernel]") {
  const auto time_with = [](int tiles) {
    return time_of(fmt::format("op: gemm, m: {}, n: 128, k: 4096, tile: [128, 128]", 128 * tiles),
                   {"units=100", "memory=null"});
  };
  constexpr double wave = 2.0 * 128 * 128 * 4096 / (peak / 100);
  CHECK(time_with(100) == near(wave));
  CHECK(time_with(101) == near(2 * wave));
  CHECK(time_with(200) == near(2 * wave));
}

TEST_CASE("Occupancy slows a kernel only below what saturates the device", "[kernel]") {
  CHECK(time_of(sweep + ", occupancy: 0.5", {"saturating_occupancy=0.5"}) == near(1e9 / hbm));
  CHECK(time_of(sweep + ", occupancy: 0.125", {"saturating_occupancy=0.5"}) == near(4 * 1e9 / hbm));
}

TEST_CASE("Strided and random access waste the rest of each line", "[kernel]") {
  const Settings line{"memory.hbm.line=32"};
  CHECK(time_of(sweep, line) == near(1e9 / hbm));
  CHECK(time_of(sweep + ", access: strided, stride: 4", line) == near(4 * 1e9 / hbm));
  CHECK(time_of(sweep + ", access: strided, stride: 1000", line) == near(32.0 / 2 * 1e9 / hbm));
  CHECK(time_of(sweep + ", access: random, dtype: fp32", line) == near(32.0 / 4 * 1e9 / hbm));
}

TEST_CASE("Dependent accesses each wait for the tier's latency", "[kernel]") {
  const JobResult job = run_op("op: kernel, bytes: 1 MB, accesses: 1e6, in_flight: 50", {"memory.hbm.latency=400ns"});
  CHECK(job.step_time.value == near(1e6 / hbm + 1e6 / 50 * 400e-9));
  CHECK(kernel_named(job, "it").bound == Bound::latency);
}

TEST_CASE("The fastest memory that holds the working set serves it", "[kernel]") {
  struct Tier {
    std::string keys;
    std::string name;
    double bandwidth;
  };
  for (const Tier& tier :
       {Tier{"working_set: 10 MiB", "l2", 50e12}, Tier{"working_set: 1 GB", "hbm", hbm},
        Tier{"working_set: 100 GB, spill: true", "dram", 25e9}, Tier{"working_set: 1 TB, spill: true", "disk", 5e9},
        Tier{"zero_copy: true", "dram", 25e9}}) {
    CAPTURE(tier.keys);
    const JobResult job = run_op(sweep + ", " + tier.keys);
    CHECK(job.step_time.value == near(1e9 / tier.bandwidth));
    CHECK_THAT(kernel_named(job, "it").served_by, says(tier.name));
  }
  CHECK_THAT(cannot_run(gpu + ops("{op: kernel, bytes: 1 GB, working_set: 100 GB}")),
             says("out of memory") && says("spill: true"));
}

TEST_CASE("Host work has one core's share of the peak, and the host's caches", "[kernel]") {
  CHECK(time_of("op: host, flops: 1e9") == near(1e9 / (1e12 / 10)));
  CHECK(time_of("op: host, bytes: 1 GB") == near(1e9 / 100e9));
  CHECK(time_of("op: host, bytes: 1 GB, working_set: 1 MB") == near(1e9 / 400e9));
}

TEST_CASE("A power cap slows arithmetic by a cube root, and leaves memory alone", "[kernel]") {
  const Settings an_eighth{"power={idle: 100 W, busy: 900 W, cap: 200 W}"};
  const JobResult capped = run_op(square, an_eighth);
  CHECK(capped.step_time.value == near(2 * square_flops / peak));
  CHECK(capped.energy.value == near(200 * capped.step_time.value));
  CHECK(time_of(sweep, an_eighth) == near(1e9 / hbm));
}

TEST_CASE("A mask and a window take work from attention", "[kernel]") {
  const std::string attention = "op: attention, batch: 2, heads: 32, head_dim: 128, seq: 8192";
  constexpr double per_pair = 4.0 * 2 * 32 * 128 / peak;
  CHECK(time_of(attention) == near(per_pair * side * side));
  CHECK(time_of(attention + ", causal: true") == near(per_pair * side * side / 2));
  CHECK(time_of(attention + ", causal: true, window: 2048") == near(per_pair * (side * 2048 - 2048 * 2048 / 2.0)));
  CHECK(time_of(attention + ", pass: backward") == near(2.5 * per_pair * side * side));
}

TEST_CASE("Kernels in two streams share what they both need, and nothing else", "[kernel]") {
  const std::string arithmetic = "{op: kernel, flops: 1e12}, ";
  CHECK(step_s(gpu + ops(arithmetic + "{op: kernel, flops: 1e12, stream: other}")) == near(2e12 / peak));
  CHECK(step_s(gpu + ops(arithmetic + "{op: kernel, bytes: 1 GB, stream: other}")) == near(1e12 / peak));
}

}  // namespace stepsim::test
