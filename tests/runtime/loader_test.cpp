#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

double log_uniform(Random& random, double least, double most) {
  return least * std::pow(most / least, random.uniform());
}

/// Nodes that read from a disk each, or all from one pool. Any of its limits may be the one that counts.
struct RandomLoader {
  int nodes;
  int devices;
  int cores;
  int workers;
  int prefetch;
  bool shares_store;
  double bytes;
  double files;
  double cached;
  double preprocess;
  double compute;
  double latency;
  double read_rate = 1e9;
  double link_rate;
  double requests_per_second;
  std::string checkpoint;

  explicit RandomLoader(int seed) {
    Random random(seed);
    nodes = pick(random, {1, 1, 3});
    devices = pick(random, {1, 2, 8});
    cores = pick(random, {2, 8, 32});
    workers = pick(random, {1, 2, 3, 8, 12});
    prefetch = pick(random, {1, 2, 4});
    shares_store = one_in(random, 2);
    bytes = log_uniform(random, 5e6, 2e8);
    files = pick(random, {1, 20});
    cached = pick(random, {0.0, 0.0, 0.75});
    preprocess = log_uniform(random, 20 * ms, 1);
    compute = log_uniform(random, 20 * ms, 200 * ms);
    latency = pick(random, {0.0, 1 * ms, 20 * ms});
    link_rate = log_uniform(random, 0.5e9, 8e9);
    requests_per_second = log_uniform(random, 200, 5000);
    if (!one_in(random, 2)) return;
    checkpoint = fmt::format(", checkpoint: {{every: {}, to: vault, mode: {}}}", pick(random, {1, 3, 10, 50}),
                             pick(random, {"blocking", "async"}));
  }

  [[nodiscard]] std::string text() const {
    const std::string store =
        fmt::format("read: {}B/s, latency: {}s, requests_per_second: {}", read_rate, latency, requests_per_second);
    return fmt::format(
               "system:\n  nodes: {}\n  hosts: {{cpu: {{cores: {}}}}}\n  devices: {{gpu: {{count: {}}}}}\n"
               "  nics: {{nic: {{}}}}\n{}  storage: {{disk: {{{}}}, vault: {{write: 2 GB/s}}}}\n"
               "  shared_storage: {{pool: {{{}, per_node: {{read: {}B/s}}}}}}\n"
               "  links: {{bus: {{between: [cpu, disk], bandwidth: {}B/s}}, cable: {{between: [cpu, vault]}}, "
               "pcie: {{between: [gpu, cpu]}}, slot: {{between: [nic, cpu]}}}}\n",
               nodes, cores, devices, nodes > 1 ? "  network: {topology: switch}\n" : "", store, store, link_rate,
               link_rate) +
           training(fmt::format("model: {{layers: [{{forward: {0}s, backward: {0}s, parameters: 1e8}}]}}, "
                                "input: {{from: {1}, sample: {2}, file: {3}, dataset: 1e9, cache: {4}, "
                                "preprocess: {5}s, workers: {6}, prefetch: {7}}}{8}",
                                compute / 2, shares_store ? "pool" : "disk", bytes, bytes / files, cached * 1e9,
                                preprocess, workers, prefetch, checkpoint));
  }

  /// No step can be shorter than what it takes of any one thing.
  [[nodiscard]] double bound() const {
    const double read = bytes * (1 - cached);
    const double requests = files * (1 - cached);
    const int readers = devices * (shares_store ? nodes : 1);
    const double read_alone = std::max({read / read_rate, read / link_rate, requests / requests_per_second});
    return std::max({compute, readers * read / read_rate, readers * requests / requests_per_second,
                     devices * read / link_rate, devices * preprocess / cores,
                     (requests * latency + read_alone + preprocess) / workers});
  }
};

std::string reading_job(int workers) {
  return fmt::format(
      "{{placement: {{devices_per_node: 1}}, training: {{model: {{layers: [{{forward: 1 ms, backward: 1 ms}}]}}, "
      "input: {{from: disk, sample: 100 MB, decoded: 0, workers: {}}}}}}}",
      workers);
}

}  // namespace

TEST_CASE("A random loader runs at its physical bound, and with checkpoints never under it", "[runtime]") {
  for (int seed = 0; seed < seeds(150); ++seed) {
    const RandomLoader loader(seed);
    CAPTURE(seed, loader.text());
    const double step = step_s(loader.text());
    CHECK(step >= loader.bound() * (1 - 1e-6));
    if (loader.checkpoint.empty()) CHECK(step == near(loader.bound()));
  }
}

TEST_CASE("A random loader's default answer is that of a long run, unfolded or with a little jitter", "[runtime]") {
  for (int seed = 0; seed < seeds(25); ++seed) {
    const std::string text = RandomLoader(seed).text();
    CAPTURE(seed, text);
    const double step = step_s(text);
    CHECK(step_s(text, {"run.fold=false"}) == Approx(step).epsilon(1e-9));
    CHECK(step_s(text, {"run={warmup: 3000, steps: 6000}"}) == Approx(step).epsilon(0.01));
    CHECK(step_s(text, {"run={warmup: 300, steps: 600, jitter: {host: 0.01}}"}) == Approx(step).epsilon(0.02));
  }
}

TEST_CASE("More workers, prefetch, cores or bandwidth never slow a random loader", "[runtime]") {
  for (int seed = 0; seed < seeds(60); ++seed) {
    const RandomLoader loader(seed);
    std::vector<RandomLoader> better(4, loader);
    ++better[0].workers;
    ++better[1].prefetch;
    ++better[2].cores;
    better[3].read_rate *= 1.3;
    const double step = step_s(loader.text());
    for (const RandomLoader& other : better) {
      CAPTURE(seed, other.text());
      CHECK(step_s(other.text()) <= step * (1 + 1e-6));
    }
  }
}

TEST_CASE("A wait for a batch goes to the resource that is short, and not to the longer stage", "[runtime]") {
  // Eight workers could deliver every 25 ms, but the disk only every 100 ms. So a batch takes 800 ms, of which 100 ms
  // are spent on a core.
  const JobResult job = run_job(workstation + training("model: {layers: [{forward: 5 ms, backward: 15 ms}]}, "
                                                       "input: {from: disk, sample: 100 MB, decoded: 0, "
                                                       "preprocess: 100 ms, workers: 8}"),
                                {"system.storage.disk.read=1 GB/s"});
  CHECK(exposed_s(job, Term::load) == near(80 * ms * 7 / 8));
  CHECK(busy_s(job, Term::host) == near(100 * ms));
  CHECK(job.percentiles.max.value == near(100 * ms));
}

TEST_CASE("A loader makes up for a checkpoint only as many batches as it has room for", "[runtime]") {
  // A stall of 14 s fills the queue with 4 batches. The other 8 of the period come from two workers, 1 s each.
  const JobResult job =
      run_job(workstation + training("model: {layers: [{forward: 4 ms, backward: 6 ms, parameters: 1e9}]}, "
                                     "input: {preprocess: 1 s, workers: 2}, checkpoint: {every: 12, to: disk}"),
              {"system.storage.disk.write=1 GB/s", "system.links.pcie.bandwidth=null"});
  CHECK(job.step_time.value == near((8 / 2.0 + 2 * 10 * ms + 14) / 12));
}

TEST_CASE("Jobs share a disk as their workers do", "[runtime]") {
  const Result result =
      run(workstation + fmt::format("workload: {{jobs: {{few: {}, many: {}}}}}", reading_job(2), reading_job(6)),
          {"system.devices.gpu.count=2", "system.storage.disk.read=1 GB/s"});
  CHECK(result.jobs[0].step_time.value == near(100 * ms * 8 / 2));
  CHECK(result.jobs[1].step_time.value == near(100 * ms * 8 / 6));
}

TEST_CASE("Workers that preprocess take no share of the disk", "[runtime]") {
  // Of four workers, n read and 4 - n preprocess for 600 ms. Beside two that only read, they deliver a batch every
  // 100 ms x (n + 2) / n, which is also 600 ms / (4 - n). So n = sqrt(12) - 2.
  const double readers = std::sqrt(12.0) - 2;
  const Result result =
      run(workstation + fmt::format("workload: {{jobs: {{a: {}, b: {}}}}}", reading_job(4), reading_job(2)),
          {"system.devices.gpu.count=2", "system.storage.disk.read=1 GB/s",
           "workload.jobs.a.training.input.preprocess=600 ms"});
  CHECK(result.jobs[0].step_time.value == Approx(600 * ms / (4 - readers)).epsilon(0.02));
}

}  // namespace stepsim::test
