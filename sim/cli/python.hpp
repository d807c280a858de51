#pragma once

#include <string>
#include <vector>

namespace stepsim {

/// A command that the Python package carries out. It parses the arguments and prints the help.
struct PythonCommand {
  std::string name;
  std::string summary;
};

std::vector<PythonCommand> python_commands();

/// Replaces this process by `python -m stepsim`, with the same arguments.
[[noreturn]] void hand_over_to_python(const std::string& program_as_called, const std::vector<std::string>& arguments);

}  // namespace stepsim
