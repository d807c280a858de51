#pragma once

#include <string_view>

#include "sim/config/yaml/tree.hpp"

namespace stepsim {

/// The config with the values that its class in transformers gives to the keys that it leaves out. A `null` stays.
Tree with_class_defaults(Tree config, std::string_view model_type);

}  // namespace stepsim
