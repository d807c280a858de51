#include "sim/workload/models/families.hpp"

namespace stepsim {

/// Tensor ranks share the time and the parameters, and sum the output and its gradient.
Layer plain_layer(const LayerOptions& options, const PlainLayerSpec& spec) {
  LayerBuilder builder(options);
  const double share = options.samples / options.layout.tensor;
  const Seconds backward = spec.backward.value_or(spec.forward * 2) * share;
  const Bytes output = spec.output * options.samples;

  LayerBuilder::Piece piece{{{spec.name, timed_kernel(spec.forward * share)}}};
  const bool whole = !options.frozen && !options.splits_backward;
  piece.backward.push_back({spec.name + " backward", timed_kernel(whole ? backward : backward / 2)});
  if (!options.frozen && !whole) {
    piece.backward.push_back(
        {.name = spec.name + " weight gradient", .kernel = timed_kernel(backward / 2), .weight_gradient = true});
  }
  builder.add(piece);
  builder.collective("tensor all_reduce", options.layout.tensor_group(), Collective::all_reduce, output);
  builder.parameters(spec.parameters / options.layout.tensor, WeightKind::dense, false);
  builder.save(spec.activations.value_or(spec.output) * share);
  return builder.finish(output, output);
}

}  // namespace stepsim
