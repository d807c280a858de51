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

}  // namespace stepsim::test
