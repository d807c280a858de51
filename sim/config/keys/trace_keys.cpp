#include "sim/config/keys/sections.hpp"
#include "sim/files/files.hpp"

namespace stepsim {
namespace {

void declare_trace(Keys& keys, TraceSpec& spec) {
  Tree* path =
      keys.raw("file", "path", "A PyTorch profiler trace or a Chakra trace, or a folder with one for each rank.");
  if (path != nullptr) {
    read_value(*path, spec.file, {});
    spec.file.name = resolve_path(spec.file.name, spec.file.position).string();
    path->text = from_any_folder(spec.file.name).string();  // For the resolved scenario.
  }
  keys.mapping("traced_on", spec.traced_on, system_section,
               "Where it was recorded. Times are scaled from there to `system`. By default the catalog's node for the "
               "GPU that the trace names.");
  const Tree* ranks = keys.peek("ranks");
  spec.fills_system = ranks != nullptr && ranks->text == "all";
  if (spec.fills_system) {
    keys.raw("ranks", "", "");
  } else {
    keys.value("ranks", spec.ranks, "By default as many as the traced job had. `all` fills the `placement`.",
               between(1, limits::devices));
  }
  keys.value("host_speed", spec.host_speed, "How many times as fast as the traced one the host is, in its loader too.",
             between(1e-3, 1e6));
  keys.value("workers", spec.workers, "Of each rank's data loader. By default as traced.",
             between(0, limits::loader_workers));
  keys.value("traced_workers", spec.traced_workers,
             "How many it had, if it had any. A trace does not say, and `workers` needs to know.",
             between(1, limits::loader_workers));
}
constexpr Section<TraceSpec> trace_section{"trace", "", declare_trace};

/// A path is short for `{file: path}`. A setting beside such a path has made it a `use`.
void spell_out(Tree& trace) {
  const Tree* path = trace.is(Tree::Kind::scalar) ? &trace : trace.find("use");
  if (path == nullptr || path->text.ends_with(".yaml") || path->text.ends_with(".yml")) return;
  const Tree file = *path;
  if (path == &trace) trace = Tree::mapping(file.position);
  trace.erase("use");
  if (trace.find("file") == nullptr) trace.set("file", file);
}

}  // namespace

void declare_trace_of_job(Keys& keys, JobSpec& job) {
  if (keys.peek("trace") != nullptr) spell_out(*keys.raw("trace", "", ""));
  keys.mapping("trace", job.trace, trace_section, "Or the replay of a trace. Its path alone will do.");
  if (job.trace && keys.peek("trace")->find("file") == nullptr)
    throw InputError(job.trace->at(), "this trace needs the key 'file'");
}

}  // namespace stepsim
