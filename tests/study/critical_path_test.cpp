#include "tests/support/random_scenario.hpp"
#include "tests/support/support.hpp"
#include "tests/support/traces.hpp"

namespace stepsim::test {
namespace {

TEST_CASE("kernels of one name take the bound under which they spend the most time", "[study]") {
  const JobResult job = run_job(R"(
system: {devices: {gpu: {peak: 100 TFLOP/s, memory: {hbm: {bandwidth: 1 TB/s}}}}}
workload: {ops: [{op: kernel, flops: 1e12}, {op: kernel, bytes: 1 GB}]}
)");
  REQUIRE(job.kernels.size() == 1);
  CHECK(job.kernels.front().bound == Bound::compute);
  CHECK(job.kernels.front().time_by_bound[Bound::compute].value == near(10 * ms));
  CHECK(job.kernels.front().time_by_bound[Bound::bandwidth].value == near(1 * ms));
  CHECK(job.bottleneck.find("arithmetic") != std::string::npos);
}

TEST_CASE("a trace's late start is a wait for other ranks, and not for the device", "[study]") {
  const Folder folder;
  std::filesystem::path file;
  for (const int rank : {0, 1}) {  // Rank 0 began 4 ms after rank 1, which waited for it in an all-reduce.
    Profiler profiler;
    profiler.rank = rank;
    profiler.world = 2;
    profiler.launch_time = 0;
    profiler.collective(1000 + 4000 * rank, "allreduce", 1e8);
    profiler.synchronise(Profiler::nccl_stream);
    profiler.end_step();
    file = folder.write(fmt::format("rank{}.json", rank), profiler.json());
  }
  const Scenario scenario = read(fmt::format(
      "system: dgx-a100\nworkload: {{trace: {{file: '{}', traced_on: dgx-a100}}}}", file.parent_path().string()));
  const PathPiece longest = simulate_with_critical_paths(scenario).headline().critical_path.at(0);
  CHECK(longest.time.value == near(4 * ms));
  CHECK(longest.resource == "other ranks");
  CHECK(longest.is_shared);
}

TEST_CASE("a critical path is as long as the step", "[study]") {
  int compared = 0;
  for (int seed = 0; seed < seeds(40); ++seed) {
    Random random(seed);
    const RandomSystem system = random_system(random, false);
    const auto workload = pick(random, {random_training, random_ops, random_inference});
    const std::string text =
        fmt::format("system: {}\nworkload: {{{}}}\n", system.text, workload(random, system.devices()));
    CAPTURE(text);
    JobResult job;
    try {
      job = simulate_with_critical_paths(read(text, {"run.out_of_memory=warn"})).headline();
    } catch (const InputError&) {
      continue;
    }
    Seconds length;
    for (const PathPiece& piece : job.critical_path) length += piece.time;
    CHECK(length.value == near(job.step_time.value));
    ++compared;
  }
  CHECK(compared > 15);
}

}  // namespace
}  // namespace stepsim::test
