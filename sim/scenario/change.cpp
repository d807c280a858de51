#include "sim/scenario/change.hpp"

#include <fmt/format.h>

namespace stepsim {

Changes& operator+=(Changes& first, const Changes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Changes operator+(Changes first, const Changes& second) {
  first += second;
  return first;
}

Scenario changed(Scenario scenario, const Changes& changes) {
  for (const Change& change : changes) change.apply(scenario);
  if (!changes.empty()) scenario.resolved_text.clear();
  return scenario;
}

std::vector<std::string> settings_of(const Changes& changes) {
  std::vector<std::string> settings;
  settings.reserve(changes.size());
  for (const Change& change : changes) settings.push_back(change.setting());
  return settings;
}

std::string setting_value(double amount, Dimension dimension) {
  const auto in = [&](double unit, std::string_view name) { return fmt::format("{:.12g}{}", amount / unit, name); };
  switch (dimension) {
    case Dimension::seconds:
      return amount < 1e-3 ? in(1e-6, "us") : in(1e-3, "ms");
    case Dimension::byte_rate:
      return in(1e9, "GB/s");
    case Dimension::flop_rate:
      return in(1e12, "TFLOP/s");
    case Dimension::bytes:
      if (amount == 0) return "0";
      return amount < 1e9 ? in(1e6, "MB") : in(1e9, "GB");
    default:
      return in(1, "");
  }
}

std::string setting_value(bool value) {
  return fmt::to_string(value);
}

std::string setting_value(int value) {
  return fmt::to_string(value);
}

std::string setting_value(double value) {
  return fmt::to_string(value);
}

std::string setting_value(const std::string& value) {
  return value;
}

std::string setting_value(const Reference& value) {
  return value.name;
}

Key<SystemSpec> system_key() {
  return {"system", &Scenario::system};
}

Key<WorkloadSpec> workload_key() {
  return {"workload", &Scenario::workload};
}

Key<RunSpec> run_key() {
  return {"run", &Scenario::run};
}

Key<JobSpec> job_key(const JobSpec& job) {
  if (job.name.empty()) return workload_key().as<JobSpec>();
  return workload_key().key("jobs", &WorkloadSpec::jobs).named(job.name);
}

Key<TrainingSpec> training_key(const JobSpec& job) {
  return job_key(job).key("training", &JobSpec::training).as<TrainingSpec>();
}

Key<InferenceSpec> inference_key(const JobSpec& job) {
  return job_key(job).key("inference", &JobSpec::inference).as<InferenceSpec>();
}

Key<ModelRunSpec> model_run_key(const JobSpec& job) {
  return job.training ? training_key(job).as<ModelRunSpec>() : inference_key(job).as<ModelRunSpec>();
}

Key<ParallelSpec> parallel_key(const JobSpec& job) {
  return model_run_key(job).key("parallel", &ModelRunSpec::parallel);
}

}  // namespace stepsim
