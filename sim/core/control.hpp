#pragma once

#include <functional>
#include <optional>
#include <string>

namespace stepsim {

/// How a long run keeps in touch with its caller. Either function may be empty, and may throw Interrupted.
struct RunControl {
  /// Called every few milliseconds with the stage in hand and the fraction of it that is done.
  std::function<void(const char* stage, double fraction)> on_progress;
  /// Something that the user should hear before the run ends, such as what it will cost.
  std::function<void(const std::string&)> on_notice;
  /// How many a study may start; by default one for each core. With 0 the calling thread does the work itself.
  std::optional<int> threads;

  void progress(const char* stage, double fraction) const {
    if (on_progress) on_progress(stage, fraction);
  }
  void notice(const std::string& message) const {
    if (on_notice) on_notice(message);
  }
};

}  // namespace stepsim
