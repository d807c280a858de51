#pragma once

#include <vector>

#include "sim/import/trace/profiler_events.hpp"

namespace stepsim {

/// A device event, with what the host did to launch it.
struct Launch : DeviceEvent {
  const RuntimeCall* call = nullptr;  ///< Null if that was before the recording began.
  double called = 0;                  ///< Never after its own start, nor after the next of its stream was called.
  int step = none;
  bool ran_alone = true;  ///< No other stream was busy.
};

/// The device's work in a trace's steps, in the order in which it was launched. It points into the events.
class Launches {
 public:
  /// The events must have their steps, in order.
  explicit Launches(const ProfilerEvents& events);

  [[nodiscard]] const ProfilerEvents& events() const { return events_; }
  [[nodiscard]] int size() const { return count_of(launches_); }
  const Launch& operator[](int index) const { return launches_[index]; }
  [[nodiscard]] int streams() const { return count_of(by_stream_); }

  /// How many had been called before then.
  [[nodiscard]] int called_before(double instant) const;
  /// The last of a stream that had been called by then, or `none`.
  [[nodiscard]] int last_called(int stream, double instant) const;
  /// The last of a stream that had ended by then, among those before `limit`.
  [[nodiscard]] int last_ended(int stream, double instant, int limit) const;
  /// The same for each stream that has one.
  [[nodiscard]] std::vector<int> ended_by(double instant, int limit) const;
  /// The one of those that ended last, or `none`.
  [[nodiscard]] int latest_ended(double instant, int limit) const;
  /// How many had been called by then, and had not ended.
  [[nodiscard]] int backlog(double instant) const;

  [[nodiscard]] const RuntimeCall* call_of(std::int64_t correlation) const;
  /// The operators in which a call was made, from the inside out. None if it is null.
  [[nodiscard]] std::vector<const OperatorSpan*> enclosing_operators(const RuntimeCall* call) const;

 private:
  void find_calls();
  void keep_streams_in_order();
  void find_overlaps();

  const ProfilerEvents& events_;
  std::vector<Launch> launches_;
  std::vector<std::vector<int>> by_stream_;
  std::vector<const RuntimeCall*> calls_;       ///< By correlation.
  std::vector<const OperatorSpan*> operators_;  ///< By thread, and then by begin.
};

}  // namespace stepsim
