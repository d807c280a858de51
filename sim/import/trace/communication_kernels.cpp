#include "sim/import/trace/communication_kernels.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"

namespace stepsim {
namespace {

/// In lower case, with its namespaces but without its arguments, whose types may come from any library.
std::string function_of(std::string_view name) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string function = lower_case(name);
  for (std::size_t at = 0; (at = function.find(unnamed, at)) != std::string::npos;) function.erase(at, unnamed.size());
  if (function.starts_with("void ")) function.erase(0, 5);
  return function.substr(0, function.find_first_of("<("));
}

/// Inductor names a kernel after the operators around it, and a GEMM that overlaps a collective is still a GEMM.
constexpr auto local_work = spellings("triton_poi", "triton_per", "triton_red", "triton_tem", "triton_for", "gemm",
                                      "matmul", "dispatch_layout");

constexpr auto signs_of_communication = spellings(
    // DeepEP, which is `dpsk::ep` in DeepSeek's own traces, and the other dispatchers of experts
    "deep_ep::", "internode::", "internode_ll::", "intranode::", "hybrid_ep::", "pplx", "a2a_dispatch", "a2a_combine",
    "moea2a", "epdispatch", "epcombine",
    // vLLM, SGLang and AITER; Transformer Engine; PyTorch's symmetric memory; MSCCL and MSCCL++; NVSHMEM
    "cross_device_reduce", "quickreduce", "userbuffers", "symmetric_memory::", "multimem_", "msccl", "nvshmem",
    "rocshmem",
    // Any that is named after a collective, as those of TensorRT-LLM and FlashInfer are
    "allreduce", "all_reduce", "allgather", "all_gather", "reducescatter", "reduce_scatter", "alltoall", "all_to_all");

/// Those of pplx-kernels, which have no namespace.
constexpr auto whole_names = spellings("dispatchkernel", "combinekernel");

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

bool is_communication_kernel(std::string_view name) {
  const std::string whole = lower_case(name);
  if (contains(whole, "nccl") || contains(whole, "rccl")) return true;
  const std::string function = function_of(name);
  const auto is_in_name = [&](std::string_view piece) { return contains(function, piece); };
  if (std::ranges::any_of(local_work, is_in_name)) return false;
  return is_among(function, whole_names) || std::ranges::any_of(signs_of_communication, is_in_name);
}

std::optional<NamedCollective> collective_of_kernel(std::string_view name) {
  const std::string function = function_of(name);
  if (is_among(function, whole_names)) return NamedCollective{Collective::all_to_all};
  for (const KernelFamily& family : kernel_families) {
    if (contains(function, family.piece))
      return NamedCollective{family.op, family.ranks_per_count * first_count_in(name), family.is_in_node};
  }
  return std::nullopt;
}

}  // namespace stepsim
