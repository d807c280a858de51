#include <cmath>

#include <fmt/format.h>

#include "sim/workload/models/families.hpp"

namespace stepsim {
namespace {

constexpr int with_experts = 1;
constexpr int with_window = 2;

// Eager PyTorch has one kernel for layer norm, but builds RMS norm from several that pass fp32 between them.
constexpr Pointwise layernorm{"norm", 2, 3};
constexpr Pointwise rmsnorm{"norm", 2, 3, 6, 6};
constexpr Pointwise gelu{"activation", 2, 3};
constexpr Pointwise swiglu{"activation", 3, 5, 2, 1.75};
constexpr Pointwise residual{"residual", 3, 3};
constexpr Pointwise dropout_residual{"dropout and residual", 3.5, 5.5, 2, 1.3};
constexpr Pointwise lookup{"embedding", 2, 0};
constexpr Pointwise cross_entropy{"loss", 2, 2, 3, 2};
constexpr Pointwise sampling{"sampling", 1, 0};

void add_residual(LayerBuilder& builder) {
  const TransformerSizes sizes(builder.options());
  if (sizes.model.post_norms) add_norm(builder, sizes.own_tokens, sizes.hidden);
  const bool drops = sizes.model.dropout && builder.options().training;
  builder.pointwise(drops ? dropout_residual : residual, sizes.own_tokens * sizes.hidden);
  if (drops) builder.save(Bytes(sizes.own_tokens * sizes.hidden));  // The mask.
}

/// The loss over a vocabulary that is split across the tensor ranks needs three sums for each token.
void add_loss(LayerBuilder& builder, double tokens, double vocabulary) {
  const LayerOptions& options = builder.options();
  const Bytes logit = options.spec.framework.fp32_logits ? Bytes(4) : size_of(options.activations());
  builder.pointwise(cross_entropy, tokens * vocabulary * (logit / size_of(options.activations())));
  const Action sum = LayerBuilder::collective_action("loss all_reduce", options.layout.tensor_group(),
                                                     Collective::all_reduce, Bytes(4 * tokens));
  builder.add({{sum, sum, sum}});
  builder.save(logit * (tokens * vocabulary));
  builder.layer().scratch += size_of(options.activations()) * (tokens * vocabulary);
}

}  // namespace

TransformerSizes::TransformerSizes(const LayerOptions& options)
    : model(options.spec.model.transformer),
      hidden(model.hidden),
      tokens(options.samples * options.sequence / options.layout.context),
      own_tokens(tokens / (options.layout.sequence_parallel ? options.layout.tensor : 1)),
      element(size_of(options.activations())) {}

std::vector<int> transformer_block_kinds(const TransformerSpec& spec) {
  std::vector<int> kinds;
  for (int block = 0; block < spec.layers; ++block) {
    const bool experts = spec.experts && block >= spec.experts->dense_layers;
    const bool full = spec.full_attention_every && (block + 1) % *spec.full_attention_every == 0;
    kinds.push_back((experts ? with_experts : 0) | (spec.window && !full ? with_window : 0));
  }
  return kinds;
}

void check_transformer(const LayerOptions& options) {
  const ModelSpec& spec = options.spec.model;
  const TransformerSpec& model = spec.transformer;
  const Places& parallel = options.spec.parallel.at;
  const auto must_divide = [](int divisor, std::string_view name, int whole, std::string_view noun,
                              const Position& position) {
    if (whole % divisor != 0) {
      throw InputError(position,
                       fmt::format("{} {} does not divide the {} {}; choose a divisor", name, divisor, whole, noun));
    }
  };
  must_divide(model.kv_heads.value_or(1), "kv_heads", model.heads, "heads", spec.at("kv_heads"));
  must_divide(options.layout.tensor, "tensor", model.heads, "heads", parallel("tensor"));
  must_divide(options.layout.context, "context", static_cast<int>(options.sequence), "tokens", parallel("context"));
  if (!model.experts) return;
  must_divide(options.layout.expert, "expert", model.experts->count, "experts", parallel("expert"));
  if (model.experts->top_k > model.experts->count) {
    throw InputError(model.experts->at("top_k"),
                     fmt::format("a token can go to at most all {} experts", model.experts->count));
  }
}

void add_norm(LayerBuilder& builder, double rows, double width) {
  const bool is_rms = builder.options().spec.model.transformer.norm == Norm::rmsnorm;
  builder.pointwise(is_rms ? rmsnorm : layernorm, rows * width);
  builder.parameters(is_rms ? width : 2 * width);
  builder.save(rows * width * (is_rms && !builder.options().fused() ? 3 : 1));  // Eager: also an fp32 copy.
}

void add_activation(LayerBuilder& builder, double elements) {
  const bool gated = builder.options().spec.model.transformer.mlp == Mlp::swiglu;
  builder.pointwise(gated ? swiglu : gelu, elements);
  const double eager_extra = gated && !builder.options().fused() ? 1 : 0;
  builder.save(elements * ((gated ? 2 : 1) + eager_extra));
}

void add_mlp(LayerBuilder& builder, double width) {
  const TransformerSizes sizes(builder.options());
  const bool bias = sizes.model.bias == Bias::all;
  const double gates = sizes.model.mlp == Mlp::swiglu ? 2 : 1;
  builder.column_parallel({"mlp up", sizes.tokens, sizes.hidden, gates * width, bias});
  add_activation(builder, sizes.tokens * width / builder.options().layout.tensor);
  builder.row_parallel({"mlp down", sizes.tokens, width, sizes.hidden, bias});
}

Layer transformer_block(const LayerOptions& options, int kind) {
  LayerBuilder builder(options);
  const TransformerSizes sizes(options);
  add_norm(builder, sizes.own_tokens, sizes.hidden);
  add_attention(builder, (kind & with_window) != 0);
  add_residual(builder);
  add_norm(builder, sizes.own_tokens, sizes.hidden);
  if ((kind & with_experts) != 0 && sizes.model.experts) {
    add_experts(builder, *sizes.model.experts);
  } else {
    add_mlp(builder, sizes.model.mlp_width());
  }
  add_residual(builder);
  return builder.finish(sizes.residual(), sizes.residual());
}

Layer transformer_embedding(const LayerOptions& options) {
  LayerBuilder builder(options);
  const TransformerSizes sizes(options);
  const Layout& layout = options.layout;
  const double table = sizes.hidden * sizes.model.vocab / layout.tensor;
  builder.parameters(table + sizes.hidden * (sizes.model.positions + sizes.model.token_types));
  builder.pointwise(lookup, sizes.tokens * sizes.hidden);
  // The gradient is a whole table, into which the tokens' rows are added.
  const Kernel scatter = pointwise_kernel(table + 2 * sizes.tokens * sizes.hidden, 1, options.activations());
  builder.add({{}, {{.name = "embedding weight gradient", .kernel = scatter, .weight_gradient = true}}});
  const Bytes embedded = sizes.element * (sizes.tokens * sizes.hidden);
  if (layout.sequence_parallel) {
    builder.collective("tensor reduce_scatter", layout.tensor_group(), Collective::reduce_scatter, embedded);
  } else {
    builder.add({{LayerBuilder::collective_action("tensor all_reduce", layout.tensor_group(), Collective::all_reduce,
                                                  embedded)}});
  }
  if (sizes.model.encoder) add_norm(builder, sizes.own_tokens, sizes.hidden);
  return builder.finish(Bytes(unlimited), sizes.residual());
}

Layer transformer_output(const LayerOptions& options) {
  LayerBuilder builder(options);
  const TransformerSizes sizes(options);
  const bool encoder = sizes.model.encoder;
  // Generation needs the logits of each sample's last token alone.
  const double tokens = options.training || encoder ? sizes.tokens : options.samples;
  const double own_tokens = tokens * sizes.own_tokens / sizes.tokens;
  if (encoder) {  // A masked-language-model head.
    builder.linear({.name = "output transform",
                    .rows = own_tokens,
                    .in = sizes.hidden,
                    .out = sizes.hidden,
                    .bias = true,
                    .plain = true});
    builder.pointwise(gelu, own_tokens * sizes.hidden);
  }
  add_norm(builder, own_tokens, sizes.hidden);
  const double multiple = 1.0 * options.spec.framework.vocab_multiple * options.layout.tensor;
  const double padded =
      multiple > options.layout.tensor ? std::ceil(sizes.model.vocab / multiple) * multiple : sizes.model.vocab;
  // The padding is computed, but is no part of the model.
  builder.parameters((sizes.model.vocab - padded) * (sizes.hidden + (encoder ? 1 : 0)) / options.layout.tensor);
  builder.column_parallel(
      {.name = "logits", .rows = tokens, .in = sizes.hidden, .out = padded, .bias = encoder, .plain = true});
  const double vocabulary = 1.0 * sizes.model.vocab / options.layout.tensor;
  if (sizes.model.tied_embeddings && options.layout.pipeline == 1) builder.parameters(-sizes.hidden * vocabulary);
  if (options.training) {
    add_loss(builder, tokens, vocabulary);
  } else {
    builder.collective("logits all_gather", options.layout.tensor_group(), Collective::all_gather,
                       sizes.element * (tokens * sizes.model.vocab));
    builder.pointwise(sampling, tokens * sizes.model.vocab);
  }
  builder.layer().is_output_layer = true;
  return builder.finish(Bytes(unlimited), Bytes(0));
}

}  // namespace stepsim
