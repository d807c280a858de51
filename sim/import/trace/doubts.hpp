#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stepsim {

/// Counts what could not be understood, by a phrase such as "events with no valid time, which are ignored".
using Doubts = std::map<std::string, std::int64_t>;

std::vector<std::string> in_words(const Doubts& doubts);

}  // namespace stepsim
