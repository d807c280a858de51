#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/import/import_file.hpp"

namespace stepsim {

/// The matrix that `nvidia-smi topo -m` prints.
struct SmiMatrix {
  /// From near to far. An NVLink hides the PCIe path between its ends, which is then `unknown`.
  enum class Path : std::uint8_t { self, one_bridge, bridges, host_bridge, numa_node, system, unknown };

  struct Cell {
    Path path = Path::unknown;
    int nvlinks = 0;

    bool operator==(const Cell&) const = default;
  };
  struct Row {
    std::string name;
    int line = 0;
    std::vector<Cell> cells;            ///< One for each row.
    std::vector<std::string> affinity;  ///< The CPUs, and then perhaps the NUMA node.
  };

  std::vector<Row> rows;  ///< The GPUs and then the NICs.
  int gpus = 0;
};

bool has_smi_matrix(std::string_view text);

/// The first matrix of the text, made square. Throws where it is damaged past mending.
SmiMatrix read_smi_matrix(const ImportFile& file, Warnings& warnings);

}  // namespace stepsim
