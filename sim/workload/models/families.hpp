#pragma once

#include <vector>

#include "sim/workload/models/layer.hpp"

namespace stepsim {

// plain.cpp
Layer plain_layer(const LayerOptions& options, const PlainLayerSpec& spec);

// convolution.cpp
Layer convolution_layer(const LayerOptions& options, const ConvolutionSpec& spec);
Layer classifier_layer(const LayerOptions& options);

// transformer.cpp
/// A number for each block, equal where blocks have the same shape.
std::vector<int> transformer_block_kinds(const TransformerSpec& spec);
void check_transformer(const LayerOptions& options);
Layer transformer_embedding(const LayerOptions& options);
Layer transformer_block(const LayerOptions& options, int kind);
Layer transformer_output(const LayerOptions& options);

/// The sizes that the parts of a transformer share, on one rank.
struct TransformerSizes {
  explicit TransformerSizes(const LayerOptions& options);

  const TransformerSpec& model;
  double hidden;
  double tokens;      ///< Of the micro-batch, after the split by context.
  double own_tokens;  ///< Of those, the ones whose norms and residuals this rank computes.
  Bytes element;

  /// The residual stream, as this rank holds it.
  [[nodiscard]] Bytes residual() const { return element * (own_tokens * hidden); }
};

void add_norm(LayerBuilder& builder, double rows, double width);
/// The activation between the two GEMMs of an MLP, over `elements` of its inner width.
void add_activation(LayerBuilder& builder, double elements);
void add_mlp(LayerBuilder& builder, double width);

// attention.cpp
void add_attention(LayerBuilder& builder, bool windowed);

// experts.cpp
void add_experts(LayerBuilder& builder, const ExpertsSpec& experts);

}  // namespace stepsim
