#pragma once

#include <string>
#include <string_view>

#include "sim/result/result.hpp"
#include "sim/study/study.hpp"

namespace stepsim {

/// A result's JSON summary on one line, without its long lists. It has all that `summary_in` reads.
std::string brief_summary(const Result& result);

/// Of a stored or a resumed run. Throws an InputError if the text is no summary.
Summary summary_in(std::string_view json);

/// The table `runs`. A figure that a run lacks is NaN.
Table table_of_runs(const Study& study);

/// As `--json` prints it.
std::string to_json(const Study& study);

}  // namespace stepsim
