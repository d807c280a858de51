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
  explicit JobChanges(const ExplainedJob& explained) : explained_(explained), spec_(explained.spec) {}

  std::vector<Remedy> list() && {
    add_general();
    add_ops();
    if (explained_.model() != nullptr) add_model(*explained_.model());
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
      changes_.push_back({std::move(name), std::move(settings), Remedy::setting, std::move(family)});
  }
  void add(Remedy change) { add(std::move(change.name), std::move(change.settings)); }
  template <class Value>
  void set(std::string name, std::string_view key, const Value& value, std::string family = {}) {
    add(std::move(name), {explained_.set_in_model(key, fmt::to_string(value))}, std::move(family));
  }
  [[nodiscard]] bool is_exposed(Term term) const { return explained_.job.charges.exposed[term] > Seconds(0); }
  [[nodiscard]] bool is_exposed(Axis axis) const { return explained_.job.charges.exposed_by_axis[axis] > Seconds(0); }

  /// If not, loader workers and background writes change nothing.
  [[nodiscard]] bool may_overlap() const { return explained_.scenario.run.overlap; }

  void add_general() {
    const WorkloadSpec& workload = explained_.scenario.workload;
    if (!may_overlap()) add("Let different kinds of work overlap", {"run.overlap=true"});
    if (!spec_.has_steps()) return;
    if (!spec_.uses_graph() && !spec_.trace && is_exposed(Term::host))
      add("Capture the launches in a graph", {explained_.set("graph", "true")});
    if (spec_.collectives.algorithm != "auto")
      add("Let the library choose its algorithms", {explained_.set("collectives.algorithm", "auto")});
    if (spec_.placement.order == NodeOrder::scattered)
      add("Pack the job onto neighbouring nodes", {explained_.set("placement.order", "packed")});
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
        if (applies(spec_.ops[index])) settings.push_back(explained_.set(fmt::format("ops.{}.{}", index, key), value));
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
    set_where("Multiply in " + half_type(), "dtype", half_type(),
              [&](const OpSpec& op) { return is_product(op) && is_slower_than_half(op.dtype); });
    if (has_peak(Dtype::fp8))
      set_where("Multiply in fp8", "dtype", "fp8",
                [](const OpSpec& op) { return op.op == "gemm" && size_of(op.element_type()) > Bytes(1); });
  }

  [[nodiscard]] bool has_peak(Dtype type) const {
    return std::ranges::all_of(explained_.scenario.system.devices,
                               [&](const DeviceSpec& device) { return device.peak.by_type[type].has_value(); });
  }

  [[nodiscard]] bool has_bf16() const {
    return std::ranges::all_of(explained_.scenario.system.devices, &DeviceSpec::matrix_bf16);
  }
  [[nodiscard]] std::string half_type() const { return has_bf16() ? "bf16" : "fp16"; }
  [[nodiscard]] bool is_slower_than_half(std::optional<Dtype> stated) const {
    return stated && (size_of(*stated) > Bytes(2) || (stated == Dtype::bf16 && !has_bf16()));
  }

  void add_model(const ModelRunSpec& model) {
    if (is_slower_than_half(model.precision)) set("Compute in " + half_type(), "precision", half_type());
    if (!model.model.plain_layers.empty()) return;
    if (size_of(model.product_type()) > Bytes(1) && has_peak(Dtype::fp8)) set("Compute in fp8", "precision", "fp8");
    if (!model.is_fused()) set("Fuse the small kernels", "fused", true);
    add(flash_attention(explained_, model));
    if (is_exposed(Axis::tensor) && !model.overlaps_tensor())
      set("Overlap the tensor-parallel traffic", "overlap.tensor", true);
    if (is_exposed(Axis::expert) && !model.experts.precision)
      set("Send tokens to experts in fp8", "experts.precision", "fp8");
    if (model.experts.imbalance > 1) set("Balance the experts' load", "experts.imbalance", 1);
  }

  void add_training(const TrainingSpec& training) {
    const BatchSpec& batch = training.batch;
    const std::int64_t micro = 2LL * batch.micro_size();
    if (batch.global) {
      set(fmt::format("Micro-batches of {}", micro), "batch.micro", micro);
      const std::string global = explained_.set("training.batch.global", fmt::to_string(2LL * *batch.global));
      add("Twice the batch", {global}, "batch");
      add("Twice the batch and the micro-batch",
          {global, explained_.set("training.batch.micro", fmt::to_string(micro))}, "batch");
    } else {
      set("Twice the batch", "batch.micro", micro);
    }
    if (training.recomputation() != Recompute::none) set("Recompute nothing", "recompute", "none", "recompute");
    if (training.recomputation() == Recompute::full && training.model.is_transformer())
      set("Recompute only attention", "recompute", "selective", "recompute");
    if (training.at.states("offload")) set("Offload nothing", "offload", "null");
    if (training.sharding() > Sharding::zero1 && is_exposed(Axis::data)) {
      set("Shard only the optimizer", "parallel.sharding", "zero1", "sharding");
      if (training.sharding() == Sharding::zero3)
        set("Shard only inside a node", "parallel.sharding", "hsdp", "sharding");
    }
    if (training.parallel.pipeline_degree() > 1) add_pipeline(training);
  }

  void add_pipeline(const TrainingSpec& training) {
    const ParallelSpec& parallel = training.parallel;
    const auto schedule = [&](std::string_view name, int chunks) {
      return Settings{explained_.set("training.parallel.schedule", name),
                      explained_.set("training.parallel.virtual_stages", chunks)};
    };
    const int chunks = 2 * parallel.chunks();
    add(fmt::format("Interleave {} chunks on each stage", chunks), schedule("interleaved", chunks));
    if (parallel.schedule != "zero-bubble") add("The zero-bubble schedule", schedule("zero-bubble", 1));
    if (training.batch.global && training.batch.micro_size() % 2 == 0)
      set(fmt::format("Micro-batches of {}", training.batch.micro_size() / 2), "batch.micro",
          training.batch.micro_size() / 2);
  }

  void add_overlap(const TrainingSpec& training) {
    if (is_exposed(Axis::pipeline) && !training.overlaps_pipeline())
      set("Overlap the sends between stages", "overlap.pipeline", true);
    if (is_exposed(Axis::context) && !training.overlaps_context())
      set("Overlap the context-parallel traffic", "overlap.context", true);
    if (!is_exposed(Axis::data)) return;
    if (!training.overlaps_data()) set("Overlap the gradients' reduction", "overlap.data", true);
    const bool gathers_after_update = training.sharding() == Sharding::zero1 || training.sharding() == Sharding::zero2;
    if (gathers_after_update && training.overlaps_data() && !training.overlaps_parameters())
      set("Overlap the gathering of weights", "overlap.parameters", true);
  }

  /// Twice as many, and so on up to about as many as a host has cores.
  static std::vector<int> more_workers(int workers) {
    constexpr int most_workers = 64;
    constexpr int most_trials = 6;
    std::vector<int> counts{std::max(1, std::min(workers, limits::steps) * 2)};
    while (counts.back() * 2 <= most_workers && count_of(counts) < most_trials) counts.push_back(counts.back() * 2);
    return counts;
  }

  void add_input(const InputSpec& input) {
    if (!input.pinned) set("Copy batches from pinned memory", "input.pinned", true);
    if (!explained_.path_has(reading_batch) && !explained_.path_has(preprocessing_batch)) return;
    if (may_overlap()) {
      for (const int workers : more_workers(input.workers))
        set(counted(workers, "loader worker"), "input.workers", workers, "workers");
      if (input.workers > 0) set("Prefetch twice as many batches", "input.prefetch", 2LL * input.prefetch);
    }
    if (constexpr Bytes shard(100e6); input.file && *input.file < shard)
      set("Pack the samples into large files", "input.file", setting_value(shard));
  }

  void add_checkpoint(const CheckpointSpec& checkpoint) {
    if (checkpoint.mode == CheckpointMode::blocking && may_overlap())
      set("Write checkpoints in the background", "checkpoint.mode", "async");
    const std::optional<WholeRun>& whole_run = explained_.job.whole_run;
    if (whole_run && whole_run->best_interval) {
      set("A checkpoint every " + counted(*whole_run->best_interval, "step"), "checkpoint.every",
          *whole_run->best_interval);
    } else {
      set("Checkpoint half as often, and lose more in a failure", "checkpoint.every", 2LL * checkpoint.every);
    }
  }

  void add_inference(const InferenceSpec& inference) {
    const std::int64_t twice = 2LL * inference.batch;
    const std::int64_t batch = std::min<std::int64_t>(twice, explained_.job.largest_batch.value_or(twice));
    if (batch > inference.batch) set(fmt::format("A batch of {}", batch), "batch", batch);
    add(weights_in(Dtype::fp8, explained_, inference));
    add(cache_in_fp8(explained_, inference));
  }

  void add_trace(const TraceSpec& trace) {
    if (trace.loading == Loading::in_process) {
      for (const int workers : more_workers(trace.workers.value_or(0)))
        add(counted(workers, "loader worker"), {explained_.set("trace.workers", workers)}, "workers");
    } else if (trace.loading == Loading::by_workers) {
      // A trace does not say how many workers it had, and only the ratio matters.
      const int traced = trace.traced_workers.value_or(1);
      const int now = trace.workers.value_or(traced);
      for (const int workers : more_workers(now)) {
        add(trace.traced_workers ? counted(workers, "loader worker")
                                 : fmt::format("{} times the loader workers", workers),
            {explained_.set("trace.traced_workers", traced), explained_.set("trace.workers", workers)}, "workers");
      }
    }
  }

  const ExplainedJob& explained_;
  const JobSpec& spec_;
  std::vector<Remedy> changes_;
};

}  // namespace

std::vector<Remedy> job_changes(const ExplainedJob& explained) {
  return JobChanges(explained).list();
}

}  // namespace stepsim
