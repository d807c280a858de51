#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

Result run_flows(const std::string& csv) {
  const Folder folder;
  folder.write("flows.csv", csv);
  return simulate(load_scenario(folder.write("main.yaml", one_switch + "workload: {flows: flows.csv}")));
}

std::string refusal_of_flows(const std::string& csv) {
  return input_error([&] { run_flows(csv); });
}

}  // namespace

TEST_CASE("Flows read alike from what spreadsheets and people write", "[io]") {
  for (const char* csv :
       {"from,to,bytes,start_s\ngpu0,gpu1,1e9,0.5\n", "\uFEFFfrom,to,bytes,start_s\r\ngpu0,gpu1,1000000000,0.5\r\n\r\n",
        "Start_s, Bytes, To, From\n0.5, 1 GB, gpu1, gpu0",
        "# a comment\nfrom,to,bytes,start_s,\n\"gpu0\",\"gpu1\",\"1e9\",0.5,\n,,,\n",
        "from;to;bytes;start_s\ngpu0;gpu1;1e9;0,5\n", "from\tto\tbytes\tstart_s\ngpu0\tgpu1\t1e9\t0.5\n"}) {
    CAPTURE(csv);
    CHECK(run_flows(csv).total_time.value == near(0.5 + 1e9 / 100e9));
  }
}

TEST_CASE("A bad row of flows is refused at its line", "[io]") {
  const std::string start = "from,to,bytes,start_s\ngpu0,gpu1,1,0\n";
  for (const char* row : {"gpu0,gpu9,1,0", "gpu0,gpu1,many,0", "gpu0,gpu1,-1,0", "gpu0,gpu1,1,-1", "gpu0,gpu1,1,000,0",
                          "gpu0,gpu1", "\"gpu0,gpu1,1,0"}) {
    CAPTURE(row);
    CHECK_THAT(refusal_of_flows(start + row), says("flows.csv:3:"));
  }
  CHECK_THAT(refusal_of_flows("gpu0,gpu1,1,0"), says("header"));
}

}  // namespace stepsim::test
