#include "sim/fold/users.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/core/digest.hpp"
#include "sim/fold/orbits.hpp"

namespace stepsim {
namespace {

enum class UserKind : std::uint8_t { rank, group, flow };

class UserRouter {
 public:
  UserRouter(std::span<const Job> jobs, const RunSpec& run, Router& router, Periods& periods, SharedPorts& ports,
             const RunControl& control)
      : system_(router.system()),
        jobs_(jobs),
        run_(run),
        control_(control),
        router_(router),
        periods_(periods),
        ports_(ports),
        rings_(router),
        // An added algorithm may go by anything.
        orbits_(system_, run.fold && periods.count() == 1 && system_.spec().library.added.empty()) {}

  RoutedUsers route(const WorkloadSpec& workload) && {
    result_.in_lock_step = moves_in_lock_step(jobs_, system_, run_);
    for (int job = 0; job < count_of(jobs_); ++job) result_.in_lock_step ? add_units(job) : add_ranks(job);
    add_groups();
    add_flows(workload);
    return std::move(result_);
  }

 private:
  /// Returns the rank's signature and patterns.
  std::pair<std::uint64_t, Patterns> route_one_rank(int job, int rank) {
    const PartId device = jobs_[job].devices[rank];
    const PartId host = router_.host_of(device);
    if (system_.speed(host) == 0) {
      throw InputError(
          system_.spec().at("degrade"),
          fmt::format("{} is dead, and the job needs it; leave its node out with 'placement'", system_.name(host)));
    }
    RankLayout layout = route_rank(*ports_.of(jobs_[job].program_of(rank), device), device, router_);
    Digest signature;
    signature.add(UserKind::rank, job, jobs_[job].program_of_rank[rank], system_.speed(device), system_.speed(host),
                  std::string_view(system_.part(device).spec->name));
    signature.add(jobs_[job].expert_load(rank));
    if (host.part != none) signature.add(std::string_view(system_.part(host).spec->name));
    for (const PortReach& reach : layout.reach) signature.add(reach.latency, reach.rate);
    for (const Speeds& speeds : periods_.speeds(device, host)) signature.add(speeds.device, speeds.host);
    return {signature.value(), std::move(layout.patterns)};
  }

  void remember_orbit(std::uint64_t signature, int user) {
    orbits_.remember({signature, result_.usage.users[user].footprint}, result_.usage.users[user].resources());
  }

  void add_ranks(int job) {
    std::vector<int>& users = result_.user_of_rank.emplace_back();
    for (int rank = 0; rank < jobs_[job].ranks(); ++rank) {
      if (rank % 4096 == 0) control_.progress("routing", 0);
      result_.unit_origins.push_back({job, rank});
      const std::uint64_t work =
          digest_of(UserKind::rank, job, jobs_[job].program_of_rank[rank], jobs_[job].expert_load(rank));
      if (const Orbits::Routed* known = orbits_.find({&jobs_[job].devices[rank], 1}, work)) {
        users.push_back(result_.usage.add_user(known->signature, *known->footprint, orbits_.resources()));
        continue;
      }
      const auto [signature, patterns] = route_one_rank(job, rank);
      remember_orbit(signature, users.emplace_back(result_.usage.add_user(signature, patterns)));
    }
  }

  /// A unit asks for all that its ranks do, so it goes at the pace of the slowest.
  void add_units(int job) {
    std::vector<std::uint64_t> signatures;
    std::vector<Patterns> patterns;
    for (int rank = 0; rank < jobs_[job].ranks(); ++rank)
      std::tie(signatures.emplace_back(), patterns.emplace_back()) = route_one_rank(job, rank);
    std::vector<int>& users = result_.user_of_rank.emplace_back(jobs_[job].ranks());
    Loads loads(system_.capacities().size());
    for (Unit& unit : tensor_units(jobs_[job], signatures)) {
      Patterns together;
      for (int pattern = 0; pattern < count_of(patterns[unit.front()]); ++pattern) {
        for (const int rank : unit) {
          for (const auto& [resource, weight] : patterns[rank][pattern]) loads.add(resource, weight);
        }
        together.push_back(loads.take());
      }
      const int own_times = run_.jitter.any() ? unit.front() : none;
      const int user = result_.usage.add_user(digest_of(signatures[unit.front()], unit.size(), own_times), together);
      for (const int rank : unit) users[rank] = user;
      result_.unit_origins.push_back({job, unit.front(), count_of(unit)});
      result_.units.push_back(std::move(unit));
    }
  }

  void add_groups() {
    for (int job = 0; job < count_of(jobs_); ++job) {
      for (int index = 0; index < count_of(jobs_[job].group_sets); ++index) {
        const GroupSet& group_set = jobs_[job].group_sets[index];
        const std::uint64_t work = digest_of(UserKind::group, digest_of_calls(jobs_[job], group_set));
        for (int group = 0; group < group_set.groups(); ++group) {
          result_.group_origins.push_back({job, index, group});
          if (!router_.adapts_to_load()) add_lone_group(result_.group_origins.back(), work);
        }
      }
    }
    if (router_.adapts_to_load()) route_groups(result_.group_origins);
  }

  /// Its routes do not depend on those of others, so that it can take them from its orbit.
  void add_lone_group(const GroupOrigin& origin, std::uint64_t work) {
    const std::vector<PartId> members = jobs_[origin.job].devices_of(set_of(origin).group(origin.group));
    if (const Orbits::Routed* known = orbits_.find(members, work)) {
      const std::uint64_t signature = signature_of(origin, result_.layout_of_group.emplace_back(known->signature));
      return add_members(origin, result_.usage.add_user(signature, *known->footprint, orbits_.resources()));
    }
    route_groups({&origin, 1});
    remember_orbit(result_.layout_of_group.back(), count_of(result_.usage.users) - 1);
  }

  void route_groups(std::span<const GroupOrigin> groups) {
    std::vector<GroupLayout> layouts;
    std::vector<std::vector<Traffic>> traffic;
    for (const auto& [job, index, group] : groups) {
      control_.progress("routing", 1.0 * index / count_of(jobs_[job].group_sets));
      layouts.push_back(route_group(jobs_[job], jobs_[job].group_sets[index], group, router_, rings_));
      traffic.push_back(std::exchange(layouts.back().patterns, {}));
    }
    const std::vector<Batch> batches = groups.size() > 1 ? concurrent_groups(jobs_, groups) : std::vector<Batch>();
    const std::vector<Patterns> patterns = periods_.route(std::move(traffic), batches, {}, router_);
    for (int place = 0; place < count_of(groups); ++place) {
      const std::uint64_t signature =
          signature_of(groups[place], result_.layout_of_group.emplace_back(layouts[place].signature));
      std::shared_ptr<const GroupLayout>& kept = result_.layouts[layouts[place].signature];
      if (!kept) kept = std::make_shared<const GroupLayout>(std::move(layouts[place]));
      add_members(groups[place], result_.usage.add_user(signature, patterns[place]));
    }
  }

  [[nodiscard]] const GroupSet& set_of(const GroupOrigin& origin) const {
    return jobs_[origin.job].group_sets[origin.group_set];
  }

  static std::uint64_t signature_of(const GroupOrigin& origin, std::uint64_t of_layout) {
    return digest_of(UserKind::group, origin.job, origin.group_set, of_layout);
  }

  void add_members(const GroupOrigin& origin, int user) {
    const GroupSet& group_set = set_of(origin);
    const int senders = senders_of(jobs_[origin.job], group_set);
    for (int member = 0; member < group_set.group_size; ++member) {
      result_.usage.memberships.push_back(
          {result_.user_of_rank[origin.job][group_set.group(origin.group)[member]], user, member >= senders});
    }
  }

  void add_flows(const WorkloadSpec& workload) {
    std::vector<Traffic> traffic;
    for (const JobSpec* job : workload.all()) {
      for (const FlowSpec& flow : job->flows) traffic.push_back(route_flow(flow));
    }
    std::vector<FlowSpan> spans;
    std::vector<double> amounts;
    std::vector<std::vector<Traffic>> users;
    for (int flow = 0; flow < count_of(traffic); ++flow) {
      const FlowSpec& spec = *result_.flows[flow].spec;
      spans.push_back({spec.start, spec.start + spec.bytes / system_.idle_rate(traffic[flow].demands)});
      amounts.push_back(spec.bytes.value);
      users.emplace_back().push_back(std::move(traffic[flow]));
    }
    const std::vector<Patterns> patterns = periods_.route(std::move(users), overlapping_flows(spans), amounts, router_);
    for (int flow = 0; flow < count_of(patterns); ++flow)
      result_.usage.add_user(digest_of(UserKind::flow, flow), patterns[flow]);
  }

  Traffic route_flow(const FlowSpec& spec) {
    const Flow flow{system_.find_part(spec.from), system_.find_part(spec.to)};
    if (flow.from == flow.to) throw InputError(spec.to.position, "a flow needs two different parts");
    BackgroundFlow loose{&spec, blaming(spec.from.position, [&] { return router_.route({&flow, 1}).front(); })};
    for (const PartId end : {flow.from, flow.to}) {
      if (const StoreSpec* store = system_.store(end)) {
        loose.latency += store->latency;
        loose.ceiling = std::min(loose.ceiling, store->per_stream * system_.speed(end));
      }
    }
    Traffic traffic = router_.take_traffic();
    loose.ceiling = std::min(loose.ceiling, traffic.limit);
    result_.flows.push_back(loose);
    return traffic;
  }

  const System& system_;
  std::span<const Job> jobs_;
  const RunSpec& run_;
  const RunControl& control_;
  Router& router_;
  Periods& periods_;
  SharedPorts& ports_;
  RingBuilder rings_;
  Orbits orbits_;
  RoutedUsers result_;
};

}  // namespace

int senders_of(const Job& job, const GroupSet& group_set) {
  for (const int exchange : group_set.exchanges) {
    if (const int senders = job.exchanges[exchange].senders; senders > 0) return senders;
  }
  return group_set.group_size;
}

RoutedUsers route_users(std::span<const Job> jobs, const WorkloadSpec& workload, const RunSpec& run, Router& router,
                        Periods& periods, SharedPorts& ports, const RunControl& control) {
  return UserRouter(jobs, run, router, periods, ports, control).route(workload);
}

}  // namespace stepsim
