#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

const std::string ring = ops("{op: all_reduce, bytes: 1 GB, algorithm: ring}");

}  // namespace

TEST_CASE("A rank pays for copying its own part of the buffer", "[collective]") {
  const std::string copies = "system.library.local_copy=500 GB/s";
  CHECK(step_s(one_switch + ring, {copies}) == near(2 * 7e9 / 8 / 100e9 + 1e9 / 8 / 500e9));
  CHECK(step_s(one_switch + ops("{op: send, ranks: [0, 1], bytes: 1 GB}"), {copies}) == near(1e9 / 100e9));
}

TEST_CASE("Filling a pipeline takes the geometric mean of its delay and its time on the links", "[collective]") {
  const double delay = 2 * 7 * 3 * us;
  const double on_links = 2 * 7e9 / 8 / 100e9;
  const std::string fill = "system.library.algorithms={ring: {fill: 2}}";
  CHECK(step_s(one_switch + ring, {fill, "system.library.protocols={simple: {hop: 3 us}}"}) ==
        near(std::pow(std::sqrt(delay) + std::sqrt(on_links), 2)));
  CHECK(step_s(one_switch + ring, {fill}) == near(on_links));
}

TEST_CASE("A rank pays for each peer that it serves in turn", "[collective]") {
  const Settings peers{"system.library.algorithms={direct: {peer: 2 us}, in-switch: {peer: 3 us}}",
                       "system.switches.nvswitch.reduces=true", "system.nodes=3"};
  const auto empty = [&](const std::string& keys) {
    return step_s(two_nodes + ops("{bytes: 0, " + keys + "}"), peers);
  };
  CHECK(empty("op: all_to_all") == near(8 * 2 * us));
  CHECK(empty("op: all_to_all, ranks: 0-3") == 0);
  CHECK(empty("op: all_reduce, algorithm: in-switch") == near(4 * 3 * us));
}

TEST_CASE("An algorithm's limit holds inside nodes, and a protocol's network limit across them", "[collective]") {
  const auto in_switch = [](const std::string& limit) {
    return step_s(two_nodes + ops("{op: all_reduce, bytes: 1 GB, algorithm: in-switch}"),
                  {"system.switches.nvswitch.reduces=true", "system.library.algorithms.in-switch.limit=" + limit});
  };
  CHECK(in_switch("100 GB/s") == near(1e9 / 100e9));
  CHECK(in_switch("300 GB/s") == near(1e9 / (4 * 50e9)));

  const std::string limit = "system.library.protocols.slow.network_limit=10 GB/s";
  CHECK(step_s(two_nodes + ring, {limit}) == near(2 * 7e9 / 8 / 10e9));
  CHECK(step_s(two_nodes + ring, {limit, "system.nodes=1"}) == near(2 * 3e9 / 4 / 400e9));
}

TEST_CASE("A message pays a link's overhead once, however long its route", "[collective]") {
  const std::string send = ops("{op: send, ranks: [0, 4], bytes: 0}");
  CHECK(step_s(one_switch + send, {"system.links.port.overhead=7 us"}) == near(7 * us));
  CHECK(step_s(two_nodes + send, {"system.links.nvlink.overhead=7 us", "workload.ops.0.ranks=[0, 1]"}) == near(7 * us));
  CHECK(step_s(thin_nodes + send, {"system.network.topology=ring", "system.network.link.overhead=7 us",
                                   "system.network.link.latency=1 us"}) == near((7 + 4 * 1) * us));
}

TEST_CASE("On the catalog's nodes no collective is quicker for being larger", "[collective]") {
  for (const std::string node : {"dgx-a100, nodes: 3", "dgx-b200, nodes: 2", "gh200-4, nodes: 5", "cpu-host"}) {
    for (const std::string op : {"all_reduce", "all_gather", "all_to_all", "broadcast"}) {
      double before = 0;
      for (const std::string bytes : {"1 kB", "1 MB", "30 MB", "1 GB"}) {
        CAPTURE(node, op, bytes);
        const double time =
            step_s(fmt::format("system: {{use: {}}}\n", node) + ops(fmt::format("{{op: {}, bytes: {}}}", op, bytes)));
        CHECK(time > before);
        before = time;
      }
    }
  }
}

TEST_CASE("A library can keep an algorithm for groups that span nodes", "[collective]") {
  const Settings small{"system.links.nvlink.latency=1 us",
                       "system.library.algorithms={ring: {}, tree: {between_nodes: true}}",
                       "system.devices.gpu.count=16", "system.nics.nic.count=16"};
  const auto chosen = [&](const std::string& ranks, const std::string& setting) {
    Settings settings = small;
    settings.push_back(setting);
    return run_job(two_nodes + ops("{op: all_reduce, bytes: 8, ranks: " + ranks + "}"), settings)
        .collectives.at(0)
        .algorithm;
  };
  CHECK(chosen("0-15", "system.nodes=2") == "ring");
  CHECK(chosen("0-15", "system.library.algorithms.tree.between_nodes=false") == "tree");
  CHECK(chosen("0-63", "system.nodes=4") == "tree");
}

TEST_CASE("Rings load every link of a node whose devices are all joined", "[collective]") {
  const auto meshed = [](int devices, int lanes) {
    return Settings{
        fmt::format("system.devices.gpu.count={}", devices), fmt::format("system.nics.nic.count={}", devices),
        fmt::format("system.links.nvlink={{between: [gpu, gpu], wiring: all, bandwidth: 10 GB/s, lanes: {}}}", lanes)};
  };
  // Across two nodes a ring takes 7 of a node's 56 links, and carries 2 x 15/16 GB.
  CHECK(step_s(two_nodes + ring, meshed(8, 1)) == near(2 * 15e9 / 16 * 7 / 56 / 10e9));
  // Four devices with two lanes between each pair carry six rings.
  Settings alone = meshed(4, 2);
  alone.emplace_back("system.nodes=1");
  CHECK(step_s(two_nodes + ring, alone) == near(2 * 3e9 / 4 / (6 * 10e9)));
}

TEST_CASE("A device with no other way to a rail relays, unless that is forbidden", "[collective]") {
  const std::string across_rails = two_nodes + ops("{op: send, ranks: [0, 5], bytes: 1 GB}");
  CHECK(step_s(across_rails, {"system.network.topology=ring"}) == near(1e9 / 50e9));
  CHECK_THAT(input_error(across_rails, {"system.network.topology=ring", "system.network.relay=false"}), says("relay"));
}

TEST_CASE("Keys of a collective or a network that can have no effect get a warning", "[collective]") {
  const auto warnings = [](const Settings& settings) { return warnings_of(run(two_nodes + ring, settings)); };
  CHECK_THAT(warnings({}), is_empty());
  CHECK_THAT(warnings({"workload.ops.0.op=barrier"}), says("'bytes' has no effect"));
  CHECK(step_s(two_nodes + ring, {"workload.ops.0.op=barrier"}) == 0);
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

TEST_CASE("A torus carries two rings for each of its dimensions", "[collective]") {
  for (const std::vector<int>& shape :
       {std::vector{4, 8}, {4, 6}, {5, 7}, {3, 3, 3}, {4, 4, 4}, {3, 4, 5}, {8, 8, 8}, {3, 3, 3, 3}}) {
    const int nodes = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
    const Settings torus{fmt::format("system.nodes={}", nodes), "system.network.topology=torus",
                         fmt::format("system.network.shape=[{}]", fmt::join(shape, ", "))};
    CAPTURE(torus);
    CHECK(step_s(thin_nodes + ring, torus) == near(2e9 * (nodes - 1) / nodes / (2 * count_of(shape) * 50e9)));
  }
}

}  // namespace stepsim::test
