#include <algorithm>
#include <iostream>
#include <memory>

#include "sim/cli/command.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/config/keys/json_schema.hpp"
#include "sim/config/keys/key_reference.hpp"
#include "sim/config/yaml/catalog.hpp"

namespace stepsim {
namespace {

struct ListOptions {
  std::string kind;
  bool keys = false;
  bool schema = false;
};

void list(const ListOptions& options) {
  if (options.keys && options.schema) throw InputError({}, "--keys and --schema are alternatives; keep one of them");
  if (options.keys || options.schema) {
    std::cout << (options.keys ? key_reference() : json_schema());
    return;
  }
  std::vector<std::string> kinds;
  for (const CatalogEntry& entry : catalog()) {
    if (kinds.empty() || kinds.back() != entry.kind) kinds.emplace_back(entry.kind);
  }
  if (!options.kind.empty()) {
    if (!is_among(options.kind, kinds))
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
  return {
      "list", "List the catalog and the bundled scenarios",
      "  stepsim list\n  stepsim list devices\n  stepsim list --keys\n  stepsim list --schema > scenario.schema.json",
      [](Arguments& arguments) -> std::function<void()> {
        const auto options = std::make_shared<ListOptions>();
        arguments.text("KIND", options->kind, "Only devices, nodes, models, scenarios and so on");
        arguments.flag("--keys", options->keys, "List every key of a scenario instead");
        arguments.flag("--schema", options->schema, "Print the keys as a JSON Schema, for an editor");
        return [options] { list(*options); };
      }};
}

}  // namespace stepsim
