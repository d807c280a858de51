#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stepsim {

/// Every key, with its type, default and meaning, as Markdown.
std::string key_reference();

/// The paths of the mappings that take this key, such as `workload.training`, the nearest to the top first.
std::vector<std::string> homes_of_key(std::string_view key);

}  // namespace stepsim
