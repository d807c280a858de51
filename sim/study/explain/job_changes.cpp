#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/study/explain/changes.hpp"

namespace stepsim {
namespace {

class JobChanges {
 public:
  explicit JobChanges(const Patient& patient) : patient_(patient), spec_(patient.spec) {}

  std::vector<Change> list() && {
    add_general();
    add_ops();
    if (patient_.model() != nullptr) add_model(*patient_.model());
    if (spec_.training) {
      add_training(*spec_.training);
      add_overlap(*spec_.training);
      if (spec_.training->input) add_input(*spec_.training->input);
      if (spec_.training->checkpoint) add_checkpoint(*spec_.training->checkpoint);
    }
    if (spec_.inference) add_inference(*spec_.inference);
    if (spec_.trace) add_trace(*spec_.trace);
    return std::move(changes_);
  }

 private:
  void add(std::string name, Settings settings, std::string family = {}) {
    if (!settings.empty())
      changes_.push_back({std::move(name), std::move(settings), Change::setting, std::move(family)});
  }
  template <class Value>
  void set(std::string name, std::string_view key, const Value& value, std::string family = {}) {
    add(std::move(name), {patient_.set_in_model(key, fmt::to_string(value))}, std::move(family));
  }
  [[nodiscard]] bool is_exposed(Term term) const { return patient_.job.charges.exposed[term] > Seconds(0); }
  [[nodiscard]] bool is_exposed(Axis axis) const { return patient_.job.charges.exposed_by_axis[axis] > Seconds(0); }

  void add_general() {
    const WorkloadSpec& workload = patient_.scenario.workload;
    if (!patient_.scenario.run.overlap) add("Let different kinds of work overlap", {"run.overlap=true"});
    if (!spec_.has_steps()) return;
    if (!spec_.graph && !spec_.trace && is_exposed(Term::host))
      add("Capture the launches in a graph", {patient_.set("graph", "true")});
    if (spec_.collectives.algorithm != "auto")
      add("Let the library choose its algorithms", {patient_.set("collectives.algorithm", "auto")});
    if (spec_.placement.order == NodeOrder::scattered)
      add("Pack the job onto neighbouring nodes", {patient_.set("placement.order", "packed")});
    Settings alone;
    if (!workload.flows.empty()) alone.emplace_back("workload.flows=null");
    for (const JobSpec& other : workload.jobs) {
      if (&other != &spec_) alone.push_back(fmt::format("workload.jobs.{}=null", other.name));
    }
    add("Have the system to itself", alone);
  }

  void add_ops() {
    const auto set_where = [&](std::string name, std::string_view key, std::string_view value, const auto& applies) {
      Settings settings;
      for (int index = 0; index < count_of(spec_.ops); ++index) {
        if (applies(spec_.ops[index])) settings.push_back(patient_.set(fmt::format("ops.{}.{}", index, key), value));
      }
      add(std::move(name), std::move(settings));
    };
    set_where("Copy from pinned memory", "pinned", "true", [](const OpSpec& op) { return !op.pinned; });
    set_where("Fuse the chains of kernels", "fused", "true",
              [](const OpSpec& op) { return op.chain > 1 && !op.fused; });
    set_where("Coalesce the accesses", "access", "coalesced",
              [](const OpSpec& op) { return op.access != Access::coalesced; });
    set_where("Run at full occupancy", "occupancy", "1", [](const OpSpec& op) { return op.occupancy < 1; });
    set_where("Let the library choose its algorithms", "algorithm", "auto",
              [](const OpSpec& op) { return op.algorithm.value_or("auto") != "auto"; });
    const auto is_product = [](const OpSpec& op) { return op.op == "gemm" || op.op == "attention"; };
    set_where("Multiply in bf16", "dtype", "bf16",
              [&](const OpSpec& op) { return is_product(op) && size_of(op.dtype) > Bytes(2); });
    if (has_peak(Dtype::fp8))
      set_where("Multiply in fp8", "dtype", "fp8",
                [](const OpSpec& op) { return op.op == "gemm" && size_of(op.dtype) > Bytes(1); });
  }

  [[nodiscard]] bool has_peak(Dtype type) const {
    return std::ranges::all_of(patient_.scenario.system.devices,
                               [&](const DeviceSpec& device) { return device.peak.by_type[type].has_value(); });
  }

  void add_model(const ModelRunSpec& model) {
    if (size_of(model.precision) > Bytes(2)) set("Compute in bf16", "precision", "bf16");
    if (!model.model.plain_layers.empty()) return;
    if (size_of(model.precision) > Bytes(1) && has_peak(Dtype::fp8)) set("Compute in fp8", "precision", "fp8");
    if (!model.fused.value_or(model.framework.fused)) set("Fuse the small kernels", "fused", true);
    if (model.model.is_transformer() && model.attention.value_or(model.framework.attention) == AttentionKernel::unfused)
      set("Use flash attention", "attention", "flash");
    if (is_exposed(Axis::tensor) && !model.overlaps_tensor())
      set("Overlap the tensor-parallel traffic", "overlap.tensor", true);
    if (is_exposed(Axis::expert) && !model.experts.precision)
      set("Send tokens to experts in fp8", "experts.precision", "fp8");
    if (model.experts.imbalance > 1) set("Balance the experts' load", "experts.imbalance", 1);
  }

  void add_training(const TrainingSpec& training) {
    const BatchSpec& batch = training.batch;
    const std::int64_t micro = 2LL * batch.micro;
    if (batch.global) {
      set(fmt::format("Micro-batches of {}", micro), "batch.micro", micro);
      const std::string global = patient_.set("training.batch.global", fmt::to_string(2LL * *batch.global));
      add("Twice the batch", {global}, "batch");
      add("Twice the batch and the micro-batch", {global, patient_.set("training.batch.micro", fmt::to_string(micro))},
          "batch");
    } else {
      set("Twice the batch", "batch.micro", micro);
    }
    if (training.recompute != Recompute::none) set("Recompute nothing", "recompute", "none", "recompute");
    if (training.recompute == Recompute::full && training.model.is_transformer())
      set("Recompute only attention", "recompute", "selective", "recompute");
    if (training.at.states("offload")) set("Offload nothing", "offload", "null");
    if (training.sharding() > Sharding::zero1 && is_exposed(Axis::data)) {
      set("Shard only the optimizer", "parallel.sharding", "zero1", "sharding");
      if (training.sharding() == Sharding::zero3)
        set("Shard only inside a node", "parallel.sharding", "hsdp", "sharding");
    }
    if (training.parallel.pipeline > 1) add_pipeline(training);
  }

  void add_pipeline(const TrainingSpec& training) {
    const ParallelSpec& parallel = training.parallel;
    const auto schedule = [&](std::string_view name, int chunks) {
      return Settings{patient_.set("training.parallel.schedule", name),
                      patient_.set("training.parallel.virtual_stages", chunks)};
    };
    const int chunks = 2 * parallel.virtual_stages;
    add(fmt::format("Interleave {} chunks on each stage", chunks), schedule("interleaved", chunks));
    if (parallel.schedule != "zero-bubble") add("The zero-bubble schedule", schedule("zero-bubble", 1));
    if (training.batch.global && training.batch.micro % 2 == 0)
      set(fmt::format("Micro-batches of {}", training.batch.micro / 2), "batch.micro", training.batch.micro / 2);
  }

  void add_overlap(const TrainingSpec& training) {
    const auto turn_on = [&](std::string name, std::string_view key, Axis axis,
                             std::optional<bool> OverlapSpec::* flag) {
      const std::optional<bool> chosen =
          training.overlap.*flag ? training.overlap.*flag : training.framework.overlap.*flag;
      if (is_exposed(axis) && !chosen.value_or(flag != &OverlapSpec::parameters)) set(std::move(name), key, true);
    };
    turn_on("Overlap the gradients' reduction", "overlap.data", Axis::data, &OverlapSpec::data);
    turn_on("Overlap the sends between stages", "overlap.pipeline", Axis::pipeline, &OverlapSpec::pipeline);
    turn_on("Overlap the context-parallel traffic", "overlap.context", Axis::context, &OverlapSpec::context);
    if (training.sharding() == Sharding::zero1 || training.sharding() == Sharding::zero2)
      turn_on("Overlap the gathering of weights", "overlap.parameters", Axis::data, &OverlapSpec::parameters);
  }

  /// Twice as many, and so on up to about as many as a host has cores.
  static std::vector<int> more_workers(int workers) {
    constexpr int most = 64;
    std::vector<int> counts{std::max(1, std::min(workers, limits::steps) * 2)};
    while (counts.back() * 2 <= most && counts.size() < 6) counts.push_back(counts.back() * 2);
    return counts;
  }

  void add_input(const InputSpec& input) {
    const auto is_input = [](const PathPiece& piece) {
      return piece.name == "read batch" || piece.name == "preprocess batch";
    };
    if (!input.pinned) set("Copy batches from pinned memory", "input.pinned", true);
    if (std::ranges::none_of(patient_.job.critical_path, is_input)) return;
    for (const int workers : more_workers(input.workers))
      set(counted(workers, "loader worker"), "input.workers", workers, "workers");
    if (input.workers > 0) set("Prefetch twice as many batches", "input.prefetch", 2LL * input.prefetch);
    if (constexpr Bytes shard(100e6); input.file && *input.file < shard)
      set("Pack the samples into large files", "input.file", as_value(shard));
  }

  void add_checkpoint(const CheckpointSpec& checkpoint) {
    if (checkpoint.mode == CheckpointMode::blocking)
      set("Write checkpoints in the background", "checkpoint.mode", "async");
    const std::optional<WholeRun>& whole_run = patient_.job.whole_run;
    if (whole_run && whole_run->best_interval) {
      set("A checkpoint every " + counted(*whole_run->best_interval, "step"), "checkpoint.every",
          *whole_run->best_interval);
    } else {
      set("Checkpoint half as often, and lose more in a failure", "checkpoint.every", 2LL * checkpoint.every);
    }
  }

  void add_inference(const InferenceSpec& inference) {
    const std::int64_t twice = 2LL * inference.batch;
    const std::int64_t batch = std::min<std::int64_t>(twice, patient_.job.largest_batch.value_or(twice));
    if (batch > inference.batch) set(fmt::format("A batch of {}", batch), "batch", batch);
    if (size_of(inference.weight_precision.value_or(inference.precision)) > Bytes(1))
      set("Keep the weights in fp8", "weight_precision", "fp8");
    if (size_of(inference.cache_precision.value_or(Dtype::bf16)) > Bytes(1))
      set("Keep the cache in fp8", "cache_precision", "fp8");
  }

  void add_trace(const TraceSpec& trace) {
    if (trace.loading == Loading::in_process) {
      for (const int workers : more_workers(trace.workers.value_or(0)))
        add(counted(workers, "loader worker"), {patient_.set("trace.workers", workers)}, "workers");
    } else if (trace.loading == Loading::by_workers) {
      // A trace does not say how many workers it had, and only the ratio matters.
      const int traced = trace.traced_workers.value_or(1);
      const int now = trace.workers.value_or(traced);
      for (const int workers : more_workers(now)) {
        add(trace.traced_workers ? counted(workers, "loader worker")
                                 : fmt::format("{} times the loader workers", workers),
            {patient_.set("trace.traced_workers", traced), patient_.set("trace.workers", workers)}, "workers");
      }
    }
  }

  const Patient& patient_;
  const JobSpec& spec_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> job_changes(const Patient& patient) {
  return JobChanges(patient).list();
}

}  // namespace stepsim
