#include "sim/result/energy.hpp"

#include "sim/system/survey.hpp"

namespace stepsim {

double joules_of_run(const System& system, const Result& result) {
  double joules = bill_of(system).idle.value * result.total_time.value * system.spec().facility.pue;
  for (const JobResult& job : result.jobs) joules += job.energy_above_idle_j;
  return joules;
}

EnergyModel::EnergyModel(const System& system, std::span<const RankClass> classes)
    : system_(system), classes_(classes) {
  Bill bill;
  for (const RankClass& rank : classes) {
    const PartSpec& device = *system.part(rank.device).spec;
    bill.add(device.price, device.power, rank.size);
    ranks_ += rank.size;
  }
  const double nodes = ranks_ / count_of(system.node().all(PartKind::device));
  const Bill node = bill_of_node_without_devices(system);
  const Bill shared = bill_of_shared_parts(system);
  idle_ = bill.idle + node.idle * nodes + shared.idle * (nodes / system.nodes());
  price_ = bill.price + node.price * nodes + shared.price * (nodes / system.nodes());
}

double EnergyModel::joules_of_step(const StepRecord& step) const {
  const auto above_idle = [](const PowerSpec& power) { return (busy_power(power) - power.idle).value; };
  double joules = 0;
  for (int index = 0; index < count_of(classes_); ++index) {
    const RankClass& rank = classes_[index];
    const Charges& charges = step.classes[index];
    joules +=
        rank.size * above_idle(system_.part(rank.device).spec->power) * charges.busy[Term::compute].seconds().value;
    if (rank.host.part == none) continue;
    const HostSpec& host = system_.part(rank.host).host();
    const double ranks_on_host =
        1.0 * count_of(system_.node().all(PartKind::device)) / count_of(system_.node().all(PartKind::host));
    const Seconds fully_busy =
        host.cores ? charges.core_time.seconds() / *host.cores : charges.busy[Term::host].seconds() / ranks_on_host;
    joules += rank.size * above_idle(host.power) * fully_busy.value;
  }
  return joules * system_.spec().facility.pue + idle_joules(step.duration.seconds());
}

double EnergyModel::cost(Seconds time, double joules) const {
  constexpr double joules_per_kwh = 3.6e6;
  constexpr Seconds hour(3600);
  const FacilitySpec& facility = system_.spec().facility;
  return facility.price_per_device_hour * ranks_ * (time / hour) + facility.price_per_kwh * joules / joules_per_kwh +
         price_ * (time / facility.lifetime.value_or(Seconds(unlimited)));
}

}  // namespace stepsim
