#pragma once

#include <string>

#include "sim/cli/terminal.hpp"
#include "sim/result/result.hpp"

namespace stepsim {

/// The result for a person, within 80 columns.
std::string summary_of(const Result& result, const Style& style);

}  // namespace stepsim
