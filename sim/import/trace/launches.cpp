#include "sim/import/trace/launches.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stepsim {

Launches::Launches(const ProfilerEvents& events) : events_(events), by_stream_(events.streams.size()) {
  for (const RuntimeCall& call : events.calls) {
    if (call.correlation != none) calls_.push_back(&call);
  }
  std::ranges::stable_sort(calls_, {}, &RuntimeCall::correlation);
  for (const OperatorSpan& span : events.operators) operators_.push_back(&span);
  std::ranges::stable_sort(operators_, {},
                           [](const OperatorSpan* span) { return std::tuple(span->thread, span->begin, -span->end); });

  const Period steps{events.steps.front().begin, events.steps.back().end};
  launches_.reserve(events.device_events.size());
  for (const DeviceEvent& event : events.device_events) {
    if (event.end >= steps.begin) launches_.push_back({event});
  }
  std::ranges::stable_sort(launches_, {}, &Launch::begin);
  find_calls();
  keep_streams_in_order();
  find_overlaps();
  std::erase_if(launches_, [&](const Launch& launch) { return launch.called > steps.end; });
  std::ranges::stable_sort(launches_, {}, &Launch::called);
  for (int index = 0; index < size(); ++index) {
    Launch& launch = launches_[index];
    const auto after = std::ranges::upper_bound(events.steps, launch.called, {}, &StepMark::begin);
    launch.step = static_cast<int>(after - events.steps.begin()) - 1;
    by_stream_[launch.stream].push_back(index);
  }
}

void Launches::find_calls() {
  std::vector<bool> has_had_call(by_stream_.size());
  for (Launch& launch : launches_) {
    launch.call = call_of(launch.correlation);
    // Correlations count up, so a low one was queued before the recording began.
    const bool is_early =
        !has_had_call[launch.stream] && (calls_.empty() || launch.correlation < calls_[0]->correlation);
    // The device's clock may be a little behind the host's.
    launch.called = launch.call != nullptr ? std::min(launch.call->begin, launch.begin) : launch.begin;
    if (launch.call == nullptr && is_early) launch.called = -unlimited;
    if (launch.call != nullptr) has_had_call[launch.stream] = true;
  }
}

/// Kernels of one stream overlap by rounding, in graphs, and where one may begin as the last one drains.
void Launches::keep_streams_in_order() {
  std::vector<double> reached(by_stream_.size(), events_.steps.front().begin);
  for (Launch& launch : launches_) {
    launch.begin = std::max(launch.begin, reached[launch.stream]);
    reached[launch.stream] = launch.end = std::max(launch.end, launch.begin);
  }
  std::vector<double> next_called(by_stream_.size(), unlimited);
  for (int index = size() - 1; index >= 0; --index) {
    Launch& launch = launches_[index];
    next_called[launch.stream] = launch.called = std::min(launch.called, next_called[launch.stream]);
  }
}

void Launches::find_overlaps() {
  Launch* furthest = nullptr;
  for (Launch& launch : launches_) {
    if (furthest != nullptr && launch.begin < furthest->end && launch.stream != furthest->stream)
      launch.ran_alone = furthest->ran_alone = false;
    if (furthest == nullptr || launch.end > furthest->end) furthest = &launch;
  }
}

int Launches::called_before(double instant) const {
  return static_cast<int>(std::ranges::lower_bound(launches_, instant, {}, &Launch::called) - launches_.begin());
}

int Launches::last_called(int stream, double instant) const {
  const std::vector<int>& queue = by_stream_[stream];
  const auto after = std::ranges::partition_point(queue, [&](int index) { return launches_[index].called <= instant; });
  return after == queue.begin() ? none : *(after - 1);
}

int Launches::last_ended(int stream, double instant, int limit) const {
  const std::vector<int>& queue = by_stream_[stream];
  const auto after =
      std::ranges::partition_point(queue, [&](int index) { return index < limit && launches_[index].end <= instant; });
  return after == queue.begin() ? none : *(after - 1);
}

std::vector<int> Launches::ended_by(double instant, int limit) const {
  std::vector<int> ended;
  for (int stream = 0; stream < streams(); ++stream) {
    if (const int last = last_ended(stream, instant, limit); last != none) ended.push_back(last);
  }
  return ended;
}

int Launches::latest_ended(double instant, int limit) const {
  const std::vector<int> ended = ended_by(instant, limit);
  return ended.empty() ? none : std::ranges::max(ended, {}, [&](int index) { return launches_[index].end; });
}

int Launches::backlog(double instant) const {
  std::ptrdiff_t count = 0;
  for (const std::vector<int>& queue : by_stream_) {
    count += std::ranges::partition_point(queue, [&](int index) { return launches_[index].called <= instant; }) -
             std::ranges::partition_point(queue, [&](int index) { return launches_[index].end <= instant; });
  }
  return static_cast<int>(count);
}

const RuntimeCall* Launches::call_of(std::int64_t correlation) const {
  const auto found = std::ranges::lower_bound(calls_, correlation, {}, &RuntimeCall::correlation);
  return found != calls_.end() && (*found)->correlation == correlation ? *found : nullptr;
}

std::vector<const OperatorSpan*> Launches::enclosing_operators(const RuntimeCall* call) const {
  if (call == nullptr) return {};
  constexpr int deepest = 4;  // Few of the operators that are kept lie inside one another.
  auto next = std::ranges::upper_bound(operators_, std::pair(call->thread, call->begin), {},
                                       [](const OperatorSpan* span) { return std::pair(span->thread, span->begin); });
  std::vector<const OperatorSpan*> enclosing;
  for (int tried = 0; tried < deepest && next != operators_.begin(); ++tried) {
    const OperatorSpan* span = *--next;
    if (span->thread == call->thread && span->end >= call->end) enclosing.push_back(span);
  }
  return enclosing;
}

}  // namespace stepsim
