#pragma once

#include <string>
#include <string_view>

#include "sim/result/result.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

/// A result's JSON summary on one line, without its long lists. It has all that `figures_in` reads.
std::string brief_summary(const Result& result);

/// Fresh, stored and resumed runs all get their figures from their JSON summaries, so that they cannot disagree.
/// Throws an InputError if the text is no summary.
Figures figures_in(std::string_view summary);

/// As `--json` prints it.
std::string to_json(const Study& study);

/// A list with the list of each run's settings.
std::string settings_as_json(const Study& study);

}  // namespace stepsim
