#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/result/result.hpp"
#include "sim/scenario/scenario.hpp"

namespace stepsim {

using Settings = std::vector<std::string>;

Settings operator+(Settings first, const Settings& second);

/// Something that might make a job faster, or make it fit. Only a run tells whether it does.
struct Change {
  /// Those that a verdict speaks of have a role of their own.
  enum Role : std::uint8_t { setting, hardware, faster_gpu, more_devices, fewer_devices };

  std::string name;
  Settings settings;
  Role role = setting;
  /// Changes with one family are alternatives, from the mildest on. The first that does as well as any is kept.
  std::string family;
};

/// The job that is being explained, and how it ran.
struct Patient {
  const Scenario& scenario;
  const JobSpec& spec;
  const Result& result;
  const JobResult& job;

  /// A setting of one of the job's keys, such as `training.recompute`.
  [[nodiscard]] std::string set(std::string_view key, std::string_view value) const;
  [[nodiscard]] std::string set(std::string_view key, int value) const { return set(key, std::to_string(value)); }
  /// Null unless it is training or inference.
  [[nodiscard]] const ModelRunSpec* model() const;
  /// The same as `set` for a key that training and inference share.
  [[nodiscard]] std::string set_in_model(std::string_view key, std::string_view value) const;
  /// The job on `factor` times as many devices. Empty if it cannot simply be given them.
  [[nodiscard]] Settings on_more_devices(double factor) const;
  [[nodiscard]] bool spends_time_on(Term term) const;
};

/// An amount as a setting's value, with all its digits: "900GB/s".
std::string as_value(double amount, Dimension dimension);

template <Dimension Kind>
std::string as_value(Quantity<Kind> quantity) {
  return as_value(quantity.value, Kind);
}

/// Each makes one thing twice as fast.
std::vector<Change> hardware_changes(const Patient& patient);

std::vector<Change> job_changes(const Patient& patient);

/// For a job that does not fit.
std::vector<Change> memory_cures(const Patient& patient);

/// Several of those at once, for when none that needs no new hardware is enough by itself.
std::vector<Change> combined_memory_cures(const Patient& patient);

}  // namespace stepsim
