#include "sim/study/plan/plan.hpp"

#include "sim/study/plan/bounds.hpp"
#include "sim/workload/placement.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

std::string small_job(std::string_view framework, std::string_view model, std::string_view capacity) {
  return fmt::format(R"(
system: {{use: dgx-a100, nodes: 2, devices: {{gpu: {{memory: {{hbm: {{capacity: {}}}}}}}}}}}
workload:
  placement: {{devices_per_node: 2}}
  training:
    model: {{layers: 4, hidden: 2048, heads: 2, vocab: 8192, sequence: 2046{}}}
    framework: {}
    batch: {{global: 8}}
run: {{timeline: 0}}
)",
                     capacity, model, framework);
}

TEST_CASE("no bound is above the simulated time, and none on memory rules out what fits", "[study]") {
  Random random(7);
  int compared = 0;
  int ruled_out = 0;
  for (const char* framework : {"ideal", "pytorch", "torchtitan", "megatron-lm", "megatron-core"}) {
    const std::string text = small_job(framework, one_in(random, 2) ? "" : ", experts: {count: 2}", "4 GB");
    const std::string frozen = std::string_view(framework) == "pytorch" ? "0-1" : "null";
    const Scenario scenario = read(text, {"workload.training.frozen=" + frozen});
    const TrainingSpec& training = scenario.workload.training.value();
    const System system(scenario.system);
    Warnings warnings;
    const JobContext context{system, scenario.run, warnings};
    const std::vector<PartId> devices = Placer(context).offer(scenario.workload);
    IdlePrices prices(system, 0);
    const std::vector<Degrees> degrees = list_degrees(scenario.workload, count_of(devices));
    for (int draw = 0; draw < seeds(40); ++draw) {
      const std::vector<Choice> choices =
          list_choices(training, degrees[random.below(count_of(degrees))], count_of(devices));
      const Choice& choice = choices[random.below(count_of(choices))];
      Settings settings = choice.settings_for(scenario.workload);
      settings.insert(settings.end(), {"run.out_of_memory=warn", "workload.training.frozen=" + frozen});
      JobResult job;
      try {
        job = run_job(text, settings);
      } catch (const InputError&) {
        continue;
      }
      CAPTURE(framework, settings);
      WorkloadSpec spec = scenario.workload;
      Bounds bounds(spec, choice, devices, context, prices);
      const double simulated = job.step_time.value / 8 * (1 + 1e-7);
      CHECK(bounds.by_work(choice).value <= simulated);
      CHECK(bounds.by_schedule(choice).value <= simulated);
      CHECK(bounds.by_state(choice).value <= simulated);
      CHECK((bounds.may_fit(choice) || !job.fits));
      ruled_out += bounds.may_fit(choice) ? 0 : 1;
      ++compared;
    }
  }
  CHECK(compared > 60);
  CHECK(ruled_out > 0);
}

TEST_CASE("the bound of an ideal pipeline is its time", "[study]") {
  const std::string text = R"(
system: {devices: {gpu: {count: 4}}, switches: {hub: {}}, links: {wire: {between: [gpu, hub]}}}
workload:
  training:
    model: {layers: [{count: 4, forward: 1 ms, backward: 2 ms}]}
    batch: {global: 8, micro: 1}
    parallel: {pipeline: 4}
)";
  const Scenario scenario = read(text);
  const System system(scenario.system);
  Warnings warnings;
  const JobContext context{system, scenario.run, warnings};
  IdlePrices prices(system, 0);
  WorkloadSpec spec = scenario.workload;
  const Choice choice{{1, 4}};
  Bounds bounds(spec, choice, Placer(context).offer(spec), context, prices);
  CHECK(bounds.by_work(choice).value == near(3 * ms));
  CHECK(bounds.by_state(choice).value == near((8 + 4 - 1) * 3 * ms / 8));
}

}  // namespace
}  // namespace stepsim::test
