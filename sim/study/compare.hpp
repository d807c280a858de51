#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/premises.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {

/// One row of a comparison.
struct ComparedRun {
  StudyRun run;
  std::optional<Scenario> scenario;  ///< Empty for a stored result, whose run has its summary already.
  std::optional<Premises> premises;
  std::vector<std::string> warnings;  ///< Beside those of its run.
};

/// With `plans`, each scenario runs in its own best layout.
/// Throws if nothing runs. Any other run that fails is a row with its reason.
Study compare(const std::vector<ComparedRun>& rows, bool plans = false, const RunControl& control = {});

}  // namespace stepsim
