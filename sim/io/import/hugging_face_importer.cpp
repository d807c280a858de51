#include <cmath>
#include <string>

#include <fmt/format.h>

#include "sim/core/units.hpp"
#include "sim/io/hugging_face.hpp"
#include "sim/io/import/importers.hpp"
#include "sim/io/import/yaml_text.hpp"
#include "sim/io/scenario/sections.hpp"
#include "sim/workload/models/model.hpp"

namespace stepsim {
namespace {

bool recognises(const ImportFile& file) {
  // A model's folder also holds its weights and its tokenizer, which are not worth reading.
  const std::string start = ImportFile("", std::string(file.start())).text();
  if (!trimmed(start).starts_with('{')) return false;
  const auto has = [&](std::string_view key) { return start.find(fmt::format("\"{}\"", key)) != std::string::npos; };
  return has("model_type") || has("architectures") || has("num_hidden_layers") || has("id2label");
}

Imported convert(const ImportRequest& request) {
  Imported imported;
  Tree model = model_from_hugging_face(parse_yaml(request.file.text(), request.file.source()), imported.warnings);
  Inheritance inheritance(imported.warnings);
  ModelRunSpec spec;
  Keys::read(model, spec.model, model_section, inheritance);
  const double parameters = yield_of({.spec = spec}).parameters;
  imported.summary = fmt::format("A model of {} parameters", with_commas(parameters));
  imported.facts = {{"parameters", std::llround(parameters)}};
  imported.next = "stepsim run demo --set workload.training.model=FILE";
  imported.text = yaml_heading(request, imported) + to_yaml(model);
  return imported;
}

}  // namespace

const Importer hugging_face_importer{"hugging-face", "a Hugging Face config.json", "", recognises, convert, true};

}  // namespace stepsim
