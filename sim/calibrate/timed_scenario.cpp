#include "sim/calibrate/timed_scenario.hpp"

namespace stepsim {
namespace {

std::vector<Constant> constants_of(const Scenario& scenario, const Calibration& calibration) {
  std::vector<Constant> of_framework;
  std::vector<Constant> of_devices;
  for (const Support& support : scenario.basis.supports) {
    if (support.name.empty() || support.footing == Footing::ideal) continue;
    if (support.part == "framework") of_framework = of_framework + framework_constants({support.name}, calibration);
    if (support.part == "device") of_devices = of_devices + device_constants({support.name}, calibration);
  }
  if (of_framework.empty() && of_devices.empty()) {
    throw InputError(scenario.at(),
                     "a calibration goes by catalog names, and this scenario has no framework or device "
                     "from the catalog; name one, and leave its constants to the fit");
  }
  return of_framework.empty() ? of_devices : of_framework;
}

}  // namespace

Measurements timed_scenario(const std::string& name_or_path, Overrides overrides, Seconds step_time) {
  // The caller starts from any calibration that the scenario has, which must not then override the trial values.
  overrides.calibration.clear();
  overrides.settings.emplace_back("calibration=null");
  // One row of a table may be an outlier, and so yields to the constants' first values. This one is to be met.
  constexpr double weight = 10;
  Measurements table{find_named(table_kinds(), training_table), nullptr, {{.time = step_time, .weight = weight}}};
  Experiment& experiment = table.experiments.emplace_back(Experiment{{0}});
  experiment.answer = [=](const Calibration& calibration) {
    return std::vector{answer_of(load_scenario(name_or_path, overrides, calibration))};
  };
  experiment.constants = [=](const Calibration& calibration) {
    return constants_of(load_scenario(name_or_path, overrides, calibration), calibration);
  };
  return table;
}

}  // namespace stepsim
