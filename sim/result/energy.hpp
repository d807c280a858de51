#pragma once

#include <span>
#include <vector>

#include "sim/fold/folding.hpp"
#include "sim/result/result.hpp"

namespace stepsim {

/// The whole system idles for the whole run, and the jobs add to that.
Joules energy_of_run(const System& system, const Result& result);

/// Hosts that serve ranks of the same classes.
struct HostClass {
  const HostSpec* spec = nullptr;
  std::vector<int> ranks;  ///< The class of each rank on one of them, counted from the job's first.
  int size = 0;
};

std::vector<HostClass> classes_of_hosts(const System& system, const Job& job, std::span<const int> class_of_rank);

/// What a job draws and costs: its devices, and their share of their nodes, the network and the stores.
class EnergyModel {
 public:
  EnergyModel(const System& system, std::span<const RankClass> classes);

  [[nodiscard]] Joules idle_energy(Seconds time) const { return idle_ * time * system_.spec().facility.pue; }
  /// A device is busy while it runs a kernel, and a host in proportion to its busy cores.
  [[nodiscard]] Joules energy_of_step(const StepRecord& step, std::span<const HostClass> hosts) const;
  /// Rent, electricity, and the hardware's price spread over its lifetime.
  [[nodiscard]] Money cost(Seconds time, Joules energy) const;

 private:
  const System& system_;
  std::span<const RankClass> classes_;
  double ranks_ = 0;
  Watts idle_;
  Money price_;
};

}  // namespace stepsim
