#include "sim/study/plan/pipeline_clock.hpp"

#include <algorithm>
#include <span>

namespace stepsim {
namespace {

using SlotCounts = std::array<int, slot_kinds.size()>;

class PipelineClock {
 public:
  PipelineClock(const Schedule& schedule, const PipelineShape& shape, const std::vector<RankCosts>& costs)
      : two_way_(schedule.two_way),
        stages_(shape.ranks * shape.chunks),
        turns_(shape.micro_batches / (two_way_ ? 2 : 1)),
        arrivals_(stages_) {
    for (int rank = 0; rank < shape.ranks; ++rank)
      ranks_.push_back({&costs[rank], schedule.slots(shape, rank), std::vector<SlotCounts>(costs[rank].chunks.size())});
  }

  Seconds run() && {
    for (bool any_moved = true; any_moved;) {
      any_moved = false;
      for (Rank& rank : ranks_) {
        while (advance(rank)) any_moved = true;
      }
    }
    Seconds end;
    for (const Rank& rank : ranks_) {
      const PieceCost& update = rank.costs->update;
      end = std::max({end, std::max(rank.clock, rank.reduced) + update.reach, rank.thread + update.thread});
    }
    return end;
  }

 private:
  struct Rank {
    const RankCosts* costs;
    std::vector<Slot> slots;
    std::vector<SlotCounts> done;  ///< By chunk.
    std::size_t next = 0;
    Seconds clock;
    Seconds reduced;  ///< When the gradients' reductions so far have ended.
    Seconds thread;
  };

  static int direction_of(const Slot& slot) { return slot.kind == Slot::forward ? 0 : 1; }

  /// When each micro-batch reaches the stage `hops` further along the slot's way. Null if it never gets there.
  std::vector<Seconds>* arrivals_at(const Rank& rank, const Slot& slot, int hops) {
    const ChunkCosts& chunk = rank.costs->chunks[slot.chunk];
    const int stage = chunk.stage + (slot.kind == Slot::forward ? hops : -hops);
    if (slot.kind == Slot::weight_gradient || stage < 0 || stage >= stages_) return nullptr;
    if (slot.kind != Slot::forward && hops != 0 && !chunk.exchanges_gradients[hops < 0 ? 1 : 0]) return nullptr;
    return &arrivals_[stage][two_way_ ? slot.chunk : 0][direction_of(slot)];
  }

  /// A chunk's backward passes take their gradients in order, whether they are whole or split.
  static int inputs_taken(const Rank& rank, const Slot& slot) {
    const SlotCounts& done = rank.done[slot.chunk];
    return slot.kind == Slot::forward ? done[Slot::forward] : done[Slot::backward] + done[Slot::input_gradient];
  }

  [[nodiscard]] const PieceCost& cost_of(const Rank& rank, const Slot& slot) const {
    const SlotCounts& done = rank.done[slot.chunk];
    const bool completes = slot.kind == Slot::backward || slot.kind == Slot::weight_gradient;
    const int turn = completes ? done[Slot::backward] + done[Slot::weight_gradient] : inputs_taken(rank, slot);
    const auto& by_turn = rank.costs->chunks[slot.chunk].passes[slot.kind];
    if (turn == turns_ - 1) return by_turn[ChunkCosts::last];
    return by_turn[turn == 0 ? ChunkCosts::first : ChunkCosts::between];
  }

  /// Takes the rank's next slot, or pair of slots, if their input has been sent.
  bool advance(Rank& rank) {
    if (rank.next == rank.slots.size()) return false;
    const std::span<const Slot> together =
        std::span(rank.slots).subspan(rank.next, rank.slots[rank.next].beside_next ? 2 : 1);
    Seconds start = rank.clock;
    for (const Slot& slot : together) {
      if (arrivals_at(rank, slot, -1) == nullptr) continue;
      const std::vector<Seconds>& arrivals = *arrivals_at(rank, slot, 0);
      if (count_of(arrivals) <= inputs_taken(rank, slot)) return false;
      start = std::max(start, arrivals[inputs_taken(rank, slot)]) +
              rank.costs->chunks[slot.chunk].receiving[direction_of(slot)].time;
    }
    Seconds arithmetic;
    for (const Slot& slot : together) {
      const PieceCost& cost = cost_of(rank, slot);
      arithmetic += together.size() > 1 ? cost.arithmetic : Seconds(0);
      rank.clock = std::max({rank.clock, start + cost.time, start + arithmetic});
      rank.reduced = std::max(rank.reduced, start + cost.reach);
      rank.thread += cost.thread;
      ++rank.done[slot.chunk][slot.kind];
    }
    for (const Slot& slot : together) send_on(rank, slot);
    rank.next += together.size();
    return true;
  }

  void send_on(Rank& rank, const Slot& slot) {
    std::vector<Seconds>* arrivals = arrivals_at(rank, slot, 1);
    if (arrivals == nullptr) return;
    const PieceCost& cost = rank.costs->chunks[slot.chunk].sending[direction_of(slot)];
    arrivals->push_back(rank.clock + cost.reach);
    rank.clock += cost.time;
  }

  bool two_way_;
  int stages_;
  int turns_;
  std::vector<Rank> ranks_;
  /// By stage, by the end at which the micro-batches entered, and by direction.
  std::vector<std::array<std::array<std::vector<Seconds>, 2>, 2>> arrivals_;
};

}  // namespace

Seconds earliest_end(const Schedule& schedule, const PipelineShape& shape, const std::vector<RankCosts>& ranks) {
  return PipelineClock(schedule, shape, ranks).run();
}

}  // namespace stepsim
