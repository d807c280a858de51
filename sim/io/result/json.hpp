#pragma once

#include <ostream>
#include <string>

#include "sim/result/result.hpp"

namespace stepsim {

/// The summary, as `--json` prints it.
std::string to_json(const Result& result);

/// A list with one object for each row.
std::string to_json(const Table& table);

/// The table `timeline` in the Trace Event format, which Perfetto and chrome://tracing open.
void write_perfetto(const Table& timeline, std::ostream& out);

}  // namespace stepsim
