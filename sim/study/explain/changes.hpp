#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/result/result.hpp"
#include "sim/scenario/change.hpp"
#include "sim/workload/memory_fit.hpp"

namespace stepsim {

using Settings = std::vector<std::string>;

Settings operator+(Settings first, const Settings& second);

/// For the name of a change in the middle of a sentence.
std::string with_small_initial(std::string text);

/// Something that might make a job faster, or make it fit. Only a run tells whether it does.
struct Remedy {
  /// Those that a remark speaks of have a role of their own.
  enum Role : std::uint8_t { setting, hardware, faster_gpu, more_devices, fewer_devices };

  std::string name;
  Settings settings;
  Role role = setting;
  /// Changes with one family are alternatives, from the mildest on. The first that does as well as any is kept.
  std::string family;
};

/// The job that is being explained, and how it ran.
struct ExplainedJob {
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
  /// Of a model: how many copies of it work on different samples.
  [[nodiscard]] int replicas() const;
  /// The job on `factor` times as many devices. Empty if it cannot simply be given them.
  [[nodiscard]] Settings on_more_devices(double factor) const;
  [[nodiscard]] bool spends_time_on(Term term) const;
  [[nodiscard]] bool path_has(std::string_view name) const;
  /// Whether it is this job that one of the result's warnings finds out of memory.
  [[nodiscard]] bool is_own_memory_warning(std::string_view warning) const;
};

// The names that sim/workload gives to the work of training's input and checkpoints.
inline constexpr std::string_view reading_batch = "read batch";
inline constexpr std::string_view preprocessing_batch = "preprocess batch";
inline constexpr std::string_view writing_checkpoint = "write checkpoint";

// Changes that may either speed a job up or make it fit. Each has no settings where it does not apply.
Remedy flash_attention(const ExplainedJob& explained, const ModelRunSpec& model);
Remedy weights_in(Dtype type, const ExplainedJob& explained, const InferenceSpec& inference);
Remedy cache_in_fp8(const ExplainedJob& explained, const InferenceSpec& inference);

/// Each makes one thing twice as fast.
std::vector<Remedy> hardware_changes(const ExplainedJob& explained);

std::vector<Remedy> job_changes(const ExplainedJob& explained);

/// For a job that does not fit.
std::vector<Remedy> memory_cures(const ExplainedJob& explained);

/// Several of those at once, for when none that needs no new hardware is enough by itself.
std::vector<Remedy> combined_memory_cures(const ExplainedJob& explained);

}  // namespace stepsim
