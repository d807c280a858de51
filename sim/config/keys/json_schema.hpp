#pragma once

#include <string>

namespace stepsim {

/// A JSON Schema (draft 7) of scenarios, from the declarations that the reader uses. It accepts all that the reader
/// does. It requires no key, since `use` may bring any of them.
std::string json_schema();

}  // namespace stepsim
