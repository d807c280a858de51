#include "sim/cli/completion.hpp"

#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <memory>
#include <span>

#include <fmt/format.h>

#include "sim/config/yaml/catalog.hpp"

namespace stepsim {
namespace {

struct Shell {
  std::string_view name;
  std::string_view script;
};

// Files are offered wherever a word is neither the command nor a flag.
constexpr std::array<Shell, 3> shells{{
    {"bash", R"sh(_stepsim() {
  local word rest current=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while IFS=$'\t' read -r word rest; do
    COMPREPLY+=("$word")
  done < <("${COMP_WORDS[0]/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  if ((COMP_CWORD > 1 && ${#COMPREPLY[@]} > 0)) && [[ $current != -* ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
    compopt -o filenames 2>/dev/null
  fi
}
complete -o default -F _stepsim stepsim
)sh"},
    {"zsh", R"sh(#compdef stepsim
_stepsim() {
  local -a offers
  offers=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=("${(@)offers/$'\t'/:}")
  _describe stepsim offers
  if ((CURRENT > 2)) && [[ $PREFIX != -* ]]; then _files; fi
}
if [[ $funcstack[1] == _stepsim ]]; then _stepsim; else compdef _stepsim stepsim; fi
)sh"},
    {"fish", R"sh(function __stepsim_offers
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    $words[1] __complete $words[2..] "$current" 2>/dev/null
end
complete --command stepsim --condition __fish_use_subcommand --no-files
complete --command stepsim --arguments '(__stepsim_offers)'
)sh"},
}};

using Argument = CommandOutline::Argument;
using Offers = std::map<std::string, std::string>;  ///< From a word to its meaning.

/// The names that suit an argument, going by what the help calls it.
Offers values_of(const Argument& argument) {
  const auto is_called = [&](std::string_view part) { return argument.name.find(part) != std::string::npos; };
  Offers offers;
  if (is_called("SHELL")) {
    for (const Shell& shell : shells) offers.emplace(shell.name, "");
  }
  for (const CatalogEntry& entry : catalog()) {
    if (is_called("KIND")) offers.emplace(entry.kind, "");
    const bool suits = is_called("NAME") || (entry.kind == "scenarios" && is_called("SCENARIO")) ||
                       (entry.kind == "nodes" && is_called("SYSTEM"));
    if (suits) offers.emplace(entry.name, entry.description());
  }
  return offers;
}

/// `given` are the words between the command and the one in hand.
Offers offers_for(const CommandOutline& command, std::span<const std::string> given, bool wants_flag) {
  Offers offers;
  for (const Argument& argument : command.arguments) {
    const bool is_flag = argument.name.starts_with('-');
    const bool was_last = !given.empty() && (given.back() == argument.name || given.back() == argument.letter);
    if (is_flag && was_last && argument.takes_value) return {};
    if (is_flag && wants_flag) offers.emplace(argument.name, argument.help);
    if (!is_flag && !wants_flag) offers.merge(values_of(argument));
  }
  return offers;
}

void print_script(const std::string& name) {
  const Shell* shell = find_named(shells, name);
  if (shell == nullptr) throw InputError({}, "unknown shell '{}'; {}", name, suggest(name, names_in(shells)));
  std::cout << shell->script;
}

}  // namespace

std::string completions(const std::vector<CommandOutline>& commands, std::vector<std::string> words) {
  const std::string begun = words.back();
  words.pop_back();
  Offers offers;
  if (words.empty()) {
    for (const CommandOutline& command : commands) offers.emplace(command.name, command.summary);
  } else if (const CommandOutline* command = find_named(commands, words.front())) {
    offers = offers_for(*command, std::span(words).subspan(1), begun.starts_with('-'));
  }
  std::string lines;
  for (const auto& [word, meaning] : offers) {
    if (word.starts_with(begun)) lines += fmt::format("{}\t{}\n", word, meaning.substr(0, meaning.find('\n')));
  }
  return lines;
}

Command completion_command() {
  return {"completion", "Print the script with which a shell completes stepsim's words",
          "  eval \"$(stepsim completion bash)\"    # in ~/.bashrc\n"
          "  eval \"$(stepsim completion zsh)\"     # in ~/.zshrc, after compinit\n"
          "  stepsim completion fish | source     # in config.fish",
          [](Arguments& arguments) -> std::function<void()> {
            const auto shell = std::make_shared<std::string>();
            arguments.text("SHELL", *shell, "bash, zsh or fish", true);
            return [shell] { print_script(*shell); };
          }};
}

}  // namespace stepsim
