#include <algorithm>
#include <map>

#include "sim/collective/algorithms/writers.hpp"

namespace stepsim {
namespace {

/// The members that differ in one coordinate alone, in the order of that coordinate.
using Lines = std::vector<std::vector<PartId>>;

/// The lines along each dimension of the grid in which the group has more than one node.
std::vector<Lines> lines_of(const Group& group, const std::vector<int>& shape) {
  std::vector<Lines> dimensions;
  int stride = 1;
  for (auto extent = shape.rbegin(); extent != shape.rend(); stride *= *extent++) {
    std::map<std::pair<int, int>, std::vector<PartId>> by_origin;
    for (const Group::InNode& node : group.nodes()) {
      const int origin = node.node - node.node / stride % *extent * stride;
      for (int position = 0; position < count_of(node.devices); ++position)
        by_origin[{origin, position}].push_back(node[position]);
    }
    Lines lines;
    for (auto& [origin, line] : by_origin) {
      std::ranges::sort(line);
      lines.push_back(std::move(line));
    }
    if (count_of(lines) < group.size()) dimensions.push_back(std::move(lines));
  }
  return dimensions;
}

bool fills_a_box(const Group& group, const std::vector<Lines>& dimensions) {
  double volume = group.fewest_in_a_node();
  for (const Lines& lines : dimensions) {
    if (lines.size() * lines.front().size() != group.members().size()) return false;
    volume *= count_of(lines.front());
  }
  return volume == group.size();
}

/// The buffer is cut into one part for each dimension. Each part starts on its own dimension and takes the others
/// in turn, shrinking as it goes, so that all the links work in every phase.
void add_round(Collective op, const std::vector<Lines>& dimensions, int round, double share, PhaseBuilder& builder) {
  const int count = count_of(dimensions);
  for (int part = 0; part < count; ++part) {
    double left = share / count;
    for (int earlier = 0; earlier < round; ++earlier) left /= count_of(dimensions[(part + earlier) % count].front());
    for (const std::vector<PartId>& line : dimensions[(part + round) % count]) {
      builder.add_chain(add_rings(op, RingSet{{line, {line.rbegin(), line.rend()}}}, left, builder));
    }
  }
  builder.end_phase();
}

}  // namespace

Obstacle write_dimension_wise(const Request& request, PhaseBuilder& builder) {
  const Group& group = request.group;
  const Network* network = builder.router().system().network();
  if (network == nullptr || network->topology().shape().empty()) return "it needs the topology mesh, torus or ring";
  const std::vector<Lines> dimensions = lines_of(group, network->topology().shape());
  if (!fills_a_box(group, dimensions)) return "the group must fill a box of the grid, with as many ranks in every node";
  const double share = 1.0 / group.fewest_in_a_node();
  if (request.op != Collective::all_gather) {
    add_phase_in_each_node(Collective::reduce_scatter, group, builder);
    for (int round = 0; round < count_of(dimensions); ++round)
      add_round(Collective::reduce_scatter, dimensions, round, share, builder);
  }
  if (request.op != Collective::reduce_scatter) {
    for (int round = count_of(dimensions) - 1; round >= 0; --round)
      add_round(Collective::all_gather, dimensions, round, share, builder);
    add_phase_in_each_node(Collective::all_gather, group, builder);
  }
  return {};
}

}  // namespace stepsim
