#include "sim/result/attribution.hpp"

#include <algorithm>

namespace stepsim {
namespace {

struct Interval {
  Time begin;
  Time end;
  OpId op = none;
};

void sort_by_begin(std::vector<Interval>& intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
    std::ranges::stable_sort(intervals, {}, &Interval::begin);
}

Time length_of_union(std::vector<Interval>& intervals) {
  sort_by_begin(intervals);
  Time length;
  Time reached;
  for (const Interval& interval : intervals) {
    if (interval.end <= reached) continue;
    length += interval.end - std::max(interval.begin, reached);
    reached = interval.end;
  }
  return length;
}

class Attributor {
 public:
  Attributor(const Job& job, const Program& program, const RankTimeline& timeline, Time begin, Time end)
      : job_(job), program_(program), timeline_(timeline), begin_(begin), end_(end) {}

  Attribution attribute() && {
    std::vector<Interval> kernels = count_busy_time();
    result_.exposed[Term::compute] = result_.busy[Term::compute];
    Time reached = begin_;
    for (const Interval& kernel : kernels) {
      if (kernel.begin > reached) walk_back(kernel.op, kernel.begin, reached);
      reached = std::max(reached, kernel.end);
    }
    if (const OpId next = program_.step_ends.empty() ? none : next_kernel(); next != none) {
      if (reached < end_) walk_back(next, timeline_.ops[next].start, reached);
      return result_;
    }
    OpId last = none;
    for (OpId op = timeline_.first_op; op < count_of(timeline_.ops); ++op) last = later_of(last, op);
    const Time finished = last == none ? begin_ : timeline_.ops[last].end;
    if (finished > reached) walk_back(last, finished, reached);
    result_.exposed[Term::waiting] += end_ - within_step(finished);
    return result_;
  }

 private:
  /// The ops of a trace reach from one step into the next.
  [[nodiscard]] Time within_step(Time instant) const { return std::clamp(instant, begin_, end_); }

  /// The first to start after the step, which ends its last gap.
  [[nodiscard]] OpId next_kernel() const {
    OpId next = none;
    Time start = Time::never();
    for (OpId op = timeline_.first_op; op < count_of(timeline_.ops) && timeline_.ops[op].issued < start; ++op) {
      const OpTimes& times = timeline_.ops[op];
      if (program_.ops[op].term != Term::compute || times.start < end_ || times.start >= start) continue;
      next = op;
      start = times.start;
    }
    return next;
  }
  [[nodiscard]] Axis axis_of(const Op& op) const {
    return op.kind == OpKind::pause ? Axis::other : job_.group_sets[job_.exchanges[op.item].group_set].axis;
  }

  /// Returns the compute kernels, in the order of their starts.
  std::vector<Interval> count_busy_time() {
    EnumArray<Term, std::vector<Interval>> by_term;
    EnumArray<Axis, std::vector<Interval>> by_axis;
    for (OpId id = timeline_.first_op; id < timeline_.last_op; ++id) {
      const Op& op = program_.ops[id];
      const Interval interval{within_step(timeline_.ops[id].start), within_step(timeline_.ops[id].end), id};
      // Waiting for background work is not work; that is counted below.
      if (interval.end == interval.begin || op.kind == OpKind::take_batch || op.kind == OpKind::await_write) continue;
      by_term[op.term].push_back(interval);
      if (op.term == Term::communication) by_axis[axis_of(op)].push_back(interval);
    }
    for (const BackgroundSpan& span : timeline_.background) by_term[span.term].push_back({span.begin, span.end});
    for (int burst = 0; burst < count_of(timeline_.bursts); ++burst) {
      by_term[Term::host].push_back(
          {within_step(timeline_.bursts[burst].begin), within_step(timeline_.end_of_burst(burst))});
    }
    for (const Interval& work : by_term[Term::host]) result_.core_time += work.end - work.begin;
    for (const Term term : every<Term>()) result_.busy[term] = length_of_union(by_term[term]);
    for (const Axis axis : every<Axis>()) result_.busy_by_axis[axis] = length_of_union(by_axis[axis]);
    return std::move(by_term[Term::compute]);
  }

  /// The op that ended later. A tie goes to the earlier term, and then to the later op.
  [[nodiscard]] OpId later_of(OpId a, OpId b) const {
    if (a == none) return b;
    if (timeline_.ops[a].end != timeline_.ops[b].end) return timeline_.ops[a].end > timeline_.ops[b].end ? a : b;
    const int of_a = priority_at_end(a);
    const int of_b = priority_at_end(b);
    if (of_a != of_b) return of_a < of_b ? a : b;
    return std::max(a, b);
  }

  /// What an op was doing in its last instant. One that took no time has no term of its own.
  [[nodiscard]] int priority_at_end(OpId op) const {
    const OpTimes& times = timeline_.ops[op];
    if (times.end > times.start) return static_cast<int>(program_.ops[op].term);
    return times.start > times.ready ? static_cast<int>(Term::waiting) : static_cast<int>(Term::save) + 1;
  }

  /// Attributes the gap from `floor` up to `cursor`, following from `op` whatever finished last.
  void walk_back(OpId op, Time cursor, Time floor) {
    const auto back_to = [&](Time instant) {
      const Time from = cursor;
      cursor = std::max(floor, std::min(instant, cursor));
      return within_step(from) - within_step(cursor);
    };
    while (cursor > floor) {
      const OpTimes& times = timeline_.ops[op];
      add_own_time(program_.ops[op], back_to(times.start));
      result_.exposed[Term::waiting] += back_to(times.ready);
      OpId cause = none;
      for (const OpId awaited : program_.waits_of(op)) cause = later_of(cause, awaited);
      const bool after_cause = cause != none && timeline_.ops[cause].end >= times.issued;
      if (after_cause &&
          (timeline_.ops[cause].end > times.issued || priority_at_end(cause) <= static_cast<int>(Term::host))) {
        op = cause;
        continue;
      }
      const LaunchBurst& burst = timeline_.burst_of(op);
      const bool thread_worked = burst.begin < times.issued;
      result_.exposed[Term::host] += back_to(burst.begin);
      op = after_cause && !thread_worked ? later_of(burst.resumed_by, cause) : burst.resumed_by;
    }
  }

  void add_own_time(const Op& op, Time time) {
    if (time == Time()) return;
    if (op.kind == OpKind::take_batch) {
      const Time on_host = timeline_.host_part_of_batch_wait(time);
      result_.exposed[Term::host] += on_host;
      time = time - on_host;
    }
    result_.exposed[op.term] += time;
    if (op.term == Term::communication) result_.exposed_by_axis[axis_of(op)] += time;
  }

  const Job& job_;
  const Program& program_;
  const RankTimeline& timeline_;
  Time begin_;
  Time end_;
  Attribution result_;
};

}  // namespace

Attribution attribute_step(const Job& job, const Program& program, const RankTimeline& timeline, Time begin, Time end) {
  return Attributor(job, program, timeline, begin, end).attribute();
}

}  // namespace stepsim
