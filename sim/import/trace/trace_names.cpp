#include "sim/import/trace/trace_names.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include "sim/files/words.hpp"

namespace stepsim {
namespace {

using Pieces = std::initializer_list<std::string_view>;

bool has_any(std::string_view text, Pieces words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

std::string without(std::string text, Pieces words) {
  for (const std::string_view word : words) {
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.erase(at, word.size());
  }
  return text;
}

/// The kernels that prepare or finish the work of a GEMM or of attention, and carry its name.
bool only_moves_data(std::string_view name) {
  // The templates of real GEMMs have conversions and transforms among their arguments.
  if (has_any(name, {"convert", "transform"}) && !contains(name, "gemm")) return true;
  return has_any(name, {"elementwise", "splitkreduce", "reducesplitk", "reduce_wgrad", "gemv", "offsets", "im2col",
                        "winograd_nonfused", "winogradtiles", "dot_do_o", "triton_poi", "triton_per", "triton_red"});
}

/// cuBLAS, cuDNN and CUTLASS spell the types out or name the tensor-core instruction; rocBLAS has a letter for each.
Dtype arithmetic_by_name(std::string_view name) {
  if (has_any(name, {"e4m3", "e5m2", "fp8", "_f8", "nvjet_q"})) return Dtype::fp8;
  if (has_any(name, {"bf16", "bfloat", "_bbs_", "_bss_", "nvjet"})) return Dtype::bf16;
  if (has_any(name, {"f16", "fp16", "half", "hgemm", "h884", "h1688", "s884", "_hhs_", "_hss_"})) return Dtype::fp16;
  if (has_any(name, {"tf32", "tfloat32", "s1688"})) return Dtype::tf32;
  if (has_any(name, {"i8i8", "i8816", "i16832", "int8"})) return Dtype::int8;
  return has_any(name, {"dgemm", "d884", "f64"}) ? Dtype::fp64 : Dtype::fp32;
}

/// In lower case, with its namespaces but without its arguments, whose types may come from any library.
std::string function_of(std::string_view name) {
  std::string function = without(lower_case(name), {"(anonymous namespace)::"});
  if (function.starts_with("void ")) function.erase(0, 5);
  return function.substr(0, function.find_first_of("<("));
}

/// Those of pplx-kernels, which have no namespace.
bool is_pplx_kernel(std::string_view function) {
  return is_one_of(function, {"dispatchkernel", "combinekernel"});
}

/// Whether a kernel of this name moves data between GPUs, or waits for another GPU.
bool is_communication_kernel(std::string_view name) {
  if (has_any(lower_case(name), {"nccl", "rccl"})) return true;
  const std::string function = function_of(name);
  const auto has = [&](Pieces pieces) { return has_any(function, pieces); };
  // Inductor names a kernel after the operators around it, and a GEMM that overlaps a collective is still a GEMM.
  if (has({"triton_poi", "triton_per", "triton_red", "triton_tem", "triton_for", "gemm", "matmul", "dispatch_layout"}))
    return false;
  return is_pplx_kernel(function) ||
         // DeepEP, which is `dpsk::ep` in DeepSeek's own traces, and the other dispatchers of experts
         has({"deep_ep::", "internode::", "internode_ll::", "intranode::", "hybrid_ep::", "pplx", "a2a_dispatch",
              "a2a_combine", "moea2a", "epdispatch", "epcombine"}) ||
         // vLLM, SGLang and AITER; Transformer Engine; PyTorch's symmetric memory; MSCCL and MSCCL++; NVSHMEM
         has({"cross_device_reduce", "quickreduce", "userbuffers", "symmetric_memory::", "multimem_", "msccl",
              "nvshmem", "rocshmem"}) ||
         // Any that is named after a collective, as those of TensorRT-LLM and FlashInfer are
         has({"allreduce", "all_reduce", "allgather", "all_gather", "reducescatter", "reduce_scatter", "alltoall",
              "all_to_all"});
}

struct KernelFamily {
  std::string_view piece;  ///< Of the function's name.
  Collective op;
  bool is_in_node = true;
  int ranks_per_count = 0;  ///< If the template's first number counts the ranks, or their nodes.
};

constexpr int deep_ep_node = 8;  // NUM_MAX_NVL_PEERS

/// The first row that matches applies.
constexpr auto kernel_families = std::to_array<KernelFamily>({
    {"internode::dispatch_ll", Collective::all_to_all, false},
    {"internode::combine_ll", Collective::all_to_all, false},
    {"internode_ll::dispatch", Collective::all_to_all, false},
    {"internode_ll::combine", Collective::all_to_all, false},
    {"internode::dispatch", Collective::all_to_all, false, deep_ep_node},
    {"internode::combine", Collective::all_to_all, false, deep_ep_node},
    {"intranode::dispatch", Collective::all_to_all, true, 1},
    {"intranode::combine", Collective::all_to_all, true, 1},
    {"cross_device_reduce", Collective::all_reduce, true, 1},
    {"allreduce_fusion_kernel", Collective::all_reduce, true, 1},
    {"userbuffers_fp16_sum_inplace_gpu_rr_rs", Collective::reduce_scatter, true, 1},
    {"userbuffers_fp16_sum_inplace_gpu_mc_rs", Collective::reduce_scatter, true, 1},
    {"userbuffers_fp16_sum_inplace_gpu_rr_ag", Collective::all_gather, true, 1},
    {"userbuffers_fp16_sum_inplace_gpu_rw_ag", Collective::all_gather, true, 1},
    {"userbuffers_fp16_sum_inplace_gpu_mc_ag", Collective::all_gather, true, 1},
    {"userbuffers_fp16_sum", Collective::all_reduce, true, 1},
    {"multimem_all_gather", Collective::all_gather},
    {"multimem_all_reduce", Collective::all_reduce},
    {"shot_all_reduce", Collective::all_reduce},
    {"shotallreduce", Collective::all_reduce},
});

/// The first argument of a template that is a whole number, spelled `8` or `(int)8`. Zero if there is none.
int first_count_in(std::string_view name) {
  const std::size_t open = name.find('<');
  if (open == std::string_view::npos) return 0;
  for (std::string_view argument : split(name.substr(open + 1, name.find(">(") - open - 1), ',')) {
    argument = trimmed(argument.substr(0, argument.find('>')));
    if (argument.starts_with("(int)")) argument.remove_prefix(5);
    if (const std::optional<int> count = small_integer(argument)) return std::min(*count, limits::devices);
  }
  return 0;
}

}  // namespace

Category category_of(std::string_view name) {
  if (is_one_of(name, {"cpu_op", "user_annotation", "Operator", ""})) return Category::host;
  if (is_one_of(name, {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"})) return Category::device;
  if (name == "Runtime" || name.ends_with("_runtime") || name.ends_with("_driver")) return Category::runtime;
  if (name == "cuda_sync") return Category::sync;
  return is_one_of(name, {"python_function", "gpu_user_annotation", "Trace", "overhead", "cuda_profiler_range",
                          "cuda_event", "external_correlation"})
             ? Category::no_work
             : Category::unknown;
}

CallKind kind_of_call(std::string_view name) {
  if (contains(name, "StreamWaitEvent")) return CallKind::wait_event;
  if (has_any(name, {"StreamSynchronize", "EventSynchronize"})) return CallKind::sync_stream_or_event;
  if (has_any(name, {"DeviceSynchronize", "CtxSynchronize", "ThreadSynchronize"}) ||
      is_one_of(name, {"cudaFree", "hipFree"}))
    return CallKind::sync_device;
  return contains(name, "Memcpy") && !contains(name, "Async") ? CallKind::blocking_copy : CallKind::other;
}

TracedKind kind_of_device_event(std::string_view category, std::string_view name) {
  // Early ROCm traces list their copies as kernels.
  const bool is_copy = lower_case(category) != "kernel" || name.starts_with("Copy") || name == "FillBuffer";
  if (!is_copy) return is_communication_kernel(name) ? TracedKind::collective : TracedKind::kernel;
  if (has_any(name, {"HtoD", "HtoA", "HostToDevice", "H2D"})) return TracedKind::to_device;
  if (has_any(name, {"DtoH", "AtoH", "DeviceToHost", "D2H"})) return TracedKind::to_host;
  return lower_case(category) == "kernel" && !has_any(name, {"DeviceToDevice", "FillBuffer"}) ? TracedKind::kernel
                                                                                              : TracedKind::device_copy;
}

OperatorRole role_of_operator(std::string_view name) {
  if (name.starts_with("nccl:") || name == "record_param_comms") return OperatorRole::collective;
  if (is_one_of(name, {"aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm", "aten::_scaled_mm"}))
    return OperatorRole::gemm;
  if (is_one_of(name, {"aten::_convolution", "aten::convolution_backward"})) return OperatorRole::convolution;
  const bool is_fused =
      name.starts_with("aten::_scaled_dot_product_") && has_any(name, {"flash", "efficient", "cudnn"});
  return is_fused ? OperatorRole::attention : OperatorRole::none;
}

TracedKernel kernel_by_name(std::string_view name) {
  const std::string lower = without(lower_case(name), {"fbgemm"});  // A library of embedding tables, mostly.
  const Dtype dtype = arithmetic_by_name(lower);
  if (only_moves_data(lower)) return {};
  if (has_any(lower, {"flash", "fmha", "sdpa", "attn_fwd", "attn_bwd"}))
    return {.work = TracedWork::attention, .dtype = dtype == Dtype::fp32 ? Dtype::bf16 : dtype};
  if (has_any(lower, {"gemm", "cutlass", "xmma", "nvjet", "cijk_", "conv", "fprop", "dgrad", "wgrad", "scudnn",
                      "884cudnn", "1688cudnn", "winograd", "matmul", "triton_tem"}))
    return {.work = TracedWork::gemm, .dtype = dtype};
  return {};
}

std::optional<Collective> collective_by_name(std::string_view name) {
  const std::string letters = without(lower_case(name), {"_"});
  if (contains(letters, "allreduce")) return Collective::all_reduce;
  if (contains(letters, "reducescatter")) return Collective::reduce_scatter;
  if (contains(letters, "allgather")) return Collective::all_gather;
  if (contains(letters, "alltoall")) return Collective::all_to_all;
  if (contains(letters, "barrier")) return Collective::barrier;
  // A reduction to one rank is a broadcast backwards.
  if (has_any(letters, {"broadcast", "reduce"})) return Collective::broadcast;
  if (is_one_of(letters, {"send", "recv"})) return Collective::send;
  return std::nullopt;
}

std::optional<NamedCollective> collective_of_kernel(std::string_view name) {
  const std::string function = function_of(name);
  if (is_pplx_kernel(function)) return NamedCollective{Collective::all_to_all};
  for (const KernelFamily& family : kernel_families) {
    if (contains(function, family.piece))
      return NamedCollective{family.op, family.ranks_per_count * first_count_in(name), family.is_in_node};
  }
  return std::nullopt;
}

std::optional<Bytes> size_of_element(std::string_view type) {
  const std::string lower = lower_case(type);
  if (has_any(lower, {"float8", "char", "byte", "bool"})) return Bytes(1);
  if (has_any(lower, {"half", "bfloat", "short", "int16"})) return Bytes(2);
  if (has_any(lower, {"double", "long", "int64"})) return Bytes(8);
  if (has_any(lower, {"float", "int"})) return Bytes(4);
  return std::nullopt;
}

std::optional<Dtype> dtype_by_name(std::string_view type) {
  const std::string lower = lower_case(type);
  if (contains(lower, "float8")) return Dtype::fp8;
  if (contains(lower, "bfloat")) return Dtype::bf16;
  if (contains(lower, "half")) return Dtype::fp16;
  if (lower == "double") return Dtype::fp64;
  return lower == "float" ? std::optional(Dtype::fp32) : std::nullopt;
}

std::string shown_name(std::string_view name) {
  constexpr std::size_t longest = 72;
  std::string shown =
      without(std::string(name.substr(0, 16 * longest)), {"void ", "(anonymous namespace)::", "at::native::"});
  // The parameters of a kernel template say nothing that its arguments do not.
  if (const std::size_t parameters = shown.find(">("); parameters != std::string::npos) shown.resize(parameters + 1);
  if (shown.size() > longest) shown.erase(longest).append("...");
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return shown;
}

}  // namespace stepsim
