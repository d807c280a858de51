#include <future>

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

using enum Term;

const std::string six_terms = R"(
system:
  hosts: {cpu: {cores: 2}}
  devices: {gpu: {count: 2}}
  storage: {disk: {read: 10 GB/s, write: 10 GB/s}}
  links:
    bus: {between: [cpu, disk]}
    pcie: {between: [gpu, cpu], bandwidth: 25 GB/s}
    nvlink: {between: [gpu0, gpu1], bandwidth: 100 GB/s}
workload:
  ops:
    - {op: load, from: disk, bytes: 20 MB}
    - {op: host, time: 3 ms}
    - {op: copy, from: host, to: device, bytes: 50 MB}
    - {name: early, op: kernel, time: 7 ms}
    - {name: reduce, op: all_reduce, bytes: 600 MB, algorithm: ring, stream: comm, after: [early]}
    - {op: kernel, time: 3 ms}
    - {op: save, to: disk, bytes: 25 MB, after: [reduce]}
)";

const std::string upload = "{op: copy, from: host, to: device, bytes: 1 GB}";
const std::string launch_5_us = "system.hosts.cpu.launch=5us";

}  // namespace

TEST_CASE("Each term gets what compute does not hide", "[runtime]") {
  constexpr double reduce = 600e6 / 100e9;
  const JobResult job = run_job(six_terms);
  CHECK(exposed_s(job, load) == near(2 * 20e6 / 10e9));
  CHECK(exposed_s(job, host) == near(3 * ms));
  CHECK(exposed_s(job, transfer) == near(50e6 / 25e9));
  CHECK(exposed_s(job, compute) == near((7 + 3) * ms));
  CHECK(exposed_s(job, communication) == near(reduce - 3 * ms));
  CHECK(exposed_s(job, save) == near(2 * 25e6 / 10e9));
  CHECK(busy_s(job, communication) == near(reduce));
  CHECK(job.step_time.value == near((4 + 3 + 2 + 10 + 3 + 5) * ms));

  for (const char* setting : {"workload.ops.reduce.stream=main", "run.overlap=false"})
    CHECK(exposed_s(run_job(six_terms, {setting}), communication) == near(reduce));
  CHECK(exposed_s(run_job(six_terms, {"system.hosts.cpu.cores=1"}), host) == near(2 * 3 * ms));
}

TEST_CASE("Waiting for a slow rank is not communication", "[runtime]") {
  const JobResult job =
      run_job(one_switch + ops("{op: kernel, flops: 1e12}, {op: all_reduce, bytes: 1 GB, algorithm: ring}"),
              {"system.devices.gpu.peak=100 TFLOP/s", "system.degrade=[{part: gpu5, speed: 0.5}]"});
  CHECK(exposed_s(job, compute) == near((7 * 10 + 20) * ms / 8));
  CHECK(exposed_s(job, waiting) == near(7 * 10 * ms / 8));
  CHECK(exposed_s(job, communication) == near(2 * 7.0 / 8 * 1e9 / 100e9));
  CHECK(attribution_of(job, 0, 5).exposed[waiting].ticks() == 0);
}

TEST_CASE("Ranks outside a subgroup wait at the next collective", "[runtime]") {
  const JobResult job = run_job(one_switch + ops("{op: all_reduce, bytes: 1 GB, algorithm: ring, ranks: 4-7},"
                                                 "{op: all_gather, bytes: 8 GB, algorithm: ring}"));
  constexpr double reduce = 2 * 3.0 / 4 * 1e9 / 100e9;
  CHECK(job.step_time.value == near(reduce + 7e9 / 100e9));
  CHECK(exposed_s(job, waiting) == near(reduce / 2));
}

TEST_CASE("An entry can wait for one that other ranks run", "[runtime]") {
  CHECK(step_s(one_switch + ops("{name: first, op: kernel, time: 2 ms, ranks: [0]},"
                                "{op: kernel, time: 3 ms, ranks: [1], after: [first]}")) == near((2 + 3) * ms));
}

TEST_CASE("Ranks that wait for each other are a deadlock, which names what they wait in", "[runtime]") {
  CHECK_THAT(cannot_run(one_switch + ops("{name: alpha, op: barrier, ranks: [0], group: [0, 1]},"
                                         "{name: beta, op: barrier, ranks: [0], group: [0, 1]},"
                                         "{name: beta, op: barrier, ranks: [1], group: [0, 1]},"
                                         "{name: alpha, op: barrier, ranks: [1], group: [0, 1]}")),
             says("deadlock") && says("alpha") && says("beta") && says("rank 0") && says("rank 1"));
}

TEST_CASE("Launches hide behind long kernels and show with short ones", "[runtime]") {
  const std::string text = workstation + ops("{op: kernel, time: 2 us, repeat: 1000}");
  CHECK(step_s(text, {launch_5_us}) == near(1000 * 5 * us + 2 * us));
  const JobResult hidden = run_job(text, {launch_5_us, "workload.ops.0.time=20us"});
  CHECK(exposed_s(hidden, host) == near(5 * us));
  CHECK(busy_s(hidden, host) == near(1000 * 5 * us));
}

TEST_CASE("A graph pays for one launch", "[runtime]") {
  CHECK(step_s(workstation + ops("{op: kernel, time: 2 us, repeat: 1000}"), {launch_5_us, "workload.graph=true"}) ==
        near(5 * us + 1000 * 2 * us));
}

TEST_CASE("A thread that drains the device cannot hide its next launch", "[runtime]") {
  const Result result = run(workstation + ops("{op: kernel, time: 20 us}, {op: drain}, {op: kernel, time: 20 us}"),
                            {launch_5_us, "run.steps=100"});
  CHECK(exposed_s(result.headline(), host) == near(2 * 5 * us));
  CHECK(result.total_time.value == near(100 * 2 * (5 + 20) * us));
}

TEST_CASE("A full queue stops the thread from running ahead", "[runtime]") {
  const std::string text = workstation + ops("{op: kernel, time: 10 ms}, {op: kernel, time: 1 us, repeat: 1000}");
  CHECK(step_s(text, {launch_5_us}) == near(5 * us + 10 * ms + 1000 * us));
  // Only about ten launches hide behind the long kernel.
  CHECK(step_s(text, {launch_5_us, "system.hosts.cpu.queue=10"}) == Approx(10 * ms + 990 * 5 * us).margin(15 * us));
}

TEST_CASE("Copies share a PCIe uplink, and then the host's memory", "[runtime]") {
  const std::string text = R"(
system:
  hosts: {cpu: {memory: {dram: {bandwidth: 40 GB/s}}}}
  devices: {gpu: {count: 2}}
  switches: {pcie: {}}
  links:
    uplink: {between: [cpu, pcie], bandwidth: 25 GB/s}
    slot: {between: [gpu, pcie], bandwidth: 25 GB/s}
)" + ops(upload);
  CHECK(exposed_s(run_job(text), transfer) == near(2e9 / 25e9));
  CHECK(step_s(text, {"system.links.uplink.bandwidth=100GB/s"}) == near(2e9 / 40e9));
}

TEST_CASE("Links are full duplex, if the device has a copy engine for each way", "[runtime]") {
  const std::string text =
      workstation + ops(upload + ", {op: copy, from: device, to: host, bytes: 1 GB, stream: back}");
  CHECK(step_s(text, {"system.devices.gpu.copy_engines=2"}) == near(1e9 / 25e9));
  CHECK(step_s(text, {"system.devices.gpu.copy_engines=1"}) == near(2e9 / 25e9));
}

TEST_CASE("A pageable copy goes at one core's pace, and blocks the thread", "[runtime]") {
  const std::string text = workstation + ops(upload + ", {op: kernel, time: 10 ms, stream: other}");
  const std::string core = "system.hosts.cpu.core_bandwidth=10GB/s";
  CHECK(step_s(text, {core}) == near(1e9 / 25e9));
  CHECK(step_s(text, {core, "workload.ops.0.pinned=false"}) == near(1e9 / 10e9 + 10 * ms));
}

TEST_CASE("A store limits bytes, requests and each stream", "[runtime]") {
  const std::string text = workstation + ops("{op: load, from: disk, bytes: 1 GB, requests: 100}");
  CHECK(step_s(text, {"system.storage.disk={read: 5 GB/s, latency: 1 ms}"}) == near(100 * ms + 1e9 / 5e9));
  CHECK(step_s(text, {"system.storage.disk={read: 5 GB/s, per_stream: 2 GB/s}"}) == near(1e9 / 2e9));
  CHECK(step_s(text, {"system.storage.disk.requests_per_second=50", "system.devices.gpu.count=2"}) ==
        near(2 * 100 / 50.0));
}

TEST_CASE("A flow takes its share from a collective, and the step does not wait for it", "[runtime]") {
  const Result result = run(one_switch + ops("{op: all_reduce, bytes: 1 GB, algorithm: ring}"),
                            {"system.devices.gpu.count=2", "workload.flows=[{from: gpu0, to: gpu1, bytes: 10 GB}]"});
  CHECK(result.headline().step_time.value == near(1e9 / (100e9 / 2)));
  CHECK(result.total_time.value == near((1e9 + 10e9) / 100e9));
  REQUIRE(result.busiest_link);
  CHECK(result.busiest_link->utilisation == near(1));
  REQUIRE(result.busiest_link->shared_by.size() == 2);
  CHECK(result.busiest_link->shared_by.front().second == near(10.0 / 11));
}

TEST_CASE("Flows alone are one step, and finish as max-min fairness says", "[runtime]") {
  const Result result = run(R"(
system:
  switches: {a: {}, b: {}, c: {}}
  links:
    narrow: {between: [a, b], bandwidth: 2 GB/s}
    wide: {between: [b, c], bandwidth: 5 GB/s}
)" + flows("{from: a, to: c, bytes: 4 GB}, {from: a, to: b, bytes: 1 GB}, {from: b, to: c, bytes: 2 GB},"
           "{from: c, to: a, bytes: 2 GB, start: 1 h}"));
  const std::vector<double>& finishes = table_named(result.tables, "flows").column("finish_s").reals;
  REQUIRE(finishes.size() == 4);
  CHECK(finishes[0] == near((4 + 1) / 2.0));
  CHECK(finishes[1] == near(1 / (2 / 2.0)));
  CHECK(finishes[2] == near(2 / (5 - 1.0)));
  CHECK(finishes[3] - 3600 == near(2 / 2.0));
  CHECK(exposed_s(result.headline(), transfer) == near(3601));
}

TEST_CASE("A running collective takes its share of the device", "[runtime]") {
  const std::string text = one_switch + ops("{op: all_gather, bytes: 8 GB, algorithm: ring, stream: comm},"
                                            "{op: kernel, flops: 1e12}");
  const std::string peak = "system.devices.gpu.peak=100 TFLOP/s";
  CHECK(exposed_s(run_job(text, {peak}), compute) == near(1e12 / 100e12));
  CHECK(exposed_s(run_job(text, {peak, "system.library.compute_share=0.2"}), compute) == near(1e12 / 80e12));
}

TEST_CASE("Simulating past the clock's limit is refused, but counted steps may pass it", "[runtime]") {
  const std::string one_day = workstation + ops("{op: kernel, time: 1 d}");
  CHECK(run(one_day, {"run.steps=1000"}).total_time.value == near(1000 * 86400));
  CHECK_THAT(input_error(one_day, {"run={steps: 107, fold: false}"}), says("106 days"));
  CHECK_THAT(input_error(workstation + ops("{op: kernel, time: 1 d, repeat: 107}")), says("106 days"));
}

TEST_CASE("A caller can stop a run", "[runtime]") {
  const Scenario scenario = read(six_terms, {"run={steps: 100000, fold: false}"});
  const RunControl impatient{.on_progress = [](const char* /*stage*/, double /*fraction*/) { throw Interrupted(); }};
  CHECK_THROWS_AS(simulate(scenario, impatient), Interrupted);
}

TEST_CASE("Runs on threads give the numbers of a run alone", "[runtime]") {
  const Scenario scenario = read(six_terms, {"run={steps: 500, jitter: {kernel: 0.1, host: 0.1, storage: 0.1}}"});
  const auto total = [&] { return simulate(scenario).total_time.value; };
  std::array runs{std::async(std::launch::async, total), std::async(std::launch::async, total)};
  for (std::future<double>& on_thread : runs) CHECK(on_thread.get() == total());
}

TEST_CASE("The ranks that an 'after' waits for do not wait for each other", "[runtime]") {
  const std::string text = one_switch + ops("{op: kernel, ranks: [1], time: 10 s}, "
                                            "{op: kernel, name: a, ranks: [0, 1], time: 1 s}, {op: drain, ranks: [0]}, "
                                            "{op: kernel, ranks: [0], time: 10 s}, "
                                            "{op: kernel, ranks: [2], time: 1 ms, after: [a]}");
  CHECK(step_s(text) == near(11.001));
  CHECK(step_s(text, {"run.overlap=false"}) == near(11.001));
}

TEST_CASE("The entries of one collective may list its group in different orders", "[runtime]") {
  const std::string entry = "{op: all_reduce, name: sum, bytes: 1 GB, algorithm: ring, ";
  CHECK(step_s(one_switch + ops(entry + "ranks: [0], group: [0, 1]}, " + entry + "ranks: [1], group: [1, 0]}")) ==
        near(1e9 / 100e9));
}

TEST_CASE("An entry without a group joins the collective of one that lists it in another order", "[runtime]") {
  const std::string entry = "{op: all_reduce, name: sum, bytes: 1 GB, algorithm: ring, ";
  CHECK(step_s(one_switch + ops(entry + "ranks: [0], group: [1, 0]}, " + entry + "ranks: [1]}")) == near(1e9 / 100e9));
}

TEST_CASE("A limit on what a rank sends holds where only some ranks send", "[runtime]") {
  const Settings limited{"system.library.protocols.slow.limit=10 GB/s"};
  CHECK(step_s(one_switch + ops("{op: send, ranks: [0, 1], bytes: 1 GB}"), limited) == near(0.1));
  CHECK(step_s(one_switch + ops("{op: broadcast, bytes: 1 GB, algorithm: ring}"), limited) == near(0.1));
  CHECK(step_s(one_switch + ops("{op: broadcast, bytes: 1 GB, algorithm: direct}"), limited) == near(0.7));
}

TEST_CASE("The busiest link names all the ops whose bytes it counts together", "[runtime]") {
  const auto sharer = [](const std::string& text) { return run(text).busiest_link.value().shared_by.front().first; };
  CHECK(sharer(one_switch + ops("{op: all_reduce, name: tiny, bytes: 1 kB, algorithm: ring}, "
                                "{op: all_gather, name: huge, bytes: 10 GB, algorithm: ring}")) == "tiny and huge");
  CHECK(sharer(workstation + ops("{op: copy, name: tiny, from: host, to: device, bytes: 1 kB}, "
                                 "{op: copy, name: huge, from: host, to: device, bytes: 1 GB}")) == "tiny and huge");
}

TEST_CASE("Host work that spills to a store is no faster than its core", "[runtime]") {
  CHECK(step_s(workstation + ops("{op: host, bytes: 1 GB, working_set: 100 GB, spill: true}"),
               {"system.hosts.cpu={core_bandwidth: 1 GB/s, memory: {dram: {capacity: 1 GB}}}",
                "system.storage.disk.read=5 GB/s"}) == near(1));
}

TEST_CASE("A device without tf32 multiplies as in fp32, and says so", "[runtime]") {
  const auto gemm = [](const std::string& type) {
    return run("system: {devices: {gpu: t4}}\n" + ops("{op: gemm, m: 4000, n: 4000, k: 4000, dtype: " + type + "}"));
  };
  CHECK(gemm("tf32").headline().step_time.value == near(gemm("fp32").headline().step_time.value));
  CHECK_THAT(warnings_of(gemm("tf32")), says("no peak for tf32"));
}

}  // namespace stepsim::test
