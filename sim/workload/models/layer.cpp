#include "sim/workload/models/layer.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace stepsim {
namespace {

/// Reads a 16-bit tensor and writes an 8-bit one; eager code first scans it for the scale.
constexpr Pointwise quantize{"quantize", 1.5, 2, 3, 2};

std::string in_pass(std::string_view name, Pass pass) {
  return pass == Pass::forward ? std::string(name) : fmt::format("{} backward", name);
}

Collective transpose_of(Collective op) {
  if (op == Collective::all_gather) return Collective::reduce_scatter;
  return op == Collective::reduce_scatter ? Collective::all_gather : op;
}

/// A GEMM that overlaps the collective of its own operand or result runs in slices, one for each rank.
void slice_gemms(std::vector<Action>& actions, double efficiency) {
  for (Action& action : actions) {
    if (!action.call && action.kernel.kind == KernelKind::gemm && !action.weight_gradient)
      action.kernel.efficiency = efficiency;
  }
}

Action beside_next(Action action, bool overlaps) {
  action.beside_next = overlaps;
  return action;
}

/// Inserts an action before the first GEMM, which is what it may overlap.
void insert_before_gemm(std::vector<Action>& actions, Action action, bool of_weight_gradient = false) {
  const auto gemm = std::ranges::find_if(actions, [&](const Action& other) {
    return !other.call && other.kernel.kind == KernelKind::gemm && other.weight_gradient == of_weight_gradient;
  });
  action.beside_next = action.beside_next && gemm != actions.end();
  actions.insert(gemm, std::move(action));
}

}  // namespace

Action LayerBuilder::pointwise_action(const Pointwise& op, double elements, Pass pass) const {
  const FrameworkSpec& framework = options_.spec.framework;
  const double excess = op.name == quantize.name ? framework.cast_traffic : framework.elementwise_traffic;
  const double tensors =
      (pass == Pass::forward ? op.forward : op.backward) * (options_.fused() ? 1 : op.eager_factor) * excess;
  return {.name = in_pass(op.name, pass),
          .kernel = pointwise_kernel(elements, tensors, options_.activations()),
          .launches = options_.fused() ? 1 : op.eager_kernels};
}

Action LayerBuilder::collective_action(std::string name, const ProcessGroup& group, Collective op, Bytes bytes) {
  return {.name = std::move(name), .call = CollectiveCall{op, bytes}, .group = group};
}

void LayerBuilder::add(const Piece& piece) {
  const auto is_needed = [](const Action& action) { return !action.call || action.group.size > 1; };
  std::ranges::copy_if(piece.forward, std::back_inserter(layer_.forward), is_needed);
  // Collected back to front, and turned round at the end.
  std::copy_if(piece.backward.rbegin(), piece.backward.rend(), std::back_inserter(layer_.backward), is_needed);
}

void LayerBuilder::pointwise(const Pointwise& op, double elements) {
  Piece piece{{pointwise_action(op, elements, Pass::forward)}};
  if (op.backward > 0) piece.backward.push_back(pointwise_action(op, elements, Pass::backward));
  add(piece);
}

void LayerBuilder::collective(std::string_view name, const ProcessGroup& group, Collective op, Bytes bytes) {
  add({{collective_action(std::string(name), group, op, bytes)},
       {collective_action(in_pass(name, Pass::backward), group, transpose_of(op), bytes)}});
}

void LayerBuilder::parameters(double count, WeightKind kind, bool plain) {
  Weights& weights = layer_.weights[kind];
  if (trains()) {
    weights.trainable += count;
    return;
  }
  // Training keeps narrow copies only where asked; inference stores matrices in the type that it multiplies.
  const Dtype usual = options_.training ? options_.activations() : options_.precision;
  const SparsitySpec& sparsity = options_.spec.sparsity;
  const GemmShape matrix{.dtype = options_.spec.weight_precision.value_or(usual),
                         .zeros = sparsity.zeros,
                         .structured = sparsity.structured};
  weights.frozen += count;
  weights.frozen_bytes += (plain ? size_of(options_.activations()) : stored_weight_size(matrix)) * count;
}

LayerBuilder::Piece LayerBuilder::gemms(const Linear& linear) {
  const Dtype dtype = linear.plain ? options_.activations() : options_.precision;
  GemmShape shape{linear.batch, linear.rows, linear.out, linear.in, dtype};
  if (!linear.plain) {
    if (!trains()) shape.weight_dtype = options_.spec.weight_precision;
    shape.zeros = options_.spec.sparsity.zeros;
    shape.structured = options_.spec.sparsity.structured;
  }
  GemmShape transposed = shape;
  std::swap(transposed.n, transposed.k);
  Piece piece{{{std::string(linear.name), gemm_kernel(shape)}},
              {{fmt::format("{} input gradient", linear.name), gemm_kernel(transposed)}}};
  const double passes = 1 + (options_.has_backward ? 1 : 0) + (trains() ? 1 : 0);
  layer_.model_flops += piece.forward.front().kernel.flops * passes;

  const double rows = linear.batch * linear.rows;
  if (size_of(dtype) < size_of(options_.activations())) {
    piece.forward.insert(piece.forward.begin(), pointwise_action(quantize, rows * linear.in, Pass::forward));
    piece.backward.insert(piece.backward.begin(), pointwise_action(quantize, rows * linear.out, Pass::backward));
  }
  if (trains()) {
    piece.backward.push_back({.name = fmt::format("{} weight gradient", linear.name),
                              .kernel = gemm_kernel({linear.batch, linear.in, linear.out, linear.rows, dtype}),
                              .weight_gradient = true});
  }
  const bool adapted = options_.lora_rank > 0 && !options_.frozen && !linear.plain;
  if (adapted) add_adapters(linear, piece);
  if (trains() || adapted) save(size_of(dtype) * (rows * linear.in * linear.saved_share));
  if (linear.kind == WeightKind::dense) {  // The caller counts experts, of which a batch may reach only some.
    parameters(linear.in * linear.out, linear.kind, linear.plain);
    if (linear.bias) parameters(linear.out);
  }
  return piece;
}

/// LoRA trains two thin matrices, [in, rank] and [rank, out], beside the frozen one.
void LayerBuilder::add_adapters(const Linear& linear, Piece& piece) {
  const double rank = options_.lora_rank;
  for (const auto& [in, out] : {std::pair(linear.in, rank), std::pair(rank, linear.out)}) {
    const auto gemm = [&](double m, double n, double k) {
      return gemm_kernel({linear.batch, m, n, k, options_.activations()});
    };
    piece.forward.push_back({"adapter", gemm(linear.rows, out, in)});
    piece.backward.push_back({"adapter input gradient", gemm(linear.rows, in, out)});
    piece.backward.push_back(
        {.name = "adapter weight gradient", .kernel = gemm(in, out, linear.rows), .weight_gradient = true});
    layer_.model_flops += piece.forward.back().kernel.flops * 3;
    layer_.weights[linear.kind].trainable += linear.batch * in * out;
  }
  save(linear.batch * linear.rows * rank);
}

void LayerBuilder::column_parallel(Linear linear) {
  const Layout& layout = options_.layout;
  const ModelRunSpec& spec = options_.spec;
  const bool overlaps = spec.overlaps_tensor();
  const bool overlaps_backward = overlaps || spec.framework.overlaps_weight_gradients;
  const Bytes input = size_of(options_.activations()) * (linear.rows * linear.in);
  const auto exchange = [&](Collective op, Pass pass, bool beside) {
    return beside_next(
        collective_action(in_pass(fmt::format("tensor {}", name_of(op)), pass), layout.tensor_group(), op, input),
        beside);
  };
  linear.out /= layout.tensor;
  if (layout.sequence_parallel) linear.saved_share /= layout.tensor;
  Piece piece = gemms(linear);
  if (overlaps && layout.sequence_parallel) slice_gemms(piece.forward, spec.framework.sliced_efficiency);
  if (layout.sequence_parallel) {
    insert_before_gemm(piece.forward, exchange(Collective::all_gather, Pass::forward, overlaps));
    // Only this rank's share of the input was saved, and the weight gradient needs it whole.
    if (trains())
      insert_before_gemm(piece.backward, exchange(Collective::all_gather, Pass::backward, overlaps_backward));
  }
  const Collective sum = layout.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce;
  insert_before_gemm(piece.backward, exchange(sum, Pass::backward, overlaps_backward), true);
  add(piece);
}

void LayerBuilder::row_parallel(Linear linear) {
  const Layout& layout = options_.layout;
  const ModelRunSpec& spec = options_.spec;
  const bool overlaps = spec.overlaps_tensor();
  const Bytes output = size_of(options_.activations()) * (linear.rows * linear.out);
  linear.in /= layout.tensor;
  Piece piece = gemms(linear);
  const Collective op = layout.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce;
  const Action sum = collective_action(fmt::format("tensor {}", name_of(op)), layout.tensor_group(), op, output);
  if (overlaps && layout.tensor > 1) slice_gemms(piece.forward, spec.framework.sliced_efficiency);
  if (overlaps && layout.sequence_parallel) slice_gemms(piece.backward, spec.framework.sliced_efficiency);
  if (overlaps) {  // Slices of the GEMM are summed as they come out.
    insert_before_gemm(piece.forward, beside_next(sum, true));
  } else {
    piece.forward.push_back(sum);
  }
  if (layout.sequence_parallel) {
    const Action gather =
        collective_action("tensor all_gather backward", layout.tensor_group(), Collective::all_gather, output);
    insert_before_gemm(piece.backward, beside_next(gather, overlaps));
  }
  add(piece);
}

/// torchtitan's policy keeps the results of attention, of reductions and of every other GEMM, and repeats the rest.
void LayerBuilder::recompute_by_operator(Bytes input) {
  Bytes kept = input + layer_.costly;
  for (const Action& action : layer_.forward) {
    const bool is_reduction = action.call && action.call->op != Collective::all_gather;
    if (is_reduction || (!action.call && action.kernel.kind == KernelKind::attention)) continue;
    Action& again = layer_.recompute.emplace_back(action);
    again.beside_next = again.beside_next && again.call;
    if (action.call || action.kernel.kind != KernelKind::gemm) continue;
    GemmShape half = action.kernel.gemm;
    half.n /= 2;
    again.kernel = gemm_kernel(half);
    kept += size_of(options_.activations()) * (half.batch * half.m * half.n);
  }
  layer_.scratch += std::max(Bytes(0), layer_.saved - kept);
  layer_.saved = std::min(layer_.saved, kept);
}

Layer LayerBuilder::finish(Bytes input, Bytes output) {
  layer_.output = output;
  std::ranges::reverse(layer_.backward);
  if (!options_.has_backward) {
    layer_.backward.clear();
    layer_.recompute.clear();
    // With nothing to keep, a layer holds its input and output, and for a moment about its widest tensor.
    Bytes widest;
    for (const Action& action : layer_.forward) {
      const GemmShape& shape = action.kernel.gemm;
      if (action.kernel.kind == KernelKind::gemm) {
        widest = std::max(widest, size_of(options_.activations()) * (shape.batch * shape.m * (shape.n + shape.k)));
      }
    }
    layer_.scratch = widest + output;
    layer_.saved = Bytes(0);
  } else if (options_.recompute == Recompute::full && input.limited()) {
    layer_.recompute = layer_.forward;
    layer_.scratch += std::max(Bytes(0), layer_.saved - input);
    layer_.saved = input;
  } else if (options_.recompute == Recompute::selective && input.limited() &&
             options_.spec.framework.selective == SelectivePolicy::operators) {
    recompute_by_operator(input);
  }
  for (Action& action : layer_.recompute) action.name += " again";
  return std::move(layer_);
}

}  // namespace stepsim
