#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "sim/core/names.hpp"
#include "sim/io/import/importers.hpp"
#include "sim/io/import/training_job.hpp"
#include "sim/io/import/words.hpp"
#include "sim/scenario/vocabulary.hpp"

// The keys and their defaults are those of torchtitan's JobConfig. Before 2025 the degrees were under [training] and
// [experimental], so a degree is looked for in all three places.

namespace stepsim {
namespace {

constexpr std::size_t largest_toml = 1 << 20;
constexpr int deepest_toml = 32;

constexpr auto harmless_keys =
    spellings("job.", "profiling.", "metrics.", "lr_scheduler.", "comm.", "validation.", "debug.", "checkpoint.",
              "_path", "dataset", "optimizer.lr", "optimizer.beta", "optimizer.eps", "weight_decay", "warmup_steps",
              "max_norm", "seed", "gc_", "print_", "norm_type", "float8.", "memory_estimation.");

struct Flavor {
  std::string_view name;  ///< `name` and `flavor` of [model].
  std::string_view keys;
};

/// From the `__init__.py` of each of torchtitan's models.
constexpr auto flavors = std::to_array<Flavor>({
    {"llama3 8B", "llama-3.1-8b"},
    {"llama3 70B", "llama-3.1-70b"},
    {"llama3 405B", "llama-3.1-405b"},
    {"deepseek_v3 671B", "deepseek-v3"},
    {"deepseek_v3 236B",
     "{use: deepseek-v3, layers: 60, hidden: 5120, ffn_hidden: 12288, vocab: 102400, "
     "experts: {count: 160, top_k: 6, ffn_hidden: 1536, shared: 2, dense_layers: 1}}"},
    {"deepseek_v3 16B",
     "{layers: 27, hidden: 2048, heads: 16, head_dim: 128, ffn_hidden: 10944, vocab: 102400, mlp: swiglu, "
     "norm: rmsnorm, latent: {kv_rank: 512, rope_dim: 64, value_dim: 128}, "
     "experts: {count: 64, top_k: 6, ffn_hidden: 1408, shared: 2, dense_layers: 1}}"},
    {"llama2 7B", "{use: llama-3.1-8b, kv_heads: 32, ffn_hidden: 11008, vocab: 32000}"},
    {"llama2 13B",
     "{use: llama-3.1-8b, layers: 40, hidden: 5120, heads: 40, kv_heads: 40, ffn_hidden: 13824, vocab: 32000}"},
    {"llama2 70B", "{use: llama-3.1-70b, vocab: 32000}"},
    {"qwen3 0.6B", "{layers: 28, hidden: 1024, heads: 16, kv_heads: 8, ffn_hidden: 3072, tied_embeddings: true}"},
    {"qwen3 1.7B", "{layers: 28, hidden: 2048, heads: 16, kv_heads: 8, ffn_hidden: 6144, tied_embeddings: true}"},
    {"qwen3 4B", "{layers: 36, hidden: 2560, heads: 32, kv_heads: 8, ffn_hidden: 9728, tied_embeddings: true}"},
    {"qwen3 8B", "{layers: 36, hidden: 4096, heads: 32, kv_heads: 8, ffn_hidden: 12288}"},
    {"qwen3 14B", "{layers: 40, hidden: 5120, heads: 40, kv_heads: 8, ffn_hidden: 17408}"},
    {"qwen3 32B", "{layers: 64, hidden: 5120, heads: 64, kv_heads: 8, ffn_hidden: 25600}"},
    {"qwen3 30B-A3B",
     "{layers: 48, hidden: 2048, heads: 32, kv_heads: 4, experts: {count: 128, top_k: 8, ffn_hidden: 768}}"},
    {"qwen3 235B-A22B",
     "{layers: 94, hidden: 4096, heads: 64, kv_heads: 4, experts: {count: 128, top_k: 8, ffn_hidden: 1536}}"},
});
constexpr std::string_view every_qwen3 = "{head_dim: 128, vocab: 151936, mlp: swiglu, norm: rmsnorm, qk_norm: true}";

struct Schedule {
  std::string_view name;  ///< In lower case.
  std::string_view nearest;
  bool is_alike = true;
  bool is_looped = false;  ///< With two stages on each rank, unless the file says otherwise.
};

constexpr auto pipeline_schedules = std::to_array<Schedule>({{"1f1b", "1f1b"},
                                                             {"gpipe", "gpipe"},
                                                             {"interleaved1f1b", "interleaved", true, true},
                                                             {"interleaved_1f1b", "interleaved", true, true},
                                                             {"loopedbfs", "interleaved", false, true},
                                                             {"interleavedzerobubble", "zero-bubble", false},
                                                             {"zbvzerobubble", "zero-bubble", false},
                                                             {"dualpipev", "dualpipe", false}});

std::string text_of(const toml::node& node) {
  if (node.is_string()) return node.value_or(std::string());
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (node.is_number()) return fmt::format("{}", node.value_or(0.5));
  std::string text;
  if (const toml::array* items = node.as_array()) {
    for (const toml::node& item : *items) text += text_of(item) + ' ';
  }
  return text;
}

void flatten(const toml::table& table, const std::string& prefix, const ImportFile& file, FrameworkSettings& settings) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    const toml::source_position at = node.source().begin;
    if (node.is_table()) {
      flatten(*node.as_table(), name + '.', file, settings);
    } else {
      settings.add({name, text_of(node), file.position(static_cast<int>(at.line), static_cast<int>(at.column))});
    }
  }
}

FrameworkSettings read_settings(const ImportFile& file) {
  if (file.text().size() > largest_toml) throw InputError({}, "this is over the limit of 1 MiB for a job's TOML");
  // toml++ bounds the nesting of values, but not that of dotted keys.
  int line = 1;
  for (std::string_view text = file.text(); !text.empty(); ++line) {
    const std::string_view whole = take_line(text);
    if (std::ranges::count(whole.substr(0, whole.find('=')), '.') > deepest_toml && !trimmed(whole).starts_with('#'))
      throw InputError(file.position(line, 1), fmt::format("this is nested over {} deep", deepest_toml));
  }
  FrameworkSettings settings;
  try {
    flatten(toml::parse(file.text()), "", file, settings);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    throw InputError(file.position(static_cast<int>(at.line), static_cast<int>(at.column)),
                     fmt::format("this is not valid TOML ({}); mend it, or copy the file again", error.description()));
  }
  return settings;
}

class TorchtitanReader {
 public:
  TorchtitanReader(const ImportRequest& request, Imported& imported)
      : request_(request), imported_(imported), settings_(read_settings(request.file)) {
    job_.training = Tree::mapping(request.file.position());
  }

  void write() {
    read_model();
    job_.set("framework", "torchtitan");
    job_.set("sequence", settings_.count({"training.seq_len"}, 2048));
    read_layout();
    read_batch();
    read_kernels();
    read_recompute();
    if (settings_.flag({"checkpoint.enable", "checkpoint.enable_checkpoint"})) {
      job_.checkpoint_every = settings_.count({"checkpoint.interval"}, 500);
      job_.checkpoints_in_background =
          settings_.choice({"checkpoint.async_mode"}, {"disabled", "async", "async_with_pinned_mem"}) != "disabled";
    }
    // A switch that is off asks for nothing.
    for (const std::string& name : settings_.unread(harmless_keys, false)) {
      if (settings_.find(name)->value == "false") settings_.take({name});
    }
    write_scenario(std::move(job_), settings_, harmless_keys, request_, imported_);
  }

 private:
  /// The name of a key of [parallelism], or of the section that had it before.
  [[nodiscard]] std::string parallel_key(std::string_view key) const {
    for (const std::string_view section : {"training", "experimental"}) {
      if (std::string name = fmt::format("{}.{}", section, key); settings_.find(name) != nullptr) return name;
    }
    return fmt::format("parallelism.{}", key);
  }

  int degree(std::string_view axis) { return settings_.count({parallel_key(fmt::format("{}_degree", axis))}, 1); }

  void read_model() {
    const FrameworkSettings::Setting* stated = settings_.take({"model.flavor"});
    const std::string name = fmt::format("{} {}", settings_.text({"model.name"}, "llama3"),
                                         stated != nullptr ? stated->value : "debugmodel");
    if (!request_.options.model.empty()) return;
    const Flavor* flavor = find_named(flavors, name);
    if (flavor == nullptr) {
      throw InputError(stated != nullptr ? stated->position : Position(),
                       fmt::format("the shape of '{}' is in torchtitan's code, and not known here; name a config.json "
                                   "or a model of the catalog with --model",
                                   name));
    }
    Tree& model = job_.training.set("model", parse_yaml(std::string(flavor->keys), request_.file.source(), false));
    if (!name.starts_with("qwen3")) return;
    for (Tree::Entry& entry : parse_yaml(std::string(every_qwen3), request_.file.source(), false).entries)
      model.set(entry.name, std::move(entry.value));
  }

  void read_layout() {
    const int tensor = degree("tensor_parallel");
    pipeline_ = degree("pipeline_parallel");
    job_.set_degree("tensor", tensor);
    job_.set_degree("pipeline", pipeline_);
    job_.set_degree("context", degree("context_parallel"));
    job_.set_degree("expert", degree("expert_parallel"));
    if (degree("expert_tensor_parallel") > 1) settings_.give_up("parallelism.expert_tensor_parallel_degree");
    if (settings_.flag({parallel_key("enable_async_tensor_parallel")}) && tensor > 1)
      job_.set_flag("overlap.tensor", true);
    read_replicas();
    read_schedule();
  }

  /// A shard degree of -1 takes the ranks that are left.
  void read_replicas() {
    const int replicas = degree("data_parallel_replicate");
    const std::string key = settings_.find("training.data_parallel_degree") != nullptr
                                ? "training.data_parallel_degree"
                                : parallel_key("data_parallel_shard_degree");
    const int shards = settings_.number({key}).value_or(-1) < 0 ? 0 : settings_.count({key}, 1);
    const int replica = job_.replica;
    if (1.0 * replica * replicas * std::max(1, shards) > limits::devices)
      throw InputError({}, fmt::format("the parallel degrees multiply to over {} ranks", limits::devices));
    job_.ranks = replica * replicas * shards;
    job_.replica = replica * replicas;
    place_job(job_, request_, imported_);
    data_ = job_.ranks / replica;
    job_.set("parallel.data", data_);
    job_.set("parallel.sharding", replicas == 1 ? "zero3" : (data_ == replicas ? "none" : "hsdp"));
    if (replicas > 1 && data_ > replicas) job_.set("parallel.shard_group", data_ / replicas);
    const std::string_view reshard =
        settings_.choice({parallel_key("fsdp_reshard_after_forward")}, {"default", "always", "never"});
    if (reshard != "default" && data_ > replicas) job_.set_flag("parallel.reshard", reshard == "always");
  }

  void read_schedule() {
    const std::string key = parallel_key("pipeline_parallel_schedule");
    const std::string name = settings_.text({key}, "1F1B");
    settings_.take({parallel_key("pipeline_parallel_first_stage_less_layers")});
    settings_.take({parallel_key("pipeline_parallel_last_stage_less_layers")});
    if (pipeline_ == 1) return;
    const Schedule* schedule = find_named(pipeline_schedules, lower_case(name));
    if (schedule == nullptr) return settings_.give_up(key);
    job_.set("parallel.schedule", schedule->nearest);
    if (schedule->is_looped) job_.set("parallel.virtual_stages", 2);
    if (!schedule->is_alike) {
      imported_.warnings.add(settings_.find(key)->position,
                             fmt::format("the schedule {} is taken as {}, its nearest", name, schedule->nearest));
    }
  }

  /// A pipeline cuts a replica's batch into micro-batches. A global batch above their sum is accumulated.
  void read_batch() {
    const int local = settings_.count({"training.local_batch_size", "training.batch_size"}, 8);
    const std::int64_t stated = settings_.number({"training.global_batch_size"}).value_or(-1);
    const std::int64_t global = stated > 0 ? stated : std::int64_t{local} * data_;
    const int parts = settings_.count({parallel_key("pipeline_parallel_microbatches")}, local);
    const int micro = settings_.count({parallel_key("pipeline_parallel_microbatch_size")}, std::max(1, local / parts));
    job_.set("batch.global", global);
    job_.set("batch.micro", pipeline_ > 1 ? micro : local);
    if (const std::int64_t steps = settings_.number({"training.steps"}).value_or(0); steps > 0)
      job_.set("whole_run.samples", fmt::format("{}", static_cast<double>(steps) * static_cast<double>(global)));
  }

  void read_kernels() {
    const std::string converters = settings_.text({"model.converters"});
    const bool is_fp8 = contains(converters, "float8") || contains(converters, "mx");
    if (!is_fp8 && !converters.empty()) settings_.give_up("model.converters");
    const bool is_fp32 = settings_.choice({"training.mixed_precision_param"}, {"bfloat16", "float32"}) == "float32";
    job_.set("precision",
             settings_.flag({"float8.enable_float8_linear"}) || is_fp8 ? "fp8" : (is_fp32 ? "fp32" : "bf16"));
    settings_.take({"training.mixed_precision_reduce"});  // Always float32.
    const bool compiles_model = contains(settings_.text({"compile.components"}, "model"), "model");
    job_.set_flag("fused", settings_.flag({"compile.enable", "training.compile"}) && compiles_model);
    if (settings_.choice({"training.dtype"}, {"float32", "bfloat16"}) == "bfloat16") {
      job_.set("framework.weights", "bf16");
      job_.set("framework.gradients", "bf16");
    }
    if (!lower_case(settings_.text({"optimizer.name"}, "adam")).starts_with("adam"))
      settings_.give_up("optimizer.name");
    if (settings_.text({"optimizer.implementation"}, "fused") != "fused") settings_.give_up("optimizer.implementation");
    if (settings_.flag({"training.enable_cpu_offload"})) {
      job_.set("offload.optimizer", "host");
      job_.set("offload.parameters", "host");
    }
  }

  void read_recompute() {
    const std::string_view mode =
        settings_.choice({"activation_checkpoint.mode"}, {"selective", "full", "memory_budget", "none"});
    const std::string option = settings_.text({"activation_checkpoint.selective_ac_option"}, "2");
    const bool is_full = mode == "full" || (mode == "selective" && option == "1");
    job_.set("recompute", is_full ? "full" : (mode == "none" ? "none" : "selective"));
    if (is_full || mode == "none") return;
    imported_.assumptions.push_back(
        fmt::format("checkpointing of activations by {} acts like 'selective', which recomputes less and keeps more",
                    mode != "selective" ? mode : (option == "op" ? "op" : "layer")));
  }

  const ImportRequest& request_;
  Imported& imported_;
  FrameworkSettings settings_;
  TrainingJob job_;
  int data_ = 1;
  int pipeline_ = 1;
};

bool is_torchtitan_file(const ImportFile& file) {
  const std::string& text = file.text();
  const auto has = [&](std::string_view piece) { return contains(text, piece); };
  return (has("[model]") && has("flavor")) || (has("[job]") && has("dump_folder")) ||
         (has("[parallelism]") && has("_degree"));
}

Imported convert_torchtitan(const ImportRequest& request) {
  Imported imported;
  TorchtitanReader(request, imported).write();
  return imported;
}

}  // namespace

const Importer torchtitan_importer{"torchtitan", "a job's TOML for torchtitan", "node nodes device network model",
                                   is_torchtitan_file, convert_torchtitan};

}  // namespace stepsim
