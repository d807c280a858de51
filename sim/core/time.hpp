#pragma once

#include <compare>
#include <cstdint>
#include <limits>

#include "sim/core/quantity.hpp"

namespace stepsim {

[[noreturn]] void throw_clock_overflow();

/// An instant or a duration on the engine's clock, in whole picoseconds, so that sums are exact.
class Time {
 public:
  static constexpr double ticks_per_second = 1e12;
  /// Just short of 2^63 ps, which is 106 days.
  static constexpr double most_ticks = 9.2e18;

  constexpr Time() = default;
  explicit Time(Seconds duration) {
    const double ticks = duration.value * ticks_per_second;
    if (!(ticks < most_ticks)) throw_clock_overflow();
    ticks_ = nearest(ticks);
  }

  static constexpr Time from_ticks(std::int64_t ticks) {
    Time time;
    time.ticks_ = ticks;
    return time;
  }
  static constexpr Time never() { return from_ticks(std::numeric_limits<std::int64_t>::max()); }

  /// The instant `duration` later, or `never` if the clock cannot hold it.
  [[nodiscard]] Time after(Seconds duration) const {
    const double ticks = duration.value * ticks_per_second;
    return ticks + static_cast<double>(ticks_) < most_ticks ? from_ticks(ticks_ + nearest(ticks)) : never();
  }

  [[nodiscard]] constexpr std::int64_t ticks() const { return ticks_; }
  [[nodiscard]] constexpr Seconds seconds() const { return Seconds(static_cast<double>(ticks_) / ticks_per_second); }
  constexpr auto operator<=>(const Time&) const = default;

  Time& operator+=(Time other) { return *this = *this + other; }
  friend Time operator+(Time a, Time b) {
    if (b.ticks_ > 0 && a.ticks_ > never().ticks_ - b.ticks_) throw_clock_overflow();
    return from_ticks(a.ticks_ + b.ticks_);
  }
  friend constexpr Time operator-(Time a, Time b) { return from_ticks(a.ticks_ - b.ticks_); }

 private:
  /// Rounds a duration, which is never negative. The threshold is off centre because round inputs often give
  /// exactly half a tick, where the last bit of a sum would decide, and folded and unfolded runs would part.
  static constexpr std::int64_t nearest(double ticks) { return static_cast<std::int64_t>(ticks + 0.4937); }

  std::int64_t ticks_ = 0;
};

}  // namespace stepsim
