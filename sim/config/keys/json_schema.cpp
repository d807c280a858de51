#include "sim/config/keys/json_schema.hpp"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "sim/config/keys/key_reference.hpp"
#include "sim/config/yaml/catalog.hpp"

namespace stepsim {
namespace {

using Json = nlohmann::ordered_json;

// YAML parsers differ on whether `8e9` is a number and `yes` a boolean, so both may come as strings. And `null` fits
// every key, since it removes an inherited value.
constexpr std::string_view number_pattern = R"(^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)";
constexpr std::string_view flag_pattern = "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo][Nn]|[Oo]ff|OFF)$";

Json types(std::initializer_list<std::string_view> names) {
  Json list(names);
  list.push_back("null");
  return {{"type", std::move(list)}};
}

std::string definition_name(std::string_view title) {
  std::string name(title);
  std::ranges::replace(name, ' ', '-');
  return name;
}

Json any_of(Json first, Json second) {
  return {{"anyOf", Json::array({std::move(first), std::move(second)})}};
}

Json text_schema(const Rule& rule) {
  if (rule.choices.empty()) return types({"string", "number", "boolean"});
  Json choices = rule.choices;
  choices.push_back(nullptr);
  return {{"enum", std::move(choices)}};
}

Json number_schema(bool is_whole, const Rule& rule) {
  Json schema = types({is_whole ? "integer" : "number", "string"});
  schema["pattern"] = fmt::format(R"({}\s*$)", number_pattern);
  schema[rule.above_least ? "exclusiveMinimum" : "minimum"] = rule.least.value_or(is_whole ? 1 : 0);
  if (rule.most < Rule().most) schema["maximum"] = rule.most;
  return schema;
}

Json quantity_schema(Dimension dimension) {
  const bool needs_unit = dimension != Dimension::bytes && dimension != Dimension::flops;
  Json schema = needs_unit ? types({"string"}) : types({"string", "number"});
  schema["pattern"] = number_pattern;
  schema["examples"] = Json::array({example_of(dimension)});
  return schema;
}

Json section_schema(const Form& form) {
  Json one{{"$ref", "#/definitions/" + definition_name(form.section)}};
  if (form.nesting == Form::Nesting::single) return one;
  const bool is_list = form.nesting == Form::Nesting::list;
  Json several = is_list ? types({"array"}) : types({"object", "string"});
  several[is_list ? "items" : "additionalProperties"] = std::move(one);
  return several;
}

Json schema_of(Form form) {
  if (form.list_depth > 0) {
    --form.list_depth;
    return any_of(schema_of(form), {{"type", "array"}, {"items", schema_of(form)}});
  }
  switch (form.kind) {
    case Form::Kind::text:
    case Form::Kind::name:
      return text_schema(form.rule);
    case Form::Kind::indices:
      return schema_of(form_of<std::vector<std::string>>({}));
    case Form::Kind::flag:
      return any_of(types({"boolean"}), {{"type", "string"}, {"pattern", flag_pattern}});
    case Form::Kind::whole_number:
    case Form::Kind::number:
      return number_schema(form.kind == Form::Kind::whole_number, form.rule);
    case Form::Kind::quantity:
      return quantity_schema(form.dimension);
    case Form::Kind::section:
      return section_schema(form);
    case Form::Kind::anything:
      break;
  }
  return Json::object();
}

std::string description_of(const SectionReference::Key& key) {
  if (key.by_default.empty()) return key.help;
  return key.help + (key.by_default == "required" ? " Required." : fmt::format(" Default: {}.", key.by_default));
}

/// A key that is declared twice has two forms.
Json properties_of(const SectionReference& section) {
  Json properties = Json::object();
  for (const SectionReference::Key& key : section.keys) {
    Json schema = schema_of(key.form);
    std::string description = description_of(key);
    if (properties.contains(key.name)) {
      description = fmt::format("{} {}", properties[key.name]["description"].get<std::string>(), description);
      schema = any_of(properties[key.name], std::move(schema));
    }
    schema["description"] = std::move(description);
    properties[key.name] = std::move(schema);
  }
  return properties;
}

/// A mapping of the section's keys, or a bare name that stands for `{use: name}`.
Json definition_of(const SectionReference& section) {
  Json use = types({"string"});
  use["description"] = "A catalog entry or a file, whose keys those beside it override.";
  Json schema = types({"object", "string"});
  if (!section.kinds.empty()) schema["examples"] = use["examples"] = catalog_names(section.kinds);
  schema["properties"] = properties_of(section);
  schema["properties"]["use"] = std::move(use);
  schema["properties"]["<<"] = {{"description", "Merges the keys of an anchor."}};
  schema["additionalProperties"] = false;
  return schema;
}

}  // namespace

std::string json_schema() {
  std::deque<SectionReference> sections = all_sections();
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A scenario of stepsim"}};
  schema.update(definition_of(sections.front()));
  schema["type"] = "object";
  schema.erase("examples");
  sections.pop_front();
  for (const SectionReference& section : sections)
    schema["definitions"][definition_name(section.name)] = definition_of(section);
  return schema.dump(1) + '\n';
}

}  // namespace stepsim
