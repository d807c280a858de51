#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/names.hpp"

namespace stepsim {

inline constexpr std::string_view training_table = "training_runs";

/// How far predictions were from one kind of measurement, with the constants of one catalog entry.
struct Evidence {
  std::string name;   ///< Of the entry.
  std::string table;  ///< The kind of measurement, such as "gemm".
  std::string on;     ///< The device of a training run. Empty for all together.
  int rows = 0;
  double error = 0;           ///< The mean of |predicted / measured - 1|, mostly on rows that were fitted.
  std::string borrowed_from;  ///< For an entry with no rows of its own.
};

enum class Provenance : std::uint8_t { fitted, borrowed, assumed, ideal };
constexpr auto names_of(Provenance /*tag*/) {
  return spellings("fitted", "borrowed", "assumed", "ideal");
}

/// What the constants of a device, a collective library or a framework rest on.
struct Support {
  std::string part;  ///< "device", "library" or "framework".
  std::string name;  ///< In the catalog. Empty if the scenario describes it.
  Provenance provenance = Provenance::ideal;
  std::string from;  ///< Whom it borrows from.
};

struct Basis {
  std::vector<Support> supports;
  std::optional<Evidence> similar_runs;
};

}  // namespace stepsim
