#include "tests/support/support.hpp"

namespace stepsim::test {
namespace {

/// From the inside of a config.json.
Result run_model(const std::string& keys) {
  const Folder folder;
  folder.write("model/config.json", "{" + keys + "}");
  return simulate(load_scenario(
      folder.write("main.yaml", workstation + training("model: model/config.json, framework: ideal, sequence: 64"))));
}

StepWork work_of_model(const std::string& type, const std::string& more = R"("torch_dtype": "bfloat16")") {
  const std::string shape = R"("num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 8,
      "num_key_value_heads": 2, "intermediate_size": 160, "vocab_size": 1000, "rope_scaling": null)";
  return run_model(fmt::format(R"("model_type": "{}", {}, {})", type, shape, more))
      .headline()
      .work.value_or(StepWork());
}

constexpr double h = 64;
constexpr double kv = 16;
constexpr double attention = 2 * h * (h + kv);
constexpr double mlp = 3 * h * 160;
constexpr double llama = 2 * (attention + mlp + 2 * h) + 2 * 1000 * h + h;

}  // namespace

TEST_CASE("A Hugging Face config gives the parameters of its architecture", "[io]") {
  CHECK(work_of_model("llama").parameters == llama);
  CHECK(work_of_model("llama", R"("tie_word_embeddings": true)").parameters == llama - 1000 * h);
  CHECK(work_of_model("llama", R"("head_dim": 16)").parameters == llama + 2 * attention);
  CHECK(work_of_model("qwen2").parameters == llama + 2 * (h + 2 * kv));
  CHECK(work_of_model("qwen3", R"("head_dim": 8)").parameters == llama + 2 * 2 * 8);
  CHECK(work_of_model("gemma2", R"("head_dim": 8)").parameters == llama - 1000 * h + 2 * 2 * h);
  CHECK(work_of_model("mixtral", R"("num_local_experts": 4, "num_experts_per_tok": 2)").parameters ==
        llama + 2 * (3 * mlp + 4 * h));

  constexpr double latent = h * (24 + 16 + 4) + 24 + 16 + 24 * 8 * (8 + 4) + 16 * 8 * (8 + 6) + 8 * 6 * h;
  CHECK(work_of_model("deepseek_v3", R"("q_lora_rank": 24, "kv_lora_rank": 16, "qk_rope_head_dim": 4,
      "qk_nope_head_dim": 8, "v_head_dim": 6, "n_routed_experts": 4, "n_shared_experts": 1,
      "num_experts_per_tok": 1, "moe_intermediate_size": 32, "first_k_dense_replace": 1)")
            .parameters == llama + 2 * (latent - attention) - mlp + (4 + 1) * 3 * h * 32 + 4 * h);

  const Result gpt2 = run_model(
      R"("model_type": "gpt2", "n_layer": 2, "n_embd": 64, "n_head": 8, "n_positions": 128, "vocab_size": 1000)");
  CHECK(gpt2.headline().work.value_or(StepWork()).parameters == 2 * (12 * h * h + 13 * h) + (1000 + 128 + 2) * h);
}

TEST_CASE("A sliding window counts only if the config uses it", "[io]") {
  const double full = work_of_model("qwen2").model_flops.value;
  CHECK(work_of_model("qwen2", R"("sliding_window": 8, "use_sliding_window": false)").model_flops.value == full);
  CHECK(work_of_model("qwen2", R"("sliding_window": 8, "use_sliding_window": true, "max_window_layers": 0)")
            .model_flops.value < full);
}

TEST_CASE("What a config holds beyond a known text model is not dropped in silence", "[io]") {
  CHECK_THAT(input_error([] { work_of_model("mamba"); }), says("config.json:1:") && says("unknown model_type 'mamba'"));
  CHECK_THAT(input_error([] { run_model(R"("model_type": "llama", "num_hidden_layers": 2)"); }), says("hidden"));
  CHECK_THAT(warnings_of(run_model(R"("model_type": "gemma3", "vision_config": {"hidden_size": 8},
      "text_config": {"model_type": "gemma3_text", "num_hidden_layers": 2, "hidden_size": 64})")),
             says("vision tower"));
}

}  // namespace stepsim::test
