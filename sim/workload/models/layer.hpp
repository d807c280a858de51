#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/kernel/kernel.hpp"
#include "sim/workload/layout.hpp"

namespace stepsim {

/// One kernel or collective of a layer.
struct Action {
  std::string name;
  Kernel kernel;
  std::optional<CollectiveCall> call;  ///< In place of the kernel.
  ProcessGroup group;
  int launches = 1;
  bool beside_next = false;      ///< A collective that overlaps the kernel which follows it.
  bool weight_gradient = false;  ///< A schedule may put it off.
  bool stalls_host = false;      ///< The host needs its result before it can go on.
};

/// Experts are shared out among other ranks than the dense weights are.
enum class WeightKind : std::uint8_t { dense, expert };
constexpr auto names_of(WeightKind /*tag*/) {
  return spellings("dense", "expert");
}

struct Weights {
  double trainable = 0;
  double frozen = 0;
  Bytes frozen_bytes;
};

/// What one layer does and holds on one rank, for one micro-batch.
struct Layer {
  std::vector<Action> forward;
  std::vector<Action> recompute;  ///< Runs just before `backward`.
  std::vector<Action> backward;
  EnumArray<WeightKind, Weights> weights;
  Bytes saved;    ///< From the forward pass to the backward pass.
  Bytes scratch;  ///< More, while it runs.
  Bytes costly;   ///< What a selective policy keeps, beside the input and the results of GEMMs.
  Bytes output;
  Bytes cache;  ///< Of keys and values.
  Flops model_flops;
  bool is_output_layer = false;

  [[nodiscard]] double parameters() const {
    double sum = 0;
    for (const Weights& kind : weights.values) sum += kind.trainable + kind.frozen;
    return sum;
  }
};

/// How one micro-batch runs through a layer. The default layout is a single device.
struct LayerOptions {
  const ModelRunSpec& spec;
  Layout layout;
  double samples = 1;
  double sequence = 1;  ///< New tokens of each sample.
  double past = 0;      ///< Tokens of each sample that are already in the cache.
  bool training = true;
  bool splits_backward = false;
  Recompute recompute = Recompute::none;
  int lora_rank = 0;
  std::optional<Dtype> cache_type;

  // These vary from layer to layer.
  Dtype precision = Dtype::bf16;
  bool frozen = false;
  bool has_backward = true;

  /// The type of the activations between GEMMs.
  [[nodiscard]] Dtype activations() const { return result_type(spec.gemm_type()); }
  [[nodiscard]] bool fused() const { return spec.is_fused(); }
};

/// An element-wise operation: the tensors that it reads and writes, as one fused kernel and as eager ones.
struct Pointwise {
  std::string_view name;
  double forward;
  double backward;
  int eager_kernels = 1;
  double eager_factor = 1;  ///< On the traffic.
};

/// A weight matrix [in, out] applied to `rows` rows, or `batch` such matrices.
struct Linear {
  std::string_view name;
  double rows = 1;
  double in = 1;
  double out = 1;
  bool bias = false;
  double batch = 1;
  WeightKind kind = WeightKind::dense;
  double saved_share = 1;  ///< Of its input; less where the input is gathered again or is kept by another.
  bool plain = false;      ///< It stays at the activations' precision, dense and without adapters.
};

/// Writes a layer in the order of its forward pass, and derives the backward pass in reverse.
class LayerBuilder {
 public:
  explicit LayerBuilder(const LayerOptions& options) : options_(options) {}

  [[nodiscard]] const LayerOptions& options() const { return options_; }
  Layer& layer() { return layer_; }

  void pointwise(const Pointwise& op, double elements);
  void linear(const Linear& linear) { add(gemms(linear)); }
  /// A linear whose outputs are split over the tensor ranks, with the collectives for its input.
  void column_parallel(Linear linear);
  /// A linear whose inputs are split over the tensor ranks, with the collectives for its output.
  void row_parallel(Linear linear);
  /// `op` in the forward pass, and its transpose in the backward pass.
  void collective(std::string_view name, const ProcessGroup& group, Collective op, Bytes bytes);

  void parameters(double count, WeightKind kind = WeightKind::dense, bool plain = true);
  void save(double elements) { save(size_of(options_.activations()) * elements); }
  void save(Bytes bytes) { layer_.saved += bytes; }

  /// The two passes of one piece of a layer, each in its own order.
  struct Piece {
    std::vector<Action> forward;
    std::vector<Action> backward;
  };
  void add(const Piece& piece);

  /// `input` is what full recomputation keeps in place of all that is saved; unlimited if it spares this layer.
  Layer finish(Bytes input, Bytes output);

  [[nodiscard]] Action pointwise_action(const Pointwise& op, double elements, Pass pass) const;
  [[nodiscard]] static Action collective_action(std::string name, const ProcessGroup& group, Collective op,
                                                Bytes bytes);

 private:
  Piece gemms(const Linear& linear);
  void recompute_by_operator(Bytes input);
  void add_adapters(const Linear& linear, Piece& piece);
  [[nodiscard]] bool trains() const { return options_.training && !options_.frozen && options_.lora_rank == 0; }

  const LayerOptions& options_;
  Layer layer_;
};

}  // namespace stepsim
