#include "sim/workload/layout.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {
namespace {

int degree(const Layout& layout, Axis axis) {
  return EnumArray<Axis, int>{{layout.data, layout.tensor, layout.pipeline, layout.context, layout.expert, 1}}[axis];
}

int data_degree(const ParallelSpec& spec, int available) {
  const double replica = spec.replica_ranks();
  const double needed = replica * spec.data.value_or(1);
  if (needed > available) {
    throw InputError(spec.at("data"),
                     fmt::format("data x tensor x pipeline x context is {}, but the job has {}; add nodes, or "
                                 "lower a degree",
                                 counted(needed, "rank"), counted(available, "device")));
  }
  if (!spec.data && available % static_cast<int>(replica) != 0) {
    throw InputError(spec.at(),
                     fmt::format("replicas of {} do not fill {}; change a degree, or state 'data' to leave some idle",
                                 counted(replica, "rank"), counted(available, "device")));
  }
  return spec.data.value_or(available / static_cast<int>(replica));
}

/// The stated axes, and then the others in their usual order.
std::vector<Axis> full_order(const ParallelSpec& spec) {
  std::vector<Axis> order = spec.order;
  std::ranges::copy_if(Layout().order, std::back_inserter(order),
                       [&](Axis axis) { return !is_among(axis, spec.order); });
  return order;
}

}  // namespace

int Layout::rank(int stage, int index) const {
  const EnumArray<Axis, int> place{{index / (tensor * context), index % tensor, stage, index / tensor % context}};
  int number = 0;
  int stride = 1;
  for (const Axis axis : order) {
    number += place[axis] * stride;
    stride *= degree(*this, axis);
  }
  return number;
}

GroupSet ProcessGroup::among(int ranks) const {
  GroupSet result{axis, size};
  for (int block = 0; block < ranks; block += stride * size) {
    for (int first = block; first < block + stride; ++first) {
      for (int member = 0; member < size; ++member) result.ranks.push_back(first + member * stride);
    }
  }
  return result;
}

GroupSet Layout::group_set(int stage, const ProcessGroup& group) const {
  GroupSet result = group.among(ranks_in_stage());
  for (int& index : result.ranks) index = rank(stage, index);
  return result;
}

GroupSet Layout::group_set_between(const std::vector<int>& stages, Axis axis) const {
  GroupSet result{axis, count_of(stages)};
  for (int index = 0; index < ranks_in_stage(); ++index) {
    for (const int stage : stages) result.ranks.push_back(rank(stage, index));
  }
  return result;
}

std::string Layout::in_words() const {
  std::string words;
  for (const Axis axis : {Axis::data, Axis::tensor, Axis::pipeline, Axis::context}) {
    if (degree(*this, axis) > 1)
      words += fmt::format("{}{} {}", words.empty() ? "" : " x ", name_of(axis), degree(*this, axis));
  }
  return expert > 1 ? fmt::format("{}, expert {}", words, expert) : words;
}

Layout lay_out(const ModelRunSpec& spec, Job& job, const JobContext& context) {
  const ParallelSpec& parallel = spec.parallel;
  Layout layout{data_degree(parallel, job.ranks()), parallel.tensor_degree(), parallel.pipeline_degree(),
                parallel.context_degree(), parallel.expert_degree()};
  layout.order = full_order(parallel);
  layout.sequence_parallel = layout.tensor > 1 && parallel.sequence_parallel.value_or(spec.framework.sequence_parallel);
  if (layout.ranks_in_stage() % layout.expert != 0) {
    throw InputError(parallel.at("expert"),
                     fmt::format("expert {} must divide the {} of a stage (data x tensor x context)", layout.expert,
                                 counted(layout.ranks_in_stage(), "rank")));
  }
  // Experts are split like the dense layers, as far as the ranks that are left allow.
  layout.expert_tensor = std::gcd(layout.tensor, layout.ranks_in_stage() / layout.expert);
  if (layout.ranks() < job.ranks() && job.spec->placement.is_default() && job.spec->name.empty()) {
    context.warnings.add(parallel.at("data"), fmt::format("the layout uses {} of the {}, and leaves the rest idle",
                                                          with_commas(layout.ranks()), counted(job.ranks(), "device")));
  }
  job.devices.resize(layout.ranks());
  layout.ranks_per_node = static_cast<int>(std::ranges::count(job.devices, job.devices.front().node, &PartId::node));
  job.program_of_rank.resize(layout.ranks());
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    for (int index = 0; index < layout.ranks_in_stage(); ++index)
      job.program_of_rank[layout.rank(stage, index)] = stage;
  }
  job.layout = layout.in_words();
  return layout;
}

std::vector<int> split_layers(int layers, int stages, const ParallelSpec& spec) {
  if (!spec.stage_layers.empty()) {
    const double dealt = std::accumulate(spec.stage_layers.begin(), spec.stage_layers.end(), 0.0);
    if (count_of(spec.stage_layers) == stages && dealt == layers) return spec.stage_layers;
    throw InputError(spec.at("stage_layers"),
                     fmt::format("give one number for each of the {} (pipeline x virtual_stages), "
                                 "adding up to {}",
                                 counted(stages, "stage"), counted(layers, "layer")));
  }
  // The last stage also has the output layer and the first the embedding, so the ends are spared first.
  std::vector<int> counts(stages, (layers + stages - 1) / stages);
  const int spare = counts.front() * stages - layers;
  for (int turn = 0; turn < spare; ++turn) --counts[turn % 2 == 0 ? stages - 1 - turn / 2 : turn / 2];
  return counts;
}

}  // namespace stepsim
