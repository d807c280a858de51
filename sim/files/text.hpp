#pragma once

#include <string>
#include <string_view>

#include "sim/core/error.hpp"

namespace stepsim {

/// The bytes of `file` as UTF-8. They may be UTF-8 or UTF-16, with a byte-order mark or without. Throws at the first
/// that is not text.
std::string as_utf8(std::string_view bytes, const Position& file);

/// The same up to that byte, for a look at the start of a file that may be of any kind.
std::string leading_text(std::string_view bytes);

}  // namespace stepsim
