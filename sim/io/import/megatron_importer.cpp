#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/names.hpp"
#include "sim/io/import/importers.hpp"
#include "sim/io/import/megatron_flags.hpp"
#include "sim/io/import/words.hpp"

// The flags and their defaults are those of Megatron-LM's megatron/training/arguments.py, with the few that
// Megatron-DeepSpeed adds.

namespace stepsim {
namespace {

constexpr auto harmless =
    spellings("lr", "log", "eval", "wandb", "tensorboard", "adam-", "weight-decay", "clip-grad", "init-", "seed",
              "loss-scale", "hysteresis", "-path", "-dir", "-file", "tokenizer", "tiktoken", "--split", "--load",
              "no-load", "no-save", "ckpt", "exit-", "timeout", "profile", "rotary-", "rope-", "-eps", "mock-data",
              "data-impl", "mmap", "dataloader", "num-workers", "distributed-backend", "-coeff", "load-balancing",
              "amax", "finetune", "eod", "master-", "node-rank", "layernorm-1p", "per-token-loss", "manual-gc",
              "mscale", "score-function", "scaling-factor", "--save", "max-position-embeddings", "override-", "nan-");

/// The sizes of the usual vocabularies, for scripts that leave it to the tokenizer's files.
constexpr auto vocabularies = std::to_array<std::pair<std::string_view, int>>(
    {{"GPT2", 50257}, {"Llama3", 128256}, {"Llama2", 32000}, {"SentencePiece", 32000}, {"Bert", 30522}});

class JobReader {
 public:
  JobReader(const ImportRequest& request, Imported& imported)
      : request_(request),
        imported_(imported),
        launch_(read_megatron_launch(request.file, imported.warnings)),
        flags_(launch_.flags) {
    job_.training = Tree::mapping(request.file.position());
    job_.nodes = launch_.nodes;
    job_.devices_per_node = launch_.devices_per_node;
  }

  void write() {
    tensor_ = flags_.count({"--tensor-model-parallel-size", "--model-parallel-size"}, 1);
    pipeline_ = flags_.count({"--pipeline-model-parallel-size"}, 1);
    if (request_.options.model.empty() || flags_.find("--hidden-size") != nullptr) read_model();
    read_framework();
    job_.set("sequence", needed({"--seq-length", "--encoder-seq-length"}));
    read_layout();
    read_stages();
    read_sharding();
    place_job(job_, request_, imported_);
    read_batch();
    read_kernels();
    if (flags_.take({"--save"}) != nullptr) {
      job_.checkpoint_every = flags_.count({"--save-interval"}, 0);
      job_.checkpoints_in_background = flags_.flag({"--async-save"});
    }
    write_scenario(std::move(job_), flags_, harmless, request_, imported_);
  }

 private:
  int needed(FrameworkSettings::Names names) {
    const int value = flags_.count(names, 0);
    if (value == 0) throw InputError({}, fmt::format("the command has no {}; copy all of it", *names.begin()));
    return value;
  }

  void copy(FrameworkSettings::Names names, std::string_view path) {
    if (const int value = flags_.count(names, 0); value > 0) job_.set(path, value);
  }

  void read_model() {
    for (const std::string_view other : {"t5", "mamba", "vlm", "vision", "retro"}) {
      if (contains(launch_.program, other) && request_.options.model.empty())
        throw InputError({},
                         fmt::format("{} trains neither a GPT nor a BERT; name a model with --model", launch_.program));
    }
    layers_ = needed({"--num-layers", "--encoder-num-layers"});
    const int hidden = needed({"--hidden-size"});
    const bool is_gated = flags_.flag({"--swiglu"});
    job_.set("model.layers", layers_);
    job_.set("model.hidden", hidden);
    job_.set("model.heads", needed({"--num-attention-heads"}));
    const int groups = flags_.count({"--num-query-groups"}, 1);
    if (flags_.flag({"--group-query-attention"})) job_.set("model.kv_heads", groups);
    copy({"--num-key-value-heads"}, "model.kv_heads");
    copy({"--kv-channels"}, "model.head_dim");
    // With a gate, the default keeps the MLP's size, in multiples of 64.
    ffn_hidden_ = flags_.count({"--ffn-hidden-size"}, is_gated ? 8 * hidden / 3 / 64 * 64 : 4 * hidden);
    job_.set("model.ffn_hidden", ffn_hidden_);
    job_.set("model.vocab", vocabulary());
    job_.set("model.mlp", is_gated ? "swiglu" : "gelu");
    job_.set("model.norm", flags_.choice({"--normalization"}, {"layernorm", "rmsnorm"}));
    read_model_details();
    read_experts();
    if (flags_.flag({"--multi-latent-attention"})) read_latent();
  }

  void read_model_details() {
    const bool qkv_bias = flags_.flag({"--add-qkv-bias"});
    job_.set("model.bias", !flags_.flag({"--disable-bias-linear"}) ? "all" : (qkv_bias ? "qkv" : "none"));
    job_.set_flag("model.tied_embeddings", !flags_.flag({"--untie-embeddings-and-output-weights"}));
    const bool rotary = flags_.flag({"--use-rotary-position-embeddings"});
    const bool unplaced = flags_.flag({"--no-position-embedding"});
    const std::string_view positions =
        flags_.choice({"--position-embedding-type"},
                      {"learned_absolute", "rope", "yarn", "mrope", "relative", "alibi", "rotary", "absolute", "none"});
    if (positions.ends_with("absolute") && !rotary && !unplaced) copy({"--max-position-embeddings"}, "model.positions");
    const auto drops = [&](std::string_view flag) {
      return flags_.text({flag}, "0.1").find_first_not_of("0.") != std::string::npos;
    };
    const bool drops_scores = drops("--attention-dropout");
    if (drops("--hidden-dropout") || drops_scores) job_.set_flag("model.dropout", true);
    if (flags_.flag({"--qk-layernorm"}) && flags_.find("--multi-latent-attention") == nullptr)
      job_.set_flag("model.qk_norm", true);
    if (!contains(launch_.program, "bert")) return;
    job_.set_flag("model.encoder", true);
    job_.set("model.token_types", 2);
  }

  /// Megatron pads it so that each tensor rank has a multiple of 128 rows.
  std::int64_t vocabulary() {
    if (const int padded = flags_.count({"--padded-vocab-size"}, 0); padded > 0) return padded;
    int size = flags_.count({"--vocab-size"}, 0);
    if (size == 0) {
      const std::string tokenizer =
          flags_.text({"--tokenizer-type"}, contains(launch_.program, "bert") ? "Bert" : "GPT2");
      const auto* known =
          std::ranges::find_if(vocabularies, [&](const auto& row) { return contains(tokenizer, row.first); });
      size = known != vocabularies.end() ? known->second : vocabularies.front().second;
      const std::string note =
          fmt::format("the tokenizer is taken to have {} tokens; add --vocab-size to the command if not", size);
      if (known != vocabularies.end()) {
        imported_.assumptions.push_back(note);
      } else {
        imported_.warnings.add(request_.file.position(), note);
      }
    }
    const std::int64_t multiple = std::int64_t{flags_.count({"--make-vocab-size-divisible-by"}, 128)} * tensor_;
    return (size + multiple - 1) / multiple * multiple;
  }

  void read_experts() {
    const int count = flags_.count({"--num-experts"}, 1);
    if (count == 1) return;
    const int width = flags_.count({"--moe-ffn-hidden-size"}, std::max(1, ffn_hidden_));
    job_.set("model.experts.count", count);
    job_.set("model.experts.top_k", flags_.count({"--moe-router-topk", "--topk"}, 2));
    job_.set("model.experts.ffn_hidden", width);
    constexpr std::string_view shared_flag = "--moe-shared-expert-intermediate-size";
    const int shared = flags_.count({shared_flag}, 0);
    if (shared >= width) job_.set("model.experts.shared", shared / width);
    if (shared % width != 0) flags_.give_up(shared_flag);
    flags_.take({"--moe-grouped-gemm"});  // As they are simulated.
    // Either a period, or a Python list such as [0]*3+[1]*58.
    std::string pattern = flags_.text({"--moe-layer-freq"}, "1");
    std::erase_if(pattern, [](char letter) { return letter == '(' || letter == ')' || letter == '\\'; });
    const Words runs = split(pattern, '+');
    if (runs.size() == 2 && runs[0].starts_with("[0]") && runs[1].starts_with("[1]")) {
      job_.set("model.experts.dense_layers", runs[0] == "[0]" ? "1" : runs[0].substr(4));
    } else if (const int period = small_integer(pattern).value_or(0); period > 1) {
      job_.set("model.experts.dense_layers", layers_ - (layers_ + period - 1) / period);
      imported_.assumptions.emplace_back("the dense layers come first, and not among those with experts");
    } else if (period == 0 && (runs.size() > 1 || !pattern.starts_with("[1]*"))) {
      flags_.give_up("--moe-layer-freq");
    }
  }

  void read_latent() {
    job_.set("model.head_dim", flags_.count({"--qk-head-dim"}, 128));
    copy({"--q-lora-rank"}, "model.latent.query_rank");
    job_.set("model.latent.kv_rank", flags_.count({"--kv-lora-rank"}, 32));
    job_.set("model.latent.rope_dim", flags_.count({"--qk-pos-emb-head-dim"}, 64));
    job_.set("model.latent.value_dim", flags_.count({"--v-head-dim"}, 128));
  }

  /// A command does not say its version, but some flags exist only in the old ones.
  void read_framework() {
    const bool is_local = flags_.text({"--transformer-impl"}) == "local";
    const bool is_core = flags_.flag({"--use-mcore-models"});
    const auto has = [&](std::string_view flag) { return flags_.find(flag) != nullptr; };
    is_legacy_ = flags_.flag({"--use-legacy-models", "--DDP-impl"}) || has("--checkpoint-activations") ||
                 has("--data-impl") || has("--model-parallel-size") || is_local;
    const bool is_deepspeed = flags_.flag({"--deepspeed"}) || has("--deepspeed-config");
    is_legacy_ = is_legacy_ || is_deepspeed;
    job_.set("framework", is_deepspeed ? "megatron-deepspeed" : (is_legacy_ ? "megatron-lm" : "megatron-core"));
    if (!is_legacy_ && !is_core)
      imported_.assumptions.emplace_back(
          "this is Megatron Core; for a version before 2024 say 'framework: megatron-lm'");
    if (flags_.flag({"--grad-reduce-in-bf16"})) job_.set("framework.gradients", "bf16");
    flags_.take({"--accumulate-allreduce-grads-in-fp32"});  // As the catalog has it.
  }

  void read_layout() {
    const int experts = flags_.count({"--expert-model-parallel-size", "--moe-expert-parallel-size"}, 1);
    job_.set_degree("tensor", tensor_);
    job_.set_degree("pipeline", pipeline_);
    job_.set_degree("context", flags_.count({"--context-parallel-size"}, 1));
    job_.set_degree("expert", experts);
    const bool splits_sequence = flags_.flag({"--sequence-parallel"});
    const bool overlaps = flags_.flag({"--tp-comm-overlap"});
    if (tensor_ > 1) job_.set_flag("parallel.sequence_parallel", splits_sequence);
    if (tensor_ > 1 && overlaps) job_.set_flag("overlap.tensor", true);
    const bool gathers = flags_.choice({"--moe-token-dispatcher-type"},
                                       {"allgather", "alltoall", "alltoall_seq", "flex"}) == "allgather";
    if (experts > 1) job_.set("experts.dispatch", gathers ? "all_gather" : "all_to_all");
  }

  void read_stages() {
    const int chunk = flags_.count({"--num-layers-per-virtual-pipeline-stage"}, 0);
    const int by_chunk = chunk > 0 ? layers_ / pipeline_ / chunk : 1;
    const int chunks = flags_.count({"--num-virtual-stages-per-pipeline-rank"}, by_chunk);
    const bool blocks = flags_.flag({"--no-overlap-p2p-communication"});
    if (pipeline_ == 1) return;
    if (chunks > 1) job_.set("parallel.virtual_stages", chunks);
    job_.set_flag("overlap.pipeline", chunks > 1 && !blocks && !is_legacy_);
    if (chunks > 1 || pipeline_ > layers_) return;
    const int first = flags_.count({"--decoder-first-pipeline-num-layers"}, 0);
    const int last = flags_.count({"--decoder-last-pipeline-num-layers"}, 0);
    const int others = pipeline_ - (first > 0 ? 1 : 0) - (last > 0 ? 1 : 0);
    if (others == pipeline_ || pipeline_ > 4096) return;
    std::vector<int> stages(pipeline_, (layers_ - first - last) / std::max(1, others));
    if (first > 0) stages.front() = first;
    if (last > 0) stages.back() = last;
    job_.training.find("parallel")
        ->set("stage_layers", parse_yaml(fmt::format("[{}]", fmt::join(stages, ", ")), request_.file.source(), false));
  }

  void read_sharding() {
    constexpr auto shardings = spellings("none", "zero1", "zero2", "zero3");
    std::int64_t stage = flags_.flag({"--use-distributed-optimizer"}) ? 1 : 0;
    if (flags_.flag({"--use-megatron-fsdp", "--use-custom-fsdp"})) {
      const std::string_view sharded = flags_.choice({"--data-parallel-sharding-strategy"},
                                                     {"optim_grads_params", "optim_grads", "optim", "no_shard"});
      stage = sharded == "no_shard" ? 0 : count_of(split(sharded, '_'));
    }
    if (flags_.flag({"--use-torch-fsdp2"})) stage = 3;
    stage = std::clamp<std::int64_t>(flags_.number({"--zero-stage"}).value_or(stage), 0, 3);
    job_.set("parallel.sharding", shardings[stage]);
    job_.set_flag("overlap.data", flags_.flag({"--overlap-grad-reduce"}) || stage == 3);
    const bool gathers_early = flags_.flag({"--overlap-param-gather"});
    if (stage == 1 || stage == 2) job_.set_flag("overlap.parameters", gathers_early);
  }

  void read_batch() {
    const int micro = needed({"--micro-batch-size", "--batch-size"});
    const std::int64_t least = std::int64_t{micro} * (job_.ranks / job_.replica);
    const std::int64_t global = flags_.count({"--global-batch-size"}, 0);
    job_.set("batch.global", global > 0 ? global : least);
    job_.set("batch.micro", micro);
    // The length of the run is often left to the environment, and the step does not need it.
    for (const std::string_view flag : {"--train-samples", "--train-iters", "--train-tokens"}) {
      if (contains(flags_.text({flag}, "$"), "$") || job_.training.find("whole_run") != nullptr) continue;
      const double each = flag == "--train-iters" ? static_cast<double>(std::max(global, least)) : 1;
      const double total = each * static_cast<double>(flags_.number({flag}).value_or(0));
      if (total > 0)
        job_.set(flag == "--train-tokens" ? "whole_run.tokens" : "whole_run.samples", fmt::format("{}", total));
    }
  }

  void read_kernels() {
    const std::string_view wide = flags_.flag({"--bf16"}) ? "bf16" : (flags_.flag({"--fp16"}) ? "fp16" : "fp32");
    job_.set("precision", flags_.flag({"--fp8-format", "--fp8-hybrid", "--fp8-e4m3"}) ? "fp8" : wide);
    const std::string_view backend =
        flags_.choice({"--attention-backend"},
                      {is_legacy_ ? "local" : "auto", "flash", "fused", "unfused", is_legacy_ ? "auto" : "local"});
    const bool is_flash =
        flags_.flag({"--use-flash-attn", "--use-flash-attn-v2"}) || (backend != "local" && backend != "unfused");
    job_.set("attention", is_flash ? "flash" : "unfused");
    std::string_view recompute = flags_.choice({"--recompute-granularity"}, {"none", "selective", "full"});
    if (flags_.flag({"--recompute-activations"})) recompute = "selective";
    if (flags_.flag({"--checkpoint-activations", "--activations-checkpoint-method"})) recompute = "full";
    job_.set("recompute", recompute);
    // The method `block` recomputes only some layers, which has no counterpart.
    if (const auto* method = flags_.find("--recompute-method"); method == nullptr || method->value != "block") {
      flags_.take({"--recompute-method"});
      flags_.take({"--recompute-num-layers", "--checkpoint-num-layers"});
    }
    const std::string optimizer = flags_.text({"--optimizer"}, "adam");
    if (optimizer == "sgd") job_.set("optimizer", "sgd");
    if (optimizer != "sgd" && optimizer != "adam") flags_.give_up("--optimizer");
    if (flags_.flag({"--optimizer-cpu-offload", "--cpu-optimizer"})) job_.set("offload.optimizer", "host");
  }

  const ImportRequest& request_;
  Imported& imported_;
  MegatronLaunch launch_;
  FrameworkSettings& flags_;
  TrainingJob job_;
  int tensor_ = 1;
  int pipeline_ = 1;
  int layers_ = 0;
  int ffn_hidden_ = 0;
  bool is_legacy_ = false;
};

Imported convert_megatron(const ImportRequest& request) {
  Imported imported;
  JobReader(request, imported).write();
  return imported;
}

}  // namespace

const Importer megatron_importer{
    "megatron", "a command line or launch script of Megatron-LM", "node nodes device network model",
    [](const ImportFile& file) { return has_megatron_flags(file.text()); }, convert_megatron};

}  // namespace stepsim
