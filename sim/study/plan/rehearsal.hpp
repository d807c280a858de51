#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "sim/collective/planner.hpp"
#include "sim/kernel/cost.hpp"
#include "sim/workload/stage_writer.hpp"

namespace stepsim {

/// What work takes with the system to itself. In a run it takes no less.
class IdlePrices {
 public:
  IdlePrices(const System& system, int seed) : router_(system, seed), rings_(router_) {}

  KernelCost of_kernel(const Kernel& kernel, PartId device);
  /// A number for a group of devices, to price its collectives by.
  int group_of(const std::vector<PartId>& members);
  Seconds of_collective(int group, const CollectiveCall& call);
  Seconds of_launch(PartId device);

 private:
  Router router_;
  RingBuilder rings_;
  std::map<std::pair<std::uint64_t, const DeviceSpec*>, KernelCost> kernels_;
  std::map<std::vector<PartId>, int> group_numbers_;
  std::vector<std::unique_ptr<Planner>> planners_;
  std::map<std::tuple<int, Collective, Bytes, double>, Seconds> collectives_;
};

/// The least that a piece of a program takes, from the instant at which it may begin.
struct PieceCost {
  Seconds time;        ///< Until its main stream is through.
  Seconds reach;       ///< Until its other streams are too.
  Seconds arithmetic;  ///< For which it fills the device's arithmetic units.
  Seconds thread;      ///< Of the launching thread.

  /// Another piece follows this one.
  PieceCost& operator+=(const PieceCost& next);
};

/// Writes pieces of a stage's program with the job's own writer, and prices them for the stage's first rank.
class Rehearsal {
 public:
  Rehearsal(const Job& job, const Layout& layout, int stage, const JobContext& context, IdlePrices& prices);

  StageWriter& writer() { return writer_; }
  /// The longest path through what `write` adds to the program.
  PieceCost cost_of(const std::function<void()>& write);
  /// The same for one pass of a layer, which is priced only once.
  const PieceCost& cost_of(const std::vector<Action>& actions, BackwardPart part = BackwardPart::all);

 private:
  /// How long the op takes, and for how long it fills the arithmetic units.
  KernelCost price_of(const Op& op);

  const Job& job_;
  Job scratch_;
  ExchangeTable table_;
  StageWriter writer_;
  IdlePrices& prices_;
  PartId device_;
  std::vector<KernelCost> of_kernels_;
  std::vector<Seconds> of_exchanges_;
  std::map<std::pair<const std::vector<Action>*, BackwardPart>, PieceCost> of_passes_;
};

}  // namespace stepsim
