#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/config/yaml/calibration.hpp"
#include "sim/scenario/vocabulary.hpp"

namespace stepsim {

/// A key of a catalog entry that measurements may set.
struct Constant {
  std::string kind;  ///< Of the entry, such as "devices".
  std::string entry;
  std::string key;  ///< A path such as `efficiency.gemm`.
  std::optional<Dimension> dimension;
  double value = 0;
  double least = 0;  ///< Above zero, since constants are fitted by their logarithms.
  double most = 0;

  /// As a file has it.
  [[nodiscard]] std::string text(double amount) const;
  [[nodiscard]] std::string exact_text(double amount) const;
};

/// Lists the constants of one entry, each with its present value and the range that physics allows.
/// A device takes most of them from the first device of its architecture, and they are fitted there, once for all.
class ConstantList {
 public:
  /// It stays empty for the path of a file, since a calibration goes by names.
  ConstantList(std::string kind, const Reference& entry, const Calibration& calibration);

  void add(std::string key, double value, double least, double most) { add(std::move(key), {}, value, least, most); }
  template <Dimension Kind>
  void add(std::string key, Quantity<Kind> value, Quantity<Kind> least, Quantity<Kind> most) {
    add(std::move(key), Kind, value.value, least.value, most.value);
  }

  [[nodiscard]] std::vector<Constant> take() { return std::move(constants_); }

 private:
  void add(std::string key, std::optional<Dimension> dimension, double value, double least, double most);

  std::string kind_;
  std::vector<Calibration::Entry> relatives_;  ///< The entry, and those of its architecture that it `use`s, in turn.
  std::vector<Constant> constants_;
};

std::vector<Constant> operator+(std::vector<Constant> first, const std::vector<Constant>& second);

// device_constants.cpp
std::vector<Constant> device_constants(const Reference& device, const Calibration& calibration);

// network_constants.cpp
std::vector<Constant> link_constants(const Reference& link, const Calibration& calibration);
std::vector<Constant> library_constants(const Reference& library, const Calibration& calibration);

// software_constants.cpp
std::vector<Constant> framework_constants(const Reference& framework, const Calibration& calibration);
std::vector<Constant> host_constants(const Reference& host, const Calibration& calibration);
std::vector<Constant> store_constants(const Reference& store, const Calibration& calibration);

}  // namespace stepsim
