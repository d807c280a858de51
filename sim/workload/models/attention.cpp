#include <algorithm>

#include "sim/workload/models/families.hpp"

namespace stepsim {
namespace {

constexpr Pointwise rotary{"rotary", 2, 2, 4, 3};
constexpr Pointwise softmax{"softmax", 2, 3, 3, 3};
constexpr Pointwise score_dropout{"attention dropout", 2.5, 2.5};

/// Attention in separate kernels: the whole score matrix goes through memory, masked or not.
LayerBuilder::Piece unfused_core(LayerBuilder& builder, const AttentionShape& shape, bool drops) {
  const double matrices = shape.batch * shape.heads;
  const double scores = matrices * shape.queries * shape.keys;
  const auto gemm = [&](const char* name, double m, double n, double k) {
    return Action{name, gemm_kernel({matrices, m, n, k, shape.dtype})};
  };
  LayerBuilder::Piece piece{{gemm("scores", shape.queries, shape.keys, shape.key_dim),
                             builder.pointwise_action(softmax, scores, Pass::forward),
                             gemm("context", shape.queries, shape.value_dim, shape.keys)},
                            {gemm("context backward", shape.queries, shape.keys, shape.value_dim),
                             gemm("context backward", shape.keys, shape.value_dim, shape.queries),
                             builder.pointwise_action(softmax, scores, Pass::backward),
                             gemm("scores backward", shape.queries, shape.key_dim, shape.keys),
                             gemm("scores backward", shape.keys, shape.key_dim, shape.queries)}};
  if (drops) {
    piece.forward.insert(piece.forward.begin() + 2, builder.pointwise_action(score_dropout, scores, Pass::forward));
    piece.backward.insert(piece.backward.begin() + 2, builder.pointwise_action(score_dropout, scores, Pass::backward));
  }
  return piece;
}

LayerBuilder::Piece fused_core(AttentionShape shape, AttentionKernel kind) {
  if (kind == AttentionKernel::flash2) shape.generation = AttentionGeneration::flash2;
  if (kind == AttentionKernel::flash1) shape.generation = AttentionGeneration::flash1;
  const Action forward{"attention", attention_kernel(shape)};
  shape.pass = Pass::backward;
  return {{forward}, {{"attention backward", attention_kernel(shape)}}};
}

/// Ring attention: each of the c rounds does 1/c of this rank's work while the next block of keys and values is on
/// its way. The sequence is dealt out so that a causal mask leaves every rank the same work.
std::vector<Action> in_rounds(std::vector<Action> core, const ProcessGroup& group, Bytes block, bool overlaps,
                              const char* name) {
  for (Action& action : core) {
    const double rounds = group.size;
    action.kernel.flops = action.kernel.flops / (rounds * rounds);
    action.kernel.bytes =
        action.kernel.bytes / (action.kernel.kind == KernelKind::attention ? rounds : rounds * rounds);

    action.kernel.gemm.batch /= rounds * rounds;
  }
  Action shift = LayerBuilder::collective_action(name, group, Collective::shift, block);
  shift.beside_next = overlaps;
  std::vector<Action> actions;
  for (int round = 0; round < group.size; ++round) {
    if (round + 1 < group.size) actions.push_back(shift);
    actions.insert(actions.end(), core.begin(), core.end());
  }
  return actions;
}

/// Decoding sees only what the cache holds. A fused kernel attends to a latent cache as it is, as one head that all
/// the queries share, since the matrix that would expand it is applied to the query and to the result instead.
AttentionShape when_decoding(AttentionShape shape, const TransformerSpec& model, bool unfused) {
  if (unfused) {
    shape.keys = std::min(shape.keys, shape.window);
  } else if (model.latent) {
    shape.kv_heads = 1;
    shape.key_dim = model.latent->kv_rank + model.latent->rope_dim;
    shape.value_dim = model.latent->kv_rank;
  }
  return shape;
}

/// `cached` is the elements that a token leaves in the cache.
void add_core(LayerBuilder& builder, const AttentionShape& shape, double cached) {
  const LayerOptions& options = builder.options();
  const ModelRunSpec& spec = options.spec;
  const TransformerSizes sizes(options);
  const AttentionKernel kind = spec.attention_kernel();
  const bool unfused = kind == AttentionKernel::unfused;
  const bool drops = sizes.model.dropout && options.training;
  const Bytes cache_element = size_of(options.cache_type.value_or(options.activations()));
  const AttentionShape computed = options.past > 0 ? when_decoding(shape, sizes.model, unfused) : shape;
  LayerBuilder::Piece core = unfused ? unfused_core(builder, computed, drops) : fused_core(computed, kind);
  builder.layer().cache = cache_element * (shape.batch * std::min(shape.keys, shape.window) * cached);
  if (!unfused && options.past > 0) core.forward.front().kernel.bytes = builder.layer().cache;

  const ProcessGroup group = options.layout.context_group();
  if (group.size > 1) {
    const bool overlaps = spec.overlaps_context();
    const Bytes block = sizes.element * (sizes.tokens * shape.kv_heads * (shape.key_dim + shape.value_dim));
    core = {in_rounds(core.forward, group, block, overlaps, "context shift"),
            in_rounds(core.backward, group, block * 2, overlaps, "context shift backward")};
  }
  builder.add(core);
  builder.layer().model_flops += attention_kernel(shape).flops * (options.has_backward ? 3 : 1);
  builder.save(sizes.tokens * (shape.heads * shape.key_dim + shape.kv_heads * (shape.key_dim + shape.value_dim)));

  // The softmax's output, and with dropout also its mask and its output.
  const double scores = unfused ? sizes.tokens * shape.heads * shape.keys : 0;
  const Bytes of_scores = (drops ? sizes.element * 2 + Bytes(1) : sizes.element) * scores;
  if (options.recompute == Recompute::selective && spec.framework.selective == SelectivePolicy::attention) {
    builder.layer().recompute = core.forward;
    builder.layer().scratch += of_scores;
  } else {
    builder.save(of_scores);
    // The policy by operators keeps what attention yields.
    builder.layer().costly += sizes.element * (sizes.tokens * shape.heads * shape.value_dim);
  }
}

/// Queries, keys and values come from narrow bottlenecks, and the cache holds only the one for keys and values.
double add_latent_projections(LayerBuilder& builder, const LatentSpec& latent, AttentionShape& shape) {
  const TransformerSizes sizes(builder.options());
  const double heads = sizes.model.heads;
  const double query_rank = latent.query_rank.value_or(0);
  const double plain_dim = shape.key_dim;
  shape.value_dim = latent.value_dim.value_or(static_cast<int>(plain_dim));
  shape.key_dim = plain_dim + latent.rope_dim;
  shape.kv_heads = shape.heads;
  builder.linear({"latent down", sizes.own_tokens, sizes.hidden, query_rank + latent.kv_rank + latent.rope_dim});
  if (query_rank > 0) add_norm(builder, sizes.own_tokens, query_rank);
  add_norm(builder, sizes.own_tokens, latent.kv_rank);
  builder.column_parallel({"query", sizes.tokens, query_rank > 0 ? query_rank : sizes.hidden, heads * shape.key_dim});
  builder.column_parallel({"key and value", sizes.tokens, 1.0 * latent.kv_rank, heads * (plain_dim + shape.value_dim)});
  builder.pointwise(rotary, sizes.tokens * (shape.heads + 1) * latent.rope_dim);
  return latent.kv_rank + latent.rope_dim;
}

double add_projections(LayerBuilder& builder, const AttentionShape& shape) {
  const TransformerSizes sizes(builder.options());
  const double width = (shape.heads + 2 * shape.kv_heads) * shape.key_dim * builder.options().layout.tensor;
  builder.column_parallel({"qkv", sizes.tokens, sizes.hidden, width, sizes.model.bias != Bias::none});
  if (sizes.model.qk_norm) {
    add_norm(builder, sizes.tokens * shape.heads, shape.key_dim);
    add_norm(builder, sizes.tokens * shape.kv_heads, shape.key_dim);
  }
  if (sizes.model.positions == 0)
    builder.pointwise(rotary, sizes.tokens * (shape.heads + shape.kv_heads) * shape.key_dim);
  return 2 * shape.kv_heads * shape.key_dim;
}

}  // namespace

void add_attention(LayerBuilder& builder, bool windowed) {
  const LayerOptions& options = builder.options();
  const TransformerSizes sizes(options);
  const TransformerSpec& model = sizes.model;
  const double tensor = options.layout.tensor;
  const double head_dim = model.head_dim ? *model.head_dim : sizes.hidden / model.heads;
  // With more tensor ranks than key-value heads, each rank keeps a copy of one.
  AttentionShape shape{.batch = options.samples,
                       .heads = model.heads / tensor,
                       .kv_heads = std::max(1.0, model.kv_heads.value_or(model.heads) / tensor),
                       .queries = options.sequence,
                       .keys = options.past + options.sequence,
                       .key_dim = head_dim,
                       .value_dim = head_dim,
                       .window = windowed && model.window ? *model.window : unlimited,
                       .causal = !model.encoder,
                       .dtype = options.activations()};
  const double cached =
      model.latent ? add_latent_projections(builder, *model.latent, shape) : add_projections(builder, shape);
  if (model.sinks) builder.parameters(shape.heads);
  add_core(builder, shape, cached);
  builder.row_parallel(
      {"attention output", sizes.tokens, model.heads * shape.value_dim, sizes.hidden, model.bias >= Bias::attention});
}

}  // namespace stepsim
