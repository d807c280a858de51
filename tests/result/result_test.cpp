#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

const std::string two_hours = workstation + ops("{op: kernel, time: 2 h, ranks: [0]}");
const std::string gpu_power = "system.devices.gpu.power={idle: 50 W, busy: 250 W}";
constexpr double hour = 3600;

/// Steps of 1 s. A checkpoint takes 10 s to write and 5 s to read, and nothing to stage.
const std::string long_run = R"(
system:
  hosts: {cpu: {}}
  devices: {gpu: {power: {idle: 100 W, busy: 500 W}}}
  links:
    pcie: {between: [gpu, cpu]}
    slot: {between: [gpu, nic]}
  nics: {nic: {}}
  nodes: 10
  network: {topology: switch}
  shared_storage: {pool: {write: 1.4 GB/s, read: 2.8 GB/s}}
  facility: {price_per_device_hour: 2}
workload:
  training:
    model: {layers: [{forward: 0.25 s, backward: 0.75 s, parameters: 1e9}]}
    checkpoint: {every: 1000, to: pool}
    whole_run: {samples: 1e7}
)";

WholeRun whole_run(const Settings& settings = {}) {
  return run_job(long_run, settings).whole_run.value_or(WholeRun());
}

const std::string failures = "workload.training.whole_run={samples: 1e7, node_mtbf: 1e6 s, restart: 300 s}";
constexpr double mtbf = 1e6 / 10;

/// The mean time to get through a stretch of work (Daly, 2006).
double with_failures(double stretch, double setback) {
  return mtbf * std::exp(setback / mtbf) * (std::exp(stretch / mtbf) - 1);
}

JobResult jittered(int ranks, int seed) {
  return run_job(one_switch + ops("{op: kernel, time: 1 s}"),
                 {fmt::format("system.devices.gpu.count={}", ranks),
                  fmt::format("run={{steps: 2000, seed: {}, jitter: {{kernel: 0.1}}}}", seed)});
}

}  // namespace

TEST_CASE("Energy is busy power while a kernel runs, and idle power otherwise", "[result]") {
  CHECK(run_job(two_hours, {gpu_power}).energy.value == near(250 * 2 * hour));
  CHECK(run_job(two_hours, {gpu_power, "system.devices.gpu.count=2"}).energy.value == near((250 + 50) * 2 * hour));
  const JobResult three = run_job(two_hours, {gpu_power, "run={warmup: 1, steps: 2}"});
  CHECK(three.energy.value == near(3 * 250 * 2 * hour));
  CHECK(three.energy_per_step.value == near(250 * 2 * hour));
}

TEST_CASE("Energy counts hosts by their busy cores, the network, and the facility", "[result]") {
  CHECK(run_job(workstation + ops("{op: host, time: 1 s}"),
                {"system.hosts.cpu={cores: 4, power: {idle: 100 W, busy: 500 W}}", "system.facility.pue=1.5"})
            .energy.value == near(1.5 * (100 + 400 / 4.0)));
  CHECK(run_job(thin_nodes + ops("{op: kernel, time: 1 s}"),
                {"system.nics.nic.power=20W", "system.network.port.power=5W"})
            .energy.value == near(16 * (20 + 5)));
}

TEST_CASE("Cost is rent, electricity, and the price spread over a lifetime", "[result]") {
  const JobResult job =
      run_job(two_hours, {gpu_power, "system.devices.gpu.price=30000",
                          "system.facility={price_per_device_hour: 3, price_per_kwh: 0.2, lifetime: 10000 h}"});
  CHECK(job.cost_per_step.value == near(2 * 3 + 0.5 * 0.2 + 30000 * 2 / 10000.0));
}

TEST_CASE("Without failures a whole run is its steps and its checkpoints", "[result]") {
  const WholeRun whole = whole_run();
  CHECK(whole.steps == 1e7 / 10);
  CHECK(whole.duration.value == near(1e6 + 1000 * 10));
  CHECK(whole.goodput == near(1000.0 / 1010));
  CHECK(whole.energy.value == near(10 * (500 * 1e6 + 100 * 1000 * 10)));
  CHECK(whole.cost.value == near(10 * 2 * whole.duration.value / hour));
}

TEST_CASE("Failures cost what Daly says, and the best interval is Young's", "[result]") {
  const WholeRun whole = whole_run({failures});
  CHECK(whole.restart.value == near(300 + 5));
  CHECK(whole.duration.value == near(1000 * with_failures(1000 + 10, 300 + 5)));
  CHECK(whole.failures == near(whole.duration.value / mtbf));
  CHECK(whole.best_interval.value_or(0) == Approx(std::sqrt(2 * 10 * mtbf)).epsilon(0.02));
  CHECK(whole.best_goodput > whole.goodput);
}

TEST_CASE("An async checkpoint protects work only once it is written", "[result]") {
  CHECK(whole_run({failures, "workload.training.checkpoint.mode=async"}).duration.value ==
        near(1000 * with_failures(1000, 300 + 5 + 10) + 10));  // The run ends with its last write.
}

TEST_CASE("Jitter has the percentiles of a log-normal factor, and its seed decides it", "[result]") {
  const JobResult job = jittered(1, 0);
  const double sigma = std::sqrt(std::log(1 + 0.1 * 0.1));
  const auto quantile = [&](double z) { return Approx(std::exp(z * sigma - sigma * sigma / 2)).epsilon(0.025); };
  CHECK(job.step_time.value == Approx(1).epsilon(0.01));
  CHECK(job.percentiles.p50.value == quantile(0));
  CHECK(job.percentiles.p90.value == quantile(1.2816));
  CHECK(job.percentiles.p99.value == quantile(2.3263));
  CHECK(jittered(1, 0).step_time.value == job.step_time.value);
  CHECK(jittered(1, 1).step_time.value != job.step_time.value);
}

TEST_CASE("Under jitter the slowest rank sets the pace", "[result]") {
  const JobResult job = jittered(8, 0);
  constexpr double largest_of_eight_normals = 1.4236;
  CHECK(exposed_s(job, Term::compute) == Approx(1).epsilon(0.01));
  CHECK(exposed_s(job, Term::waiting) == Approx(0.1 * largest_of_eight_normals).epsilon(0.1));
}

TEST_CASE("Each kind of jitter moves only its own term", "[result]") {
  const std::string text =
      workstation + ops("{op: kernel, time: 1 s}, {op: host, time: 1 s}, {op: load, from: disk, bytes: 1 GB}");
  const std::map<std::string, Term> terms{{"kernel", Term::compute}, {"host", Term::host}, {"storage", Term::load}};
  for (const auto& [kind, moved] : terms) {
    const JobResult job = run_job(text, {"system.storage.disk.read=1GB/s", "run.jitter." + kind + "=0.5"});
    for (const auto& entry : terms) CHECK((exposed_s(job, entry.second) != near(1)) == (entry.second == moved));
  }
}

TEST_CASE("The result lists what was left ideal", "[result]") {
  const std::string work = ops("{op: gemm, m: 64, n: 64, k: 64}, {op: all_reduce, bytes: 1 MB}");
  CHECK(run_job(one_switch + work).left_ideal.size() > run_job("system: dgx-h100\n" + work).left_ideal.size());
}

TEST_CASE("A host with more work than cores draws its busy power and no more", "[result]") {
  const std::string host = "system.hosts.cpu={cores: 2, power: {idle: 100 W, busy: 500 W}}";
  // Eight pieces of 1 s keep two cores busy for 4 s.
  CHECK(run_job(workstation + ops("{op: host, time: 1 s}"), {host, "system.devices.gpu.count=8"}).energy.value ==
        near(500 * 4));
  // Four pieces of one rank take 2 s, and then the host idles for 3 s.
  const std::string burst =
      ops("{op: host, time: 1 s, stream: a}, {op: host, time: 1 s, stream: b}, {op: host, time: 1 s, stream: c}, "
          "{op: host, time: 1 s}, {op: kernel, time: 3 s}");
  CHECK(run_job(workstation + burst, {host}).energy.value == near(500 * 2 + 100 * 3));
}

TEST_CASE("What a write in the background takes from later steps is not goodput", "[result]") {
  // A step copies its batch for 1 s and computes for 1 s. The write of 14 GB shares the host's memory with one copy,
  // which then takes 2 s. Staging takes 1 s.
  const JobResult job = run_job(
      workstation +
          training("model: {layers: [{forward: 0.25 s, backward: 0.75 s, parameters: 1e9}]}, input: {sample: 14 GB}, "
                   "checkpoint: {every: 4, to: disk, mode: async}, whole_run: {samples: 1000}"),
      {"system.hosts.cpu.memory.dram.bandwidth=14 GB/s"});
  CHECK(job.step_time.value == near((4 * 2 + 1 + 1) / 4.0));
  // The run of 250 periods ends with a write of its own.
  CHECK(job.whole_run.value_or(WholeRun()).goodput == Approx(4 * 2 / (4 * 2 + 1 + 1.0)).epsilon(1 / 1000.0));
}

TEST_CASE("The timeline splits a wait for a batch between load and host, as the breakdown does", "[result]") {
  const JobResult job =
      run_job(workstation + training("model: {layers: [{forward: 5 ms, backward: 15 ms}]}, "
                                     "input: {from: disk, preprocess: 30 ms, sample: 1 kB, decoded: 0, workers: 1}"),
              {"system.storage.disk.latency=10ms", "run.timeline=1"});
  const Table& timeline = table_named(job.tables, "timeline");
  const auto text = [&](std::string_view name, std::size_t row) {
    return timeline.column(name).labels[timeline.column(name).integers[row]];
  };
  std::map<std::string, double> waited;
  for (std::size_t row = 0; row < timeline.rows(); ++row) {
    if (text("name", row) == "wait for batch")
      waited[text("term", row)] += timeline.column("end_s").reals[row] - timeline.column("start_s").reals[row];
  }
  CHECK(waited["load"] == near((40 - 20) * ms * 10 / 40));
  CHECK(waited["host"] == near((40 - 20) * ms * 30 / 40));
}

}  // namespace stepsim::test
