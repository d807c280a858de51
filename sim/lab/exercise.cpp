#include "sim/lab/exercise.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "sim/config/yaml/inherit.hpp"
#include "sim/core/random.hpp"
#include "sim/core/units.hpp"
#include "sim/io/scenario/load.hpp"
#include "sim/lab/edit.hpp"
#include "sim/study/simulate.hpp"

namespace stepsim {
namespace {

struct Trial {
  Summary summary;
  Tree resolved;
};

Trial try_settings(const std::string& text, const std::vector<std::string>& settings) {
  const Scenario scenario = read_scenario(parse_typed(text), "exercise", {.settings = settings});
  return {summary_of(simulate_briefly(scenario, {})), parse_typed(scenario.resolved_text)};
}

/// Of the result, or else the value of a key.
Amount figure_of(const Trial& trial, std::string_view name) {
  const Summary& run = trial.summary;
  for (const EquationTerm term : every<EquationTerm>()) {
    if (name == fmt::format("t_{}", name_of(term))) return {run.terms[term].value, Dimension::seconds};
  }
  if (name == "t_step") return {run.step_time.value, Dimension::seconds};
  if (name == "peak memory") return {run.peak_memory.value, Dimension::bytes};
  if (name == "MFU" && run.mfu) return {*run.mfu};
  if (name == "goodput" && run.goodput) return {*run.goodput};
  const Tree* value = value_at(trial.resolved, name);
  const std::optional<Amount> stated = value != nullptr ? parse_amount(value->text) : std::nullopt;
  if (!stated) throw InputError({}, "this run has no figure and no key called '{}'", name);
  return *stated;
}

std::string in_words(const Amount& amount, std::string_view name) {
  if (amount.dimension) return format_quantity(amount.value, *amount.dimension);
  return name == "MFU" || name == "goodput" ? format_percent(amount.value) : three_digits(amount.value);
}

Mark mark_goal(const Trial& trial, std::string_view goal) {
  constexpr double rounding = 1e-6;
  const std::size_t sign = std::min(goal.find("<="), goal.find(">="));
  const std::optional<Amount> limit = sign < goal.size() ? parse_amount(goal.substr(sign + 2)) : std::nullopt;
  if (!limit) throw InputError({}, "write the goal '{}' like 't_step <= 5 ms'", goal);
  const std::string_view name = trimmed(goal.substr(0, sign));
  const Amount reached = figure_of(trial, name);
  const bool is_ceiling = goal[sign] == '<';
  if ((reached.value - limit->value) * (is_ceiling ? 1 : -1) <= rounding * limit->value)
    return {true, fmt::format("{} is {}.", name, in_words(reached, name))};
  return {false, fmt::format("{} is {}, and must be at {} {}.", name, in_words(reached, name),
                             is_ceiling ? "most" : "least", in_words(*limit, name))};
}

}  // namespace

std::optional<Amount> parse_amount(std::string_view text) {
  using enum Dimension;
  text = trimmed(text);
  const bool is_percentage = text.ends_with('%');
  if (const std::optional<double> number = parse_number(trimmed(text.substr(0, text.size() - (is_percentage ? 1 : 0)))))
    return Amount{*number / (is_percentage ? 100 : 1)};
  for (const Dimension dimension : {seconds, bytes, byte_rate, flops, flop_rate, watts, joules}) {
    try {
      return Amount{parse_quantity(text, dimension), dimension};
    } catch (const InputError&) {
      continue;  // Its unit is of another kind.
    }
  }
  return std::nullopt;
}

Mark mark_prediction(const std::string& scenario, const std::vector<std::string>& settings, std::string_view figure,
                     std::string_view answer) {
  constexpr double near_enough = 0.03;
  const Amount simulated = figure_of(try_settings(scenario, settings), figure);
  const std::optional<Amount> given = parse_amount(answer);
  if (!given || given->dimension != simulated.dimension) {
    throw InputError({}, "write the answer with its unit, like '{}'",
                     simulated.dimension ? example_of(*simulated.dimension) : "40%");
  }
  const bool is_right = std::abs(given->value - simulated.value) <= near_enough * simulated.value;
  std::string comment = fmt::format("The run gives {} = {}.", figure, in_words(simulated, figure));
  if (!is_right) comment += fmt::format(" Your answer is too {}.", given->value > simulated.value ? "high" : "low");
  return {is_right, comment};
}

Mark mark_attempt(const std::string& scenario, const std::vector<std::string>& settings,
                  const std::vector<std::string>& free_keys, const std::vector<std::string>& goals) {
  for (const std::string_view setting : settings) {
    const std::string_view key = key_of_setting(setting);
    if (!is_among(key, free_keys))
      return {false, fmt::format("Put {} back: only {} may change.", key, list_in_words(free_keys))};
  }
  const Trial trial = try_settings(scenario, settings);
  Mark whole{true};
  for (const std::string& goal : goals) {
    const Mark mark = mark_goal(trial, goal);
    whole = {whole.is_right && mark.is_right, whole.comment + (whole.comment.empty() ? "" : " ") + mark.comment};
  }
  return whole;
}

HiddenFault draw_fault(const std::vector<std::string>& causes, std::string_view seed) {
  if (causes.empty()) throw InputError({}, "a diagnosis needs at least one cause");
  Random random(digest_of(trimmed(seed)));
  HiddenFault fault{random.below(count_of(causes))};
  std::string& setting = fault.setting = causes[fault.cause];
  for (std::size_t open = setting.find('<'); setting.find('>', open) != std::string::npos; open = setting.find('<')) {
    const std::string choice = setting.substr(open + 1, setting.find('>', open) - open - 1);
    const std::vector<std::string_view> words = split(choice, '|');
    setting.replace(open, choice.size() + 2, words[random.below(count_of(words))]);
  }
  return fault;
}

}  // namespace stepsim
