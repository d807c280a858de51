#include "sim/io/import/megatron_flags.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/names.hpp"
#include "sim/io/import/shell_script.hpp"
#include "sim/io/import/words.hpp"

namespace stepsim {
namespace {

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

/// A flag's value is the word that follows it.
FrameworkSettings flags_in(const Words& words, const ImportFile& file) {
  FrameworkSettings flags;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words[at].starts_with("--") || words[at].size() == 2) continue;
    const std::size_t sign = words[at].find('=');
    std::string name(words[at].substr(0, sign));
    std::string value(sign == std::string_view::npos ? "" : words[at].substr(sign + 1));
    if (value.empty() && at + 1 < words.size() && !words[at + 1].starts_with("--")) value = words[at + 1];
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
    Position position = place_of(name, file);
    std::ranges::replace(name, '_', '-');
    flags.add({std::move(name), std::move(value), std::move(position)});
  }
  return flags;
}

/// Zero where the launcher is told by a variable of the environment, or to find out by itself.
int launcher_count(FrameworkSettings& flags, FrameworkSettings::Names names) {
  for (const std::string_view name : names) {
    if (const std::optional<int> count = small_integer(flags.text({name}))) return *count;
  }
  return 0;
}

/// The lines `#SBATCH --nodes=4`, which the shell takes for comments.
Words slurm_words(std::string_view text) {
  Words words;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!line.starts_with("#SBATCH")) continue;
    for (const std::string_view word : words_of(line)) words.push_back(word == "-N" ? "--nodes" : word);
  }
  return words;
}

}  // namespace

bool has_megatron_flags(std::string_view text) {
  return signs_in(text) >= 2;
}

MegatronLaunch read_megatron_launch(const ImportFile& file, Warnings& warnings) {
  constexpr std::size_t most_words = 5000;
  const std::string command = launch_command(read_shell_script(file, warnings), file, warnings);
  const Words words = words_of(command);
  Words before = slurm_words(file.text());
  if (words.size() + before.size() > most_words)
    throw InputError(file.position(), fmt::format("the command is over the limit of {} words", most_words));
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
  launch.flags = flags_in({program, words.end()}, file);
  for (FrameworkSettings* flags : {&launcher, &launch.flags}) {
    launch.nodes = std::max(launch.nodes, launcher_count(*flags, {"--nnodes", "--num-nodes", "--nodes"}));
    launch.devices_per_node = std::max(launch.devices_per_node,
                                       launcher_count(*flags, {"--nproc-per-node", "--num-gpus", "--gpus-per-node"}));
  }
  // A variable that stands where a flag would may hold any flags.
  for (auto word = program; word != words.end(); ++word) {
    const bool is_value = word != program && word[-1].starts_with("--") && !contains(word[-1], "=");
    if (word->starts_with('$') && !word->ends_with(".py") && (!is_value || contains(lower_case(*word), "args")))
      warnings.add(place_of(*word, file), fmt::format("{} is not set in this file, so its flags are missing", *word));
  }
  return launch;
}

}  // namespace stepsim
