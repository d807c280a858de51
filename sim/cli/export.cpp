#include <iostream>
#include <memory>

#include "sim/cli/command.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/perfetto.hpp"
#include "sim/output/result_file.hpp"

namespace stepsim {
namespace {

struct ExportOptions {
  std::string result;
  std::string table;
  std::string job;
  bool perfetto = false;
};

void export_result(const ExportOptions& options) {
  if (options.perfetto == !options.table.empty())
    throw InputError({}, "say what to export: either --table NAME or --perfetto");
  if (options.perfetto) {
    write_perfetto(read_table(options.result, "timeline", options.job), std::cout);
  } else {
    write_csv(read_table(options.result, options.table, options.job), std::cout);
  }
}

}  // namespace

Command export_command() {
  return {"export", "Print a result's table as CSV, or its timeline",
          "  stepsim export demo.h5 --table kernels\n  stepsim export demo.h5 --perfetto > demo.json    # for "
          "ui.perfetto.dev",
          [](Arguments& arguments) -> std::function<void()> {
            const auto options = std::make_shared<ExportOptions>();
            arguments.text("RESULT", options->result, "A file that 'stepsim run' wrote", true);
            arguments.text(
                "--table", options->table,
                "breakdown, steps, classes, ranks, timeline, memory,\nkernels, collectives, links, levels or flows");
            arguments.flag("--perfetto", options->perfetto, "The timeline as Trace Event JSON");
            arguments.text("--job", options->job, "Which job's, where there are several");
            return [options] { export_result(*options); };
          }};
}

}  // namespace stepsim
