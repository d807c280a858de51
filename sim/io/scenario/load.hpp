#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/config/yaml/calibration.hpp"
#include "sim/config/yaml/tree.hpp"
#include "sim/scenario/scenario.hpp"

namespace stepsim {

/// Changes to a file as it is read.
struct Overrides {
  std::string variant;
  std::vector<std::string> settings;  ///< Each like `system.nodes=4`. They come after the variant's.
  std::string calibration;            ///< A file, which takes the place of the scenario's own.
  InputFiles inputs;  ///< What was read with these overrides, or with a copy of them. It is not read again.
};

/// A file, or the name of a bundled scenario.
Scenario load_scenario(const std::string& name_or_path, const Overrides& overrides = {},
                       const Calibration& base = Calibration::of_catalog());

/// For a scenario that is already parsed.
Scenario read_scenario(Tree tree, std::string name, const Overrides& overrides = {},
                       const Calibration& base = Calibration::of_catalog());

/// The file of `overrides`, or else the one that the scenario names. It is empty if there is none.
Calibration calibration_of_scenario(const std::string& name_or_path, const Overrides& overrides);

/// Anything that the catalog or a file can hold, checked and with every `use` applied.
struct Description {
  std::string text;
  std::optional<SystemSpec> system;  ///< If it is a system or a scenario.
  int seed = 0;
  Warnings warnings;
};

Description load_description(const std::string& name_or_path, const Overrides& overrides = {});

}  // namespace stepsim
