#include <numeric>

#include <fmt/ranges.h>

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

std::string collective(std::string_view op, std::string_view bytes, std::string_view algorithm) {
  return ops(fmt::format("{{op: {}, bytes: {}, algorithm: {}}}", op, bytes, algorithm));
}

/// The part of the buffer that each of n ranks sends in an all-reduce.
constexpr double twice_round(double n) {
  return 2 * (n - 1) / n;
}

const std::string ring_of_1_gb = collective("all_reduce", "1 GB", "ring");
const std::string half_us_links = "system.links.port.latency=500ns";  // A route has two.

}  // namespace

TEST_CASE("A ring all-reduce takes 2(n - 1)(a + S / nB)", "[collective]") {
  for (const int n : {1, 2, 5, 8}) {
    CHECK(step_s(one_switch + ring_of_1_gb, {fmt::format("system.devices.gpu.count={}", n), half_us_links}) ==
          near(2 * (n - 1) * (1 * us + 1e9 / (n * 100e9))));
  }
}

TEST_CASE("The other ops on one switch take their textbook times", "[collective]") {
  const auto time_of = [](std::string_view op, std::string_view algorithm) {
    return step_s(one_switch + collective(op, "8 GB", algorithm), {half_us_links});
  };
  CHECK(time_of("all_gather", "ring") == near(7 * us + 7e9 / 100e9));
  CHECK(time_of("reduce_scatter", "ring") == near(7 * us + 7e9 / 100e9));
  CHECK(time_of("broadcast", "ring") == near(7 * us + 8e9 / 100e9));
  CHECK(time_of("all_to_all", "direct") == near(1 * us + 7e9 / 100e9));
  CHECK(time_of("all_reduce", "halving-doubling") == near(2 * 3 * us + 14e9 / 100e9));
  CHECK(time_of("all_reduce", "tree") == near(2 * 3 * us + 2 * 8e9 / 100e9));
  CHECK(step_s(one_switch + ops("{op: send, ranks: [2, 5], bytes: 8 GB}"), {half_us_links}) == near(us + 8e9 / 100e9));
  CHECK(step_s(one_switch + ops("{op: barrier, algorithm: ring}"), {half_us_links}) == Approx(14 * us).margin(1e-9));
}

TEST_CASE("A switch that reduces carries the buffer once each way", "[collective]") {
  const std::string text = one_switch + collective("all_reduce", "1 GB", "in-switch");
  CHECK(step_s(text, {"system.switches.fabric.reduces=true"}) == near(1e9 / 100e9));
  CHECK_THAT(input_error(text), says("test.yaml:") && says("reduces: true"));
}

TEST_CASE("Rings run through every NIC, and a hierarchy takes its three phases in turn", "[collective]") {
  CHECK(step_s(two_nodes + ring_of_1_gb) == near(twice_round(8) * 1e9 / (4 * 50e9)));
  CHECK(step_s(two_nodes + collective("all_reduce", "1 GB", "hierarchical")) ==
        near(twice_round(4) * 1e9 / 400e9 + twice_round(2) * 1e9 / 4 / 50e9));
}

TEST_CASE("The cube mesh of a DGX-1 carries six rings", "[collective]") {
  const std::string cube_mesh = R"(
system:
  hosts: {cpu: {}}
  devices: {gpu: {count: 8}}
  links:
    pcie: {between: [gpu, cpu], bandwidth: 12 GB/s}
    double:
      pairs: [[gpu0, gpu3], [gpu3, gpu2], [gpu2, gpu1], [gpu1, gpu5], [gpu5, gpu6], [gpu6, gpu7], [gpu7, gpu4], [gpu4, gpu0]]
      bandwidth: 25 GB/s
      lanes: 2
    single:
      pairs: [[gpu0, gpu1], [gpu1, gpu3], [gpu3, gpu7], [gpu7, gpu5], [gpu5, gpu4], [gpu4, gpu6], [gpu6, gpu2], [gpu2, gpu0]]
      bandwidth: 25 GB/s
)";
  CHECK(step_s(cube_mesh + ring_of_1_gb) == near(twice_round(8) * 1e9 / (6 * 25e9)));
}

TEST_CASE("A physical ring is used both ways, and a torus along all four links", "[collective]") {
  CHECK(step_s(thin_nodes + ring_of_1_gb, {"system.network.topology=ring"}) ==
        near(twice_round(16) * 1e9 / (2 * 50e9)));
  CHECK(step_s(thin_nodes + collective("all_reduce", "1 GB", "dimension-wise"), {"system.network.topology=torus"}) ==
        near(twice_round(16) * 1e9 / (4 * 50e9)));
}

TEST_CASE("An all-to-all between nodes is held back by the NICs", "[collective]") {
  const std::string text = two_nodes + collective("all_to_all", "8 GB", "direct");
  CHECK(step_s(text) == near(4e9 / 50e9));
  CHECK(step_s(text, {"system.nics.nic.count=1"}) == near(4 * 4e9 / 50e9));
  CHECK(step_s(text, {"system.network.topology=rail-only"}) == near(4e9 / 50e9));
}

TEST_CASE("Auto leaves the ring for small messages, and says what it took", "[collective]") {
  const Settings many{"system.nodes=256", "system.network.link.latency=1us"};
  const JobResult small = run_job(thin_nodes + collective("all_reduce", "1 kB", "auto"), many);
  CHECK(small.step_time.value <= 2 * 8 * 2 * us + twice_round(256) * 1e3 / 50e9 + 1e-11);
  CHECK(small.collectives.at(0).algorithm != "ring");
  CHECK(small.collectives.at(0).idle_time.value == near(small.step_time.value));

  Settings ring_only = many;
  ring_only.emplace_back("system.library.algorithms={ring: {}}");
  CHECK(run_job(thin_nodes + collective("all_reduce", "1 kB", "auto"), ring_only).collectives.at(0).algorithm ==
        "ring");
}

TEST_CASE("Each size takes the protocol that is fastest for it", "[collective]") {
  const Settings protocols{
      "system.library.protocols={quick: {startup: 5 us, hop: 1 us, efficiency: 0.5}, wide: {startup: 9 us, hop: 4 "
      "us}}"};
  const JobResult small = run_job(one_switch + collective("all_gather", "8 kB", "ring"), protocols);
  CHECK(small.collectives.at(0).protocol == "quick");
  CHECK(small.step_time.value == near((5 + 7 * 1) * us + 7e3 / (0.5 * 100e9)));
  const JobResult large = run_job(one_switch + collective("all_gather", "8 GB", "ring"), protocols);
  CHECK(large.collectives.at(0).protocol == "wide");
  CHECK(large.step_time.value == near((9 + 7 * 4) * us + 7e9 / 100e9));
  CHECK(step_s(one_switch + collective("all_gather", "8 GB", "ring"),
               {"system.library.protocols={capped: {limit: 10 GB/s}}"}) == near(7e9 / 10e9));
}

TEST_CASE("A message pays a link's overhead once, however long its route", "[collective]") {
  const std::string send = ops("{op: send, ranks: [0, 4], bytes: 0}");
  CHECK(step_s(one_switch + send, {"system.links.port.overhead=7 us"}) == near(7 * us));
  CHECK(step_s(two_nodes + send, {"system.links.nvlink.overhead=7 us", "workload.ops.0.ranks=[0, 1]"}) == near(7 * us));
  CHECK(step_s(thin_nodes + send, {"system.network.topology=ring", "system.network.link.overhead=7 us",
                                   "system.network.link.latency=1 us"}) == near((7 + 4 * 1) * us));
}

TEST_CASE("Rings load every link of a node whose devices are all joined", "[collective]") {
  const auto meshed = [](int devices, int lanes) {
    return Settings{
        fmt::format("system.devices.gpu.count={}", devices), fmt::format("system.nics.nic.count={}", devices),
        fmt::format("system.links.nvlink={{between: [gpu, gpu], wiring: all, bandwidth: 10 GB/s, lanes: {}}}", lanes)};
  };
  // Across two nodes a ring takes 7 of a node's 56 links, and carries 2 x 15/16 GB.
  CHECK(step_s(two_nodes + ring_of_1_gb, meshed(8, 1)) == near(2 * 15e9 / 16 * 7 / 56 / 10e9));
  // Four devices with two lanes between each pair carry six rings.
  Settings alone = meshed(4, 2);
  alone.emplace_back("system.nodes=1");
  CHECK(step_s(two_nodes + ring_of_1_gb, alone) == near(2 * 3e9 / 4 / (6 * 10e9)));
}

TEST_CASE("A torus carries two rings for each of its dimensions", "[collective]") {
  for (const std::vector<int>& shape :
       {std::vector{4, 8}, {4, 6}, {5, 7}, {3, 3, 3}, {4, 4, 4}, {3, 4, 5}, {8, 8, 8}, {3, 3, 3, 3}}) {
    const int nodes = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
    const Settings torus{fmt::format("system.nodes={}", nodes), "system.network.topology=torus",
                         fmt::format("system.network.shape=[{}]", fmt::join(shape, ", "))};
    CAPTURE(torus);
    CHECK(step_s(thin_nodes + ring_of_1_gb, torus) == near(2e9 * (nodes - 1) / nodes / (2 * count_of(shape) * 50e9)));
  }
}

TEST_CASE("A device with no other way to a rail relays, unless that is forbidden", "[collective]") {
  const std::string across_rails = two_nodes + ops("{op: send, ranks: [0, 5], bytes: 1 GB}");
  CHECK(step_s(across_rails, {"system.network.topology=ring"}) == near(1e9 / 50e9));
  CHECK_THAT(input_error(across_rails, {"system.network.topology=ring", "system.network.relay=false"}), says("relay"));
}

TEST_CASE("Keys of a collective or a network that can have no effect get a warning", "[collective]") {
  const auto warnings = [](const Settings& settings) { return warnings_of(run(two_nodes + ring_of_1_gb, settings)); };
  CHECK_THAT(warnings({}), is_empty());
  CHECK_THAT(warnings({"workload.ops.0.op=barrier"}), says("'bytes' has no effect"));
  CHECK(step_s(two_nodes + ring_of_1_gb, {"workload.ops.0.op=barrier"}) == 0);
  CHECK_THAT(warnings({"workload.ops.0.op=send", "workload.ops.0.ranks=[0, 1]"}), says("'algorithm' has no effect"));
  CHECK_THAT(warnings({"system.network.routing=ecmp"}), says("only one path"));
  CHECK_THAT(warnings({"system.network.topology=fat-tree", "system.network.spines=2"}), says("under one leaf"));
  CHECK_THAT(
      warnings({"system.network.topology=fat-tree", "system.network.spines=2", "system.network.nodes_per_leaf=1"}),
      is_empty());
}

TEST_CASE("Too many pairs are refused, and not sent a slower way in silence", "[collective]") {
  const std::string all_to_all = thin_nodes + ops("{op: all_to_all, bytes: 1 GB}");
  CHECK_THAT(input_error(all_to_all, {"system.nodes=20000"}), says("16,384 ranks"));
  CHECK_THAT(input_error(all_to_all, {"system.nodes=100000", "system.network.topology=full-mesh"}), says("links"));
}

}  // namespace stepsim::test
