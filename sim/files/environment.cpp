#include "sim/files/environment.hpp"

#include <cmath>
#include <cstdlib>

#include "sim/core/error.hpp"
#include "sim/core/units.hpp"

namespace stepsim {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<int> stated_threads() {
  const std::string text = environment_variable("STEPSIM_THREADS");
  if (text.empty()) return std::nullopt;
  const double count = parse_number(text).value_or(0);
  if (count < 1 || count > 1024 || count != std::floor(count))
    throw InputError({}, "STEPSIM_THREADS must be a whole number from 1 to 1024");
  return static_cast<int>(count);
}

}  // namespace stepsim
