#include "sim/import/shell/script.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/id.hpp"
#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/shell/assignments.hpp"
#include "sim/import/shell/conditions.hpp"
#include "sim/import/shell/syntax.hpp"

namespace stepsim {
namespace {

constexpr int most_commands = 1'000'000;
constexpr int most_rounds = 256;  // Of a loop, after which it is taken to go on for an unknown time.

/// Files and commands that set up software, and know nothing of a job.
bool sets_up_software(std::string_view text) {
  constexpr auto signs = spellings("activate", "conda", "mamba shell", "bashrc", "/profile", "_profile", "/modules",
                                   "lmod", "spack", "setvars", "set_env.sh");
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(text, sign); });
}

class ScriptReader {
 public:
  ScriptReader(const ImportFile& file, ShellVariables environment, StartsJob starts_job)
      : file_(file), starts_job_(starts_job), state_{std::move(environment)} {
    state_.variables.named["@"] = {};
  }

  ShellScript read(std::string_view text) {
    run(trees_.emplace_back(parse_shell(text, file_.position(1, 1))));
    return {std::move(commands_), std::move(state_.variables)};
  }

 private:
  using Span = std::span<const std::string>;
  using Kind = ShellNode::Kind;

  struct State {
    ShellVariables variables;
    std::map<std::string, const ShellNode*> functions;  ///< Null for one whose body is in doubt.
    bool has_left = false;                              ///< By `exit`, `return`, `break` or `continue`.
  };
  /// Other ways that the script may have gone, each with the line that decides it.
  using Ways = std::vector<std::pair<State, int>>;
  struct Loop {
    Ways broken;
    Ways continued;
  };
  struct Call {
    ShadowedVariables locals;
    Ways returned;
    ShellStatus status;
  };

  ShellExpander expander(int line) { return {state_.variables, line, budget_}; }

  void count_work(std::size_t commands) {
    work_ += commands;
    if (work_ > most_commands) throw InputError({}, "the script runs over the limit of a million commands");
  }

  State copy_of_state() {
    for (const auto& [name, variable] : state_.variables.named) count_work(1 + variable.joined().size() / 256);
    count_work(state_.functions.size());
    return state_;
  }

  void join(Ways ways) {
    for (auto& [other, line] : ways) {
      if (state_.has_left) std::swap(state_, other);
      if (other.has_left) continue;
      state_.variables.join(other.variables, std::max(1, line));
      for (const auto& [name, body] : other.functions) {
        if (state_.functions.try_emplace(name, body).first->second != body) state_.functions[name] = nullptr;
      }
    }
  }

  /// Runs `body` aside, as one of the `ways` that `line` may decide on.
  ShellStatus run_perhaps(std::span<const ShellNode> body, int line, Ways& ways) {
    State before = copy_of_state();
    const int outer = std::exchange(doubt_, line);
    ShellStatus status;
    for (const ShellNode& part : body) status = run(part);
    doubt_ = outer;
    ways.emplace_back(std::exchange(state_, std::move(before)), line);
    return status;
  }

  ShellStatus run(const ShellNode& node) {
    if (state_.has_left) return std::nullopt;
    return blaming(file_.position(node.line, 1), [&]() -> ShellStatus {
      count_work(1);
      switch (node.kind) {
        case Kind::command:
          return run_command(node.words, node.line);
        case Kind::sequence:
          return run_sequence(node);
        case Kind::negation:
          return negated(run(node.parts.front()));
        case Kind::subshell:
          return run_subshell(node);
        case Kind::branches:
          return run_branches(node);
        case Kind::cases:
          return run_cases(node);
        case Kind::list_loop:
          return run_list_loop(node);
        case Kind::while_loop:
          return run_while_loop(node);
        case Kind::function:
          state_.functions[node.words.front()] = &node.parts.front();
          break;
      }
      return true;
    });
  }

  ShellStatus run_sequence(const ShellNode& node) {
    ShellStatus status = true;
    for (const ShellNode& part : node.parts) {
      const bool needs_success = part.joint == "&&";
      if (part.joint.empty() || status == needs_success) {
        status = run(part);
      } else if (!status) {
        Ways ways;
        const ShellStatus own = run_perhaps({&part, 1}, node.line, ways);
        join(std::move(ways));
        status = needs_success ? both_succeed(status, own) : either_succeeds(status, own);
      }
    }
    return status;
  }

  ShellStatus run_subshell(const ShellNode& node) {
    std::vector<Loop> loops = std::exchange(loops_, {});
    std::list<Call> calls = std::exchange(calls_, {});
    Ways lost;
    ShellStatus status;
    for (const ShellNode& part : node.parts) status = run_perhaps({&part, 1}, doubt_, lost);
    loops_ = std::move(loops);
    calls_ = std::move(calls);
    return status;
  }

  /// Runs the first arm whose condition holds, and aside from it those before it whose conditions are in doubt.
  template <class Condition, class Body>
  ShellStatus run_arms(int arms, int line, const Condition& condition_of, const Body& body_of) {
    const int outer = doubt_;
    Ways ways;
    ShellStatus status = true;
    for (int arm = 0; arm < arms; ++arm) {
      const ShellStatus holds = condition_of(arm);
      if (!holds) {
        run_perhaps(body_of(arm), doubt_ = line, ways);
      } else if (*holds) {
        for (const ShellNode& part : body_of(arm)) status = run(part);
        break;
      }
    }
    doubt_ = outer;
    if (!ways.empty()) status.reset();
    join(std::move(ways));
    return status;
  }

  ShellStatus run_branches(const ShellNode& node) {
    const int parts = count_of(node.parts);
    const auto condition_of = [&](int arm) {
      return 2 * arm + 1 == parts ? ShellStatus(true) : run(node.parts[2 * arm]);
    };
    return run_arms((parts + 1) / 2, node.line, condition_of,
                    [&](int arm) { return std::span(node.parts).subspan(std::min(2 * arm + 1, parts - 1), 1); });
  }

  ShellStatus run_cases(const ShellNode& node) {
    const std::string subject = value_of(expander(node.line).text(node.words.front()));
    const auto condition_of = [&](int arm) {
      ShellStatus holds = false;
      for (const std::string& pattern : node.parts[arm].words)
        holds = either_succeeds(holds, status_of_match(subject, expander(node.line).pattern(pattern)));
      return holds;
    };
    const auto body_of = [&](int arm) {
      const auto first = node.parts.begin() + arm;
      return std::span(
          first, std::find_if(first + 1, node.parts.end(), [](const ShellNode& next) { return next.joint != ";&"; }));
    };
    return run_arms(count_of(node.parts), node.line, condition_of, body_of);
  }

  /// Once it is in doubt whether a loop goes on, it is followed until a round puts nothing more in doubt.
  template <class Condition, class Round>
  ShellStatus run_loop(int line, const Condition& goes_on, const Round& run_round) {
    const int outer = doubt_;
    loops_.emplace_back();
    for (int round = 0, in_doubt = none; !state_.has_left; ++round) {
      const ShellStatus holds = goes_on(round);
      if (holds == false) break;
      Ways ended;
      if (!holds) ended.emplace_back(copy_of_state(), doubt_ = line);
      run_round(round);
      join(std::move(ended));
      if (!holds && std::exchange(in_doubt, variables_in_doubt()) == variables_in_doubt()) break;
    }
    doubt_ = outer;
    join(std::move(loops_.back().broken));
    loops_.pop_back();
    return std::nullopt;
  }

  void run_body(const ShellNode& body) {
    run(body);
    join(std::exchange(loops_.back().continued, {}));
  }

  ShellStatus run_list_loop(const ShellNode& node) {
    const std::vector<std::string> values = expander(node.line).fields(Span(node.words).subspan(1), true);
    int doubt = std::ranges::any_of(node.words, lists_more) ? node.line : 0;
    for (const std::string& value : values) doubt = std::max(doubt, doubt_in(value));
    const auto goes_on = [&](int round) { return doubt > 0 ? std::nullopt : ShellStatus(round < count_of(values)); };
    return run_loop(node.line, goes_on, [&](int round) {
      state_.variables.set(node.words.front(), doubt > 0 ? unknown_value(doubt) : values[round]);
      run_body(node.parts.front());
    });
  }

  ShellStatus run_while_loop(const ShellNode& node) {
    const auto goes_on = [&](int round) {
      const bool may_have_ended = round >= most_rounds || !loops_.back().broken.empty();
      return both_succeed(run(node.parts[0]), may_have_ended ? std::nullopt : ShellStatus(true));
    };
    return run_loop(node.line, goes_on, [&](int /*round*/) {
      run_body(node.parts[1]);
      run(node.parts[2]);
    });
  }

  [[nodiscard]] int variables_in_doubt() const {
    return static_cast<int>(std::ranges::count_if(
        state_.variables.named, [](const auto& named) { return doubt_in(named.second.joined()) > 0; }));
  }

  ShellStatus run_command(Span words, int line) {
    ShellExpander here = expander(line);
    const auto name = std::ranges::find_if(words, [](const std::string& word) { return assigned_name(word).empty(); });
    const Span assignments(words.begin(), name);
    words = {name, words.end()};
    while (!words.empty() && is_one_of(words.front(), {"builtin", "command", "time"})) words = words.subspan(1);
    if (words.empty() || words.front().find_first_of("<>") < 2) {
      for (const std::string& word : assignments) assign(word, here);
      const auto has_status = [](const std::string& word) { return contains(word, "$(") || contains(word, "`"); };
      return std::ranges::any_of(assignments, has_status) ? std::nullopt : ShellStatus(true);
    }
    const std::string& first = words.front();
    if (first.starts_with("((")) return status_of_number(here.arithmetic(first));
    if (is_one_of(first, {"[", "[[", "test"})) return status_of_test(words, here);
    if (is_one_of(first, {"declare", "typeset", "local", "export", "readonly"})) {
      declare(words, here, calls_.empty() ? nullptr : &calls_.back().locals);
      return true;
    }
    if (first == "getopts" && state_.variables.named["@"].items.empty()) return false;
    if (first == "let") {
      ShellStatus status;
      for (const std::string& word : words.subspan(1)) status = status_of_number(here.arithmetic(word));
      return status;
    }
    if (change_variables(words, here)) return is_one_of(first, {"unset", "set"}) ? ShellStatus(true) : std::nullopt;
    return run_expanded(words, assignments, here);
  }

  /// The `assignments` before a command hold only while it runs, and its own words do not see them.
  ShellStatus run_expanded(Span words, Span assignments, ShellExpander& here) {
    const std::vector<std::string> fields = here.fields(words, state_.functions.contains(words.front()));
    if (fields.empty()) return true;
    ShadowedVariables shadowed;
    for (const std::string& word : assignments) {
      shadow(assigned_name(word), state_.variables, shadowed);
      assign(word, here);
    }
    const bool is_for_software =
        std::ranges::any_of(words, sets_up_software) || std::ranges::any_of(fields, sets_up_software);
    const ShellStatus status = run_fields(fields, here.line(), is_for_software);
    restore(shadowed, state_.variables);
    return status;
  }

  ShellStatus run_fields(Span fields, int line, bool is_for_software) {
    const std::string& name = fields.front();
    const std::string arguments = fmt::format("{}", fmt::join(fields.subspan(1), " "));
    const auto function = state_.functions.find(name);
    if (function != state_.functions.end() && function->second != nullptr)
      return call(*function->second, fields.subspan(1));
    if (is_one_of(name, {"exit", "return", "break", "continue"})) return leave(name, arguments);
    if (name == "eval") return evaluate(arguments, line, is_for_software);
    const bool may_be_function =
        function != state_.functions.end() ||
        (doubt_in(name) > 0 && !state_.functions.empty() && !contains(name, "/") && !contains(arguments, "--"));
    if (may_be_function || (is_one_of(name, {"source", "."}) && !is_for_software)) state_.variables.forget_all(line);
    if (is_one_of(name, {"true", "false", ":", "echo", "printf", "cd", "mkdir", "source", ".", "module", "conda"}))
      return name != "false";
    if (starts_job_(name + ' ' + arguments)) commands_.push_back({line, name + ' ' + arguments, doubt_});
    return std::nullopt;
  }

  ShellStatus evaluate(const std::string& text, int line, bool is_for_software) {
    const Words words = words_of(text);
    // A command that is not known may be any assignment.
    if (!words.empty() && doubt_in(words.front()) > 0 && assigned_name(words.front()).empty() && !is_for_software &&
        !contains(text, " --"))
      state_.variables.forget_all(doubt_in(words.front()));
    check_nesting(++depth_);
    const ShellStatus status = run(trees_.emplace_back(parse_shell(text, file_.position(line, 1))));
    --depth_;
    return status;
  }

  ShellStatus call(const ShellNode& body, Span arguments) {
    check_nesting(++depth_);
    std::vector<Loop> loops = std::exchange(loops_, {});
    Call& frame = calls_.emplace_back();
    shadow("@", state_.variables, frame.locals);
    ShellVariable& list = state_.variables.named["@"] = {};
    for (const std::string& argument : arguments) list.append(argument);
    ShellStatus status = run(body);
    if (!frame.returned.empty()) status = state_.has_left && frame.returned.size() == 1 ? frame.status : std::nullopt;
    join(std::move(frame.returned));
    restore(frame.locals, state_.variables);
    calls_.pop_back();
    loops_ = std::move(loops);
    --depth_;
    return status;
  }

  ShellStatus leave(std::string_view how, const std::string& argument) {
    const std::optional<int> number = small_integer(argument);
    if (how == "exit") {
      // A script that would stop for want of arguments still describes a job.
      state_.has_left = doubt_ > 0 || !commands_.empty();
      return std::nullopt;
    }
    if (how == "return" ? calls_.empty() : loops_.empty()) return std::nullopt;
    Ways* ways = nullptr;
    if (how == "return") {
      calls_.back().status = number ? ShellStatus(*number == 0) : std::nullopt;
      ways = &calls_.back().returned;
    } else {
      Loop& loop = loops_[count_of(loops_) - std::clamp(number.value_or(1), 1, count_of(loops_))];
      ways = how == "break" ? &loop.broken : &loop.continued;
    }
    ways->emplace_back(copy_of_state(), doubt_);
    state_.has_left = true;
    return std::nullopt;
  }

  const ImportFile& file_;
  StartsJob starts_job_;
  std::list<ShellNode> trees_;  ///< The script's and those of `eval`, into which the functions point.
  State state_;
  std::vector<ShellCommand> commands_;
  std::vector<Loop> loops_;
  std::list<Call> calls_;
  int doubt_ = 0;  ///< The line that decides whether the present command runs.
  int depth_ = 0;
  std::size_t work_ = 0;
  std::size_t budget_ = 1 << 24;
};

/// Without the fences of Markdown, and without bytes that would be taken for marks.
std::string plain_script(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    plain += (line.starts_with("```") ? "" : without_decoration(line)) + '\n';
  }
  std::erase_if(plain, [](char letter) { return letter == '\r' || is_mark(letter); });
  return plain;
}

}  // namespace

ShellScript read_shell_script(const ImportFile& file, ShellVariables environment, StartsJob starts_job,
                              Warnings& warnings) {
  file.check_size(1, "a script");
  const std::string text = plain_script(file.text());
  if (const std::string_view all = trimmed(text); all.ends_with('\\'))
    warnings.add(file.position(static_cast<int>(std::count(text.data(), all.data() + all.size(), '\n')) + 1, 1),
                 "the last line ends in a '\\', so the command may be cut short");
  return ScriptReader(file, std::move(environment), starts_job).read(text);
}

}  // namespace stepsim
