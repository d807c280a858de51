#include "sim/workload/ops/op_list.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "sim/core/digest.hpp"
#include "sim/core/units.hpp"
#include "sim/workload/ops/op_kinds.hpp"
#include "sim/workload/ops/op_order.hpp"
#include "sim/workload/program_builder.hpp"

namespace stepsim {
namespace {

/// An `after` that names an entry which some of the waiting ranks do not run themselves.
struct Signal {
  int source;
  int waiter;
  Exchange exchange;
};

std::vector<int> in_order(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  return ranks;
}

class OpListBuilder {
 public:
  OpListBuilder(Job& job, const JobContext& context)
      : job_(job),
        ops_(job.spec->ops),
        context_(context),
        table_(job),
        all_ranks_(job.devices.size()),
        exchanges_(ops_.size()),
        awaited_(ops_.size()) {
    std::iota(all_ranks_.begin(), all_ranks_.end(), 0);
    for (int entry = 0; entry < count_of(ops_); ++entry) {
      definitions_.push_back(&definition_of(ops_[entry]));
      check_ranks(ops_[entry]);
      if (!ops_[entry].name.empty()) named_[ops_[entry].name].push_back(entry);
    }
    for (int entry = 0; entry < count_of(ops_); ++entry) {
      resolve_after(entry);
      if (definitions_[entry]->family == OpFamily::collective && !exchanges_[entry]) resolve_collective(entry);
    }
    std::vector<int> entries(ops_.size());
    std::iota(entries.begin(), entries.end(), 0);
    in_waiting_order(ops_, entries, [&](int entry) { return awaited_[entry]; });
  }

  /// Ranks that are named by the same entries share a program.
  void build() {
    double ops = 0;  // Each entry is in one program at least.
    for (const OpSpec& op : ops_) ops += 1.0 * op.repeat * (op.fused ? 1 : op.chain);
    table_.expect_ops(ops);
    std::vector<int> for_all;
    std::vector<std::vector<int>> own(job_.devices.size());
    for (int entry = 0; entry < count_of(ops_); ++entry) {
      if (!ops_[entry].ranks) {
        for_all.push_back(entry);
        continue;
      }
      for (const int rank : ranks_of(entry)) own[rank].push_back(entry);
    }
    std::map<std::vector<int>, int> programs;
    for (int rank = 0; rank < job_.ranks(); ++rank) {
      const auto [program, is_new] = programs.try_emplace(own[rank], count_of(programs));
      job_.program_of_rank.push_back(program->second);
      if (!is_new) continue;
      std::vector<int> entries;
      std::ranges::merge(for_all, own[rank], std::back_inserter(entries));
      build_program(entries, rank);
    }
  }

 private:
  [[nodiscard]] const std::vector<int>& ranks_of(int entry) const {
    const std::optional<IndexList>& ranks = ops_[entry].ranks;
    return ranks ? ranks->values : all_ranks_;
  }
  [[nodiscard]] const std::string& label_of(int entry) const {
    return ops_[entry].name.empty() ? ops_[entry].op : ops_[entry].name;
  }

  void check_ranks(const OpSpec& op) const {
    for (const auto& [key, list] : {std::pair("ranks", &op.ranks), std::pair("group", &op.group)}) {
      if (!*list || std::ranges::max((*list)->values) < job_.ranks()) continue;
      throw InputError(op.at(key), fmt::format("there is no rank {}; the job's run from 0 to {}",
                                               std::ranges::max((*list)->values), job_.ranks() - 1));
    }
  }

  int group_set_of(const std::vector<int>& ranks, int senders = 0) {
    Digest key;
    key.add(senders);
    if (&ranks != &all_ranks_ && ranks != all_ranks_) {
      for (const int rank : ranks) key.add(rank);
    }
    return table_.group_set(key.value(), [&] { return GroupSet{Axis::other, count_of(ranks), ranks}; });
  }

  void resolve_after(int entry) {
    for (const Reference& after : ops_[entry].after) {
      const auto found = named_.find(after.name);
      if (found == named_.end()) {
        std::vector<std::string> names;
        names.reserve(named_.size());
        for (const auto& named : named_) names.push_back(named.first);
        throw InputError(after.position,
                         fmt::format("no entry is called '{}'; {}", after.name, suggest(after.name, names)));
      }
      awaited_[entry].insert(awaited_[entry].end(), found->second.begin(), found->second.end());
      add_signals(found->second, entry);
    }
  }

  /// A rank that runs an entry of that name waits for its own. Any other waits for all who do.
  void add_signals(const std::vector<int>& sources, int waiter) {
    if (std::ranges::any_of(sources, [&](int source) { return !ops_[source].ranks; })) return;
    std::set<int> waiting(ranks_of(waiter).begin(), ranks_of(waiter).end());
    for (const int source : sources) {
      for (const int rank : ranks_of(source)) waiting.erase(rank);
    }
    if (waiting.empty()) return;
    for (const int source : sources) {
      std::vector<int> members = ranks_of(source);
      members.insert(members.end(), waiting.begin(), waiting.end());
      const std::string name = fmt::format("{} before {} (entry {})", label_of(source), label_of(waiter), waiter);
      const int senders = count_of(ranks_of(source));
      const Exchange exchange{.group_set = group_set_of(members, senders),
                              .call = {Collective::barrier},
                              .name = name,
                              .senders = senders,
                              .is_signal = true,
                              .position = ops_[waiter].at("after")};
      signals_of_[source].push_back(count_of(signals_));
      signals_of_[waiter].push_back(count_of(signals_));
      signals_.push_back({source, waiter, exchange});
    }
  }

  /// This entry, and the later ones that have its name on other ranks.
  [[nodiscard]] std::vector<int> parts_of_collective(int first) const {
    std::vector<int> parts{first};
    if (ops_[first].name.empty() || !ops_[first].ranks || ops_[first].op == "send") return parts;
    std::set<int> ranks(ranks_of(first).begin(), ranks_of(first).end());
    for (const int other : named_.at(ops_[first].name)) {
      const bool overlaps = std::ranges::any_of(ranks_of(other), [&](int rank) { return ranks.contains(rank); });
      if (other <= first || exchanges_[other] || overlaps || definitions_[other]->family != OpFamily::collective)
        continue;
      const auto shared_keys = [](const OpSpec& op) { return std::tie(op.op, op.bytes, op.algorithm); };
      if (shared_keys(ops_[other]) != shared_keys(ops_[first])) {
        throw InputError(ops_[other].at(),
                         fmt::format("the entries called '{}' are one collective, so their 'op', 'bytes' "
                                     "and 'algorithm' must agree; or rename one",
                                     ops_[first].name));
      }
      ranks.insert(ranks_of(other).begin(), ranks_of(other).end());
      parts.push_back(other);
    }
    return parts;
  }

  [[nodiscard]] CollectiveCall call_of(const OpSpec& op, Collective collective) const {
    const bool is_barrier = collective == Collective::barrier;
    return {collective, is_barrier ? Bytes(0) : op.bytes, op.algorithm.value_or(job_.spec->collectives.algorithm)};
  }

  void resolve_collective(int first) {
    const std::vector<int> parts = parts_of_collective(first);
    std::vector<int> together;
    if (parts.size() > 1) {
      for (const int part : parts) together.insert(together.end(), ranks_of(part).begin(), ranks_of(part).end());
    }
    const auto stated_group = [&](int part) -> const std::vector<int>& {
      const std::optional<IndexList>& group = ops_[part].group;
      if (group) return group->values;
      return parts.size() > 1 ? together : ranks_of(part);
    };
    for (const int part : parts) {
      const OpSpec& op = ops_[part];
      // The first entry gives the order of the ranks, where a later one lists them in another.
      const bool may_differ = part != first && (op.group || ops_[first].group);
      const bool is_reordered = may_differ && in_order(stated_group(part)) == in_order(stated_group(first));
      const std::vector<int>& group = stated_group(is_reordered ? first : part);
      if (op.group) check_inside_group(part, group);
      const CollectiveCall call = call_of(op, definitions_[part]->collective);
      exchanges_[part] =
          Exchange{.group_set = group_set_of(group), .call = call, .name = label_of(part), .position = op.at()};
    }
  }

  void check_inside_group(int entry, const std::vector<int>& group) const {
    const std::set<int> members(group.begin(), group.end());
    for (const int rank : ranks_of(entry)) {
      if (members.contains(rank)) continue;
      throw InputError(ops_[entry].at("group"),
                       fmt::format("rank {} runs this entry but is not in its 'group'; list the "
                                   "'ranks' that run it",
                                   rank));
    }
  }

  void build_program(const std::vector<int>& entries, int rank) {
    std::map<std::string_view, int> last_in_stream;
    std::unordered_map<int, int> before_in_stream;
    for (const int entry : entries) {
      int& last = last_in_stream.try_emplace(ops_[entry].stream, none).first->second;
      before_in_stream[entry] = std::exchange(last, entry);
    }
    const auto waits_of = [&](int entry) {
      std::vector<int> waits = awaited_[entry];
      waits.push_back(before_in_stream.at(entry));
      std::erase_if(waits, [&](int other) { return !before_in_stream.contains(other); });
      return waits;
    };
    ProgramBuilder builder(fmt::format("ops of rank {}", rank), table_, context_);
    std::unordered_map<int, OpId> last_op;
    for (const int entry : in_waiting_order(ops_, entries, waits_of)) {
      const StreamId stream = builder.stream(ops_[entry].stream);
      for (const int awaited : awaited_[entry])
        builder.wait(stream, last_op.contains(awaited) ? last_op[awaited] : none);
      receive_signals(builder, entry, rank);
      add_entry(builder, entry);
      last_op[entry] = builder.last(stream);
      send_signals(builder, entry);
    }
    builder.finish();
  }

  void receive_signals(ProgramBuilder& builder, int entry, int rank) {
    for (const int index : signals_of_[entry]) {
      const Signal& signal = signals_[index];
      const auto waiting = job_.group_sets[signal.exchange.group_set].group(0).subspan(signal.exchange.senders);
      if (signal.waiter != entry || !std::ranges::binary_search(waiting, rank)) continue;
      builder.add(builder.stream(ops_[entry].stream), builder.receive(signal.exchange));
    }
  }

  void send_signals(ProgramBuilder& builder, int entry) {
    for (const int index : signals_of_[entry]) {
      const Signal& signal = signals_[index];
      if (signal.source != entry) continue;
      builder.add_after(builder.stream(signal.exchange.name), builder.stream(ops_[entry].stream),
                        builder.exchange(signal.exchange));
    }
  }

  void add_entry(ProgramBuilder& builder, int entry) const {
    const OpSpec& spec = ops_[entry];
    const StreamId stream = builder.stream(spec.stream);
    const Op op = make_op(builder, entry);
    for (int count = spec.repeat * (spec.fused ? 1 : spec.chain); count > 0; --count) {
      if (definitions_[entry]->family == OpFamily::drain) builder.wait_for_all(stream);
      builder.add(stream, op);
    }
  }

  Op make_op(ProgramBuilder& builder, int entry) const {
    const OpSpec& spec = ops_[entry];
    const std::string& label = label_of(entry);
    const System& system = context_.system;
    const auto transfer = [&](Term term, const Place& from, const Place& to) {
      if (from == to) throw InputError(spec.at("to"), "'from' and 'to' are the same place");
      return builder.transfer(label, term, {from, to, spec.bytes, spec.requests, spec.pinned, spec.at()});
    };
    switch (definitions_[entry]->family) {
      case OpFamily::kernel:
        return builder.kernel(label, kernel_of(spec, *definitions_[entry]), spec.at());
      case OpFamily::host:
        return builder.host_work(label, kernel_of(spec, *definitions_[entry]), spec.at());
      case OpFamily::load:
        return transfer(Term::load, find_store(system, spec.from), {Place::host});
      case OpFamily::copy:
        return transfer(Term::transfer, find_place(system, spec.from), find_place(system, spec.to));
      case OpFamily::save:
        return transfer(Term::save, {Place::device}, find_store(system, spec.to));
      case OpFamily::collective:
        return builder.exchange(exchanges_[entry].value());
      case OpFamily::drain:
        break;
    }
    Op drain = builder.mark(label);
    drain.blocks_thread = true;
    return drain;
  }

  Job& job_;
  const std::vector<OpSpec>& ops_;
  const JobContext& context_;
  ExchangeTable table_;
  std::vector<int> all_ranks_;
  // By entry:
  std::vector<const OpDefinition*> definitions_;
  std::vector<std::optional<Exchange>> exchanges_;
  std::vector<std::vector<int>> awaited_;
  std::unordered_map<int, std::vector<int>> signals_of_;

  std::map<std::string, std::vector<int>> named_;
  std::vector<Signal> signals_;
};

}  // namespace

void build_op_list(Job& job, const JobContext& context) {
  OpListBuilder(job, context).build();
  job.steps = {context.run.warmup.value_or(0), context.run.steps.value_or(1)};
}

}  // namespace stepsim
