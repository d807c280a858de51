#include "sim/io/import/training_job.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/core/units.hpp"
#include "sim/io/import/hardware_names.hpp"
#include "sim/io/import/words.hpp"
#include "sim/io/import/yaml_text.hpp"
#include "sim/io/scenario/sections.hpp"
#include "sim/io/yaml/catalog.hpp"
#include "sim/workload/models/model.hpp"

namespace stepsim {
namespace {

constexpr std::string_view usual_node = "dgx-h100";
constexpr int most_settings = 5000;

std::string indented(std::string_view text, int indent) {
  std::string lines;
  while (!text.empty()) lines += fmt::format("{:{}}{}\n", "", indent, take_line(text));
  return lines;
}

std::string system_text(const TrainingJob& job, const NodeOutline& node, const ImportOptions& options) {
  std::string text = fmt::format("system:\n  use: {}\n  nodes: {}\n", yaml_scalar(node.use), job.nodes);
  if (!options.device.empty()) text += fmt::format("  devices: {{gpu: {}}}\n", chosen_device(options));
  if (options.network.empty()) return text;
  check_in_catalog(options.network, "links", "--network");
  return text + fmt::format("  network: {{link: {}}}\n", options.network);
}

void add_checkpoint(TrainingJob& job, const NodeOutline& node, Imported& imported) {
  if (job.checkpoint_every == 0) return;
  if (node.store.empty())
    return imported.warnings.add({}, fmt::format("checkpoints are left out, since {} has no storage", node.use));
  job.set("checkpoint.every", job.checkpoint_every);
  job.set("checkpoint.to", node.store);
  job.set("checkpoint.mode", job.checkpoints_in_background ? "async" : "blocking");
  imported.assumptions.push_back(fmt::format("checkpoints go to each node's own {}", node.store));
}

}  // namespace

void FrameworkSettings::add(Setting setting) {
  std::erase_if(settings_, [&](const Setting& older) { return older.name == setting.name; });
  if (count_of(settings_) == most_settings)
    throw InputError(setting.position, fmt::format("this is over the limit of {} settings", most_settings));
  settings_.push_back(std::move(setting));
}

const FrameworkSettings::Setting* FrameworkSettings::find(std::string_view name) const {
  return find_named(settings_, name);
}

const FrameworkSettings::Setting* FrameworkSettings::take(Names names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(settings_, name, &Setting::name);
    if (found == settings_.end()) continue;
    found->is_followed = true;
    return &*found;
  }
  return nullptr;
}

void FrameworkSettings::give_up(std::string_view name) {
  const auto found = std::ranges::find(settings_, name, &Setting::name);
  if (found != settings_.end()) found->is_followed = false;
}

bool FrameworkSettings::flag(Names names) {
  const Setting* setting = take(names);
  return setting != nullptr && lower_case(setting->value) != "false";
}

std::string FrameworkSettings::text(Names names, std::string_view by_default) {
  const Setting* setting = take(names);
  return setting != nullptr ? setting->value : std::string(by_default);
}

std::string_view FrameworkSettings::choice(Names names, Names choices) {
  const Setting* setting = take(names);
  if (setting == nullptr) return *choices.begin();
  const auto* found = std::ranges::find(choices, lower_case(setting->value));
  if (found != choices.end()) return *found;
  const std::vector<std::string> words(choices.begin(), choices.end());
  throw InputError(setting->position,
                   fmt::format("{} cannot be '{}'; {}", setting->name, setting->value, suggest(setting->value, words)));
}

std::optional<std::int64_t> FrameworkSettings::number(Names names) {
  const Setting* setting = take(names);
  if (setting == nullptr) return std::nullopt;
  std::string digits = setting->value;
  std::erase(digits, '_');
  const double number = parse_number(digits).value_or(0.5);
  if (number == std::floor(number) && std::abs(number) < 1e18) return static_cast<std::int64_t>(number);
  throw InputError(setting->position,
                   contains(setting->value, "$")
                       ? fmt::format("{} is {}, which this file does not set; write the number in its place",
                                     setting->name, setting->value)
                       : fmt::format("{} needs a whole number, and has '{}'", setting->name, setting->value));
}

int FrameworkSettings::count(Names names, int by_default) {
  const std::optional<std::int64_t> value = number(names);
  if (value && (*value < 1 || *value > 100'000'000)) {
    const Setting& setting = *take(names);
    throw InputError(setting.position, fmt::format("{} must be from 1 to 100,000,000", setting.name));
  }
  return static_cast<int>(value.value_or(by_default));
}

std::vector<std::string> FrameworkSettings::unread(std::span<const std::string_view> signs, bool with_sign) const {
  std::vector<std::string> names;
  for (const Setting& setting : settings_) {
    const bool has_sign =
        std::ranges::any_of(signs, [&](std::string_view sign) { return contains(setting.name, sign); });
    if (!setting.is_followed && has_sign == with_sign) names.push_back(setting.name);
  }
  return names;
}

void TrainingJob::set(std::string_view path, std::string_view text) {
  Tree* tree = &training;
  for (const std::string_view key : split(path, '.')) {
    if (tree->is(Tree::Kind::scalar)) tree->set("use", Tree::scalar(std::exchange(tree->text, {}), tree->position));
    tree->kind = Tree::Kind::mapping;
    tree = tree->find(key) != nullptr ? tree->find(key) : &tree->set(key, Tree::mapping(training.position));
  }
  *tree = Tree::scalar(std::string(text), training.position);
}

void TrainingJob::set_degree(std::string_view axis, int degree) {
  if (degree > 1) set(fmt::format("parallel.{}", axis), degree);
  if (axis == "expert") return;
  if (1.0 * replica * degree > limits::devices)
    throw InputError({}, fmt::format("the parallel degrees multiply to over {} ranks", limits::devices));
  replica *= degree;
}

void place_job(TrainingJob& job, const ImportRequest& request, Imported& imported) {
  const NodeOutline node = chosen_node(request, usual_node);
  if (request.options.node.empty())
    imported.assumptions.push_back(fmt::format("it runs on {}; --node names another", usual_node));
  if (job.devices_per_node > node.devices) {
    throw InputError({}, fmt::format("the job has {} on each node, but {} has {}; name another with --node",
                                     counted(job.devices_per_node, "GPU"), node.use, node.devices));
  }
  const int per_node = job.devices_per_node > 0 ? job.devices_per_node : node.devices;
  if (!request.options.nodes.empty()) {
    job.nodes = chosen_nodes(request.options);
  } else if (job.nodes > 0 && 1.0 * job.nodes * per_node < job.replica) {  // Published scripts leave it at one.
    imported.warnings.add(request.file.position(), fmt::format("the layout needs more than the script's {}",
                                                               counted(std::exchange(job.nodes, 0), "node")));
  }
  if (job.nodes == 0) {
    const std::int64_t needed = job.ranks > 0 ? job.ranks : std::lcm<std::int64_t>(job.replica, per_node);
    job.nodes = static_cast<int>((needed + per_node - 1) / per_node);
    if (job.ranks == 0) {
      imported.assumptions.push_back(
          fmt::format("{}, the fewest that the layout fills; --nodes says otherwise", counted(job.nodes, "node")));
    }
  }
  const double devices = 1.0 * job.nodes * per_node;
  const double ranks = job.ranks > 0 ? job.ranks : devices;
  if (devices > limits::devices)
    throw InputError({}, fmt::format("that is over the limit of {} GPUs", limits::devices));
  if (ranks > devices || std::fmod(ranks, job.replica) != 0) {
    throw InputError(
        {}, fmt::format("the layout needs {} {}, but there {} of {}; say --nodes",
                        job.ranks > 0 ? "at least" : "a multiple of", counted(std::max(job.ranks, job.replica), "GPU"),
                        (job.nodes > 1 ? "are " : "is ") + counted(job.nodes, "node"), per_node));
  }
  if (ranks < devices) job.set("parallel.data", static_cast<int>(ranks) / job.replica);
  job.ranks = static_cast<int>(ranks);
  job.devices_per_node = per_node;
}

void write_scenario(TrainingJob job, const FrameworkSettings& settings, std::span<const std::string_view> harmless,
                    const ImportRequest& request, Imported& imported) {
  const NodeOutline node = chosen_node(request, usual_node);
  add_checkpoint(job, node, imported);
  const std::string& model = request.options.model;
  if (!model.empty())
    job.training.set("model", Tree::scalar(model, {std::make_shared<const Source>(Source{"--model"})}));
  const double parameters = parameters_of(*job.training.find("model"), imported.warnings);
  Tree checked = job.training;
  TrainingSpec spec;
  Inheritance inheritance(imported.warnings);
  Keys::read(checked, spec, training_section, inheritance);
  if (!model.empty() && find_named(catalog(), model) == nullptr) job.set("model", path_from_output(request, model));

  if (const std::vector<std::string> lost = settings.unread(harmless, false); !lost.empty()) {
    imported.warnings.add(request.file.position(),
                          fmt::format("these have no counterpart, and may change the time: {}", fmt::join(lost, " ")));
  }
  imported.summary = fmt::format("Training of {} parameters on {}", with_commas(parameters), counted(job.ranks, "GPU"));
  imported.facts = {{"parameters", std::llround(parameters)}, {"ranks", job.ranks}};
  imported.next = "stepsim run FILE";
  imported.text = yaml_heading(request, imported);
  if (const std::vector<std::string> idle = settings.unread(harmless, true); !idle.empty())
    imported.text +=
        yaml_comment(fmt::format("Left out, as they do not bear on a step's time: {}", fmt::join(idle, " ")));
  imported.text += system_text(job, node, request.options) + "workload:\n";
  if (job.devices_per_node < node.devices)
    imported.text += fmt::format("  placement: {{devices_per_node: {}}}\n", job.devices_per_node);
  std::ranges::stable_partition(job.training.entries, [](const Tree::Entry& entry) { return entry.name == "model"; });
  imported.text += "  training:\n" + indented(to_yaml(job.training), 4);
}

double parameters_of(Tree model, Warnings& warnings) {
  Inheritance inheritance(warnings);
  ModelRunSpec spec;
  Keys::read(model, spec.model, model_section, inheritance);
  return yield_of({.spec = spec}).parameters;
}

}  // namespace stepsim
