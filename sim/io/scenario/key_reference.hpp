#pragma once

#include <string>

namespace stepsim {

/// Every key, with its type, default and meaning, as Markdown.
std::string key_reference();

}  // namespace stepsim
