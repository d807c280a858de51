#include "sim/import/trace/profiler_events.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "sim/core/units.hpp"
#include "sim/files/text.hpp"
#include "sim/import/trace/json_pieces.hpp"
#include "sim/import/trace/numbering.hpp"
#include "sim/import/trace/trace_names.hpp"

namespace stepsim {
namespace {

namespace json = simdjson::ondemand;
static_assert(JsonPieces::padding >= simdjson::SIMDJSON_PADDING);

constexpr int most_streams = 4096;

/// The text of a number, or of a string without its quotes. Versions differ in which of them an id is.
std::string_view bare_text(json::value value) {
  const std::string_view token = trimmed(value.raw_json_token());
  return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

/// A count or an id, or `none` if the value is no such thing.
std::int64_t whole_number(json::value value, double most = 9e15) {
  const double number = parse_number(bare_text(value)).value_or(none);
  if (!(number >= 0 && number <= most)) return none;
  return static_cast<std::int64_t>(number);
}

int small_number(json::value value) {
  return static_cast<int>(whole_number(value, limits::devices));
}

double amount(json::value value) {
  return std::max(0.0, static_cast<double>(whole_number(value)));
}

bool is_list(json::value value) {
  return value.type() == json::json_type::array;
}

/// A tensor is a list of sizes, and a list of tensors is a list of those.
OperatorInput input_of(json::value shape, bool may_nest = true) {
  OperatorInput input;
  if (!is_list(shape)) return input;
  double product = 1;
  for (const json::value item : shape.get_array()) {
    if (is_list(item) && may_nest) {
      input.elements += input_of(item, false).elements;
    } else {
      product *= input.dims.emplace_back(amount(item));
    }
  }
  if (!input.dims.empty()) input.elements = product;
  return input;
}

struct Arguments {
  std::int64_t correlation = none;
  std::string_view device;
  std::string_view stream;
  std::string_view awaited_stream;
  std::int64_t record = none;
  double bytes = 0;
  CollectiveNote note;
  std::vector<OperatorInput> inputs;
};

void read_inputs(std::string_view key, json::value list, std::vector<OperatorInput>& inputs) {
  std::size_t index = 0;
  for (const json::value item : list.get_array()) {
    if (index == inputs.size()) inputs.emplace_back();
    OperatorInput& input = inputs[index++];
    if (key == "Input type") {
      input.type = bare_text(item);
    } else if (key == "Concrete Inputs") {
      input.value = bare_text(item);
    } else {
      OperatorInput shape = input_of(item);
      input.dims = std::move(shape.dims);
      input.elements = shape.elements;
    }
  }
}

void read_note(std::string_view key, json::value value, CollectiveNote& note) {
  if (key == "Collective name") note.name = bare_text(value);
  if (key == "dtype") note.dtype = bare_text(value);
  if (key == "Process Group Ranks") note.ranks = bare_text(value);
  if (key == "In msg nelems") note.elements_in = amount(value);
  if (key == "Out msg nelems") note.elements_out = amount(value);
  if (key == "Group size") note.group_size = small_number(value);
  if (key == "Src Rank" || key == "Dst Rank") note.peer = small_number(value);
}

void read_argument(std::string_view key, json::value value, Arguments& arguments) {
  if (key == "correlation") arguments.correlation = whole_number(value);
  if (key == "device") arguments.device = bare_text(value);
  if (key == "stream") arguments.stream = bare_text(value);
  if (key == "bytes") arguments.bytes = amount(value);
  if (key == "wait_on_stream") arguments.awaited_stream = bare_text(value);
  if (key == "wait_on_cuda_event_record_corr_id") arguments.record = whole_number(value);
  const bool is_of_inputs =
      key == "Input Dims" || key == "Input dims" || key == "Input type" || key == "Concrete Inputs";
  if (is_of_inputs && is_list(value)) read_inputs(key, value, arguments.inputs);
  read_note(key, value, arguments.note);
}

/// The fields of one event. The texts last until the next is read.
struct Event {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view process;
  std::string_view thread;
  std::string_view begin;
  std::string_view duration;
  std::string_view arguments;
};

class EventReader {
 public:
  explicit EventReader(TraceBytes& bytes) : pieces_(bytes) { events_.position = bytes.position(); }

  ProfilerEvents read() && {
    try {
      if (pieces_.take('[')) {
        read_list();
      } else {
        read_members();
      }
    } catch (const simdjson::simdjson_error&) {
      pieces_.refuse("this value is not sound JSON of the kind that belongs here");
    }
    pieces_.expect_end();
    if (events_.extent.end <= events_.extent.begin) {
      throw InputError(events_.position,
                       "the trace has no events of the host or the device that take any time; check that the profiler "
                       "was active while the job ran");
    }
    if (devices_.size() > 1) events_.doubts["devices of one process, which are replayed as one"] = count_of(devices_);
    return std::move(events_);
  }

 private:
  void read_members() {
    pieces_.expect('{');
    for (bool more = !pieces_.take('}'); more; more = pieces_.has_more('}')) {
      const std::string key(pieces_.value());
      pieces_.expect(':');
      if (key == R"("traceEvents")") {
        pieces_.expect('[');
        read_list();
        continue;
      }
      const std::string_view value = pieces_.value();
      if (key == R"("deviceProperties")") read_devices(value);
      if (key == R"("distributedInfo")") read_ranks(value);
    }
  }

  static json::document parse(json::parser& parser, std::string_view text) {
    return parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
  }

  void read_devices(std::string_view text) {
    json::document devices = parse(parser_, text);
    for (json::value device : devices.get_array()) {
      if (++events_.devices_in_node > 1) continue;
      for (json::field field : device.get_object()) {
        const std::string_view key = field.unescaped_key();
        if (key == "name") events_.device = shown_name(bare_text(field.value()));
        if (key == "totalGlobalMem") events_.device_memory = Bytes(amount(field.value()));
      }
    }
  }

  void read_ranks(std::string_view text) {
    json::document info = parse(parser_, text);
    for (json::field field : info.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (key == "rank") events_.rank = small_number(field.value());
      if (key == "world_size") events_.world = small_number(field.value());
    }
    if (events_.world > 0 && events_.rank >= events_.world) pieces_.refuse("the rank is not below the 'world_size'");
  }

  void read_list() {
    for (bool more = !pieces_.take(']'); more; more = pieces_.has_more(']')) {
      ++events_.count;
      add(event_in(pieces_.value()));
      if (events_.device_events.size() + events_.calls.size() + events_.operators.size() > limits::program_ops) {
        throw InputError(pieces_.position(),
                         "the trace is over the limit of {} kernels and calls of the runtime; record fewer steps",
                         with_commas(limits::program_ops));
      }
    }
  }

  /// The profiler copies names into its JSON as they are, with any control characters and stray bytes.
  std::string_view mended(std::string_view text) {
    mended_ = text;
    std::ranges::replace_if(mended_, [](char letter) { return letter < ' ' || letter > '~'; }, ' ');
    mended_.append(JsonPieces::padding, ' ');
    ++events_.doubts["events with bytes that JSON forbids, which are read as spaces"];
    return std::string_view(mended_).substr(0, text.size());
  }

  Event event_in(std::string_view text) {
    json::document document;
    if (parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document) != 0)
      document = parse(parser_, mended(text));
    Event event;
    for (json::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (key == "ph") event.phase = bare_text(field.value());
      if (key == "cat") event.category = bare_text(field.value());
      if (event.category == "python_function") break;  // They are most of a trace with stacks.
      if (key == "name") event.name = bare_text(field.value());
      if (key == "pid") event.process = bare_text(field.value());
      if (key == "tid") event.thread = bare_text(field.value());
      if (key == "ts") event.begin = bare_text(field.value());
      if (key == "dur") event.duration = bare_text(field.value());
      if (key == "args" && field.value().type() == json::json_type::object)
        event.arguments = json::object(field.value().get_object()).raw_json();
    }
    return event;
  }

  Arguments arguments_of(const Event& event) {
    Arguments arguments;
    if (event.arguments.empty()) return arguments;
    json::document document = parse(parser_, trimmed(event.arguments));
    for (json::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      read_argument(key, field.value(), arguments);
    }
    return arguments;
  }

  [[nodiscard]] Period period_of(const Event& event) const {
    constexpr double latest = 1e17;
    constexpr double longest = 1e12;
    const double begin = parse_number(event.begin).value_or(unlimited);
    const double duration = parse_number(event.duration).value_or(unlimited);
    if (std::abs(begin) > latest || std::abs(duration) > longest)
      pieces_.refuse("this event needs a 'ts' and a 'dur' in microseconds");
    return {begin, begin + duration};
  }

  void doubt(const std::string& phrase) {
    constexpr std::size_t most_phrases = 8;
    const bool has_room = events_.doubts.size() < most_phrases || events_.doubts.contains(phrase);
    ++events_.doubts[has_room ? phrase : "other events that are ignored"];
  }

  void add(const Event& event) {
    const Category category = category_of(event.category);
    if (category == Category::no_work) return;
    if (event.phase.empty()) return doubt("events with no 'ph', which are ignored");
    if (event.phase == "B") return doubt("events with separate begins and ends, which are ignored");
    if (event.phase != "X") return;
    if (category == Category::unknown || event.process == "CUDA functions")
      return doubt(fmt::format("events of the unknown category '{}', which are ignored", shown_name(event.category)));
    const Period period = period_of(event);
    // The profiler writes such times for what had not ended when it stopped.
    if (period.length() < 0 || (category == Category::device && period.begin == 0 && period.end == 0))
      return doubt("events with no valid time, which are ignored");
    events_.extent = {std::min(events_.extent.begin, period.begin), std::max(events_.extent.end, period.end)};
    if (category == Category::host) add_operator(event, period);
    if (category == Category::device) add_device_event(event, period);
    if (category == Category::sync) add_sync(event);
    if (category == Category::runtime)
      events_.calls.push_back(
          {period, kind_of_call(event.name), threads_(event.thread), arguments_of(event).correlation});
  }

  int note_of(CollectiveNote note) {
    if (note.name.empty()) return none;
    events_.notes.push_back(std::move(note));
    return count_of(events_.notes) - 1;
  }

  void add_operator(const Event& event, const Period& period) {
    constexpr std::string_view step_mark = "ProfilerStep#";
    if (event.name.starts_with(step_mark)) {
      const double number = std::clamp(parse_number(event.name.substr(step_mark.size())).value_or(0), 0.0, 1e15);
      events_.steps.push_back({period, static_cast<std::int64_t>(number), threads_(event.thread)});
    } else if (event.name.starts_with("enumerate(DataLoader)")) {
      const bool has_workers = event.name.find("MultiProcess") != std::string_view::npos;
      events_.batches.push_back(
          {period, has_workers ? Loading::by_workers : Loading::in_process, threads_(event.thread)});
    } else if (role_of_operator(event.name) != OperatorRole::none) {
      Arguments arguments = arguments_of(event);
      const int name = names_(event.name);
      const int thread = threads_(event.thread);
      const int note = note_of(std::move(arguments.note));
      events_.operators.push_back({period, name, thread, note, std::move(arguments.inputs)});
    }
  }

  int stream_of(std::string_view device, std::string_view stream) {
    if (stream.empty() || stream == "-1") return none;
    if (first_device_.empty()) first_device_ = device;
    const int number = streams_(device == first_device_ ? fmt::format("stream {}", stream)
                                                        : fmt::format("stream {} of device {}", stream, device));
    if (number >= most_streams) pieces_.refuse(fmt::format("there are more than {} streams", most_streams));
    return number;
  }

  void add_device_event(const Event& event, const Period& period) {
    Arguments arguments = arguments_of(event);
    const std::string_view device = arguments.device.empty() ? event.process : arguments.device;
    devices_.emplace(device);
    int stream = stream_of(device, arguments.stream.empty() ? event.thread : arguments.stream);
    if (stream == none) stream = stream_of(device, "0");
    DeviceEvent& added = events_.device_events.emplace_back(DeviceEvent{period});
    added.name = names_(event.name);
    if (!kinds_.contains(added.name)) kinds_[added.name] = kind_of_device_event(event.category, event.name);
    added.kind = kinds_[added.name];
    added.is_pageable = added.kind != TracedKind::kernel && event.name.find("Pageable") != std::string_view::npos;
    added.stream = stream;
    added.note = note_of(std::move(arguments.note));
    added.correlation = arguments.correlation;
    added.bytes = Bytes(arguments.bytes);
  }

  void add_sync(const Event& event) {
    const Arguments arguments = arguments_of(event);
    const std::string_view device = arguments.device.empty() ? event.process : arguments.device;
    events_.syncs[arguments.correlation] = {stream_of(device, arguments.stream),
                                            stream_of(device, arguments.awaited_stream), arguments.record};
  }

  JsonPieces pieces_;
  json::parser parser_;
  std::string mended_;
  ProfilerEvents events_;
  std::vector<std::string> thread_ids_;
  Numbering<std::string> names_{events_.names};
  Numbering<std::string> threads_{thread_ids_};
  Numbering<std::string> streams_{events_.streams};
  std::unordered_map<int, TracedKind> kinds_;  ///< By name.
  std::set<std::string, std::less<>> devices_;
  std::string first_device_;
};

}  // namespace

bool starts_like_profiler_trace(std::string_view start) {
  const std::string text = leading_text(start);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const auto has = [&](std::string_view key) { return text.find(key) != std::string::npos; };
  if (first == std::string::npos) return false;
  if (text[first] == '[') return has(R"("ph")");
  return text[first] == '{' && (has(R"("traceEvents")") || has(R"("deviceProperties")") || has(R"("distributedInfo")"));
}

ProfilerEvents read_profiler_events(TraceBytes& bytes) {
  return EventReader(bytes).read();
}

}  // namespace stepsim
