#include <iostream>
#include <memory>

#include <fmt/format.h>

#include "sim/cli/command.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/config/keys/sections.hpp"
#include "sim/output/json.hpp"
#include "sim/study/collective_table.hpp"

namespace stepsim {
namespace {

struct CollectivesOptions {
  std::string system;
  Overrides overrides;
  std::string op = "all_reduce";
  std::string algorithm = "auto";
  std::string smallest = "1KiB";
  std::string largest = "4GiB";
  std::string factor = "4";
  std::string ranks;
  std::string ranks_per_node;
  bool json = false;
};

void print_table(const Table& table) {
  const auto text = [&](std::string_view name, std::size_t row) { return table.column(name).text(row); };
  std::cout << fmt::format("# {} on {} ranks, simulated\n#\n", text("op", 0), table.column("ranks").integers[0]);
  std::cout << fmt::format("#{:>13}{:>13}{:>10}{:>10}{:>13}  algorithm\n#{:>13}{:>13}{:>10}{:>10}{:>13}\n", "size",
                           "time", "algbw", "busbw", "bound", "(B)", "(us)", "(GB/s)", "(GB/s)", "(us)");
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto number = [&](std::string_view name) { return table.column(name).reals[row]; };
    const std::string protocol = text("protocol", row);
    std::cout << fmt::format("{:>14.0f}{:>13.2f}{:>10.2f}{:>10.2f}{:>13.2f}  {}{}\n", number("bytes"),
                             number("time_s") * 1e6, number("algorithm_bytes_per_s") / 1e9,
                             number("bus_bytes_per_s") / 1e9, number("bound_s") * 1e6, text("algorithm", row),
                             protocol.empty() ? "" : ", " + printable(protocol));
  }
}

void print_collectives(const CollectivesOptions& options) {
  const Description description = load_description(options.system, options.overrides);
  if (!description.system)
    throw InputError({}, fmt::format("'{}' is not a system; 'stepsim list nodes' shows some", options.system));
  print_warnings(description.warnings.messages());
  CollectiveSweep sweep{.seed = description.seed};
  read_flag("--op", options.op, sweep.op);
  read_flag("--algorithm", options.algorithm, sweep.algorithm, algorithm_rule());
  read_flag("--min", options.smallest, sweep.smallest, at_least(1));
  read_flag("--max", options.largest, sweep.largest, at_least(sweep.smallest.value));
  read_flag("--factor", options.factor, sweep.factor, at_least(1.1));
  read_flag("--ranks", options.ranks, sweep.ranks);
  read_flag("--ranks-per-node", options.ranks_per_node, sweep.ranks_per_node);
  const Table table = collective_table(*description.system, sweep);
  if (options.json) {
    std::cout << to_json(table) << '\n';
  } else {
    print_table(table);
  }
}

}  // namespace

Command collectives_command() {
  return {"collectives", "Print the table of nccl-tests for a system, simulated",
          "  stepsim collectives dgx-h100\n  stepsim collectives dgx-a100 --set nodes=16 --op all_to_all",
          [](Arguments& arguments) -> std::function<void()> {
            const auto options = std::make_shared<CollectivesOptions>();
            arguments.text("SYSTEM", options->system, "A node of the catalog, a system or a scenario", true);
            arguments.overrides(options->overrides);
            arguments.text("--op", options->op,
                           "all_reduce, all_gather, reduce_scatter,\nall_to_all, broadcast, barrier, send or shift");
            arguments.text("--algorithm", options->algorithm, "ring, tree, direct and so on");
            arguments.text("-b,--min", options->smallest, "The smallest size");
            arguments.text("-e,--max", options->largest, "The largest size");
            arguments.text("-f,--factor", options->factor, "From one size to the next");
            arguments.text("--ranks", options->ranks, "By default, all the devices");
            arguments.text("--ranks-per-node", options->ranks_per_node, "By default, all of a node's");
            arguments.flag("--json", options->json, "Print the rows as JSON");
            return [options] { print_collectives(*options); };
          }};
}

}  // namespace stepsim
