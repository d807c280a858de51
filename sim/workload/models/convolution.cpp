#include "sim/workload/models/families.hpp"

namespace stepsim {
namespace {

// Batch normalisation reads its input twice: once for the statistics, and once to apply them.
constexpr Pointwise batch_norm_relu{"batch norm and relu", 3, 5, 2, 1.65};
constexpr Pointwise shortcut{"residual", 3, 3};
constexpr Pointwise pool{"pool", 1, 1};

}  // namespace

/// A convolution is a GEMM over patches. The patches are never written out, so it moves only its input,
/// its weights and its output.
Layer convolution_layer(const LayerOptions& options, const ConvolutionSpec& spec) {
  LayerBuilder builder(options);
  const Bytes element = size_of(options.activations());
  const double pixels = options.samples * spec.size * spec.size;
  const double patch = 1.0 * spec.in * spec.kernel * spec.kernel;
  const double inputs = pixels * spec.stride * spec.stride * spec.in;
  const double outputs = pixels * spec.out;

  builder.linear({.name = spec.name,
                  .rows = pixels,
                  .in = patch,
                  .out = 1.0 * spec.out,
                  .saved_share = inputs / (pixels * patch)});
  for (std::vector<Action>* pass : {&builder.layer().forward, &builder.layer().backward}) {
    for (Action& action : *pass) {
      if (action.kernel.kind == KernelKind::gemm) action.kernel.bytes = element * (inputs + patch * spec.out + outputs);
    }
  }
  builder.pointwise(batch_norm_relu, outputs);
  builder.parameters(2.0 * spec.out);
  builder.save(outputs);
  if (spec.residual) builder.pointwise(shortcut, outputs);
  return builder.finish(element * inputs, element * outputs);
}

Layer classifier_layer(const LayerOptions& options) {
  LayerBuilder builder(options);
  const ModelSpec& model = options.spec.model;
  const ConvolutionSpec& last = model.convolutions.back();
  builder.pointwise(pool, options.samples * last.size * last.size * last.out);
  builder.linear({.name = "classifier",
                  .rows = options.samples,
                  .in = 1.0 * last.out,
                  .out = 1.0 * model.classes,
                  .bias = true,
                  .plain = true});
  builder.layer().is_output_layer = true;
  return builder.finish(Bytes(unlimited), Bytes(0));
}

}  // namespace stepsim
