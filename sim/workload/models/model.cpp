#include "sim/workload/models/model.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/workload/models/families.hpp"

namespace stepsim {
namespace {

/// For each block, which entry of a list of counted ones it is.
template <class Entry>
std::vector<int> expanded(const std::vector<Entry>& entries) {
  std::vector<int> kinds;
  for (int index = 0; index < count_of(entries); ++index) {
    if (count_of(kinds) + entries[index].count > limits::layers) {
      throw InputError(entries[index].at("count"),
                       fmt::format("a model has at most {}", counted(limits::layers, "layer")));
    }
    kinds.insert(kinds.end(), entries[index].count, index);
  }
  return kinds;
}

std::vector<int> kinds_of_blocks(const ModelSpec& model) {
  if (!model.plain_layers.empty()) return expanded(model.plain_layers);
  if (!model.convolutions.empty()) return expanded(model.convolutions);
  return transformer_block_kinds(model.transformer);
}

Layer build_block(const LayerOptions& options, int kind) {
  const ModelSpec& model = options.spec.model;
  if (!model.plain_layers.empty()) return plain_layer(options, model.plain_layers[kind]);
  if (!model.convolutions.empty()) return convolution_layer(options, model.convolutions[kind]);
  return transformer_block(options, kind);
}

void check_layer_numbers(const IndexList& numbers, int layers, const Position& position) {
  if (!numbers.values.empty() && std::ranges::max(numbers.values) >= layers) {
    throw InputError(position, fmt::format("the model's layers run from 0 to {}", layers - 1));
  }
}

std::vector<Dtype> precisions_of_blocks(const ModelRunSpec& spec, int layers) {
  std::vector<Dtype> precisions(layers, spec.gemm_type());
  for (const LayerPrecisionSpec& range : spec.layer_precision) {
    check_layer_numbers(range.layers, layers, range.at("layers"));
    for (const int layer : range.layers.values) precisions[layer] = range.precision;
  }
  return precisions;
}

void check_layout(const LayerOptions& options) {
  const ModelRunSpec& spec = options.spec;
  const Layout& layout = options.layout;
  if (spec.model.is_transformer()) check_transformer(options);
  if (layout.expert > 1 && !(spec.model.is_transformer() && spec.model.transformer.experts)) {
    throw InputError(spec.parallel.at("expert"), "the model has no experts to share out; remove 'expert'");
  }
  if (layout.context > 1 && !spec.model.is_transformer()) {
    throw InputError(spec.parallel.at("context"), "only a transformer has a sequence to split; remove 'context'");
  }
  if (layout.tensor > 1 && !spec.model.convolutions.empty()) {
    throw InputError(spec.parallel.at("tensor"), "convolutions are not split across ranks; remove 'tensor'");
  }
}

}  // namespace

std::vector<Stage> ModelLayers::in_stages(int count, const ParallelSpec& spec) const {
  std::vector<Stage> stages;
  auto next = blocks.begin();
  for (const int dealt : split_layers(count_of(blocks), count, spec)) {
    Stage& stage = stages.emplace_back(Stage{{next, next + dealt}});
    next += dealt;
    const Layer* last_so_far = next == blocks.begin() ? embedding : *(next - 1);
    if (last_so_far == nullptr) continue;
    stage.output = last_so_far->output;
    stage.takes_gradient = !last_so_far->backward.empty();
  }
  if (embedding != nullptr) stages.front().layers.insert(stages.front().layers.begin(), embedding);
  if (output != nullptr) stages.back().layers.push_back(output);
  return stages;
}

ModelLayers build_layers(const LayerOptions& options, const IndexList& frozen) {
  check_layout(options);
  const ModelSpec& model = options.spec.model;
  const std::vector<int> kinds = kinds_of_blocks(model);
  const std::vector<Dtype> precisions = precisions_of_blocks(options.spec, count_of(kinds));
  check_layer_numbers(frozen, count_of(kinds), options.spec.at("frozen"));
  std::vector<bool> is_frozen(kinds.size());
  for (const int layer : frozen.values) is_frozen[layer] = true;

  ModelLayers layers;
  LayerOptions own = options;
  // The backward pass stops at the first layer that trains.
  own.frozen = is_frozen.front() || options.lora_rank > 0;
  own.has_backward = options.training && !own.frozen;
  if (model.is_transformer()) layers.embedding = layers.keep(transformer_embedding(own));
  const bool embedding_frozen = own.frozen;

  std::map<std::tuple<int, Dtype, bool, bool>, const Layer*> built;
  for (int block = 0; block < count_of(kinds); ++block) {
    own.precision = precisions[block];
    own.frozen = is_frozen[block];
    own.has_backward = own.has_backward || (options.training && !own.frozen);
    const Layer*& layer = built[{kinds[block], own.precision, own.frozen, own.has_backward}];
    if (layer == nullptr) layer = layers.keep(build_block(own, kinds[block]));
    layers.blocks.push_back(layer);
  }

  const bool tied = model.is_transformer() && model.transformer.tied_embeddings;
  own.frozen = tied && embedding_frozen;
  own.has_backward = options.training;
  if (model.is_transformer()) layers.output = layers.keep(transformer_output(own));
  if (model.classes > 0) layers.output = layers.keep(classifier_layer(own));
  if (tied && options.layout.pipeline > 1 && options.training && !embedding_frozen) {
    layers.tied_parameters = 1.0 * model.transformer.vocab * model.transformer.hidden / options.layout.tensor;
  }
  return layers;
}

StepWork work_of(LayerOptions options, const IndexList& frozen) {
  options.layout = Layout();
  const ModelLayers layers = build_layers(options, frozen);
  StepWork work{.samples = options.samples};
  if (options.spec.model.is_transformer()) work.tokens = options.samples * options.sequence;
  for (const Layer* layer : layers.all()) {
    work.parameters += layer->parameters();
    work.model_flops += layer->model_flops;
  }
  return work;
}

}  // namespace stepsim
