#pragma once

#include "sim/cli/command.hpp"

namespace stepsim {

Command import_command();

}  // namespace stepsim
