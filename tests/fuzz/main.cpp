// libFuzzer's entry points. The variable STEPSIM_FUZZ_TARGET picks the parser; without it, their names are printed.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "sim/core/names.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const stepsim::test::FuzzTarget& chosen_target() {
  const char* name = std::getenv("STEPSIM_FUZZ_TARGET");
  const auto* target = stepsim::find_named(stepsim::test::fuzz_targets(), name != nullptr ? name : "");
  if (target != nullptr) return *target;
  for (const std::string& known : stepsim::names_in(stepsim::test::fuzz_targets())) std::cout << known << ' ';
  std::cout << '\n' << std::flush;
  std::_Exit(name == nullptr ? 0 : 2);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const stepsim::test::FuzzTarget& target = chosen_target();
  static_cast<void>(target.accepts(std::string(bytes, bytes + size)));
  return 0;
}
