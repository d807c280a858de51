#include <string>

#include "tests/support/support.hpp"
#include "tests/support/traces.hpp"

namespace stepsim::test {
namespace {

/// Its memory-bound kernels go with `hbm`, its GEMMs with `peak`, and its links have no latency.
std::string machine(int gpus) {
  return fmt::format(
      "{{hosts: {{cpu: {{}}}}, switches: {{fabric: {{}}}},"
      " devices: {{gpu: {{count: {}, peak: 100 TFLOP/s, memory: {{hbm: {{bandwidth: 1 TB/s}}}}}}}},"
      " links: {{nvlink: {{between: [gpu, fabric], bandwidth: 100 GB/s}},"
      " pcie: {{between: [gpu, cpu], bandwidth: 10 GB/s}}}}}}",
      gpus);
}

Result replay(const std::vector<Profiler>& ranks, const Settings& settings = {}) {
  const Folder folder;
  std::filesystem::path file;
  for (const Profiler& rank : ranks) file = folder.write(fmt::format("rank{}.json", rank.rank), rank.json());
  return run(
      fmt::format("system: {0}\nworkload: {{collectives: {{algorithm: ring}}, trace: {{file: '{1}', traced_on: {0}}}}}",
                  machine(ranks.front().world), file.parent_path().string()),
      settings);
}

double replayed_s(const Profiler& profiler, const Settings& settings = {}) {
  return replay({profiler}, settings).jobs.front().step_time.value;
}

Approx about(double value, double share = 1e-4) {
  return Approx(value).epsilon(share);
}

constexpr const char* slower_memory = "system.devices.gpu.memory.hbm.bandwidth=250 GB/s";
constexpr const char* faster_memory = "system.devices.gpu.memory.hbm.bandwidth=4 TB/s";
constexpr const char* slower_network = "system.links.nvlink.bandwidth=10 GB/s";

/// Kernels, copies, a second stream and a second thread, with a synchronisation in each step.
Profiler random_job(int seed, double host_factor = 1, double kernel_factor = 1) {
  Random random(seed);
  Profiler profiler;
  profiler.host_factor = host_factor;
  profiler.kernel_factor = kernel_factor;
  profiler.is_old = one_in(random, 2);
  for (int step = 0; step < 3; ++step) {
    profiler.load_batch(random.below(3000));
    profiler.copy_from_pageable(100, 1e6);
    for (int count = 0; count < 40; ++count) {
      profiler.thread = count < 20 ? 1 : 2;
      profiler.work(random.below(300));
      profiler.kernel(10 + random.below(400));
      if (one_in(random, 20)) profiler.graph({30, 50, 70});
      if (one_in(random, 20)) profiler.synchronise();
      if (!one_in(random, 10)) continue;
      profiler.stream_waits_for(9, Profiler::main_stream);
      profiler.kernel(10 + random.below(400), 9);
      profiler.stream_waits_for(Profiler::main_stream, 9);
      profiler.kernel(10);
    }
    profiler.thread = 1;
    profiler.kernel(10);
    profiler.synchronise();
    profiler.end_step();
  }
  return profiler;
}

/// Two buckets of gradients, of which the first is reduced beside the backward pass. An all-reduce of S bytes over n
/// ranks takes 2 (n - 1) / n x S / 100 GB/s on the machine.
Profiler data_parallel(int rank, double all_reduce, double lag = 0, bool is_old = false) {
  Profiler profiler;
  profiler.rank = rank;
  profiler.world = 2;
  profiler.is_old = is_old;
  for (int step = 0; step < 2; ++step) {
    profiler.kernel(3000);
    profiler.collective(all_reduce, "all_reduce", 1e8);
    profiler.kernel(3000 + (rank == 1 ? lag : 0));
    profiler.collective(all_reduce + (rank == 0 ? lag : 0), "all_reduce", 1e8);
    profiler.work(1);
    profiler.stream_waits_for(Profiler::main_stream, Profiler::nccl_stream);
    profiler.kernel(500);
    profiler.synchronise();
    profiler.end_step();
  }
  return profiler;
}

TEST_CASE("a replay takes the traced time, and its terms add up in each step", "[workload][trace]") {
  for (int seed = 0; seed < seeds(20); ++seed) {
    CAPTURE(seed);
    const Profiler profiler = random_job(seed);
    const JobResult job = replay({profiler}).jobs.front();
    REQUIRE(job.steps() == 3);
    CHECK(job.step_time.value == about(profiler.mean_step_s()));
    for (const StepRecord& step : job.records) {
      Time sum;
      for (const Time term : step.classes.front().exposed.values) sum += term;
      CHECK(sum == step.duration);
    }
  }
}

TEST_CASE("a what-if gives what the job does when it really is changed", "[workload][trace]") {
  for (int seed = 0; seed < seeds(10); ++seed) {
    CAPTURE(seed);
    const Profiler traced = random_job(seed);
    CHECK(replayed_s(traced, {slower_memory}) == about(random_job(seed, 1, 4).mean_step_s(), 0.01));
    CHECK(replayed_s(traced, {faster_memory}) == about(random_job(seed, 1, 0.25).mean_step_s(), 0.01));
    CHECK(replayed_s(traced, {"workload.trace.host_speed=4"}) == about(random_job(seed, 0.25).mean_step_s(), 0.01));
  }
}

TEST_CASE("a replay attributes each term, and scales each kind of work by its own resource", "[workload][trace]") {
  Profiler profiler;
  profiler.launch_time = 0;
  profiler.load_batch(5000);
  profiler.work(2000);
  profiler.copy_from_pageable(1500, 1e7);
  profiler.work(1);
  profiler.gemm(2000, 4096, 4096, 4096);
  profiler.kernel(1000);
  profiler.synchronise();
  profiler.end_step();
  const JobResult job = replay({profiler}).jobs.front();
  CHECK(exposed_s(job, Term::load) == about(5 * ms));
  CHECK(exposed_s(job, Term::host) == about(2003 * us));
  CHECK(exposed_s(job, Term::transfer) == about(1.5 * ms));
  CHECK(exposed_s(job, Term::compute) == about(3 * ms));
  const double step = profiler.mean_step_s();
  CHECK(replayed_s(profiler, {"system.devices.gpu.peak=200 TFLOP/s"}) == about(step - 1 * ms));
  CHECK(replayed_s(profiler, {faster_memory}) == about(step - 0.75 * ms));
  CHECK(replayed_s(profiler, {"system.links.pcie.bandwidth=5 GB/s"}) == about(step + 1.5 * ms));
  CHECK(replayed_s(profiler, {"system.degrade=[{part: gpu0, speed: 0.5}]"}) == about(step + 3 * ms));
}

TEST_CASE("the device may lag behind the steps, but a slower one shows in them", "[workload][trace]") {
  Profiler profiler;
  for (int step = 0; step < 10; ++step) {
    profiler.work(595);
    profiler.kernel(800);
    profiler.work(400);
    profiler.end_step();
  }
  const JobResult job = replay({profiler}).jobs.front();
  CHECK(job.step_time.value == about(1 * ms));
  CHECK(attribution_of(job, 0, 0).exposed[Term::compute].seconds().value == about(401 * us));
  CHECK(attribution_of(job, 5, 0).exposed[Term::compute].seconds().value == about(800 * us));
  CHECK(replayed_s(profiler, {slower_memory, "run.warmup=2"}) == about(3.2 * ms));
  CHECK(replay({profiler}, {"run.warmup=2", "run.steps=3"}).jobs.front().steps() == 3);
  CHECK_THAT(input_error([&] { replay({profiler}, {"run.steps=11"}); }), says("the trace has 10 steps"));
}

TEST_CASE("loader workers share the batches that the trace made in the main process", "[workload][trace]") {
  Profiler profiler;
  for (int step = 0; step < 6; ++step) {
    profiler.load_batch(12000);
    profiler.kernel(1994);
    profiler.synchronise();
    profiler.end_step();
  }
  CHECK(replayed_s(profiler) == about(14 * ms));
  CHECK(replayed_s(profiler, {"workload.trace.workers=3"}) == about(4 * ms));
  CHECK(replayed_s(profiler, {"workload.trace.workers=8"}) == about(2 * ms));
  CHECK(replayed_s(profiler, {"workload.trace.workers=8", "system.hosts.cpu.cores=3"}) == about(6 * ms));
  CHECK(exposed_s(replay({profiler}, {"workload.trace.workers=3"}).jobs.front(), Term::load) == about(2 * ms, 1e-3));
}

TEST_CASE("workers that starved the trace also hold a faster device back", "[workload][trace]") {
  Profiler profiler;
  for (int step = 0; step < 8; ++step) {
    profiler.load_batch(6000, true);
    profiler.kernel(1994);
    profiler.synchronise();
    profiler.end_step();
  }
  CHECK(replayed_s(profiler) == about(8 * ms));
  CHECK(replayed_s(profiler, {faster_memory, "run.warmup=1"}) == about(8 * ms));
  CHECK(replayed_s(profiler, {"workload.trace.traced_workers=2", "workload.trace.workers=4", "run.warmup=1"}) ==
        about(4 * ms));
  CHECK_THAT(input_error([&] { replay({profiler}, {"workload.trace.workers=4"}); }), says("traced_workers"));
}

TEST_CASE("a faster device takes a replay no faster than its workers deliver", "[workload][trace]") {
  Profiler in_process;
  Profiler in_bursts;  // Two workers deliver together every 8 ms.
  for (int step = 0; step < 4; ++step) {
    in_process.load_batch(12000);
    in_bursts.load_batch(step % 2 == 0 ? 4000 : 1, true);
    for (Profiler* profiler : {&in_process, &in_bursts}) {
      profiler->kernel(1994);
      profiler->synchronise();
      profiler->end_step();
    }
  }
  CHECK(replayed_s(in_process, {faster_memory, "workload.trace.workers=3"}) == about(4 * ms));
  CHECK(replayed_s(in_bursts, {faster_memory}) == about(4 * ms, 1e-3));
}

TEST_CASE("workers that had cores of their own slow down on a host with fewer", "[workload][trace]") {
  Profiler profiler;
  for (int step = 0; step < 4; ++step) {
    profiler.load_batch(8000, true);
    profiler.kernel(10);
    profiler.end_step();
  }
  // One of the three cores is the launching thread's, which leaves two for four workers.
  CHECK(replayed_s(profiler, {"workload.trace.traced_workers=4", "system.hosts.cpu.cores=3"}) == about(16 * ms, 1e-3));
}

TEST_CASE("a loader on a thread of its own cannot be changed, aloud", "[workload][trace]") {
  Profiler profiler;
  profiler.thread = 2;
  profiler.load_batch(5000);
  profiler.thread = 1;
  profiler.kernel(10);
  profiler.end_step();
  CHECK_THAT(warnings_of(replay({profiler}, {"workload.trace.workers=4"})), says("'workers' has no effect"));
}

TEST_CASE("the list of kernels has the time of all their calls, and work only from a recorded shape",
          "[workload][trace]") {
  Profiler profiler;
  for (const double time : {5000, 2000, 2000}) profiler.gemm(time, 4096, 4096, 4096);
  profiler.kernel(1000, Profiler::main_stream, "sgemm");
  profiler.synchronise();
  profiler.end_step();
  const JobResult job = replay({profiler}).jobs.front();
  CHECK(job.kernels.at(0).time.value == about(9 * ms));
  CHECK(job.kernels.at(0).flops.value == near(3 * 2 * std::pow(4096, 3)));
  CHECK(kernel_named(job, "sgemm").flops.value == 0);
  CHECK(kernel_named(job, "sgemm").bytes.value == 0);
}

/// Rank 1 sends 100 MB to rank 3, which takes 1 ms. One of them first works for 3 ms, and the receiver then for 2 ms.
std::vector<Profiler> two_stages(int late_rank) {
  std::vector<Profiler> ranks(4);
  for (int rank = 0; rank < 4; ++rank) {
    Profiler& profiler = ranks[rank];
    profiler.rank = rank;
    profiler.world = 4;
    profiler.launch_time = 0;
    if (rank == late_rank) profiler.kernel(3000);
    if (rank % 2 == 1) profiler.message(rank == late_rank ? 1000 : 4000, rank == 1 ? "send" : "recv", 1e8, 4 - rank);
    profiler.work(1);
    profiler.stream_waits_for(Profiler::main_stream, Profiler::nccl_stream);
    profiler.kernel(rank == 3 ? 2000 : 10);
    profiler.synchronise();
    profiler.end_step();
  }
  return ranks;
}

TEST_CASE("a send and its receive wait for whichever of them is late", "[workload][trace]") {
  for (const int late_rank : {1, 3}) {
    CAPTURE(late_rank);
    const auto step = [&](const Settings& settings) {
      return replay(two_stages(late_rank), settings).jobs.front().step_time.value;
    };
    CHECK(step({}) == about((3 + 1 + 2) * ms, 2e-3));
    CHECK(step({faster_memory}) == about((0.75 + 1 + 0.5) * ms, 2e-3));
    CHECK(step({slower_network}) == about((3 + 10 + 2) * ms, 2e-3));
  }
  const Result half = replay({two_stages(1)[3]}, {slower_network});
  CHECK(half.jobs.front().step_time.value == about(6 * ms, 2e-3));
  CHECK_THAT(warnings_of(half), says("partners are not in the trace"));
}

TEST_CASE("a small send does not wait for its receive", "[workload][trace]") {
  std::vector<Profiler> ranks(2);
  ranks[0].world = ranks[1].world = 2;
  ranks[1].rank = 1;
  ranks[0].message(10, "send", 1e6, 1);
  ranks[0].synchronise(Profiler::nccl_stream);
  ranks[0].work(5000);
  ranks[1].work(3000);
  ranks[1].message(10, "recv", 1e6, 0);
  ranks[1].synchronise(Profiler::nccl_stream);
  for (Profiler& rank : ranks) rank.end_step();
  CHECK(replay(ranks).jobs.front().step_time.value == about(ranks[0].mean_step_s()));
  CHECK(replay(ranks, {slower_network}).jobs.front().step_time.value == about(ranks[0].mean_step_s() + 90 * us));
}

TEST_CASE("the end of a collective from before the trace does not pass for a quick one", "[workload][trace]") {
  const auto job = [](double all_reduce) {
    Profiler profiler;
    profiler.world = 2;
    profiler.add_event(R"({"ph": "X", "cat": "kernel", "name": "ncclDevKernel_Generic", "ts": 1699999999005, )"
                       R"("dur": 1000, "args": {"device": 0, "stream": 20, "correlation": 5}})");
    profiler.collective(all_reduce, "allreduce", 1e8);
    profiler.synchronise(Profiler::nccl_stream);
    profiler.end_step();
    return profiler;
  };
  CHECK(replayed_s(job(1000), {slower_network}) == about(job(10000).mean_step_s()));
}

TEST_CASE("one traced rank stands for all, on another network and with more ranks", "[workload][trace]") {
  for (const bool is_old : {false, true}) {
    const Profiler traced = data_parallel(0, 1000, 0, is_old);
    CHECK(replayed_s(traced) == about(traced.mean_step_s()));
    CHECK(replayed_s(traced, {slower_network}) == about(data_parallel(0, 10000).mean_step_s(), 1e-3));
    const Result larger = replay({traced}, {"system.devices.gpu.count=8", "workload.trace.ranks=all"});
    CHECK(larger.jobs.front().ranks == 8);
    CHECK(larger.jobs.front().step_time.value == about(data_parallel(0, 1750).mean_step_s(), 1e-3));
  }
}

TEST_CASE("time that the network cannot account for stays as it is, aloud", "[workload][trace]") {
  const Profiler traced = data_parallel(0, 9000);
  const Result result = replay({traced}, {"system.links.nvlink.bandwidth=200 GB/s"});
  CHECK(result.jobs.front().step_time.value == about(data_parallel(0, 8000).mean_step_s(), 1e-3));
  CHECK_THAT(warnings_of(result), says("14 ms a step") && says("untraced ranks"));
  CHECK(replayed_s(traced, {"workload.trace.ranks=1"}) == about(data_parallel(0, 0).mean_step_s(), 1e-3));
}

TEST_CASE("traced ranks wait for each other, and not for their traced times", "[workload][trace]") {
  const std::vector<Profiler> ranks{data_parallel(0, 1000, 2000), data_parallel(1, 1000, 2000)};
  const JobResult job = replay(ranks).jobs.front();
  CHECK(job.step_time.value == about(ranks[1].mean_step_s()));
  CHECK(attribution_of(job, 1, 0).exposed[Term::waiting].seconds().value == about(2 * ms));
  CHECK(attribution_of(job, 1, 1).exposed[Term::waiting].seconds().value < 1 * us);
  // With the slow rank twice as fast, the other one's own kernels decide.
  const Result mended =
      replay(ranks, {"system.devices.gpu.memory.hbm.bandwidth=2 TB/s", "system.degrade=[{part: gpu0, speed: 0.5}]"});
  CHECK(mended.jobs.front().step_time.value == about(data_parallel(0, 1000).mean_step_s(), 1e-3));
  CHECK(replay(ranks, {"run.fold=false"}).jobs.front().step_time.value == near(job.step_time.value));
}

TEST_CASE("a rank that began late is less so with a faster host, and not at all on its own", "[workload][trace]") {
  // Rank 0 began 4 ms after rank 1, which waited for it in an all-reduce of 1 ms.
  std::vector<Profiler> ranks(2);
  for (const int rank : {0, 1}) {
    ranks[rank].rank = rank;
    ranks[rank].world = 2;
    ranks[rank].launch_time = 0;
    ranks[rank].collective(1000 + 4000 * rank, "allreduce", 1e8);
    ranks[rank].synchronise(Profiler::nccl_stream);
    ranks[rank].end_step();
  }
  CHECK(replay(ranks).jobs.front().step_time.value == about(5 * ms, 1e-3));
  CHECK(replay(ranks, {"workload.trace.host_speed=4"}).jobs.front().step_time.value == about(2 * ms, 1e-3));
  CHECK(replay(ranks, {"workload.trace.ranks=1"}).jobs.front().step_time.value < 10 * us);
}

TEST_CASE("inner groups keep their size as the job grows", "[workload][trace]") {
  Profiler profiler;
  profiler.rank = 3;
  profiler.world = 4;
  profiler.collective(1000, "allreduce", 1e8, {2, 3});
  profiler.collective(2000, "allreduce", 2e8, {1, 3});
  profiler.synchronise(Profiler::nccl_stream);
  profiler.end_step();
  const Settings larger{"system.devices.gpu.count=8", "workload.trace.ranks=8"};
  const JobResult job = replay({profiler}, larger).jobs.front();
  std::map<double, int> ranks_by_bytes;
  for (const CollectiveChoice& choice : job.collectives) ranks_by_bytes[choice.bytes.value] = choice.ranks;
  CHECK(ranks_by_bytes == std::map<double, int>{{1e8, 2}, {2e8, 4}});
  CHECK(job.step_time.value == about(profiler.mean_step_s() + 1 * ms));
  CHECK_THAT(input_error([&] { replay({profiler}, {"workload.trace.ranks=3"}); }), says("multiple of 2"));
  CHECK_THAT(input_error([&] { replay({profiler}, {"workload.trace.ranks=8"}); }), says("add 'system.nodes'"));
}

TEST_CASE("a path alone is a trace, which keeps its times if its GPU is unknown", "[workload][trace]") {
  const Profiler profiler = data_parallel(0, 1000);
  const Folder folder;
  const std::string text =
      fmt::format("system: {}\nworkload: {{trace: '{}'}}", machine(2), folder.write("t.json", profiler.json()));
  const Result result = run(text, {slower_memory, slower_network, "workload.trace.host_speed=1"});
  CHECK(result.jobs.front().step_time.value == about(profiler.mean_step_s()));
  // The second of the two all-reduces has no kernel beside it.
  CHECK(exposed_s(result.jobs.front(), Term::communication) == about(1 * ms));
  CHECK_THAT(warnings_of(result), says("no GPU like 'Test GPU'"));
}

TEST_CASE("a trace of a catalog GPU takes its time there, and less on a later one", "[workload][trace]") {
  Profiler profiler = data_parallel(0, 1000);
  profiler.device = "NVIDIA A100-SXM4-80GB";
  const Folder folder;
  const std::string text =
      fmt::format("system: dgx-a100\nworkload: {{trace: '{}'}}", folder.write("t.json", profiler.json()));
  CHECK(step_s(text) == about(profiler.mean_step_s()));
  CHECK(step_s(text, {"system.use=dgx-b200"}) < 0.7 * profiler.mean_step_s());
}

Result run_chakra(const std::vector<std::vector<TestNode>>& ranks, const Settings& settings = {},
                  bool of_2023 = false) {
  const Folder folder;
  std::filesystem::path file;
  for (int rank = 0; rank < count_of(ranks); ++rank)
    file = folder.write(fmt::format("job.{}.et", rank), chakra_file(ranks[rank], of_2023));
  return run(fmt::format("system: {}\nworkload: {{collectives: {{algorithm: ring}}, trace: '{}'}}", machine(16),
                         file.parent_path().string()),
             settings);
}

double chakra_s(const std::vector<std::vector<TestNode>>& ranks, const Settings& settings = {}, bool of_2023 = false) {
  return run_chakra(ranks, settings, of_2023).jobs.front().step_time.value;
}

TestNode collective_node(std::uint64_t id, int type, std::int64_t bytes, std::vector<std::uint64_t> after = {}) {
  return {id, ChakraType::collective, 0, std::move(after), {{"comm_type", type}, {"comm_size", bytes}}};
}

TEST_CASE("a Chakra trace runs its graph, with collectives beside compute", "[workload][trace]") {
  // Node 0 waits for a later one. The all-reduce takes 2 x 3/4 x 0.2 GB / 100 GB/s = 3 ms.
  const std::vector<TestNode> nodes{{0, ChakraType::compute, 500, {2, 3}},
                                    {1, ChakraType::compute, 1000},
                                    collective_node(2, 0, 200'000'000, {1}),
                                    {3, ChakraType::compute, 2000, {1}}};
  for (const bool of_2023 : {false, true}) CHECK(chakra_s({nodes, nodes, nodes, nodes}, {}, of_2023) == near(4.5 * ms));
  CHECK(chakra_s({nodes}, {"workload.trace.ranks=4"}) == near(4.5 * ms));
  CHECK(chakra_s({nodes, nodes}, {"system.links.nvlink.bandwidth=1 TB/s", "run.steps=3"}) == near(3.5 * ms));
}

TEST_CASE("a Chakra node without a time costs its work, and each thread runs one at a time", "[workload][trace]") {
  CHECK(chakra_s({{{0, ChakraType::compute, 0, {}, {{"num_ops", 200'000'000'000}}}}}) == near(2 * ms));
  CHECK(chakra_s({{{0, ChakraType::load, 0, {}, {{"tensor_size", 3'000'000'000}}}}}) == near(3 * ms));
  const auto on = [](std::uint64_t id, int thread, bool on_host) {
    return TestNode{id, ChakraType::compute, 1000, {}, {{"tid", thread}, {"is_cpu_op", on_host ? 1 : 0}}};
  };
  CHECK(chakra_s({{on(0, 7, false), on(1, 7, false), on(2, 8, false), on(3, 7, true)}}) == near(2 * ms));
}

TEST_CASE("a Chakra node with a time and FLOPs goes by its arithmetic on another device", "[workload][trace]") {
  const TestNode node{0, ChakraType::compute, 3000, {}, {{"num_ops", 200'000'000'000}}};
  const std::string traced_on = "workload.trace.traced_on=" + machine(1);
  CHECK(chakra_s({{node}}, {traced_on, "system.devices.gpu.peak=200 TFLOP/s"}) == near(1.5 * ms));
  CHECK(chakra_s({{node}}, {traced_on, faster_memory}) == near(3 * ms));
}

TEST_CASE("another library's collective is sync, and goes with the links that it uses", "[workload][trace]") {
  for (const std::string_view name :
       {"void deep_ep::intranode::dispatch<2, 768, 8192>(int4*)",
        "void vllm::cross_device_reduce_2stage<__nv_bfloat16, 2>(vllm::RankData*)",
        "void userbuffers_fp16_sum_inplace_gpu_rr_rs_oop<2>(int)",
        "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(int)"}) {
    std::vector<Profiler> ranks(4);
    for (int rank = 0; rank < 4; ++rank) {
      ranks[rank].rank = rank;
      ranks[rank].world = 4;
      ranks[rank].launch_time = 0.01;
      // The odd ranks come 1 ms late, and the others' kernels wait for them.
      const int late = rank % 2 * 1000;
      ranks[rank].kernel(500 + late);
      ranks[rank].kernel(3000 - late, Profiler::main_stream, name);
      ranks[rank].synchronise();
      ranks[rank].end_step();
    }
    INFO(name);
    CHECK(replay(ranks).jobs.front().step_time.value == about(ranks[0].mean_step_s()));
    CHECK(exposed_s(replay(ranks).jobs.front(), Term::compute) == about(1000 * us));
    CHECK(replay(ranks, {slower_network}).jobs.front().step_time.value == about((1500 + 10 * 2000) * us, 0.01));
  }
}

TEST_CASE("a Chakra all-gather states one share, and a named group has the ranks that use it", "[workload][trace]") {
  std::vector<std::vector<TestNode>> ranks(12, {collective_node(0, 2, 100'000'000)});
  CHECK(chakra_s(ranks) == near(11 * ms));
  for (int rank = 0; rank < 12; ++rank) ranks[rank][0].group = std::to_string(rank / 3);
  CHECK(chakra_s(ranks) == near(2 * ms));
}

TEST_CASE("Chakra ranks that all send before they receive do not deadlock", "[workload][trace]") {
  std::vector<std::vector<TestNode>> ranks;
  ranks.reserve(11);
  for (int rank = 0; rank < 11; ++rank) {
    ranks.push_back({{0, ChakraType::send, 0, {}, {{"comm_dst", (rank + 1) % 11}, {"comm_size", 100'000'000}}},
                     {1, ChakraType::receive, 0, {0}, {{"comm_src", (rank + 10) % 11}, {"comm_size", 100'000'000}}},
                     {2, ChakraType::compute, 500, {1}}});
  }
  CHECK(chakra_s(ranks) == near(1.5 * ms));
  ranks[4].erase(ranks[4].begin() + 1, ranks[4].end());
  CHECK_THAT(input_error([&] { run_chakra(ranks); }), says("'node 0' of rank 3 has no partners"));
}

}  // namespace
}  // namespace stepsim::test
