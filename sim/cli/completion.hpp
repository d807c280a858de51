#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/cli/command.hpp"

namespace stepsim {

/// A command as it declared itself to the parser.
struct CommandOutline {
  struct Argument {
    std::string name;    ///< `--output`, or without dashes a positional one.
    std::string letter;  ///< `-o`, if it has a short name.
    std::string help;
    bool takes_value = false;
  };
  std::string name;
  std::string summary;
  std::vector<Argument> arguments;
};

/// The shells' scripts call `stepsim __complete WORD...`, so they never go out of date.
inline constexpr std::string_view completion_request = "__complete";

/// What the last word could become: lines of a word, a tab and its meaning. The shell adds the files.
std::string completions(const std::vector<CommandOutline>& commands, std::vector<std::string> words);

Command completion_command();

}  // namespace stepsim
