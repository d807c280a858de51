#include "sim/import/trace/launched_work.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/core/units.hpp"
#include "sim/import/trace/trace_names.hpp"

namespace stepsim {
namespace {

bool has_sizes(const std::vector<double>& dims, std::size_t count) {
  constexpr double largest = 1e10;
  return dims.size() == count && std::ranges::all_of(dims, [](double size) { return size >= 1 && size <= largest; });
}

/// Before their operands, `addmm` and `baddbmm` take what they add to, and a backward pass the output's gradient.
std::size_t first_operand(std::string_view name) {
  return name.find("add") != std::string_view::npos || name.ends_with("backward") ? 1 : 0;
}

std::optional<TracedGemm> gemm_in(std::string_view name, const std::vector<OperatorInput>& inputs) {
  const std::size_t first = first_operand(name);
  if (inputs.size() < first + 2) return std::nullopt;
  const std::vector<double>& a = inputs[first].dims;
  const std::vector<double>& b = inputs[first + 1].dims;
  if (has_sizes(a, 2) && has_sizes(b, 2)) return TracedGemm{1, a[0], b[1], a[1]};
  if (has_sizes(a, 3) && has_sizes(b, 3)) return TracedGemm{a[0], a[1], b[2], a[2]};
  return std::nullopt;
}

/// PyTorch's flash kernel is FlashAttention-2, and its memory-efficient one is of the generation before.
AttentionKernel attention_kernel_of(std::string_view name) {
  if (name.starts_with("aten::_scaled_dot_product_flash")) return AttentionKernel::flash2;
  return name.starts_with("aten::_scaled_dot_product_efficient") ? AttentionKernel::flash1 : AttentionKernel::flash;
}

/// Queries and keys are [batch, heads, tokens, width].
std::optional<TracedAttention> attention_in(std::string_view name, const std::vector<OperatorInput>& inputs) {
  const std::size_t first = first_operand(name);
  if (inputs.size() < first + 2) return std::nullopt;
  const std::vector<double>& queries = inputs[first].dims;
  const std::vector<double>& keys = inputs[first + 1].dims;
  // In every form, `is_causal` is the first truth value after the probability of dropout.
  const auto dropout = std::ranges::find_if(
      inputs, [](const OperatorInput& input) { return input.value.find('.') != std::string::npos; });
  const auto causal = std::find_if(dropout, inputs.end(), [](const OperatorInput& input) {
    return input.value == "True" || input.value == "False";
  });
  if (!has_sizes(queries, 4) || !has_sizes(keys, 4) || causal == inputs.end() || queries[2] > keys[2])
    return std::nullopt;
  return TracedAttention{.batch = queries[0],
                         .heads = queries[1],
                         .kv_heads = keys[1],
                         .queries = queries[2],
                         .keys = keys[2],
                         .head_dim = queries[3],
                         .causal = causal->value == "True",
                         .pass = first == 1 ? Pass::backward : Pass::forward,
                         .kernel = attention_kernel_of(name)};
}

const OperatorSpan* shaped_operator(const Launch& launch, const Launches& launches) {
  for (const OperatorSpan* span : launches.enclosing_operators(launch.call)) {
    const std::string& name = launches.events().names[span->name];
    if (!span->inputs.empty() && role_of_operator(name) != OperatorRole::collective) return span;
  }
  return nullptr;
}

void fill_in(CollectiveNote& note, const CollectiveNote& other) {
  if (!collective_by_name(note.name)) note.name = other.name;
  if (note.dtype.empty()) note.dtype = other.dtype;
  if (note.ranks.empty()) note.ranks = other.ranks;
  if (note.elements_in == 0) note.elements_in = other.elements_in;
  if (note.elements_out == 0) note.elements_out = other.elements_out;
  if (note.group_size <= 0) note.group_size = other.group_size;
  if (note.peer == none) note.peer = other.peer;
}

/// Newer traces note all on the kernel. Older ones have only the operator's name and its input.
CollectiveNote all_notes(const Launch& launch, const Launches& launches) {
  const ProfilerEvents& events = launches.events();
  CollectiveNote note = launch.note == none ? CollectiveNote() : events.notes[launch.note];
  const std::vector<const OperatorSpan*> enclosing = launches.enclosing_operators(launch.call);
  for (const OperatorSpan* span : enclosing) {
    if (span->note != none) fill_in(note, events.notes[span->note]);
  }
  for (const OperatorSpan* span : enclosing) {
    if (!events.names[span->name].starts_with("nccl:") || span->inputs.empty()) continue;
    CollectiveNote of_inputs{events.names[span->name], span->inputs.front().type};
    for (const OperatorInput& input : span->inputs) of_inputs.elements_in += input.elements;
    fill_in(note, of_inputs);
  }
  fill_in(note, {events.names[launch.name]});
  return note;
}

/// A long list is cut to its first ranks and its last. Without one, the group is taken to be the rank's neighbours.
std::optional<std::vector<int>> group_in(const CollectiveNote& note, int rank, int world) {
  std::vector<int> listed;
  const std::string_view text = note.ranks;
  for (const std::string_view item : split(text.size() < 2 ? "" : text.substr(1, text.size() - 2), ',')) {
    const double number = parse_number(trimmed(item)).value_or(none);
    if (number >= 0 && number < world) listed.push_back(static_cast<int>(number));
  }
  const int size = note.group_size;
  if (size > world) return std::nullopt;
  if (count_of(listed) != size) {
    const std::int64_t first = listed.empty() ? rank / size * size : listed[0];
    const std::int64_t stride = listed.size() < 2 ? 1 : listed[1] - listed[0];
    if (stride < 1 || first + (size - 1) * stride >= world) return std::nullopt;
    listed.resize(size);
    for (int member = 0; member < size; ++member) listed[member] = static_cast<int>(first + member * stride);
  }
  std::ranges::sort(listed);
  const bool is_sound = std::ranges::adjacent_find(listed) == listed.end() && std::ranges::binary_search(listed, rank);
  return is_sound ? std::optional(listed) : std::nullopt;
}

std::optional<LaunchedCollective> noted_collective(const CollectiveNote& note, const ProfilerEvents& events) {
  const std::optional<Collective> op = collective_by_name(note.name);
  const bool is_world = note.group_size <= 0 || note.group_size == events.world;
  double elements = std::max(note.elements_in, note.elements_out);
  if (op == Collective::all_gather && note.elements_out == 0) elements *= is_world ? events.world : note.group_size;
  const Bytes bytes = op == Collective::barrier ? Bytes(0) : size_of_element(note.dtype).value_or(Bytes(0)) * elements;
  constexpr Bytes largest(1e15);
  if (!op || (op != Collective::barrier && !(bytes > Bytes(0) && bytes < largest))) return std::nullopt;
  if (op == Collective::send) {
    if (note.peer == none || note.peer >= events.world || note.peer == events.rank) return std::nullopt;
    if (note.name == "recv") return LaunchedCollective{*op, bytes, {note.peer, events.rank}, true};
    return LaunchedCollective{*op, bytes, {events.rank, note.peer}};
  }
  std::optional<std::vector<int>> group = is_world ? std::vector<int>() : group_in(note, events.rank, events.world);
  if (!group) return std::nullopt;
  return LaunchedCollective{*op, bytes, std::move(*group)};
}

/// For a kernel whose name tells its operation and its links, but not its size.
std::optional<LaunchedCollective> stand_in_of(const Launch& launch, const ProfilerEvents& events) {
  constexpr int usual_node = 8;
  constexpr double sizes_per_octave = 16;
  const std::optional<NamedCollective> named = collective_of_kernel(events.names[launch.name]);
  if (!named || launch.step == none || launch.length() <= 0) return std::nullopt;
  // A process that sees one GPU may have been given only that one.
  const int in_node = events.devices_in_node > 1 ? events.devices_in_node : usual_node;
  const int size =
      std::min(events.world, named->ranks > 0 ? named->ranks : (named->is_in_node ? in_node : events.world));
  if (size < 2) return std::nullopt;
  std::optional<std::vector<int>> group =
      size == events.world ? std::vector<int>() : group_in({.group_size = size}, events.rank, events.world);
  if (!group) return std::nullopt;
  // Calls of about one length share a size, so that few sizes need to be found.
  const double length = std::exp2(std::floor(std::log2(launch.length()) * sizes_per_octave) / sizes_per_octave);
  return LaunchedCollective{.op = named->op, .group = std::move(*group), .time = from_microseconds(length)};
}

}  // namespace

void add_shape(TracedKernel& kernel, const Launch& launch, const Launches& launches) {
  const OperatorSpan* span = kernel.work == TracedWork::memory ? nullptr : shaped_operator(launch, launches);
  if (span == nullptr) return;
  const std::string& name = launches.events().names[span->name];
  const OperatorRole role = role_of_operator(name);
  if ((role == OperatorRole::attention) != (kernel.work == TracedWork::attention)) return;
  if (role == OperatorRole::gemm) kernel.gemm = gemm_in(name, span->inputs);
  if (role == OperatorRole::attention) kernel.attention = attention_in(name, span->inputs);
  if (first_operand(name) >= span->inputs.size()) return;
  // Only the kernel's name tells whether single precision ran on the tensor cores.
  const Dtype of_operands = dtype_by_name(span->inputs[first_operand(name)].type).value_or(kernel.dtype);
  if (of_operands != Dtype::fp32 || kernel.dtype != Dtype::tf32) kernel.dtype = of_operands;
}

std::optional<LaunchedCollective> collective_of(const Launch& launch, const Launches& launches) {
  const std::optional<LaunchedCollective> noted = noted_collective(all_notes(launch, launches), launches.events());
  return noted ? noted : stand_in_of(launch, launches.events());
}

std::vector<TracedTiming> timings_of(const Launches& launches) {
  struct Call {
    TracedTiming timing;
    bool ran_alone = true;
  };
  std::map<const OperatorSpan*, Call> calls;
  std::map<int, TracedKernel> by_name;
  for (int index = 0; index < launches.size(); ++index) {
    const Launch& launch = launches[index];
    const OperatorSpan* span = launch.kind == TracedKind::kernel ? shaped_operator(launch, launches) : nullptr;
    if (span == nullptr) continue;
    if (!by_name.contains(launch.name)) by_name[launch.name] = kernel_by_name(launches.events().names[launch.name]);
    TracedKernel kernel = by_name[launch.name];
    add_shape(kernel, launch, launches);
    // The operator's time is that of all its kernels, as a benchmark of it would measure.
    Call& call = calls[span];
    const Seconds time = call.timing.time + from_microseconds(launch.length());
    if (kernel.gemm || kernel.attention) call.timing = {kernel.dtype, kernel.gemm, kernel.attention};
    call.timing.time = time;
    call.ran_alone = call.ran_alone && launch.ran_alone;
  }
  std::vector<TracedTiming> timings;
  for (const auto& [span, call] : calls) {
    const bool has_shape = call.timing.gemm || call.timing.attention;
    if (has_shape && call.ran_alone && call.timing.time > Seconds(0)) timings.push_back(call.timing);
  }
  return timings;
}

}  // namespace stepsim
