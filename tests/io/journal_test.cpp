#include "sim/commands/journal.hpp"

#include "tests/support/support.hpp"

namespace stepsim::test {

TEST_CASE("A point's fingerprint changes with the trace that it reads", "[io]") {
  const Folder folder;
  const auto fingerprint_with = [&](std::string_view content) {
    Scenario scenario{.name = "job"};
    scenario.resolved_text = fmt::format("workload: {{trace: {{file: '{}'}}}}", folder.write("trace.json", content));
    return fingerprint_of(scenario, "");
  };
  CHECK(fingerprint_with("one") == fingerprint_with("one"));
  CHECK(fingerprint_with("one") != fingerprint_with("two"));
}

}  // namespace stepsim::test
