#include <cmath>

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

}  // namespace stepsim::test
