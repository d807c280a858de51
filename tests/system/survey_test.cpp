#include "sim/system/survey.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

Survey survey_of(const std::string& system, const Settings& settings = {}) {
  return survey(System(read(system + ops("{op: barrier}"), settings).system));
}

}  // namespace

TEST_CASE("Each topology of sixteen nodes has its textbook figures", "[system]") {
  struct Figures {
    std::string network;
    int switches;
    int cables;
    int diameter;
    int links_in_bisection;
  };
  for (const Figures& expected : std::vector<Figures>{
           {"topology: switch", 1, 16, 2, 8},
           {"topology: fat-tree, nodes_per_leaf: 4", 4 + 4, 16 + 16, 4, 8},
           {"topology: fat-tree, nodes_per_leaf: 4, oversubscription: 2", 4 + 2, 16 + 8, 4, 4},
           {"topology: fat-tree, nodes_per_leaf: 2, leaves_per_pod: 2", 8 + 8 + 4, 3 * 16, 6, 8},  // With k = 4.
           {"topology: ring", 0, 16, 8, 2},
           {"topology: mesh, shape: [4, 4]", 0, 2 * 4 * 3, 3 + 3, 4},
           {"topology: torus, shape: [4, 4]", 0, 2 * 16, 2 + 2, 2 * 4},
           {"topology: torus, shape: [16]", 0, 16, 8, 2},
           {"topology: full-mesh", 0, 16 * 15 / 2, 1, 8 * 8},
           {"topology: dragonfly, routers_per_group: 4, global_links: 1", 16, 16 + 4 * 6 + 6, 5, 2 * 2}}) {
    CAPTURE(expected.network);
    const Survey found =
        survey_of(thin_nodes, {"system.network={link: {bandwidth: 50 GB/s}, " + expected.network + "}"});
    CHECK(found.switches == expected.switches);
    CHECK(found.cables == expected.cables);
    CHECK(found.diameter.value_or(0) == expected.diameter);
    CHECK(found.bisection.value_or(ByteRate()).value == near(expected.links_in_bisection * 50e9));
  }
}

TEST_CASE("Rails have one switch each, and NICs are shared among devices", "[system]") {
  const Survey rails = survey_of(two_nodes, {"system.network.topology=rail-only", "system.nics.nic.count=2"});
  CHECK(rails.devices == 8);
  CHECK(rails.switches == 2);
  CHECK(rails.network_per_device.value_or(ByteRate()).value == near(2 * 50e9 / 4));
}

TEST_CASE("One node is surveyed between its devices", "[system]") {
  const Survey node = survey_of(one_switch);
  CHECK(node.diameter.value_or(0) == 2);
  CHECK(node.bisection.value_or(ByteRate()).value == near(4 * 100e9));
}

TEST_CASE("Prices and power add up over parts, cables and ports", "[system]") {
  const Bill bill =
      survey_of(two_nodes, {"system.devices.gpu.price=30000", "system.devices.gpu.power={idle: 100 W, busy: 700 W}",
                            "system.nics.nic.power=20W", "system.network.link.price=100",
                            "system.network.port={price: 500, power: 10 W}"})
          .bill;
  CHECK(bill.price.value == near(8 * (30000 + 100 + 500)));
  CHECK(bill.idle.value == near(8 * (100 + 20 + 10)));
  CHECK(bill.busy.value == near(8 * (700 + 20 + 10)));
}

}  // namespace stepsim::test
