#pragma once

#include <span>
#include <string>
#include <vector>

namespace stepsim {

/// A command that the Python package carries out. It parses the arguments and prints the help.
struct PythonCommand {
  std::string name;
  std::string summary;
};

std::vector<PythonCommand> python_commands();

/// Replaces this process by `python -m stepsim`, with the arguments that follow the program's name.
[[noreturn]] void hand_over_to_python(std::span<char*> command_line);

}  // namespace stepsim
