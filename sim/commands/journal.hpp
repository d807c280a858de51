#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "sim/scenario/scenario.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

/// Stands for all that decides a run's result: the resolved scenario, the files that it reads, and this program.
std::uint64_t fingerprint_of(const Scenario& scenario, const std::string& calibration_file = {});

/// The finished runs of a study, on disk. Each is one line, which is written as the run ends, so a process that is
/// killed loses at most the runs in hand. Threads may share a journal.
class Journal {
 public:
  /// Takes up what an earlier process left at `path`, but for a line that it did not finish.
  /// With an empty path it keeps nothing.
  explicit Journal(std::filesystem::path path);

  /// Of a run that an earlier process finished.
  [[nodiscard]] std::optional<Summary> find(std::uint64_t fingerprint) const;
  void add(std::uint64_t fingerprint, const std::string& brief_summary);
  /// For when the study's own file holds everything.
  void discard();

 private:
  std::filesystem::path path_;
  std::map<std::uint64_t, Summary> earlier_;
  std::mutex mutex_;
  std::ofstream file_;
};

}  // namespace stepsim
