#include "sim/commands/explain.hpp"

#include "sim/output/result_file.hpp"

namespace stepsim {

Explanation run_explain(const ExplainOptions& options, const RunControl& control) {
  const std::string file = options.file();
  Explanation explanation = explain(options.subject.load(), options.job, control);
  if (!file.empty()) write_study(explanation.study, file, options.subject.overrides.inputs);
  return explanation;
}

}  // namespace stepsim
