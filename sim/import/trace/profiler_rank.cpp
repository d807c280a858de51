#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

#include "sim/import/trace/dependencies.hpp"
#include "sim/import/trace/launched_work.hpp"
#include "sim/import/trace/numbering.hpp"
#include "sim/import/trace/profiler_trace.hpp"
#include "sim/import/trace/trace_names.hpp"

namespace stepsim {
namespace {

// Shares of a step's time in the loader. Less is only the cost of taking batches over from the workers.
constexpr double starved_share = 0.05;  ///< For all batches together.
constexpr double awaited_share = 0.02;  ///< For one of them.

/// Puts the steps in order, and counts all instants from the first one's begin. Without marks, the trace is one step.
void settle_steps(ProfilerEvents& events) {
  std::vector<StepMark>& steps = events.steps;
  std::ranges::stable_sort(steps, {}, &StepMark::begin);
  const auto is_repeat = [](const StepMark& a, const StepMark& b) { return a.number == b.number || b.end <= a.end; };
  steps.erase(std::unique(steps.begin(), steps.end(), is_repeat), steps.end());
  if (steps.empty()) {
    const auto first_call = std::ranges::min_element(events.calls, {}, &RuntimeCall::begin);
    steps.push_back({events.extent, 0, first_call == events.calls.end() ? 0 : first_call->thread});
    ++events.doubts["traces with no ProfilerStep marks (the profiler's step() writes them), which count as one step"];
  }
  const double origin = steps.front().begin;
  const auto shift = [&](auto& periods) {
    for (Period& period : periods) period = {period.begin - origin, period.end - origin};
  };
  shift(steps);
  shift(events.device_events);
  shift(events.calls);
  shift(events.operators);
  shift(events.batches);
}

Loading loading_of(const ProfilerEvents& events) {
  double lead_of_workers = 0;
  for (const LoaderSpan& batch : events.batches)
    lead_of_workers += batch.loading == Loading::by_workers ? batch.length() : -batch.length();
  if (events.batches.empty()) return Loading::none;
  return lead_of_workers > 0 ? Loading::by_workers : Loading::in_process;
}

/// Writes the launches and the host's stops as one list of ops. Whatever time the dependencies do not explain goes to
/// the host between two ops, or to a gap in a stream.
class ProfiledRankWriter {
 public:
  ProfiledRankWriter(const Launches& launches, ProfiledRank& profiled) : launches_(launches), profiled_(profiled) {
    for (const std::string& name : events_.names) {
      rank_.names.push_back(shown_name(name));
      kernel_of_name_.push_back(kernel_by_name(name));
    }
    for (const std::string& stream : events_.streams) rank_.streams.push_back(shown_name(stream));
    for (const StepMark& step : events_.steps) rank_.step_times.push_back(from_microseconds(step.length()));
    rank_.streams.emplace_back("host");
  }

  void write() {
    const std::vector<double> issues = issue_instants();
    int next = 0;
    for (const HostStop& stop : stops_) {
      for (; next < stop.launches_before; ++next) add_launch(next, issues[next]);
      add_stop(stop);
    }
    name_early_collectives();
    // A loader on a thread of its own, or outside the steps, is not replayed.
    if (std::ranges::count(stops_, TracedKind::batch, &HostStop::kind) == 0) profiled_.job.loading = Loading::none;
    for (const TracedOp& op : rank_.ops) {
      if (op.kind == TracedKind::unknown_collective)
        ++profiled_.doubts["collectives with no recorded size or group, which keep their traced times on any network"];
    }
  }

 private:
  /// Those that were queued before the recording began have no notes. They ended the steps before, which were like the
  /// first, so they are its collectives, counted backwards.
  void name_early_collectives() {
    std::vector<std::vector<const TracedOp*>> of_first_step(launches_.streams());
    for (const TracedOp& op : rank_.ops) {
      if (op.step == 0 && (op.kind == TracedKind::collective || op.kind == TracedKind::unknown_collective))
        of_first_step[op.stream].push_back(&op);
    }
    std::vector<std::size_t> passed(launches_.streams());
    for (TracedOp& op : std::views::reverse(rank_.ops)) {
      if (op.step != none || op.kind != TracedKind::unknown_collective || of_first_step[op.stream].empty()) continue;
      const std::vector<const TracedOp*>& period = of_first_step[op.stream];
      const TracedOp& like = *period[period.size() - 1 - passed[op.stream]++ % period.size()];
      if (like.name != op.name || like.kind != TracedKind::collective) continue;
      op.kind = like.kind;
      op.item = like.item;
      ++profiled_.doubts["collectives that were queued before the trace began, which are taken to be like later ones"];
    }
  }

  /// The usual idle time between two kernels that were both queued.
  [[nodiscard]] double usual_gap() const {
    std::vector<double> gaps;
    std::vector<double> free_from(launches_.streams());
    for (int index = 0; index < launches_.size(); ++index) {
      const Launch& launch = launches_[index];
      const double free = std::exchange(free_from[launch.stream], launch.end);
      if (launch.call != nullptr && launch.call->end < free) gaps.push_back(launch.begin - free);
    }
    return gaps.empty() ? 0 : median_of(std::move(gaps));
  }

  /// When each launch reached the device. That is a little after its call, and the delay must not become a gap in the
  /// stream, since it is hidden once the device has work queued.
  [[nodiscard]] std::vector<double> issue_instants() const {
    constexpr double longest_delay = 20;
    const double gap = usual_gap();
    std::vector<double> issues(launches_.size() + 1, unlimited);
    for (const HostStop& stop : stops_) {
      if (stop.launches_before > 0)
        issues[stop.launches_before - 1] = std::min(issues[stop.launches_before - 1], stop.begin);
    }
    for (int index = launches_.size() - 1; index >= 0; --index) {
      const Launch& launch = launches_[index];
      const double latest = launch.call != nullptr ? launch.call->end + longest_delay : launch.called;
      issues[index] = std::max(launch.called, std::min({issues[index], issues[index + 1], latest, launch.begin - gap}));
    }
    return issues;
  }

  Seconds work_until(double instant) {
    const double before = std::exchange(host_clock_, std::max(host_clock_, instant));
    return from_microseconds(host_clock_ - before);
  }

  /// Returns when the last of the awaited launches ended.
  double add(const TracedOp& op, const std::vector<int>& awaited) {
    double ended = 0;
    for (const int launch : awaited) {
      rank_.waits.push_back(op_of_launch_[launch]);
      ended = std::max(ended, launches_[launch].end);
    }
    rank_.first_wait.push_back(count_of(rank_.waits));
    rank_.ops.push_back(op);
    return ended;
  }

  void add_launch(int index, double issue) {
    const Launch& launch = launches_[index];
    TracedOp op{.kind = launch.kind,
                .pinned = !launch.is_pageable,
                .name = launch.name,
                .stream = launch.stream,
                .step = launch.step,
                .host_time = work_until(issue),
                .duration = from_microseconds(launch.length()),
                .bytes = launch.bytes};
    if (launch.kind == TracedKind::kernel || launch.kind == TracedKind::device_copy) op.item = kernel_of(launch);
    if (launch.kind == TracedKind::collective) describe_collective(launch, op);
    op_of_launch_.push_back(count_of(rank_.ops));
    const double ready = std::max({add(op, waits_[index]), host_clock_, free_from_[launch.stream]});
    rank_.ops.back().gap = from_microseconds(std::max(0.0, launch.begin - ready));
    free_from_[launch.stream] = launch.end;
  }

  /// Calls with no shape are one kernel if their times are within a factor of two.
  int kernel_of(const Launch& launch) {
    TracedKernel kernel = launch.kind == TracedKind::kernel ? kernel_of_name_[launch.name] : TracedKernel();
    add_shape(kernel, launch, launches_);
    const int octave = kernel.gemm || kernel.attention ? 0 : std::ilogb(launch.length() + 1);
    const auto [entry, is_new] = kernels_.try_emplace(
        {launch.name, octave, kernel.dtype, kernel.gemm, kernel.attention}, count_of(rank_.kernels));
    if (is_new) {
      kernel.name = launch.name;
      kernel.time = from_microseconds(std::max(launch.length(), 1e-3));
      rank_.kernels.push_back(kernel);
    }
    return entry->second;
  }

  void describe_collective(const Launch& launch, TracedOp& op) {
    const std::optional<LaunchedCollective> found = collective_of(launch, launches_);
    if (!found) {
      op.kind = TracedKind::unknown_collective;
      return;
    }
    op.item = collectives_(
        TracedCollective{.op = found->op, .bytes = found->bytes, .group = groups_(found->group), .time = found->time});
    if (found->receives) op.kind = TracedKind::receive;
    if (found->group.empty() && launch.step != none) profiled_.sync_points.push_back(from_microseconds(launch.end));
  }

  /// Whether the steps wait for the loader's workers.
  [[nodiscard]] bool is_starved() const {
    double waited = 0;
    for (const HostStop& stop : stops_) waited += stop.kind == TracedKind::batch ? stop.length() : 0;
    return profiled_.job.loading == Loading::by_workers && waited > starved_share * events_.steps.back().end;
  }

  void add_stop(const HostStop& stop) {
    TracedOp op{.kind = stop.kind, .stream = launches_.streams(), .step = step_, .host_time = work_until(stop.begin)};
    if (stop.kind == TracedKind::batch) {
      op.duration = work_until(stop.end);
      // Workers deliver in bursts. A batch that was awaited shows how long they took since the last such one.
      if (is_starved_ && op.duration > awaited_share * rank_.step_times[step_])
        op.gap = from_microseconds(stop.end - std::exchange(last_delivery_, stop.end));
    }
    const double ended = add(op, stop.awaited);
    if (stop.kind == TracedKind::host_wait) work_until(ended);
    // The profiler's own work between two steps belongs to neither.
    if (stop.kind == TracedKind::step_end && step_ + 1 < count_of(events_.steps))
      work_until(events_.steps[++step_].begin);
  }

  const Launches& launches_;
  ProfiledRank& profiled_;
  const ProfilerEvents& events_ = launches_.events();
  RankTrace& rank_ = profiled_.trace;
  std::vector<std::vector<int>> waits_ = waits_between_streams(launches_);
  std::vector<HostStop> stops_ = stops_of_host(launches_, profiled_.doubts);
  bool is_starved_ = is_starved();

  std::vector<TracedKernel> kernel_of_name_;
  std::map<std::tuple<int, int, Dtype, std::optional<TracedGemm>, std::optional<TracedAttention>>, int> kernels_;
  Numbering<std::vector<int>> groups_{rank_.groups};
  Numbering<TracedCollective> collectives_{rank_.collectives};

  std::vector<int> op_of_launch_;
  std::vector<double> free_from_ = std::vector<double>(launches_.streams());  ///< By stream.
  double host_clock_ = 0;
  double last_delivery_ = 0;
  int step_ = 0;
};

}  // namespace

ProfiledRank read_profiled_rank(TraceBytes& bytes, int place, int files) {
  ProfilerEvents events = read_profiler_events(bytes);
  settle_steps(events);
  ProfiledRank profiled{.position = events.position, .states_rank = events.rank != none && events.world > 0};
  if (!profiled.states_rank) {
    events.rank = place;
    events.world = files;
  }
  profiled.doubts = std::move(events.doubts);
  for (const StepMark& step : events.steps) profiled.step_numbers.push_back(step.number);
  const Launches launches(events);
  if (launches.size() == 0)
    ++profiled.doubts["traces with no device events in their steps, where all is the host's time"];
  profiled.trace.rank = events.rank;
  profiled.job = {.world = events.world,
                  .device = launches.size() == 0 ? "" : events.device,
                  .device_memory = events.device_memory,
                  .devices_in_node = events.devices_in_node,
                  .loading = loading_of(events),
                  .events = events.count,
                  .timings = timings_of(launches)};
  ProfiledRankWriter(launches, profiled).write();
  return profiled;
}

}  // namespace stepsim
