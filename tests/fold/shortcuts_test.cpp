// Each shortcut against the plain run, on jobs that are large enough to take it.

#include "sim/collective/algorithm.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// On a tree of small switches, so that groups lie differently within its leaves and pods.
std::string random_cluster_job(Random& random) {
  const int pipeline = pick(random, {1, 2, 3});
  const int data = pick(random, {2, 3, 5});
  return fmt::format(R"(
system:
  use: dgx-h100
  nodes: {}
  network: {{topology: {}, radix: null, nodes_per_leaf: {}, leaves_per_pod: {}, oversubscription: {}}}
workload:
  training:
    model: {{layers: 6, hidden: 4096, heads: 32, vocab: 8192}}
    framework: {}
    sequence: 4096
    batch: {{global: {}}}
    parallel: {{tensor: {}, pipeline: {}, sharding: {}}}
run: {{timeline: 0, warmup: 0, steps: 1}}
)",
                     pipeline * data, pick(random, {"rail", "fat-tree"}), pick(random, {1, 2, 4}),
                     pick(random, {8, 16}), pick(random, {1, 2}), pick(random, {"megatron-core", "torchtitan"}),
                     data * 8, pick(random, {4, 8}), pipeline, pick(random, {"none", "zero1", "zero3"}));
}

void check_same_traffic(const Result& quick, const Result& plain) {
  auto links = link_bytes(quick);
  REQUIRE(links.size() == link_bytes(plain).size());
  for (const auto& [ends, bytes] : link_bytes(plain)) REQUIRE(links[ends] == near(bytes));
}

double step_of(const Result& result) {
  return result.headline().step_time.value;
}

}  // namespace

TEST_CASE("Routes that are copied through an orbit are those that routing would find", "[fold][property]") {
  for (int seed = 0; seed < seeds(12); ++seed) {
    Random random(seed);
    const std::string text = random_cluster_job(random);
    Settings settings{pick<std::string>(random, {"system.degrade=[]", "system.degrade=[{part: node1.gpu2, speed: 0.7}]",
                                                 "system.degrade=[{link: [node1.gpu0, node1.pcie0], speed: 0.2}]"})};
    INFO(text << settings.front());
    const Result shared = run(text, settings);
    settings.emplace_back("run.fold=false");
    const Result plain = run(text, settings);
    CHECK(step_of(shared) == near(step_of(plain)));
    check_same_traffic(shared, plain);
  }
}

TEST_CASE("Tensor groups in lock-step take nearly the time of the plain run", "[fold][property]") {
  const int draws = seeds(12);
  double mean_error = 0;
  for (int seed = 0; seed < draws; ++seed) {
    Random random(seed);
    const std::string text = random_cluster_job(random);
    Settings settings = pick<Settings>(random, {{"run.jitter.kernel=0.02"},
                                                {"run.jitter.kernel=0.1"},
                                                {"system.network.routing=ecmp"},
                                                {"run.jitter.kernel=0.05", "system.network.routing=ecmp"}});
    if (one_in(random, 3)) settings.emplace_back("system.degrade=[{part: node1.gpu2, speed: 0.9}]");
    INFO(text << settings.front() << ' ' << settings.back());
    const Result plain = run(text, settings);
    settings.emplace_back("run.lock_step_above=0");
    const Result together = run(text, settings);
    CHECK_FALSE(plain.headline().in_lock_step);
    CHECK(together.headline().classes <= together.headline().ranks / 4 + 1);
    // Hashing makes the communicators of a unit's ranks end at different times, and the unit waits for the last.
    const bool is_hashed = is_among("system.network.routing=ecmp", settings);
    CHECK(step_of(together) == Approx(step_of(plain)).epsilon(is_hashed ? 0.03 : 0.01));
    mean_error += std::abs(step_of(together) / step_of(plain) - 1) / draws;
    check_same_traffic(together, plain);
  }
  CHECK(mean_error < 0.005);
}

TEST_CASE("An all-to-all between equal nodes loads the links as its single flows do", "[fold][property]") {
  for (int seed = 0; seed < seeds(40); ++seed) {
    Random random(seed);
    const std::string text =
        fmt::format("system: {{use: {}, nodes: 12, network: {{{}}}}}\nworkload: {{ops: [{{op: barrier}}]}}",
                    pick(random, {"dgx-h100", "dgx-a100"}),
                    pick(random, {"topology: torus, shape: [3, 4]", "topology: torus, shape: [2, 6]", "topology: ring",
                                  "topology: mesh", "topology: rail-only", "topology: dragonfly", "topology: rail",
                                  "topology: fat-tree, nodes_per_leaf: 2, routing: ecmp"}));
    const System system(read(text).system);
    const int in_each_node = 1 + random.below(8);
    const int ranks = (seed % 3 == 0 ? 5 : 12) * in_each_node;
    std::vector<PartId> members(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      members[rank] = {rank / in_each_node, system.node().all(PartKind::device)[rank % in_each_node]};
    // An observer must see every flow, so that it turns the shortcut off.
    const auto phase_with = [&](const PhaseBuilder::FlowObserver& observer) {
      Router router(system, 0);
      RingBuilder rings(router);
      PhaseBuilder builder(router, rings, observer);
      find_named(algorithms(), "direct")->write({Collective::all_to_all, Group(members), {}}, builder);
      return builder.take().front();
    };
    const Phase quick = phase_with({});
    const Phase plain = phase_with([](int /*phase*/, const Flow& /*flow*/) {});
    INFO(text);
    std::map<ResourceId, double> loads;
    for (const auto& [resource, weight] : quick.traffic.demands) loads[resource] = weight;
    REQUIRE(loads.size() == plain.traffic.demands.size());
    for (const auto& [resource, weight] : plain.traffic.demands) REQUIRE(loads[resource] == near(weight));
    CHECK(quick.latency.wire.value == near(plain.latency.wire.value));
    CHECK(quick.sent == near(plain.sent));
    CHECK(quick.senders == plain.senders);
  }
}

}  // namespace stepsim::test
