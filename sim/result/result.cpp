#include "sim/result/result.hpp"

#include <algorithm>

namespace stepsim {

void MeanCharges::add(const Charges& charges, double weight) {
  for (const Term term : every<Term>()) {
    exposed[term] += charges.exposed[term].seconds() * weight;
    busy[term] += charges.busy[term].seconds() * weight;
  }
  for (const Axis axis : every<Axis>()) {
    exposed_by_axis[axis] += charges.exposed_by_axis[axis].seconds() * weight;
    busy_by_axis[axis] += charges.busy_by_axis[axis].seconds() * weight;
  }
}

const JobResult& Result::headline() const {
  return *std::ranges::max_element(jobs, {}, &JobResult::step_time);
}

}  // namespace stepsim
