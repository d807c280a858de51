#include "tests/support/random_scenario.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

void collect_values(Tree& tree, std::vector<Tree*>& values) {
  values.push_back(&tree);
  for (Tree& item : tree.items) collect_values(item, values);
  for (Tree::Entry& entry : tree.entries) collect_values(entry.value, values);
}

}  // namespace

TEST_CASE("A scenario with any one value spoiled runs, or is refused at a place", "[io][property]") {
  const int draws = seeds(1500);
  int refused = 0;
  for (int seed = 0; seed < draws; ++seed) {
    Random random(digest_of(std::string_view("spoiled"), seed));
    const RandomSystem system = random_system(random, true);
    const std::string workload =
        pick(random, {random_training, random_training, random_ops, random_inference})(random, system.devices());
    Tree tree = parse_yaml(fmt::format("system: {}\nworkload: {{{}}}", system.text, workload), {"sound.yaml", ""});
    std::vector<Tree*> values;
    collect_values(*tree.find(one_in(random, 2) ? "system" : "workload"), values);
    const std::string spoiled = pick<std::string>(
        random, {"null", "null", "null", "0", "1", "7", "-1", "0.5", "0 s", "gpu", "cpu", "true", "[]", "{}", "''"});
    *values[random.below(count_of(values))] = parse_yaml(spoiled, {"spoiled", ""});
    const std::string text = to_yaml(tree, true);
    INFO("seed " << seed << "\n" << text);
    try {
      const JobResult job = run_job(text);
      CHECK(std::isfinite(job.step_time.value + job.energy.value + job.memory.use.total().value));
    } catch (const InputError& refusal) {
      CHECK(refusal.placed());
      ++refused;
    }
  }
  CHECK(refused > draws / 4);
  CHECK(refused < draws);
}

}  // namespace stepsim::test
