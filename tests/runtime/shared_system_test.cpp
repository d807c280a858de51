#include "tests/support/support.hpp"

namespace stepsim::test {

TEST_CASE("A job that shares nothing stops once it is measured", "[runtime]") {
  // Were it to run on, this would be 6 x 10^11 steps.
  const Result result = run(thin_nodes + R"(
workload:
  collectives: {algorithm: tree}
  jobs:
    brief: {placement: {nodes: 0}, ops: [{op: kernel, time: 1 ns}]}
    long: {placement: {nodes: 1-2}, ops: [{op: kernel, time: 10 min}, {op: barrier}]}
)");
  CHECK(result.total_time.value == near(600));
  CHECK(result.jobs.at(0).step_time.value == near(1e-9));
  CHECK(result.jobs.at(1).collectives.at(0).algorithm == "tree");
}

TEST_CASE("The run's energy counts devices that no job uses, and the job's does not", "[runtime]") {
  const Result result =
      run(one_switch + ops("{op: kernel, time: 1 s}"),
          {"system.devices.gpu.power={idle: 50 W, busy: 250 W}", "workload.placement.devices_per_node=2"});
  CHECK(result.energy.value == near(2 * 250 + 6 * 50));
  CHECK(result.headline().energy_per_step.value == near(2 * 250));
}

TEST_CASE("Ranks number the groups of devices alphabetically, whatever their letter case", "[runtime]") {
  const std::string text = "system: {devices: {B: {peak: 1 TFLOP/s}, a: {peak: 2 TFLOP/s}}}\n";
  CHECK(step_s(text + ops("{op: kernel, flops: 1e12, ranks: [0]}")) == near(0.5));
}

TEST_CASE("Host work can spill to a store", "[runtime]") {
  const std::string text = workstation + ops("{op: host, bytes: 1 GB, working_set: 900 GB, spill: true}");
  CHECK(step_s(text, {"system.hosts.cpu.memory.dram.capacity=200 GB", "system.storage.disk.read=5 GB/s"}) == near(0.2));
}

TEST_CASE("An empty first stage hands nothing on, and plain layers have no optimizer kernel", "[runtime]") {
  const std::string text =
      one_switch + training(
                       "model: {layers: [{count: 2, forward: 1 ms, output: 100 MB, parameters: 1e9}]}, "
                       "parallel: {pipeline: 4}");
  // Two of the three boundaries carry 100 MB each way.
  CHECK(step_s(text, {"system.devices.gpu={count: 4, memory: {hbm: {bandwidth: 1 TB/s}}}"}) ==
        near(2 * 3 * ms + 4 * 100e6 / 100e9));
}

TEST_CASE("A null that removes nothing and a fault that slows nothing get a warning", "[runtime]") {
  const auto warnings = [](const std::string& setting) {
    return warnings_of(run("system: dgx-h100\n" + ops("{op: kernel, time: 1 ms}"), {setting}));
  };
  CHECK_THAT(warnings("system.devices.gpu.memory.hmb=null"), says("none to remove"));
  CHECK_THAT(warnings("system.devices.gpu.memory.l2=null"), is_empty());
  const std::string kernel = workstation + ops("{op: kernel, time: 1 ms}");
  CHECK_THAT(warnings_of(run(kernel, {"system.links.bus=null"})), is_empty());
  CHECK_THAT(warnings_of(run(kernel, {"system.degrade=[{link: [cpu, disk], speed: 0.5}]"})), says("unlimited"));
}

TEST_CASE("The working sets of a host's ranks must fit in it together", "[runtime]") {
  const Settings node{"system.devices.gpu={count: 4, memory: {hbm: {capacity: 80 GB}}}",
                      "system.hosts.cpu.memory.dram.capacity=300 GB", "system.storage.disk.capacity=1 GB"};
  const std::string spills = "op: kernel, bytes: 25 GB, working_set: 100 GB, spill: true";
  CHECK(step_s(workstation + ops("{ranks: 0-2, " + spills + "}"), node) == near(1));
  CHECK_THAT(cannot_run(workstation + ops("{" + spills + "}"), node), says("host cpu needs 400 GB"));
  CHECK_THAT(cannot_run(workstation + ops("{op: host, bytes: 1 GB, working_set: 100 GB}"), node),
             says("host cpu needs 400 GB"));
}

TEST_CASE("A slow store is slow in each of its rates", "[runtime]") {
  for (const std::string rate : {"read: 1 GB/s", "per_stream: 1 GB/s", "per_node: {read: 1 GB/s}"}) {
    CHECK(step_s(workstation + ops("{op: load, from: pool, bytes: 1 GB}"),
                 {"system.shared_storage.pool={" + rate + "}", "system.degrade=[{part: pool, speed: 0.1}]"}) ==
          near(10));
  }
}

TEST_CASE("A working set spills to the fastest store, whatever its name", "[runtime]") {
  for (const std::string slow : {"attic", "tape"}) {
    CHECK(step_s(workstation + ops("{op: kernel, bytes: 1 GB, working_set: 100 GB, spill: true}"),
                 {"system.devices.gpu.memory.hbm.capacity=1 GB", "system.hosts.cpu.memory.dram.capacity=1 GB",
                  "system.storage.disk.read=5 GB/s", "system.storage." + slow + ".read=0.1 GB/s",
                  "system.links.other.between=[cpu, " + slow + "]"}) == near(0.2));
  }
}

TEST_CASE("A job with a count of nodes passes over those of its list that are taken", "[runtime]") {
  const std::string job = "{placement: {nodes: [0, 2], count: 1}, ops: [{op: kernel, time: 1 s}]}";
  CHECK(run(thin_nodes + "workload: {jobs: {a: " + job + ", b: " + job + "}}").jobs.size() == 2);
}

TEST_CASE("A setting that wipes out an earlier one gets a warning", "[runtime]") {
  const std::string text = ops("{op: kernel, time: 1 s}");
  CHECK_THAT(warnings_of(run(text, {"system.nodes=4", "system=dgx-h100"})), says("undoes 'system.nodes=4'"));
  CHECK_THAT(warnings_of(run(text, {"system=dgx-h100", "system.nodes=4", "system.nodes=2"})), is_empty());
}

}  // namespace stepsim::test
