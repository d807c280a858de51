#include "sim/engine/engine.hpp"

#include <numeric>

#include "tests/engine/oracle.hpp"
#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// Round numbers make ties, and the others span `decades` orders of magnitude.
std::vector<double> random_capacities(Random& random, double decades) {
  std::vector<double> capacities(1 + random.below(10));
  const bool round = one_in(random, 2);
  for (double& capacity : capacities) {
    capacity = round ? 1 + random.below(3) : std::pow(10, decades * (random.uniform() - 0.5));
    if (one_in(random, 12)) capacity = unlimited;
  }
  return capacities;
}

Claim random_claim(Random& random, int resources) {
  std::vector<ResourceId> ids(resources);
  std::iota(ids.begin(), ids.end(), ResourceId(0));
  random.shuffle(ids);
  ids.resize(1 + random.below(std::min(4, resources)));
  Claim claim{.ceiling = pick(random, {1e7, 1e7, 1e7, 0.5, 3 * random.uniform()})};
  for (const ResourceId id : ids) claim.demands.push_back({id, pick(random, {1.0, 1.0, 2.0, 0.1 + random.uniform()})});
  return claim;
}

/// Empty if the solver agrees with the oracle and overdraws nothing.
std::string fault_in_rates(const FairShare& solver, const std::vector<double>& capacities,
                           const std::map<int, Claim>& present, const std::map<int, double>& reported) {
  std::vector<Claim> claims;
  std::vector<double> rates;
  for (const auto& [id, claim] : present) {
    claims.push_back(claim);
    rates.push_back(solver.rate(id));
    if (!reported.contains(id) || reported.at(id) != solver.rate(id)) return "a new rate was not reported";
  }
  const std::vector<double> fair = fair_rates(capacities, claims);
  for (int index = 0; index < count_of(fair); ++index) {
    if (std::abs(rates[index] - fair[index]) > 1e-7 * fair[index])
      return fmt::format("a rate is {} and should be {}", rates[index], fair[index]);
  }
  const std::vector<double> loads = loads_of(count_of(capacities), claims, rates);
  for (int resource = 0; resource < count_of(loads); ++resource) {
    if (loads[resource] > capacities[resource] * (1 + 1e-9)) return fmt::format("resource {} is overdrawn", resource);
  }
  return {};
}

/// An activity that owns its demands, with the oracle's account of its progress.
struct Planned {
  Claim claim;
  std::vector<Demand> holds;
  Precedence precedence = Precedence::first;
  double start = 0;
  double delay = 0;
  double work = 0;
  double finish = unlimited;
};

std::vector<Planned> random_plan(Random& random, const std::vector<double>& capacities) {
  std::vector<Planned> plan(2 + random.below(20));
  for (Planned& planned : plan) {
    planned.claim = random_claim(random, count_of(capacities));
    planned.precedence = one_in(random, 3) ? Precedence::leftover : Precedence::first;
    planned.start = pick(random, {0.0, 1.0, 0.125 * random.below(64)});
    planned.delay = pick(random, {0.0, 0.0, 0.5});
    planned.work = pick(random, {1.0, 2.0, 0.1 + 3 * random.uniform()});
    const ResourceId held(random.below(count_of(capacities)));
    if (planned.precedence == Precedence::first && capacities[held] < unlimited && one_in(random, 3))
      planned.holds.push_back({held, 0.3 * capacities[held]});
  }
  return plan;
}

/// Solves afresh for those of one precedence that are working, and takes what they use from `left`.
void share_out(const std::vector<Planned>& plan, Precedence precedence, double now, std::vector<double>& left,
               std::vector<double>& rates) {
  std::vector<int> working;
  std::vector<Claim> claims;
  for (int index = 0; index < count_of(plan); ++index) {
    const Planned& planned = plan[index];
    if (planned.precedence != precedence || planned.finish <= now || now < planned.start + planned.delay) continue;
    working.push_back(index);
    claims.push_back(planned.claim);
  }
  const std::vector<double> fair = fair_rates(left, claims);
  const std::vector<double> loads = loads_of(count_of(left), claims, fair);
  for (int index = 0; index < count_of(working); ++index) rates[working[index]] = fair[index];
  for (int resource = 0; resource < count_of(left); ++resource) left[resource] -= loads[resource];
}

std::vector<double> rates_at(double now, std::vector<double> left, const std::vector<Planned>& plan) {
  std::vector<double> rates(plan.size());
  share_out(plan, Precedence::first, now, left, rates);
  for (const Planned& planned : plan) {
    if (planned.start > now || planned.finish <= now) continue;
    for (const Demand& hold : planned.holds) left[hold.resource] -= hold.weight;
  }
  share_out(plan, Precedence::leftover, now, left, rates);
  return rates;
}

/// Steps from event to event, and ends each activity when the integral of its rate is its work.
std::vector<double> finishes_by_oracle(const std::vector<double>& capacities, std::vector<Planned> plan) {
  for (double now = 0; now < unlimited;) {
    const std::vector<double> rates = rates_at(now, capacities, plan);
    double next = unlimited;
    for (int index = 0; index < count_of(plan); ++index) {
      const Planned& planned = plan[index];
      if (rates[index] > 0) next = std::min(next, now + planned.work / rates[index]);
      for (const double event : {planned.start, planned.start + planned.delay}) {
        if (event > now) next = std::min(next, event);
      }
    }
    for (int index = 0; index < count_of(plan); ++index) {
      if (rates[index] == 0) continue;
      if (now + plan[index].work / rates[index] <= next + 1e-11) plan[index].finish = next;
      plan[index].work -= rates[index] * (next - now);
    }
    now = next;
  }
  std::vector<double> finishes(plan.size());
  std::ranges::transform(plan, finishes.begin(), &Planned::finish);
  return finishes;
}

std::vector<double> finishes_by_engine(const std::vector<double>& capacities, const std::vector<Planned>& plan) {
  enum Kind { timer, work };
  Engine engine(capacities);
  for (int index = 0; index < count_of(plan); ++index)
    engine.start({.delay = Time(Seconds(plan[index].start))}, {timer, index});
  std::vector<double> finishes(plan.size(), unlimited);
  for (auto ended = engine.advance(); !ended.empty(); ended = engine.advance()) {
    for (const Token& token : std::vector(ended.begin(), ended.end())) {
      const Planned& planned = plan[token.owner];
      if (token.kind == work) {
        finishes[token.owner] = engine.now().seconds().value;
        continue;
      }
      engine.start({Time(Seconds(planned.delay)), planned.work, planned.claim.ceiling, planned.claim.demands,
                    planned.holds, planned.precedence},
                   {work, token.owner});
    }
  }
  return finishes;
}

std::vector<int> owners_of(std::span<const Token> tokens) {
  std::vector<int> owners;
  for (const Token& token : tokens) owners.push_back(token.owner);
  return owners;
}

const std::vector<Demand> on_the_link{{ResourceId(0), 1}};

}  // namespace

static_assert(!std::is_constructible_v<ActivityId, ResourceId> && !std::is_convertible_v<int, ActivityId>);
static_assert(ActivityId() == none && sizeof(ActivityId) == sizeof(int));

TEST_CASE("The oracle gives the textbook's rates for a parking lot", "[engine]") {
  const Demand narrow{ResourceId(0)};
  const Demand wide{ResourceId(1)};
  const std::vector<Claim> claims{{{narrow, wide}}, {{narrow}}, {{wide}}, {{wide}, 1}};
  CHECK(fair_rates({4, 10}, claims) == std::vector<double>{2, 2, 10 - 2 - 1, 1});
}

TEST_CASE("The incremental solver agrees with a full one through arrivals, removals and new capacities",
          "[engine][property]") {
  for (int seed = 0; seed < seeds(200); ++seed) {
    Random random(digest_of(std::string_view("solver"), seed));
    std::vector<double> capacities = random_capacities(random, pick(random, {1.0, 10.0}));
    FairShare solver(capacities);
    std::map<int, Claim> present;
    std::map<int, double> reported;
    std::string fault;
    for (int instant = 0; instant < 40 && fault.empty(); ++instant) {
      for (int changes = pick(random, {1, 1, 5}); changes > 0; --changes) {
        const int id = random.below(24);
        reported.erase(id);
        if (present.contains(id)) {
          solver.remove(id);
          present.erase(id);
        } else {
          const Claim& claim = present[id] = random_claim(random, count_of(capacities));
          solver.add(id, claim.demands, claim.ceiling);
        }
      }
      if (one_in(random, 5)) {
        const ResourceId resource(random.below(count_of(capacities)));
        solver.set_capacity(resource, capacities[resource] *= pick(random, {0.5, 2.0}));
      }
      for (const int id : solver.solve()) reported[id] = solver.rate(id);
      fault = fault_in_rates(solver, capacities, present, reported);
    }
    CAPTURE(seed);
    CHECK_THAT(fault, is_empty());
  }
}

TEST_CASE("Each activity ends when fair rates have moved all its bytes", "[engine][property]") {
  for (int seed = 0; seed < seeds(300); ++seed) {
    Random random(digest_of(std::string_view("engine"), seed));
    const std::vector<double> capacities = random_capacities(random, 3);
    const std::vector<Planned> plan = random_plan(random, capacities);
    const std::vector<double> expected = finishes_by_oracle(capacities, plan);
    const std::vector<double> finishes = finishes_by_engine(capacities, plan);
    CAPTURE(seed);
    for (int index = 0; index < count_of(plan); ++index) CHECK(finishes[index] == near(expected[index]));
  }
}

TEST_CASE("A link that is never idle moves the sum of the bytes at its capacity", "[engine]") {
  Random random(1);
  Engine engine({25e9});
  double bytes = 0;
  for (int flow = 0; flow < 200; ++flow) {
    const double work = 1e6 + 1e9 * random.uniform();
    engine.start({.delay = Time(Seconds(flow * us)), .work = work, .demands = on_the_link}, {});
    bytes += work;
  }
  int ended = 0;
  while (const int count = count_of(engine.advance())) ended += count;
  CHECK(ended == 200);
  CHECK(engine.now().seconds().value == Approx(bytes / 25e9).epsilon(1e-9));
}

TEST_CASE("Activities that end together come back in the order of their starts", "[engine]") {
  Engine engine({2});
  const ActivityId cancelled = engine.start({.delay = Time(Seconds(9))}, {.owner = 9});
  engine.start({.work = 1, .demands = on_the_link}, {.owner = 0});
  engine.start({.delay = Time(Seconds(1))}, {.owner = 1});
  engine.cancel(cancelled);  // The next one takes its id, which must not decide the order.
  engine.start({.work = 1, .demands = on_the_link}, {.owner = 2});
  CHECK(owners_of(engine.advance()) == std::vector{0, 1, 2});
  CHECK(engine.now().ticks() == 1'000'000'000'000);
  CHECK(engine.advance().empty());
}

TEST_CASE("A cancelled activity leaves its share to the others", "[engine]") {
  Engine engine({10});
  const ActivityId kept = engine.start({.work = 20, .demands = on_the_link}, {.owner = 0});
  const ActivityId dropped = engine.start({.work = 100, .demands = on_the_link}, {.owner = 1});
  engine.start({.delay = Time(Seconds(1))}, {.owner = 2});
  CHECK(owners_of(engine.advance()) == std::vector{2});
  CHECK(engine.remainder(kept).work == near(20 - 10.0 / 2));
  engine.cancel(dropped);
  CHECK(owners_of(engine.advance()) == std::vector{0});
  CHECK(engine.now().seconds().value == near(1 + 15.0 / 10));
}

TEST_CASE("Work that would outlast the clock is an error", "[engine]") {
  Engine engine({1});
  engine.start({.work = 200 * 86400, .demands = on_the_link}, {});
  CHECK_THAT(input_error([&] { engine.advance(); }), says("106 days"));
}

}  // namespace stepsim::test
