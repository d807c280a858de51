#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

constexpr double link = 50e9;

/// Four leaves of four nodes, with a link from each leaf to each of four spines.
const std::string four_spines =
    "system.network={topology: fat-tree, nodes_per_leaf: 4, spines: 4, link: {bandwidth: 50 GB/s}}";

std::string flow(int from, int to) {
  return fmt::format("{{from: node{}.gpu, to: node{}.gpu, bytes: 1 GB}},", from, to);
}

/// Each node of the first leaf sends to its counterpart on the second.
const std::string leaf_to_leaf = thin_nodes + flows(flow(0, 4) + flow(1, 5) + flow(2, 6) + flow(3, 7));

std::string degrade(const std::string& faults) {
  return "system.degrade=[" + faults + "]";
}

double bytes_on(const Result& result, const std::string& from, const std::string& to) {
  return link_bytes(result)[{from, to}];
}

const std::string all_to_all = ops("{op: all_to_all, bytes: 16 GB, algorithm: direct}");
const std::string ring = ops("{op: all_reduce, bytes: 1 GB, algorithm: ring}");

}  // namespace

TEST_CASE("A route inside a node avoids hosts, and then takes the widest path", "[system]") {
  const std::string text = R"(
system:
  hosts: {cpu: {}}
  devices: {gpu: {count: 2}}
  switches: {fabric: {}}
  links:
    through_host: {between: [gpu, cpu], bandwidth: 900 GB/s}
    through_switch: {between: [gpu, fabric], bandwidth: 20 GB/s, lanes: 2, efficiency: 0.5, latency: 1 ms}
    direct: {between: [gpu0, gpu1], bandwidth: 10 GB/s}
)" + flows("{from: gpu0, to: gpu1, bytes: 1 GB}");
  CHECK(step_s(text) == near(2 * ms + 1e9 / 20e9));
  CHECK(step_s(text, {degrade("{part: fabric, speed: 0}")}) == near(1e9 / 10e9));
  // Through the host it is held to the rate of the route that died.
  CHECK(step_s(text, {degrade("{part: fabric, speed: 0}, {link: [gpu1, gpu0], speed: 0}")}) == near(1e9 / 20e9));
}

TEST_CASE("A route between nodes is a shortest one in every topology", "[system]") {
  struct Route {
    std::string network;
    int to;
    int links;
  };
  for (const Route& route : std::vector<Route>{{"topology: switch", 15, 2},
                                               {"topology: fat-tree, nodes_per_leaf: 4", 3, 2},
                                               {"topology: fat-tree, nodes_per_leaf: 4", 4, 4},
                                               {"topology: fat-tree, nodes_per_leaf: 4, leaves_per_pod: 2", 7, 4},
                                               {"topology: fat-tree, nodes_per_leaf: 4, leaves_per_pod: 2", 8, 6},
                                               {"topology: ring", 13, 3},
                                               {"topology: mesh, shape: [4, 4]", 15, 3 + 3},
                                               {"topology: torus, shape: [4, 4]", 15, 1 + 1},
                                               {"topology: torus, shape: [2, 2, 4]", 14, 1 + 1 + 2},
                                               {"topology: full-mesh", 9, 1},
                                               {"topology: dragonfly, routers_per_group: 4", 1, 3}}) {
    CAPTURE(route.network, route.to);
    CHECK(step_s(thin_nodes + flows(flow(0, route.to)),
                 {"system.network={link: {latency: 1 us}, " + route.network + "}"}) == near(route.links * us));
  }
}

TEST_CASE("Oversubscription slows an all-to-all, and a ring does not notice", "[system]") {
  const auto tree = [](int oversubscription) {
    return Settings{"system.network.topology=fat-tree", "system.network.nodes_per_leaf=8",
                    fmt::format("system.network.oversubscription={}", oversubscription)};
  };
  const Result narrow = run(thin_nodes + all_to_all, tree(4));
  CHECK(narrow.headline().step_time.value == near(8 * 8 * 1e9 / (8 * link / 4)));
  const LevelUse* spine = find_named(narrow.levels, "spine");
  REQUIRE(spine != nullptr);
  CHECK(spine->bytes.value == near(2 * 16 * 8 * 1e9));
  CHECK(spine->peak_utilisation == near(1));
  CHECK(step_s(thin_nodes + all_to_all, tree(1)) == near(15 * 1e9 / link));
  CHECK(step_s(thin_nodes + ring, tree(4)) == near(2 * 15.0 / 16 * 1e9 / link));
}

TEST_CASE("Dmodk picks the spine by the destination", "[system]") {
  const Settings dmodk{four_spines, "system.network.routing=dmodk"};
  CHECK(step_s(leaf_to_leaf, dmodk) == near(1e9 / link));
  const std::string to_one_spine = thin_nodes + flows(flow(0, 5) + flow(1, 9) + flow(2, 13));
  CHECK(bytes_on(run(to_one_spine, dmodk), "leaf0", "spine1") == near(3e9));
  CHECK(step_s(to_one_spine, dmodk) == near(3e9 / link));
  CHECK(step_s(to_one_spine, {four_spines}) == near(1e9 / link));
}

TEST_CASE("Hashed routes collide, as their seed decides", "[system]") {
  std::map<long, int> seeds_by_collisions;
  for (int seed = 0; seed < 40; ++seed) {
    const Settings ecmp{four_spines, "system.network.routing=ecmp", fmt::format("run.seed={}", seed)};
    const double on_one_spine = step_s(leaf_to_leaf, ecmp) / (1e9 / link);
    CHECK(on_one_spine == near(std::round(on_one_spine)));
    CHECK(step_s(leaf_to_leaf, ecmp) / (1e9 / link) == on_one_spine);
    ++seeds_by_collisions[std::lround(on_one_spine)];
  }
  // Four flows miss each other on four spines with a chance of 4! / 4^4, which is 9%.
  CHECK(seeds_by_collisions[1] < 12);
  CHECK(seeds_by_collisions[2] > 15);
  CHECK(seeds_by_collisions[3] > 0);
}

TEST_CASE("Traffic goes round dead spines and links, and is refused by name when none is left", "[system]") {
  for (const char* fault : {"{part: spine2, speed: 0}", "{link: [leaf1, spine2], speed: 0}"}) {
    CAPTURE(fault);
    const Result result = run(leaf_to_leaf, {four_spines, degrade(fault)});
    CHECK(result.total_time.value == near(4e9 / (3 * link)));
    CHECK(bytes_on(result, "leaf0", "spine2") == 0);
  }
  CHECK(step_s(leaf_to_leaf, {four_spines, degrade("{part: spine2, speed: 0.5}")}) == near(4e9 / 4 / (link / 2)));
  CHECK_THAT(input_error(leaf_to_leaf, {four_spines, degrade("{part: leaf1, speed: 0}")}), says("node4."));
  CHECK_THAT(input_error(leaf_to_leaf, {four_spines, degrade("{part: spine4, speed: 0}")}), says("spine4"));
}

TEST_CASE("A cut ring is crossed the long way round", "[system]") {
  CHECK(step_s(thin_nodes + flows(flow(0, 1)), {"system.network={topology: ring, link: {latency: 1 us}}",
                                                degrade("{link: [node0.nic, node1.nic], speed: 0}")}) == near(15 * us));
}

TEST_CASE("One slow link slows a whole ring, and a dead one stops it", "[system]") {
  CHECK(step_s(one_switch + ring, {degrade("{link: [gpu3, fabric], speed: 0.5}")}) == near(2 * 7.0 / 8 * 1e9 / 50e9));
  CHECK_THAT(input_error(one_switch + ring, {degrade("{link: [gpu3, fabric], speed: 0}")}), says("gpu3"));
  CHECK_THAT(input_error(one_switch + ring, {degrade("{part: gpu3, speed: 0}")}), says("gpu3 is dead"));
  CHECK_THAT(input_error(one_switch + ring, {degrade("{link: [gpu3, gpu4], speed: 0}")}), says("no link joins"));
}

TEST_CASE("Traffic for another rail first crosses its node", "[system]") {
  const std::string text = two_nodes + flows("{from: node0.gpu0, to: node1.gpu2, bytes: 1 GB}");
  for (const std::string topology : {"rail", "rail-only"}) {
    const Result result = run(text, {"system.network.topology=" + topology});
    CHECK(bytes_on(result, "node0.nvswitch", "node0.gpu2") == near(1e9));
    CHECK(bytes_on(result, "node0.gpu2", "node0.nic2") == near(1e9));
    CHECK(result.total_time.value == near(1e9 / link));
  }
  const Result direct = run(text, {"system.network.topology=rail", "system.network.relay=false"});
  CHECK(bytes_on(direct, "node0.gpu0", "node0.nic0") == near(1e9));
  CHECK_THAT(input_error(text, {"system.network.topology=rail-only", "system.network.relay=false"}), says("relay"));
}

TEST_CASE("A shared store limits all the nodes together, and each alone", "[system]") {
  const std::string text = workstation + ops("{op: save, to: pool, bytes: 10 GB}");
  const auto with_write = [&](const std::string& rate) {
    return run_job(text, {"system.nodes=4",
                          "system.shared_storage.pool={via: own, per_node: {write: 10 GB/s}, write: " + rate + "}"});
  };
  CHECK(exposed_s(with_write("20 GB/s"), Term::save) == near(4 * 10e9 / 20e9));
  CHECK(exposed_s(with_write("100 GB/s"), Term::save) == near(10e9 / 10e9));
}

TEST_CASE("A store on the network competes with collectives for the NICs", "[system]") {
  const std::string text = thin_nodes + ops("{op: save, to: pool, bytes: 5 GB, stream: io},"
                                            "{op: all_reduce, bytes: 1 GB, algorithm: ring}");
  const auto reduce_via = [&](const std::string& via) {
    return busy_s(run_job(text, {"system.nodes=2", "system.hosts.cpu={}", "system.links.pcie.between=[gpu, cpu]",
                                 "system.shared_storage.pool={write: 1 TB/s, via: " + via + "}"}),
                  Term::communication);
  };
  CHECK(reduce_via("own") == near(1e9 / link));
  CHECK(reduce_via("network") == near(1e9 / (link / 2)));
}

TEST_CASE("A placement takes part of a cluster, packed or scattered", "[system]") {
  const auto placed = [](const std::string& keys) {
    return run(thin_nodes + all_to_all, {four_spines, "system.network.spines=1", "workload.placement={" + keys + "}"});
  };
  CHECK(placed("nodes: 4-7").headline().ranks == 4);
  CHECK(placed("count: 4").headline().step_time.value == near(3 * 4e9 / link));
  CHECK(placed("nodes: '0,1,4,5'").headline().step_time.value == near(2 * 2 * 4e9 / link));
  CHECK(find_named(placed("count: 4").levels, "spine")->bytes.value == 0);
  CHECK(find_named(placed("count: 4, order: scattered").levels, "spine")->bytes.value > 0);
  CHECK(run_job(two_nodes + ring, {"workload.placement.devices_per_node=3"}).ranks == 2 * 3);
  CHECK_THAT(input_error([&] { placed("nodes: 10-16"); }), says("no node 16"));
}

TEST_CASE("Two jobs slow each other where they share a link", "[system]") {
  const std::string text = thin_nodes + R"(
workload:
  jobs:
    a: {placement: {nodes: [0, 4]}, ops: [{op: all_reduce, bytes: 1 GB, algorithm: ring}]}
    b: {placement: {nodes: [1, 5]}, ops: [{op: all_reduce, bytes: 3 GB, algorithm: ring}]}
)";
  const Result apart = run(text, {four_spines});
  CHECK(apart.jobs.at(0).step_time.value == near(1e9 / link));
  CHECK(apart.jobs.at(1).step_time.value == near(3e9 / link));
  // The short job goes on stepping until the long one is measured.
  const Result sharing = run(text, {four_spines, "system.network.spines=1"});
  CHECK(sharing.jobs.at(0).step_time.value == near(2 * 1e9 / link));
  CHECK(sharing.jobs.at(1).step_time.value == near(2 * 3e9 / link));
  CHECK_THAT(input_error(text, {"workload.jobs.b.placement.nodes=[4, 5]"}), says("another job") && says("node 4"));
}

TEST_CASE("Switches that reduce send one copy over each level, and need a path", "[system]") {
  const std::string text = thin_nodes + ops("{op: all_reduce, bytes: 10 GB, algorithm: in-switch}");
  const auto with = [](const std::string& setting) {
    return Settings{four_spines, "system.network.reduces=true", setting};
  };
  CHECK(step_s(text, with("system.network.spines=1")) == near(10e9 / link));
  CHECK(step_s(text, with("system.network.oversubscription=20")) == near(10e9 / (4 * link / 20)));
  CHECK(step_s(text, with("system.network.link.latency=1 s")) == near(4 + 10e9 / link));
  CHECK(step_s(text, with("system.network.routing=ecmp")) == near(10e9 / link));
  CHECK(bytes_on(run(text, with("system.network.routing=ecmp")), "spine0", "leaf1") == near(10e9));
  Settings cut = with("system.network.spines=1");
  cut.push_back(degrade("{part: spine0, speed: 0}"));
  CHECK_THAT(input_error(text, cut), says("no route"));
}

TEST_CASE("A dead NIC costs its share, and not half the speed", "[system]") {
  const std::string dead = degrade("{part: node1.nic3, speed: 0}");
  CHECK(step_s(thin_nodes + flows(flow(0, 1)), {"system.nics.nic.count=4", dead}) == near(1e9 / (3 * link)));
  CHECK(step_s(two_nodes + ring, {dead, "system.network.relay=true"}) == near(2 * 7 / 8.0 * 1e9 / (3 * link)));
}

TEST_CASE("Rings neither enter nor leave a node by a device that borrows a NIC", "[system]") {
  const Result result = run("system: {use: dgx-h100, nodes: 4}\n" + ring, {degrade("{part: node1.nic3, speed: 0}")});
  double most = 0;
  for (const auto& [ends, bytes] : link_bytes(result)) {
    if (ends.first.starts_with("node1.nic") && ends.second.starts_with("leaf")) most = std::max(most, bytes);
  }
  CHECK(most == near(2 * 31 / 32.0 * 1e9 / 7));
}

TEST_CASE("On a torus, a device whose NIC is dead relays through another", "[system]") {
  const std::string text = two_nodes + flows("{from: node0.gpu0, to: node1.gpu0, bytes: 1 GB}");
  Settings settings{"system.network={topology: torus, shape: [2], link: {bandwidth: 50 GB/s}}",
                    degrade("{part: node0.nic0, speed: 0}")};
  CHECK(step_s(text, settings) <= near(1e9 / link));
  settings.emplace_back("system.network.relay=false");
  CHECK_THAT(input_error(text, settings), says("no route"));
}

TEST_CASE("A level's mean use counts each spine of a bundle", "[system]") {
  const Result result = run(leaf_to_leaf, {four_spines, degrade("{part: spine0, speed: 0}")});
  // Of 16 links with two directions each, three lead up from one leaf and three down to another, all full.
  const LevelUse& spines = *find_named(result.levels, "spine");
  CHECK(spines.links == 32);
  CHECK(spines.mean_utilisation == near(6 / 32.0));
}

TEST_CASE("A flow cannot end at a switch of the network", "[system]") {
  CHECK_THAT(input_error(thin_nodes + flows("{from: leaf0, to: node1.gpu, bytes: 1 GB}"), {four_spines}),
             says("only 'degrade'"));
}

}  // namespace stepsim::test
