#include <algorithm>
#include <iostream>
#include <memory>

#include "sim/cli/command.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/io/yaml/catalog.hpp"

namespace stepsim {
namespace {

struct ListOptions {
  std::string kind;
  bool keys = false;
};

void list(const ListOptions& options) {
  if (options.keys) {
    std::cout << key_reference();
    return;
  }
  std::vector<std::string> kinds;
  for (const CatalogEntry& entry : catalog()) {
    if (kinds.empty() || kinds.back() != entry.kind) kinds.emplace_back(entry.kind);
  }
  if (!options.kind.empty()) {
    if (std::ranges::count(kinds, options.kind) == 0)
      throw InputError({}, "unknown kind '" + options.kind + "'; " + suggest(options.kind, kinds));
    kinds = {options.kind};
  }
  for (const std::string& kind : kinds) {
    std::cout << (kind == kinds.front() ? "" : "\n") << Style().bold(kind) << '\n';
    for (const CatalogEntry& entry : catalog()) {
      if (entry.kind == kind) std::cout << labelled("  " + std::string(entry.name), entry.description(), 24);
    }
  }
}

}  // namespace

Command list_command() {
  return {"list", "List the catalog and the bundled scenarios",
          "  stepsim list\n  stepsim list devices\n  stepsim list --keys",
          [](Arguments& arguments) -> std::function<void()> {
            const auto options = std::make_shared<ListOptions>();
            arguments.text("KIND", options->kind, "Only devices, nodes, models, scenarios and so on");
            arguments.flag("--keys", options->keys, "List every key of a scenario instead");
            return [options] { list(*options); };
          }};
}

}  // namespace stepsim
