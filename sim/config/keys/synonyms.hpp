#pragma once

#include <string_view>

// What other tools call our keys and choices. They are never accepted, so that each thing has one spelling.

namespace stepsim {

/// The end of its path, such as `parallel.tensor` for `tp`. Empty if the word is not known.
std::string_view our_key_for(std::string_view word);

/// Such as `zero3` for `fsdp`. Empty if the word is not known.
std::string_view our_choice_for(std::string_view word);

}  // namespace stepsim
