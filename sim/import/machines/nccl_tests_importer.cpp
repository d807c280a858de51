#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "sim/config/keys/sections.hpp"
#include "sim/core/units.hpp"
#include "sim/files/words.hpp"
#include "sim/import/hardware_names.hpp"
#include "sim/import/importers.hpp"
#include "sim/import/machines/nccl_log.hpp"
#include "sim/output/csv.hpp"

namespace stepsim {
namespace {

using Row = NcclRun::Row;

struct PerfProgram {
  std::string_view name;
  std::string_view op;          ///< Empty if none is like it.
  bool counts_a_share = false;  ///< Its `count` is of one rank's share of `size`.
};

/// A reduce is a broadcast in reverse, and in `sendrecv` each rank sends to the next.
constexpr auto programs = std::to_array<PerfProgram>({{"all_reduce", "all_reduce"},
                                                      {"all_gather", "all_gather", true},
                                                      {"reduce_scatter", "reduce_scatter", true},
                                                      {"alltoall", "all_to_all", true},
                                                      {"broadcast", "broadcast"},
                                                      {"reduce", "broadcast"},
                                                      {"sendrecv", "shift"},
                                                      {"gather", "", true},
                                                      {"scatter", "", true},
                                                      {"hypercube", "", true},
                                                      {"alltoallv", "", true}});

const PerfProgram& program_named(std::string_view name) {
  for (const PerfProgram& program : programs) {
    if (program.name == name || program.op == name) return program;
  }
  throw InputError({}, fmt::format("unknown --collective '{}'; {}", name, suggest(name, names_in(programs))));
}

const Row& largest_row(const NcclRun& run) {
  return *std::ranges::max_element(run.rows, {}, &Row::bytes);
}

/// How many shares make up the buffer: the ranks, or one where the buffer is not shared out.
int shares_of(const NcclRun& run) {
  const Row& row = largest_row(run);
  const double shares = row.counted_bytes > 0 ? std::round(row.bytes / row.counted_bytes) : 1;
  return static_cast<int>(std::clamp<double>(shares, 1, limits::devices));
}

/// A name may come from a line that names several programs, and `--collective` from a log that has several.
bool could_have_printed(const PerfProgram& program, const NcclRun& run) {
  return program.op.empty() || run.ranks.size() == 1 || program.counts_a_share == (shares_of(run) > 1);
}

/// The least and the most that busbw / algbw can be, given that both are rounded.
std::pair<double, double> bus_factor_range(const NcclRun& run) {
  // Two decimals, or one from 1,000 GB/s on.
  const auto rounding_of = [](double rate) { return rate < 1000 ? 0.00501 : 0.0501; };
  std::pair range{0.0, 2.0};
  for (const Row& row : run.rows) {
    const double algorithm_rounding = rounding_of(row.algorithm_rate);
    const double bus_rounding = rounding_of(row.bus_rate);
    if (row.algorithm_rate <= algorithm_rounding) continue;
    range.first = std::max(range.first, (row.bus_rate - bus_rounding) / (row.algorithm_rate + algorithm_rounding));
    range.second = std::min(range.second, (row.bus_rate + bus_rounding) / (row.algorithm_rate - algorithm_rounding));
  }
  return range;
}

/// The fewest and the most ranks for which an all-reduce's factor 2 (n - 1) / n lies in that range.
std::pair<int, int> all_reduce_ranks(const NcclRun& run) {
  const auto ranks = [](double factor) { return factor < 2 - 1e-6 ? 2 / (2 - factor) : limits::devices; };
  const auto [least, most] = bus_factor_range(run);
  return {static_cast<int>(std::ceil(ranks(least) - 1e-9)), static_cast<int>(ranks(most) + 1e-9)};
}

struct RankLayout {
  int ranks = 0;
  int per_node = 0;
};

bool is_inside(const RankLayout& layout, const NodeOutline& node) {
  return layout.ranks <= (node.is_rack() ? node.devices : layout.per_node);
}

/// Pasted logs keep only the first or the last lines of a long list, whose numbers still tell of the rest.
int ranks_numbered(const NcclRun& run) {
  const auto is_of_another_group = [&](const NcclRun::Rank& rank) { return rank.group != run.ranks.front().group; };
  if (std::ranges::any_of(run.ranks, is_of_another_group)) return 0;
  int ranks = run.logged_ranks;
  for (const NcclRun::Rank& rank : run.ranks) ranks = std::max(ranks, rank.number + 1);
  return std::min(ranks, limits::devices);
}

/// From NCCL's log, or from the device of the last rank. Zero if neither tells.
int per_node_numbered(const NcclRun& run, int ranks) {
  if (run.logged_nodes > 0 && run.logged_ranks == ranks) return (ranks + run.logged_nodes - 1) / run.logged_nodes;
  const auto last = std::ranges::find(run.ranks, ranks - 1, &NcclRun::Rank::number);
  return last != run.ranks.end() && last->device > 0 && ranks % (last->device + 1) == 0 ? last->device + 1 : 0;
}

class TableWriter {
 public:
  TableWriter(const ImportRequest& request, Imported& imported) : request_(request), imported_(imported) {}

  void add(const NcclRun& run) {
    const PerfProgram& program = program_of(run);
    if (program.op.empty())
      return warn(run, fmt::format("stepsim has no '{}', so such runs are left out", program.name));
    if (program.name == "reduce") imported_.assume("a reduce takes as long as a broadcast");
    const std::string_view device = device_of(run);
    const NodeOutline& node = node_of(run, device);
    const RankLayout layout = layout_of(run, program, node);
    if (layout.ranks < 2) return warn(run, "a run on one GPU measures no link, so it is left out");
    if (layout.per_node > node.devices) {
      warn(run, fmt::format("this run has {} on a node, but {} has {}; name another with --node",
                            counted(layout.per_node, "GPU"), node.use, node.devices));
    }
    const std::string network = is_inside(layout, node) ? "" : network_of(run, node);
    const std::string source = request_.file.is_on_disk() ? request_.file.path().stem().string() : "nccl-tests";
    for (const Row& row : run.rows)
      table_.add_row(node.use, device, network, program.op, layout.ranks, layout.per_node, row.bytes, row.time_us,
                     source);
    most_ranks_ = std::max(most_ranks_, layout.ranks);
    const std::string kind = fmt::format("{} on {}", program.op, counted(layout.ranks, "GPU"));
    if (!is_among(kind, kinds_)) kinds_.push_back(kind);
  }

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const std::vector<std::string>& kinds() const { return kinds_; }
  [[nodiscard]] int most_ranks() const { return most_ranks_; }

 private:
  void warn(const NcclRun& run, std::string_view message) {
    imported_.warnings.add_once(request_.file.position(run.rows.front().line, 1), message);
  }

  const PerfProgram& program_of(const NcclRun& run) {
    const std::string& flag = request_.options.collective;
    const PerfProgram* chosen = flag.empty() ? nullptr : &program_named(flag);
    for (const PerfProgram* named : {find_named(programs, run.program), chosen}) {
      if (named == nullptr) continue;
      if (!could_have_printed(*named, run)) {
        warn(run, fmt::format("these sizes and counts are not those of {}, so that name is ignored", named->name));
        continue;
      }
      if (chosen != nullptr && chosen->op != named->op)
        warn(run, fmt::format("the log names this run {}, so --collective does not apply to it", named->name));
      return *named;
    }
    return program_by_columns(run);
  }

  /// Only recent versions name their program.
  const PerfProgram& program_by_columns(const NcclRun& run) {
    const Row& row = largest_row(run);
    const bool skips_in_place = row.checked && !row.checked_in_place;
    if (shares_of(run) == 1) {
      if (row.has_root) return program_named(row.reduces ? "reduce" : "broadcast");
      // The bus factor of an all-reduce is 4/3 or more from three ranks on.
      const bool moves_once = bus_factor_range(run).second < 1.2 && run.ranks.size() > 2;
      return program_named(!row.reduces || skips_in_place || moves_once ? "sendrecv" : "all_reduce");
    }
    if (row.has_root) return program_named("gather");
    if (skips_in_place || (run.has_redop_column && !row.names_redop)) return program_named("alltoall");
    if (row.reduces) return program_named("reduce_scatter");
    if (row.names_redop && !row.checked)
      warn(run,
           "this table could be an all-gather or an all-to-all, and is taken as the first; --collective says which");
    return program_named("all_gather");
  }

  /// Empty where the GPU is that of `--node`, or is not known.
  std::string_view device_of(const NcclRun& run) {
    if (!request_.options.device.empty()) return chosen_device(request_.options);
    const bool is_listed = !run.ranks.empty() && !run.ranks.front().product.empty();
    const std::string_view product = is_listed ? run.ranks.front().product : mentioned_;
    if (product.empty() || (!request_.options.node.empty() && device_named(product).empty())) return {};
    if (is_listed && std::ranges::any_of(run.ranks, [&](const auto& rank) {
          return device_named(rank.product) != device_named(product);
        }))
      warn(run, "the GPUs are of several models; all are taken as the first");
    return device_for(product, request_.file.position(run.rows.front().line, 1), imported_);
  }

  const NodeOutline& node_of(const NcclRun& run, std::string_view device) {
    if (device.empty() && request_.options.node.empty()) {
      warn(run,
           "the log does not name the GPU, so the table's 'node' is empty and nothing can be fitted to it yet; "
           "say --node or --device");
      return unknown_node_;
    }
    const std::string_view usual = device.empty() ? "" : gpu_model(device)->node;
    if (request_.options.node.empty())
      imported_.assume(fmt::format("the node is wired like {}; --node names another", usual));
    const auto [entry, is_new] = nodes_.try_emplace(usual);
    if (is_new) entry->second = chosen_node(request_, usual);
    return entry->second;
  }

  /// Zero if the table does not tell.
  int ranks_by_table(const NcclRun& run, const PerfProgram& program, int listed) {
    if (shares_of(run) > 1) return shares_of(run);
    const auto [fewest, most] = all_reduce_ranks(run);
    if (program.name != "all_reduce" || fewest > most || (listed >= fewest && listed <= most)) return listed;
    if (most >= 2 * fewest) return listed;
    // The roundest number in the range.
    int step = 1 << 20;
    while (most / step * step < fewest) step /= 2;
    if (fewest < most) {
      warn(run, fmt::format("the bandwidths suit {} to {} ranks, and {} is taken", fewest, most, most / step * step));
    }
    return most / step * step;
  }

  std::map<std::string_view, std::set<int>> ranks_by_host(const NcclRun& run) {
    std::map<std::string_view, std::set<int>> by_host;
    for (const NcclRun::Rank& rank : run.ranks) {
      if (rank.group == run.ranks.front().group) {
        by_host[rank.host].insert(rank.number);
      } else {
        warn(run, "several groups ran at once, and the table describes one as if it ran alone");
      }
    }
    return by_host;
  }

  RankLayout layout_of(const NcclRun& run, const PerfProgram& program, const NodeOutline& node) {
    const std::map<std::string_view, std::set<int>> by_host = ranks_by_host(run);
    RankLayout listed;
    for (const auto& [host, ranks] : by_host)
      listed = {listed.ranks + count_of(ranks), std::max(listed.per_node, count_of(ranks))};
    const int nodes = chosen_nodes(request_.options);
    int ranks = ranks_by_table(run, program, std::max(listed.ranks, ranks_numbered(run)));
    if (ranks == 0) ranks = static_cast<int>(std::min<double>(1.0 * nodes * node.devices, limits::devices));
    if (ranks == 0) {
      throw InputError(
          request_.file.position(run.rows.front().line, 1),
          "nothing tells how many ranks ran this; keep the list of devices above the table, or say --nodes");
    }
    if (nodes > 0 && ranks == listed.ranks && nodes != count_of(by_host))
      warn(run, fmt::format("the list has {}, but --nodes is followed", counted(count_of(by_host), "host")));
    if (nodes > 0) return {ranks, (ranks + nodes - 1) / nodes};
    if (ranks == listed.ranks) {
      if (ranks != listed.per_node * count_of(by_host)) warn(run, "the nodes had unequal numbers of ranks");
      return listed;
    }
    if (listed.ranks > 0 && ranks != ranks_numbered(run))
      warn(run, fmt::format("the list has {}, but the table is that of {}", counted(listed.ranks, "device"), ranks));
    if (const int per_node = per_node_numbered(run, ranks); per_node > 0) return {ranks, per_node};
    if (by_host.size() > 1 && listed.per_node > 1 && ranks % listed.per_node == 0) return {ranks, listed.per_node};
    imported_.assume(fmt::format("a run whose devices are not listed has up to {} on each node; --nodes says otherwise",
                                 node.devices));
    return {ranks, std::min(ranks, node.devices)};
  }

  /// `fabric:rate`, with the rate of all of a node's NICs in Gb/s.
  std::string network_of(const NcclRun& run, const NodeOutline& node) {
    const std::string& name = request_.options.network;
    const auto spelled = [&](std::string_view fabric, ByteRate rate) {
      return fmt::format("{}:{}", fabric, rate.value * 8 / 1e9 * node.nics);
    };
    if (name.empty() && run.fabric && node.nic_rate > ByteRate(0)) {
      const double gigabits = run.fabric->gigabits_on(node);
      imported_.assume(fmt::format("the log's {} network has {} Gb/s for each host; --network says otherwise",
                                   run.fabric->name, gigabits));
      return fmt::format("{}:{}", run.fabric->name, gigabits);
    }
    if (name.empty()) {
      if (node.use.empty()) return "";
      if (node.nic_rate == ByteRate(0))
        throw InputError({}, fmt::format("a run spans nodes, but {} has no network; add one to it", node.use));
      imported_.assume(fmt::format("the network is that of {}; --network names another", node.use));
      return node.is_rack() ? "" : spelled(node.fabric, node.nic_rate);
    }
    if (const Words parts = split(name, ':'); parts.size() == 2 && small_integer(parts[1]) > 0) return name;
    if (node.use.empty())
      throw InputError({}, "the log does not name the GPU, so its NICs cannot be counted; say --node or --device");
    Tree entry = Tree::scalar(chosen_link(request_.options), {});
    CableSpec cable;
    Inheritance inheritance(imported_.warnings, Calibration::of_catalog(), request_.options.inputs);
    Keys::read(entry, cable, cable_section, inheritance);
    return spelled(split(name, '-').front(), cable.bandwidth * cable.lanes);
  }

  const ImportRequest& request_;
  Imported& imported_;
  Table table_{"collectives",
               {"node", "device", "network", "op", "ranks", "ranks_per_node", "bytes", "time_us", "source"}};
  std::vector<std::string> kinds_;
  int most_ranks_ = 0;
  std::string_view mentioned_ = product_mentioned(request_.file.text());
  NodeOutline unknown_node_{.devices = 8};
  std::map<std::string_view, NodeOutline> nodes_;
};

bool is_nccl_tests_file(const ImportFile& file) {
  const std::string& text = file.text();
  return (contains(text, "algbw") && contains(text, "busbw")) || contains(text, "# nThread ") ||
         contains(text, "# Avg bus bandwidth");
}

Imported convert_nccl_tests(const ImportRequest& request) {
  Imported imported;
  const std::vector<NcclRun> runs = read_nccl_log(request.file, imported.warnings);
  TableWriter writer(request, imported);
  for (const NcclRun& run : runs) writer.add(run);
  const auto rows = static_cast<std::int64_t>(writer.table().rows());
  if (rows == 0) {
    const std::vector<std::string> faults = imported.warnings.messages();
    throw InputError({}, "the log has no usable row of results; check that the test ran to its end" +
                             (faults.empty() ? "" : "\n" + faults.back()));
  }
  std::ostringstream text;
  write_csv(writer.table(), text);
  imported.text = text.str();
  imported.summary = fmt::format("{} from {}: {}", counted(static_cast<double>(rows), "measurement"),
                                 counted(count_of(runs), "run"), list_in_words(writer.kinds()));
  imported.facts = {{"rows", rows}, {"runs", count_of(runs)}, {"ranks", writer.most_ranks()}};
  imported.next = "stepsim calibrate FILE -o calibration.yaml";
  return imported;
}

}  // namespace

const Importer nccl_tests_importer{
    .name = "nccl-tests",
    .description = "the output of nccl-tests",
    .flags = "node device network nodes collective",
    .recognises = is_nccl_tests_file,
    .convert = convert_nccl_tests,
};

}  // namespace stepsim
