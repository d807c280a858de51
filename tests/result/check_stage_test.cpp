#include "sim/output/json.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

template <class... Specs>
void erase_places(Specs&... specs) {
  ((specs.at = {}), ...);
}

void erase_positions(SystemSpec& system) {
  erase_places(system, system.library, system.facility);
  for (HostSpec& host : system.hosts) erase_places(host, host.peak, host.power);
  for (DeviceSpec& device : system.devices) erase_places(device, device.peak, device.power, device.efficiency);
  for (LinkSpec& link : system.links) erase_places(link);
  if (system.network) erase_places(*system.network, system.network->link);
}

void erase_positions(ModelRunSpec& run) {
  erase_places(run, run.model, run.framework, run.parallel, run.overlap, run.experts, run.sparsity);
}

Scenario without_positions(Scenario scenario) {
  WorkloadSpec& job = scenario.workload;
  erase_places(scenario, scenario.run, job, job.placement, job.collectives);
  erase_positions(scenario.system);
  for (OpSpec& op : job.ops) erase_places(op);
  if (job.inference) erase_positions(*job.inference);
  if (job.training) {
    erase_positions(*job.training);
    erase_places(job.training->batch, job.training->offload);
    if (job.training->input) erase_places(*job.training->input);
  }
  return scenario;
}

/// All of a result but the places in front of its warnings.
std::string findings_of(const Scenario& scenario) {
  Result result = simulate(scenario);
  const Warnings placed = std::exchange(result.warnings, {});
  for (const Diagnostic& warning : placed.all()) result.warnings.add({}, warning.message, warning.code);
  return to_json(result);
}

const std::string two_dgx = "system: {use: dgx-h100, nodes: 2, network: {topology: fat-tree, oversubscription: 2}}\n";
const std::string serving_gpt2 = two_dgx + "workload: {inference: {model: gpt2, prompt: 8, generate: 2}}";

}  // namespace

TEST_CASE("A scenario with its positions erased gives the same result and the same warnings", "[result]") {
  for (const std::string workload :
       {"{ops: [{op: kernel, flops: 1e12}, {op: gemm, m: 64, n: 64, k: 64}, {op: barrier, bytes: 1}]}",
        "{training: {model: gpt2, parallel: {data: 4, shard_group: 2}, input: {prefetch: 2, cache: 0}},"
        " placement: {count: 1}, collectives: {algorithm: ring}}",
        "{inference: {model: gpt2, prompt: 8, generate: 2, parallel: {sharding: zero1}}}"}) {
    CAPTURE(workload);
    const Scenario scenario = read(fmt::format("{}workload: {}", two_dgx, workload));
    const std::string findings = findings_of(scenario);
    CHECK_THAT(findings, says("has no effect") && says("'oversubscription'"));
    CHECK(findings_of(without_positions(scenario)) == findings);
  }
}

TEST_CASE("A scenario that is changed in C++ is checked too", "[result]") {
  const auto refusal = [](const std::function<void(Scenario&)>& change) {
    Scenario scenario = read(serving_gpt2);
    change(scenario);
    return input_error([&] { simulate(scenario); });
  };
  CHECK_THAT(refusal([](Scenario& it) { it.workload.inference.reset(); }), says("nothing to run"));
  CHECK_THAT(refusal([](Scenario& it) { it.workload.inference->micro_batches = 3; }), says("do not divide"));
  CHECK_THAT(refusal([](Scenario& it) { it.system.devices.front().power.cap = Watts(0); }), says("above the idle"));
}

TEST_CASE("Warnings and errors have codes", "[result]") {
  const Warnings idle = run(serving_gpt2).warnings;
  CHECK_FALSE(idle.empty());
  CHECK(idle.without(Code::no_effect).empty());

  const std::string tiny = "system.devices.gpu.memory.hbm.capacity=100 MB";
  const Warnings others = run(serving_gpt2, {tiny, "run.out_of_memory=warn"}).warnings.without(Code::no_effect);
  REQUIRE(others.all().size() == 1);
  CHECK(others.all().front().code == Code::out_of_memory);
  try {
    run(serving_gpt2, {tiny});
    FAIL("it ran");
  } catch (const CannotRun& error) {
    CHECK(error.diagnostic().code == Code::out_of_memory);
  }
}

}  // namespace stepsim::test
