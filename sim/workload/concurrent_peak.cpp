#include "sim/workload/concurrent_peak.hpp"

#include <algorithm>

// The answer is the heaviest antichain of the ops, which is found as a minimum cut. A cut parts the starts and ends
// that have happened from those that have not. Each stream is a path from the source to the sink. Cutting it costs the
// most that any of its ops holds, less what the op at the cut holds. An unlimited edge leads from each event to those
// that it follows, so that no cut has the one without the others.

namespace stepsim {
namespace {

class FlowNetwork {
 public:
  static constexpr int source = 0;
  static constexpr int sink = 1;

  int add_node() {
    edges_of_.emplace_back();
    return count_of(edges_of_) - 1;
  }

  /// `later` cannot lie on the source's side without `earlier`, and parting them costs `cost`.
  void order(int earlier, int later, double cost) {
    edges_of_[earlier].push_back(count_of(edges_));
    edges_.push_back({later, cost});
    edges_of_[later].push_back(count_of(edges_));
    edges_.push_back({earlier, unlimited});
  }

  /// For each node, whether it lies on the source's side of a minimum cut (Edmonds and Karp).
  std::vector<bool> source_side() && {
    for (;;) {
      std::vector<int> reached_by(edges_of_.size(), none);
      std::vector<bool> reached = search(reached_by);
      if (!reached[sink]) return reached;
      double flow = unlimited;
      for (int node = sink; node != source; node = edges_[reached_by[node] ^ 1].to)
        flow = std::min(flow, edges_[reached_by[node]].room);
      for (int node = sink; node != source; node = edges_[reached_by[node] ^ 1].to) {
        edges_[reached_by[node]].room -= flow;
        edges_[reached_by[node] ^ 1].room += flow;
      }
    }
  }

 private:
  /// Each is stored beside its reverse.
  struct Edge {
    int to;
    double room;
  };

  std::vector<bool> search(std::vector<int>& reached_by) const {
    std::vector<bool> reached(edges_of_.size());
    reached[source] = true;
    std::vector<int> queue{source};
    for (int next = 0; next < count_of(queue) && !reached[sink]; ++next) {
      for (const int edge : edges_of_[queue[next]]) {
        const auto [to, room] = edges_[edge];
        if (room <= 0 || reached[to]) continue;
        reached[to] = true;
        reached_by[to] = edge;
        queue.push_back(to);
      }
    }
    return reached;
  }

  std::vector<std::vector<int>> edges_of_{2};
  std::vector<Edge> edges_;
};

/// Consecutive ops of one stream that nothing else tells apart, such as the repeats of an entry.
struct OpRun {
  OpId first{0};
  OpId heaviest{0};
  Bytes held;
  int start = none;  ///< Its two nodes.
  int end = none;
};

std::vector<OpRun> runs_of(const Program& program, std::span<const Bytes> held) {
  std::vector<bool> awaited_elsewhere(program.ops.size());
  for (OpId op{0}; op < count_of(program.ops); ++op) {
    for (const OpId awaited : program.waits_of(op)) {
      if (program.ops[awaited].stream != program.ops[op].stream) awaited_elsewhere[awaited] = true;
    }
  }
  std::vector<OpRun> runs;
  for (OpId id{0}; id < count_of(program.ops); ++id) {
    const Op& op = program.ops[id];
    const auto is_in_stream = [&](OpId other) { return program.ops[other].stream == op.stream; };
    const bool continues = id > 0 && is_in_stream(id - 1) && !awaited_elsewhere[id - 1] &&
                           program.ops[id - 1].blocks_thread == op.blocks_thread &&
                           std::ranges::all_of(program.waits_of(id), is_in_stream);
    if (!continues) runs.push_back({id, id});
    if (op.kind != OpKind::kernel || held[op.item] <= runs.back().held) continue;
    runs.back().held = held[op.item];
    runs.back().heaviest = id;
  }
  return runs;
}

FlowNetwork network_of(const Program& program, std::vector<OpRun>& runs) {
  std::vector<double> most(program.streams.size());
  for (const OpRun& run : runs) {
    double& of_stream = most[program.ops[run.first].stream];
    of_stream = std::max(of_stream, run.held.value);
  }
  FlowNetwork network;
  std::vector<int> last_event(program.streams.size(), FlowNetwork::source);
  int thread_waited_for = FlowNetwork::source;
  for (OpRun& run : runs) {
    const Op& op = program.ops[run.first];
    run.start = network.add_node();
    run.end = network.add_node();
    network.order(std::exchange(last_event[op.stream], run.end), run.start, most[op.stream]);
    network.order(run.start, run.end, most[op.stream] - run.held.value);
    network.order(thread_waited_for, run.start, 0);
    if (op.blocks_thread) thread_waited_for = run.end;
    for (const OpId awaited : program.waits_of(run.first))
      network.order((std::ranges::upper_bound(runs, awaited, {}, &OpRun::first) - 1)->end, run.start, 0);
  }
  for (int stream = 0; stream < count_of(most); ++stream)
    network.order(last_event[stream], FlowNetwork::sink, most[stream]);
  return network;
}

}  // namespace

ConcurrentPeak concurrent_peak(const Program& program, std::span<const Bytes> held) {
  if (std::ranges::all_of(held, [](Bytes bytes) { return bytes == Bytes(0); })) return {};
  std::vector<OpRun> runs = runs_of(program, held);
  const std::vector<bool> has_happened = network_of(program, runs).source_side();
  ConcurrentPeak peak;
  for (const OpRun& run : runs) {
    if (!has_happened[run.start] || has_happened[run.end] || run.held == Bytes(0)) continue;
    peak.bytes += run.held;
    peak.ops.push_back(run.heaviest);
  }
  return peak;
}

}  // namespace stepsim
