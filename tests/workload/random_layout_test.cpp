#include "tests/support/random_scenario.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// Empty if, for every rank and step, the terms add up to the step and the axes to the communication.
std::string fault_in_attribution(const JobResult& job) {
  for (const StepRecord& record : job.records) {
    for (const Attribution& attribution : record.classes) {
      Time sum;
      for (const Term term : every<Term>()) {
        if (attribution.exposed[term] < Time()) return fmt::format("term {} is negative", name_of(term));
        sum += attribution.exposed[term];
      }
      if (sum != record.duration)
        return fmt::format("{} ps of {} are attributed", sum.ticks(), record.duration.ticks());
      if (attribution.exposed[Term::compute] != attribution.busy[Term::compute]) return "some compute is hidden";
      Time on_axes;
      for (const Axis axis : every<Axis>()) on_axes += attribution.exposed_by_axis[axis];
      if (on_axes != attribution.exposed[Term::communication]) return "the axes do not add up to the communication";
    }
  }
  return {};
}

/// With `run.overlap: false`, nothing is hidden.
std::string fault_in_plain_sum(const JobResult& job) {
  using enum Term;
  for (const Term term : {load, host, transfer, communication, save}) {
    if (exposed_s(job, term) != near(busy_s(job, term))) {
      return fmt::format("term {} is exposed for {} s and busy for {} s", name_of(term), exposed_s(job, term),
                         busy_s(job, term));
    }
  }
  return {};
}

}  // namespace

TEST_CASE("Any layout runs with every instant attributed once, or is refused as bad input", "[workload][property]") {
  const int draws = seeds(400);
  int ran = 0;
  for (int seed = 0; seed < draws; ++seed) {
    Random random(digest_of(std::string_view("layouts"), seed));
    const RandomSystem system = random_system(random, false);
    const std::string workload = (one_in(random, 8) ? random_inference : random_training)(random, system.devices());
    const bool overlap = !one_in(random, 4);
    const std::string text =
        fmt::format("system: {}\nworkload: {{{}}}\nrun: {{overlap: {}}}", system.text, workload, overlap);
    INFO("seed " << seed << "\n" << text);
    try {
      const JobResult job = run_job(text);
      CHECK_THAT(fault_in_attribution(job), is_empty());
      if (!overlap) CHECK_THAT(fault_in_plain_sum(job), is_empty());
      CHECK(job.step_time.value > 0);
      ++ran;
    } catch (const InputError& refusal) {
      CHECK_THAT(refusal.what(), says("test.yaml:"));
    } catch (const CannotRun& deadlock) {
      FAIL_CHECK(deadlock.what());
    }
  }
  CHECK(ran > draws * 2 / 3);
}

}  // namespace stepsim::test
