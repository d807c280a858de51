#include "sim/io/hugging_face.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/core/units.hpp"

namespace stepsim {
namespace {

/// What a `model_type` implies although no key says so, beside the gated MLP and RMS norm that most have.
struct Architecture {
  std::string_view name;
  std::string_view implied;
};

constexpr std::array<Architecture, 18> architectures{{
    {"llama", "{}"},
    {"mistral", "{}"},
    {"mixtral", "{}"},
    {"phi3", "{}"},
    {"granite", "{}"},
    {"qwen2", "{bias: qkv}"},
    {"qwen2_5_vl", "{bias: qkv}"},
    {"qwen3", "{qk_norm: true}"},
    {"qwen3_moe", "{qk_norm: true}"},
    {"qwen3_vl", "{qk_norm: true}"},
    {"gemma", "{tied_embeddings: true}"},
    {"gemma2", "{tied_embeddings: true, post_norms: true, full_attention_every: 2}"},
    {"gemma3",
     "{tied_embeddings: true, post_norms: true, qk_norm: true, full_attention_every: 6, vocab: 262208, heads: 8, "
     "kv_heads: 4, head_dim: 256}"},
    {"deepseek_v2", "{}"},
    {"deepseek_v3", "{}"},
    {"gpt_oss", "{bias: all, sinks: true, full_attention_every: 2, experts: {router_bias: true}}"},
    {"gpt2", "{mlp: gelu, norm: layernorm, bias: all, tied_embeddings: true, dropout: true, positions: 1024}"},
    {"bert",
     "{mlp: gelu, norm: layernorm, bias: all, tied_embeddings: true, dropout: true, positions: 512, encoder: true}"},
}};

using Aliases = std::initializer_list<std::string_view>;

/// Copies the first of the config's keys that is present.
bool copy(const Tree& config, Aliases aliases, Tree& target, std::string_view key) {
  for (const std::string_view alias : aliases) {
    if (const Tree* value = config.find(alias)) {
      target.set(key, *value);
      return true;
    }
  }
  return false;
}

bool says(const Tree& config, std::string_view key, std::string_view text) {
  const Tree* value = config.find(key);
  return value != nullptr && value->text == text;
}

Tree implied_keys(const Tree& config, const Tree& file) {
  const Tree* type = config.find("model_type") != nullptr ? config.find("model_type") : file.find("model_type");
  std::string_view name = type != nullptr ? std::string_view(type->text) : "";
  if (name.ends_with("_text")) name.remove_suffix(5);
  const Architecture* architecture = find_named(architectures, name);
  if (architecture == nullptr) {
    throw InputError(type != nullptr ? type->position : file.position,
                     fmt::format("unknown model_type '{}'; write the model's shape under 'model' instead. Known are {}",
                                 name, list_in_words(names_in(architectures))));
  }
  Tree model = parse_yaml(std::string(architecture->implied), *file.position.source, false);
  if (model.find("mlp") == nullptr) model.set("mlp", Tree::scalar("swiglu", file.position));
  if (model.find("norm") == nullptr) model.set("norm", Tree::scalar("rmsnorm", file.position));
  return model;
}

void copy_window(const Tree& config, Tree& model, Warnings& warnings) {
  if (!says(config, "use_sliding_window", "false")) copy(config, {"sliding_window"}, model, "window");
  copy(config, {"sliding_window_pattern"}, model, "full_attention_every");
  if (const Tree* types = config.find("layer_types"); types != nullptr && model.find("window") != nullptr) {
    const auto first_full = std::ranges::find(types->items, "full_attention", &Tree::text);
    const auto every = first_full - types->items.begin() + 1;
    model.set("full_attention_every", Tree::scalar(std::to_string(every), types->position));
    if (std::ranges::count(types->items, "full_attention", &Tree::text) != count_of(types->items) / every) {
      warnings.add(
          types->position,
          fmt::format("the layer types follow no period, so they are taken as full attention every {} layers", every));
    }
  }
  if (model.find("window") == nullptr) model.erase("full_attention_every");
}

void copy_experts(const Tree& config, Tree& model, Warnings& warnings) {
  Tree experts = model.find("experts") != nullptr ? *model.find("experts") : Tree::mapping(config.position);
  if (!copy(config, {"num_local_experts", "num_experts", "n_routed_experts"}, experts, "count")) return;
  copy(config, {"num_experts_per_tok", "experts_per_token"}, experts, "top_k");
  copy(config, {"moe_intermediate_size"}, experts, "ffn_hidden");
  copy(config, {"n_shared_experts"}, experts, "shared");
  copy(config, {"first_k_dense_replace"}, experts, "dense_layers");
  model.set("experts", std::move(experts));
  for (const std::string_view key : {"decoder_sparse_step", "moe_layer_freq", "mlp_only_layers"}) {
    const Tree* value = config.find(key);
    if (value != nullptr && (value->is(Tree::Kind::list) ? !value->items.empty() : value->text != "1")) {
      warnings.add(value->position,
                   fmt::format("'{}' is not followed: every layer after the dense ones is given experts", key));
    }
  }
}

void copy_latent(const Tree& config, Tree& model) {
  Tree latent = Tree::mapping(config.position);
  if (!copy(config, {"kv_lora_rank"}, latent, "kv_rank")) return;
  copy(config, {"q_lora_rank"}, latent, "query_rank");
  copy(config, {"qk_rope_head_dim"}, latent, "rope_dim");
  copy(config, {"v_head_dim"}, latent, "value_dim");
  copy(config, {"qk_nope_head_dim"}, model, "head_dim");
  model.set("latent", std::move(latent));
}

}  // namespace

bool is_hugging_face_config(const Tree& file) {
  return file.find("model_type") != nullptr || file.find("architectures") != nullptr;
}

Tree model_from_hugging_face(const Tree& file, Warnings& warnings) {
  const Tree& config = file.find("text_config") != nullptr ? *file.find("text_config") : file;
  if (const Tree* vision = file.find("vision_config"))
    warnings.add(vision->position, "the vision tower is left out; only the text model is simulated");
  Tree model = implied_keys(config, file);
  model.position = file.position;
  copy(config, {"num_hidden_layers", "n_layer"}, model, "layers");
  copy(config, {"hidden_size", "n_embd"}, model, "hidden");
  copy(config, {"num_attention_heads", "n_head"}, model, "heads");
  copy(config, {"num_key_value_heads"}, model, "kv_heads");
  copy(config, {"head_dim"}, model, "head_dim");
  copy(config, {"intermediate_size", "n_inner"}, model, "ffn_hidden");
  copy(config, {"vocab_size"}, model, "vocab");
  copy(config, {"type_vocab_size"}, model, "token_types");
  copy(file, {"tie_word_embeddings"}, model, "tied_embeddings");
  copy(config, {"tie_word_embeddings"}, model, "tied_embeddings");
  if (model.find("positions") != nullptr) {
    copy(config, {"max_position_embeddings", "n_positions"}, model, "positions");
    model.set("sequence", Tree(*model.find("positions")));
  }
  if (says(config, "attention_bias", "true") && model.find("bias") == nullptr) {
    model.set("bias", Tree::scalar(says(config, "mlp_bias", "true") ? "all" : "attention", config.position));
  }
  copy_window(config, model, warnings);
  copy_experts(config, model, warnings);
  copy_latent(config, model);
  return model;
}

}  // namespace stepsim
