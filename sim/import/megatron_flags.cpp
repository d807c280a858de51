#include "sim/import/megatron_flags.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/names.hpp"
#include "sim/import/hardware_names.hpp"
#include "sim/import/shell_script.hpp"
#include "sim/import/words.hpp"
#include "sim/scenario/vocabulary.hpp"

namespace stepsim {
namespace {

/// The flags by which a command is known to be Megatron's.
constexpr auto signs = spellings("--num-layers", "--hidden-size", "--num-attention-heads", "--seq-length",
                                 "--micro-batch-size", "--global-batch-size", "--tensor-model-parallel-size");

int signs_in(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(signs, [&](std::string_view sign) { return contains(text, sign); }));
}

/// The command with the most of Megatron's flags, as one text, since it is often quoted for `srun` or `bash -c`.
std::string launch_command(const ShellScript& script, const ImportFile& file, Warnings& warnings) {
  std::string best;
  int line = 0;
  for (const ShellCommand& command : script.commands) {
    const std::string text = fmt::format("{}", fmt::join(command.words, " "));
    if (signs_in(text) == 0 || signs_in(text) < signs_in(best) || command.words.front() == "echo") continue;
    if (signs_in(text) > signs_in(best)) {
      best = text;
      line = command.line;
    } else if (text != best) {
      warnings.add(file.position(line, 1), "the script starts Megatron more than once; only this command is imported");
    }
  }
  // Some scripts only build the command, and hand it on in a variable.
  for (const auto& [name, value] : script.variables) {
    if (line == 0 && std::pair(signs_in(value), value.size()) > std::pair(signs_in(best), best.size())) best = value;
  }
  if (signs_in(best) == 0)
    throw InputError(file.position(), "no command here would start Megatron; import the command line itself");
  return best;
}

/// Where a flag is first written outside a comment.
Position place_of(std::string_view flag, const ImportFile& file) {
  int line = 1;
  for (std::string_view text = file.text(); !text.empty(); ++line) {
    const std::string_view whole = take_line(text);
    const std::size_t at = whole.substr(0, whole.find('#')).find(flag);
    if (at != std::string_view::npos && !whole.substr(at + flag.size()).starts_with('-'))
      return file.position(line, static_cast<int>(at) + 1);
  }
  return file.position();
}

/// As in `--num-experts 32 64` or `--moe-layer-freq [0] + [1]*7`, but not the `2>` of a redirection.
bool continues_value(std::string_view word) {
  return word.find_first_of("0123456789+*[(") == 0 && !contains(word, ">");
}

FrameworkSettings flags_in(const Words& words, const ImportFile& file) {
  FrameworkSettings flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool is_slurm_nodes = word->starts_with("-N");
    if (!is_slurm_nodes && (!word->starts_with("--") || word->size() == 2)) continue;
    const std::size_t sign = std::min(word->find('='), word->size());
    std::string name(is_slurm_nodes ? "--nodes" : word->substr(0, sign));
    std::string value(word->substr(is_slurm_nodes ? 2 : std::min(sign + 1, word->size())));
    auto next = word + 1;
    if (value.empty() && next != words.end() && !next->starts_with("--")) value = *next++;
    for (; next != words.end() && continues_value(*next); ++next) value += fmt::format(" {}", *next);
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
    Position position = place_of(name, file);
    std::ranges::replace(name, '_', '-');
    flags.add({std::move(name), std::move(value), std::move(position)});
  }
  return flags;
}

/// Zero where the launcher is told by a variable of the environment, or to find out by itself. A count may have a
/// kind before it, as in `--gres=gpu:h100:8`.
int launcher_count(FrameworkSettings& flags, FrameworkSettings::Names names) {
  for (const std::string_view name : names) {
    const std::string text = flags.text({name});
    for (const std::string_view item : split(text, ',')) {
      const std::optional<int> count = small_integer(split(item, ':').back());
      if (count && (name != "--gres" || item.starts_with("gpu"))) return *count;
    }
  }
  return 0;
}

int nodes_in(FrameworkSettings& flags) {
  return launcher_count(flags, {"--nnodes", "--num-nodes", "--nodes"});
}

int ranks_per_node_in(FrameworkSettings& flags) {
  if (const int processes = launcher_count(flags, {"--nproc-per-node", "--num-gpus"}); processes > 0) return processes;
  // A single task is a launcher, which starts the ranks.
  const int tasks = launcher_count(flags, {"--ntasks-per-node"});
  return tasks > 1 ? tasks : launcher_count(flags, {"--gpus-per-node", "--gres"});
}

/// The lines `#SBATCH --nodes=4`, which the shell takes for comments.
Words slurm_words(std::string_view text) {
  Words words;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with("#SBATCH"))
      std::ranges::copy(words_of(line.substr(0, line.find('#', 1))), std::back_inserter(words));
  }
  return words;
}

/// What Slurm tells a script about its allocation.
ShellVariables slurm_environment(FrameworkSettings allocation, int chosen_nodes) {
  const int nodes = chosen_nodes > 0 ? chosen_nodes : nodes_in(allocation);
  const int gpus = launcher_count(allocation, {"--gpus-per-node", "--gres"});
  const int tasks = launcher_count(allocation, {"--ntasks-per-node"});
  ShellVariables environment;
  for (const auto& [name, count] : {std::pair{"SLURM_NNODES", nodes},
                                    {"SLURM_JOB_NUM_NODES", nodes},
                                    {"SLURM_GPUS_ON_NODE", gpus},
                                    {"SLURM_GPUS_PER_NODE", gpus},
                                    {"SLURM_NTASKS_PER_NODE", tasks}}) {
    if (count > 0) environment[name] = std::to_string(count);
  }
  return environment;
}

void check_length(std::size_t words) {
  constexpr std::size_t most_words = 5000;
  if (words > most_words) throw InputError({}, fmt::format("the command is over the limit of {} words", most_words));
}

/// A variable that stands where a flag would may hold any flags.
void warn_of_unset_flags(const Words& words, const ImportFile& file, Warnings& warnings) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool is_value = word != words.begin() && word[-1].starts_with("--") && !contains(word[-1], "=");
    const std::string name = lower_case(*word);
    if (word->starts_with('$') && !word->ends_with(".py") &&
        (!is_value || contains(name, "args") || contains(name, "options")))
      warnings.add(place_of(*word, file), unset_flags_message(*word));
  }
}

}  // namespace

bool has_megatron_flags(std::string_view text) {
  return signs_in(text) >= 2;
}

MegatronLaunch read_megatron_launch(const ImportRequest& request, Warnings& warnings) {
  const ImportFile& file = request.file;
  Words before = slurm_words(file.text());
  check_length(before.size());
  const ShellVariables environment = slurm_environment(flags_in(before, file), chosen_nodes(request.options));
  const std::string command = launch_command(read_shell_script(file, environment, warnings), file, warnings);
  const Words words = words_of(command);
  check_length(before.size() + words.size());
  const auto first_flag = std::ranges::find_if(words, [](std::string_view word) { return signs_in(word) > 0; });
  auto program = std::find_if(words.begin(), first_flag, [](std::string_view word) { return word.ends_with(".py"); });
  MegatronLaunch launch;
  if (program == first_flag) {
    program = words.begin();
  } else {
    launch.program = program->substr(program->rfind('/') + 1);
  }
  before.insert(before.end(), words.begin(), program);
  FrameworkSettings launcher = flags_in(before, file);
  const Words arguments(program, words.end());
  launch.flags = flags_in(arguments, file);
  // If no program is named, the launcher's flags are among Megatron's.
  launch.nodes = nodes_in(launch.flags);
  if (launch.nodes == 0) launch.nodes = nodes_in(launcher);
  launch.devices_per_node = ranks_per_node_in(launch.flags);
  if (launch.devices_per_node == 0) launch.devices_per_node = ranks_per_node_in(launcher);
  warn_of_unset_flags(arguments, file, warnings);
  return launch;
}

std::string spell_out_layers(std::string pattern) {
  constexpr std::size_t most_symbols = std::size_t{2} * limits::layers;
  std::erase_if(pattern, [](char letter) { return letter == ' ' || letter == '\\'; });
  std::string symbols;
  std::vector<std::size_t> open_groups;
  std::size_t last_item = 0;  // Where in `symbols` it begins.
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '(' || letter == '[') {
      open_groups.push_back(last_item = symbols.size());
    } else if (letter == ')' || letter == ']') {
      if (open_groups.empty()) return {};
      last_item = open_groups.back();
      open_groups.pop_back();
    } else if (letter == '*') {
      const std::string digits = pattern.substr(at + 1, pattern.find_first_not_of("0123456789", at + 1) - at - 1);
      const std::optional<int> times = small_integer(digits);
      const std::string item = symbols.substr(last_item);
      if (!times || item.empty() || last_item + item.size() * *times > most_symbols) return {};
      symbols.resize(last_item);
      for (int turn = 0; turn < *times; ++turn) symbols += item;
      at += digits.size();
    } else if (letter != '+' && letter != ',') {
      last_item = symbols.size();
      symbols += letter;
    }
  }
  return open_groups.empty() ? symbols : std::string();
}

}  // namespace stepsim
