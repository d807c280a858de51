#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/import/import_file.hpp"
#include "sim/import/machines/nccl_fabric.hpp"

namespace stepsim {

/// What one run of a program of nccl-tests printed.
struct NcclRun {
  /// The out-of-place half of a line of the table.
  struct Row {
    int line = 0;
    double bytes = 0;
    double counted_bytes = 0;  ///< `count` times the size of `type`: all of `bytes`, or one rank's share.
    double time_us = 0;
    double algorithm_rate = 0;  ///< In GB/s.
    double bus_rate = 0;
    bool reduces = false;
    bool has_root = false;
    /// Whether the result of each half was checked. All-to-all and send-receive never check the one in place.
    bool checked = false;
    bool checked_in_place = false;
    bool names_redop = false;
  };
  struct Rank {
    int number = 0;
    int group = 0;
    std::string host;
    std::string product;
    int device = 0;  ///< Its number in the host.
  };

  std::string program;  ///< Without `_perf`, if the log names it.
  std::vector<Rank> ranks;
  int logged_ranks = 0;  ///< As NCCL's own log says.
  int logged_nodes = 0;
  std::optional<LoggedFabric> fabric;
  bool has_redop_column = false;
  std::vector<Row> rows;  ///< Of non-zero size.
};

/// The runs that have rows. Each row that is damaged or cut short is left out with a warning.
std::vector<NcclRun> read_nccl_log(const ImportFile& file, Warnings& warnings);

}  // namespace stepsim
