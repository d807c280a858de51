#pragma once

#include <string>

#include "sim/result/result.hpp"

namespace stepsim {

/// The summary, as `--json` prints it.
std::string to_json(const Result& result);

/// A list with one object for each row.
std::string to_json(const Table& table);

}  // namespace stepsim
