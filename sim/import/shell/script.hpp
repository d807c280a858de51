#pragma once

#include <string>
#include <vector>

#include "sim/import/import_file.hpp"
#include "sim/import/shell/values.hpp"

namespace stepsim {

struct ShellCommand {
  int line = 0;
  std::string text;  ///< Expanded, with the marks of `values.hpp`.
  int doubt = 0;     ///< The line that decides whether it runs, if only a run could tell.
};

struct ShellScript {
  std::vector<ShellCommand> commands;  ///< Those that would start the job.
  ShellVariables variables;            ///< As they are at the end.
};

using StartsJob = bool (*)(std::string_view command);

/// Follows a launch script as bash would, started with no arguments in this `environment`. Nothing is ever run. Where
/// only a run could tell which way the script goes, both ways are followed, and what then differs is in doubt.
ShellScript read_shell_script(const ImportFile& file, ShellVariables environment, StartsJob starts_job,
                              Warnings& warnings);

}  // namespace stepsim
