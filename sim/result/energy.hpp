#pragma once

#include <span>

#include "sim/fold/folding.hpp"
#include "sim/result/result.hpp"

namespace stepsim {

/// The whole system idles for the whole run, and the jobs add to that.
double joules_of_run(const System& system, const Result& result);

/// What a job draws and costs: its devices, and their share of their nodes, the network and the stores.
class EnergyModel {
 public:
  EnergyModel(const System& system, std::span<const RankClass> classes);

  [[nodiscard]] double idle_joules(Seconds time) const {
    return idle_.value * time.value * system_.spec().facility.pue;
  }
  /// A device is busy while it runs a kernel, and a host in proportion to its busy cores.
  [[nodiscard]] double joules_of_step(const StepRecord& step) const;
  /// Rent, electricity, and the hardware's price spread over its lifetime.
  [[nodiscard]] double cost(Seconds time, double joules) const;

 private:
  const System& system_;
  std::span<const RankClass> classes_;
  double ranks_ = 0;
  Watts idle_;
  double price_ = 0;
};

}  // namespace stepsim
