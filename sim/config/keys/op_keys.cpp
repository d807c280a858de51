#include "sim/collective/algorithm.hpp"
#include "sim/config/keys/sections.hpp"
#include "sim/workload/ops/op_kinds.hpp"

namespace stepsim {
namespace {

void declare_sparsity(Keys& keys, SparsitySpec& sparsity) {
  keys.value("zeros", sparsity.zeros, "The fraction of the weights that is pruned.", between(0, 0.9999).needed());
  keys.value("structured", sparsity.structured,
             "Two zeros in every four, which matrix units can skip. Other zeros leave the work to the vector units.");
}

void declare_kernel_keys(Keys& keys, OpSpec& op) {
  keys.value("flops", op.flops, "Of a `kernel` or of `host` work.");
  keys.value("time", op.time, "In place of `flops` and `bytes`.");
  keys.value("dtype", op.dtype, "Of the data and the arithmetic. By default bf16, or fp16 on a device without it.");
  keys.value("working_set", op.working_set,
             "The bytes come from the fastest tier that holds this; without it, from main memory.");
  keys.value("spill", op.spill,
             "A working set that the device has no room for is served by the host's memory, or else by a store.");
  keys.value("zero_copy", op.zero_copy, "The kernel reads the host's memory over the links.");
  keys.value("accesses", op.accesses, "That each wait for the tier's latency. To a store, each is a request.");
  keys.value("in_flight", op.in_flight, "How many of those overlap.", at_least(1));
  keys.value("occupancy", op.occupancy, "The fraction of the device's threads that are resident.", fraction());
  keys.value("access", op.access, "Unless it is coalesced, part of each `line` is fetched in vain.");
  keys.value("stride", op.stride, "Elements from one strided access to the next.");
}

void declare_shape_keys(Keys& keys, OpSpec& op) {
  const Rule extent = between(1, 1e12);
  keys.value("batch", op.batch, "Of a `gemm` or an `attention`.", extent);
  keys.value("m", op.m, "A `gemm` is C[m, n] = A[m, k] B[k, n].", extent);
  keys.value("n", op.n, "See `m`.", extent);
  keys.value("k", op.k, "See `m`.", extent);
  keys.value("tile", op.tile, "[rows, columns] of C that stay on chip. Each tile reads its own part of A and B.");
  keys.value("weight_dtype", op.weight_dtype, "Of B, where it is stored narrower than it is multiplied.");
  keys.mapping("sparsity", op.sparsity, sparsity_section, "Of B.");
  keys.value("cast", op.cast, "A arrives in 16 bits, and the call first casts it to a narrower `dtype`.");
  keys.value("seq", op.seq, "Tokens of an `attention`.", extent);
  keys.value("heads", op.heads, "Of queries.", extent);
  keys.value("kv_heads", op.kv_heads, "Of keys and values. By default `heads`.", extent);
  keys.value("head_dim", op.head_dim, "The width of a head.", extent);
  keys.value("causal", op.causal, "A mask leaves half the work.");
  keys.value("window", op.window, "How many tokens a query sees.", extent);
  keys.value("pass", op.pass, "Of an `attention`.");
  keys.value("prefill", op.prefill,
             "The call also stores its keys and values in a cache. By default, a causal forward pass does.");
  keys.value("rows", op.rows, "Of a memory-bound op's output.", extent);
  keys.value("cols", op.cols, "See `rows`.", extent);
  keys.value("chain", op.chain, "How many times a memory-bound op is applied, each to the last one's result.",
             between(1, 1e6));
  keys.value("fused", op.fused, "The chain is one kernel, which keeps what lies between on chip.");
}

void declare_op(Keys& keys, OpSpec& op) {
  static const Rule op_rule = one_of(names_in(op_definitions())).needed();
  static const Rule algorithm = algorithm_rule();
  keys.value("op", op.op, "Each takes only the keys that have an effect on it.", op_rule);
  keys.value("name", op.name,
             "For `after`, `--set` and the timeline. Collectives with one name on different ranks are one.");
  keys.value("ranks", op.ranks, "That run it; by default all. For a `send`, the source and the destination.");
  keys.value("stream", op.stream, "Entries of one rank and stream run in order.");
  keys.value("repeat", op.repeat, "Times in a row.", between(1, limits::program_ops));
  keys.value("after", op.after,
             "Entries of the same step to wait for: on the same rank if it runs them, and else on all that do.");
  keys.value("bytes", op.bytes, "That it moves. For a collective, the whole buffer, as in nccl-tests.");
  declare_kernel_keys(keys, op);
  declare_shape_keys(keys, op);
  keys.value("from", op.from, "A store for a `load`; `host`, `device` or a store for a `copy`.");
  keys.value("to", op.to, "A store for a `save`; `host`, `device` or a store for a `copy`.");
  keys.value("requests", op.requests, "That a `load` or a `save` makes, one after another.");
  keys.value("pinned", op.pinned, "A pageable copy is staged by one core, and blocks the launching thread.");
  keys.value("algorithm", op.algorithm, "Of a collective. By default the job's.", algorithm);
  keys.value("group", op.group,
             "The ranks that a collective waits for; by default `ranks`. The first is a broadcast's root.");
}

void check_keys_of_kind(const Keys& keys, const OpSpec& op, const OpDefinition& definition) {
  constexpr auto keys_of_every_op = spellings("op", "name", "ranks", "stream", "repeat", "after");
  std::vector<std::string> own(definition.required.begin(), definition.required.end());
  own.insert(own.end(), definition.optional.begin(), definition.optional.end());
  for (const std::string_view key : keys.stated()) {
    if (is_among(key, own) || is_among(key, keys_of_every_op)) continue;
    throw InputError(op.at(key), "'{}' has no effect on op '{}', which takes {}", key, op.op,
                     own.empty() ? "no keys of its own" : list_in_words(own));
  }
  for (const std::string_view key : definition.required) {
    if (!keys.states(key)) throw InputError(op.at("op"), "op '{}' needs '{}'", op.op, key);
  }
}

void check_op_keys(Keys& keys, const OpSpec& op) {
  const OpDefinition& definition = definition_of(op);
  check_keys_of_kind(keys, op, definition);
  const bool has_work = op.time || keys.states("flops") || keys.states("bytes") || keys.states("accesses");
  refuse_if(is_among("time", definition.optional) && !has_work, op.at, "op",
            "this op has no work; give it 'time', or 'flops' and 'bytes'");
  for (const std::string_view key : definition.optional) {
    if (op.time && key != "time" && keys.states(key))
      throw InputError(op.at(key), "'{}' has no effect beside 'time'; keep one of them", key);
  }
  refuse_if(keys.states("stride") && op.access != Access::strided, op.at, "stride", "'stride' needs 'access: strided'");
  refuse_if(keys.states("fused") && !keys.states("chain"), op.at, "fused",
            "'fused' needs a 'chain' of operations to fuse");
  const Algorithm* chosen = op.algorithm && op.op != "send" ? find_named(algorithms(), *op.algorithm) : nullptr;
  if (chosen != nullptr && !chosen->does(definition.collective)) {
    throw InputError(keys.peek("algorithm")->position,
                     "this algorithm has no " + op.op + "; use 'ring', 'direct' or 'auto'");
  }
}

}  // namespace

const Section<SparsitySpec> sparsity_section{"sparsity", "", declare_sparsity};
const Section<OpSpec> op_section{"op", "", declare_op, check_op_keys};

}  // namespace stepsim
