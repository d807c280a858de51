#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "sim/import/importer.hpp"

namespace stepsim {

std::string to_json(const Imported& imported, const std::vector<std::string>& files) {
  nlohmann::ordered_json object{{"kind", imported.kind}, {"summary", imported.summary}};
  for (const Imported::Fact& fact : imported.facts) object[fact.name] = fact.value;
  object["assumptions"] = imported.assumptions;
  object["warnings"] = imported.warnings.messages();
  object["files"] = files;
  if (files.empty()) object["text"] = imported.text;
  return object.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace stepsim
