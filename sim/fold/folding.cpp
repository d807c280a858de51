#include "sim/fold/folding.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace stepsim {
namespace {

/// Has the users routed and sorted into classes, and describes each class.
class FoldingBuilder {
 public:
  FoldingBuilder(const System& system, std::span<const Job> jobs, int seed)
      : jobs_(jobs), router_(system, seed), periods_(system, seed), ports_(router_) {}

  Folding fold(const WorkloadSpec& workload, const RunSpec& run, const RunControl& control) && {
    users_ = route_users(jobs_, workload, run, router_, periods_, ports_, control);
    // Jitter gives every rank its own times.
    const bool folds = run.fold && (!run.jitter.any() || users_.in_lock_step);
    result_.quotient = find_quotient(users_.usage, periods_.capacities(), folds, control);
    result_.period_starts = periods_.starts();
    result_.in_lock_step = users_.in_lock_step;
    result_.flows = std::move(users_.flows);
    describe_classes();
    find_contending_jobs();
    result_.usage = std::move(users_.usage);
    return std::move(result_);
  }

 private:
  void describe_classes() {
    const Partition& partition = result_.quotient.users;
    result_.class_of_rank = users_.user_of_rank;
    for (std::vector<int>& of_job : result_.class_of_rank) {
      for (int& user : of_job) user = partition.class_of[user];
    }
    for (int user_class = 0; user_class < partition.classes(); ++user_class) {
      const int user = partition.first[user_class];
      if (user < users_.first_group()) {
        describe_ranks(user_class);
      } else if (user < users_.first_flow()) {
        describe_groups(user_class);
      } else {
        result_.flows[user - users_.first_flow()].pattern = result_.quotient.first_pattern[user_class];
        result_.pattern_names.resize(result_.pattern_names.size() + periods_.count(), "flows");
      }
      const int stride = user < users_.first_group() ? 0 : users_.usage.users[user].patterns() / periods_.count();
      result_.pattern_strides.resize(result_.pattern_names.size(), stride);
    }
  }

  void find_contending_jobs() {
    const Quotient& quotient = result_.quotient;
    const int flows = count_of(jobs_);
    result_.contends.resize(flows + 1);
    job_of_pattern_.resize(quotient.patterns.size(), flows);
    std::vector<int> first_user(quotient.capacities.front().size(), none);
    for (int pattern = 0; pattern < quotient.patterns.size(); ++pattern) {
      const int job = job_of_pattern_[pattern];
      for (const Demand& demand : quotient.patterns[pattern]) {
        int& first = first_user[demand.resource];
        if (first == none) first = job;
        if (first != job) result_.contends[first] = result_.contends[job] = true;
      }
    }
    result_.contends.pop_back();
  }

  void name_pattern(int job, const std::string& name) {
    job_of_pattern_.push_back(job);
    const std::string& owner = jobs_[job].spec->name;
    result_.pattern_names.push_back(owner.empty() ? name : fmt::format("{} of {}", name, owner));
  }

  void describe_ranks(int user_class) {
    const int user = result_.quotient.users.first[user_class];
    const auto [job, rank, size] = users_.unit_origins[user];
    const PartId device = jobs_[job].devices[rank];
    const std::shared_ptr<const Ports>& ports = ports_.of(jobs_[job].program_of(rank), device);
    result_.ranks.push_back({job, rank, size * result_.quotient.users.sizes[user_class], &jobs_[job].program_of(rank),
                             device, router_.host_of(device), ports, route_rank(*ports, device, router_).reach,
                             result_.quotient.first_pattern[user_class]});
    result_.ranks.back().speeds = periods_.speeds(device, router_.host_of(device));
    result_.ranks.back().number = rank;
    for (const Job& earlier : jobs_.first(job)) result_.ranks.back().number += earlier.ranks();
    if (result_.in_lock_step) result_.ranks.back().unit = users_.units[user];
    for (const OpNames& op_names : ports->op_names) name_pattern(job, op_names.in_words());
  }

  void name_patterns(int job, const GroupSet& group_set, const GroupLayout& layout, int patterns) {
    std::vector<OpNames> of_pattern(patterns / periods_.count());
    for (int place = 0; place < count_of(group_set.exchanges); ++place) {
      const auto add = [&](int pattern) {
        if (pattern != none) of_pattern[pattern].add(jobs_[job].exchanges[group_set.exchanges[place]].name);
      };
      add(layout.exchanges[place].hold);
      std::ranges::for_each(layout.exchanges[place].patterns, add);
    }
    for (int pattern = 0; pattern < patterns; ++pattern) {
      const OpNames& op_names = of_pattern[pattern % count_of(of_pattern)];
      name_pattern(job, group_set.axis == Axis::other ? op_names.in_words()
                                                      : fmt::format("{}-parallel traffic", name_of(group_set.axis)));
    }
  }

  void describe_groups(int user_class) {
    const int user = result_.quotient.users.first[user_class];
    const auto [job, index, group] = users_.group_origins[user - users_.first_group()];
    const GroupSet& group_set = jobs_[job].group_sets[index];
    GroupClass described{job, index, result_.quotient.users.sizes[user_class],
                         users_.layouts.at(users_.layout_of_group[user - users_.first_group()]),
                         result_.quotient.first_pattern[user_class]};
    described.example = group;
    const int senders = senders_of(jobs_[job], group_set);
    for (int member = 0; member < group_set.group_size; ++member) {
      const int rank_class = result_.class_of_rank[job][group_set.group(group)[member]];
      std::vector<int>& joined = result_.ranks[rank_class].groups_by_set[index];
      if (is_among(count_of(result_.groups), joined)) continue;
      joined.push_back(count_of(result_.groups));
      described.members.push_back(rank_class);
      if (member < senders) ++described.quorum;
    }
    name_patterns(job, group_set, *described.layout, users_.usage.users[user].patterns());
    result_.groups.push_back(std::move(described));
  }

  std::span<const Job> jobs_;
  Router router_;
  Periods periods_;
  SharedPorts ports_;
  RoutedUsers users_;
  Folding result_;
  std::vector<int> job_of_pattern_;
};

}  // namespace

Group example_of(const GroupClass& groups, const Job& job) {
  return Group(job.devices_of(job.group_sets[groups.group_set].group(groups.example)));
}

Folding fold(const System& system, std::span<const Job> jobs, const WorkloadSpec& workload, const RunSpec& run,
             const RunControl& control) {
  check_library(system.spec().library);
  return FoldingBuilder(system, jobs, run.seed).fold(workload, run, control);
}

}  // namespace stepsim
