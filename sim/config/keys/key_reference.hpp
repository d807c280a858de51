#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/keys/keys.hpp"

namespace stepsim {

/// Each kind of mapping with its keys, that of the scenario first.
std::deque<SectionReference> all_sections();

/// Every key, with its type, default and meaning, as Markdown.
std::string key_reference();

std::vector<std::string> keys_of_section(std::string_view title);

/// The paths of the mappings that take this key, such as `workload.training`, the nearest to the top first.
std::vector<std::string> homes_of_key(std::string_view key);

}  // namespace stepsim
