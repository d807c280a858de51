#include "sim/import/measurements/timed_scenario.hpp"

namespace stepsim {
namespace {

Constants constants_of_scenario(const Scenario& scenario, const Calibration& calibration) {
  Constants of_framework;
  Constants of_devices;
  for (const Support& support : scenario.basis.supports) {
    if (support.name.empty() || support.provenance == Provenance::ideal) continue;
    if (support.part == "framework")
      of_framework = of_framework + constants_of({support.name}, framework_section, calibration);
    if (support.part == "device") of_devices = of_devices + constants_of({support.name}, device_section, calibration);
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
  const auto read = [=](const Calibration& calibration) { return load_scenario(name_or_path, overrides, calibration); };
  const auto predictor = [](const Scenario& scenario) { return std::vector{time_step(scenario)}; };
  const auto constants = [=](const Calibration& known) { return constants_of_scenario(read(known), known); };
  return {
      find_named(table_kinds(), training_table), nullptr, {{step_time, weight}}, {{{0}, read, predictor, constants}}};
}

}  // namespace stepsim
