#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace stepsim {

/// A key of a catalog entry that measurements may set, within the range that physics allows.
struct Constant {
  std::string key;  ///< A path such as `efficiency.gemm`.
  std::optional<Dimension> dimension;
  double value = 0;  ///< From which a fit starts.
  double least = 0;  ///< Above zero, since constants are fitted by their logarithms.
  double most = 0;
  std::string kind;  ///< Of the entry, such as "devices".
  std::string entry;

  /// Rounded, as a calibration file has it.
  [[nodiscard]] std::string text(double amount) const;
};

using Constants = std::vector<Constant>;

/// The member of a spec that holds a constant. It refers to that spec, and does not know which entry it came from.
struct Parameter {
  Constant constant;
  std::function<void(double)> set;
  bool is_free = true;  ///< Whether a fit of this spec may move it. Some have no effect, and some are to stay ideal.
};

using Parameters = std::vector<Parameter>;

void list_parameters(DeviceSpec& device, Parameters& list);
void list_parameters(HostSpec& host, Parameters& list);
void list_parameters(StoreSpec& store, Parameters& list);
void list_parameters(CableSpec& link, Parameters& list);
void list_parameters(LibrarySpec& library, Parameters& list);
void list_parameters(FrameworkSpec& framework, Parameters& list);

/// Those of all its parts, in an order that does not depend on their values.
Parameters parameters_of(Scenario& scenario);

}  // namespace stepsim
