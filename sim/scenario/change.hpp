#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/scenario/scenario.hpp"

// How a study alters a scenario, with no detour through text:
//
//   const Change change = training_key(job).key("recompute", &TrainingSpec::recompute).to(Recompute::full);
//   simulate(changed(scenario, {change}));
//   change.setting();  // "workload.training.recompute=full"

namespace stepsim {

/// One new value in a scenario. `key` and `value` tell the user how to ask for the same.
struct Change {
  std::string key;
  std::string value;
  std::function<void(Scenario&)> apply;

  /// As `--set` takes it.
  [[nodiscard]] std::string setting() const { return key + "=" + value; }
};

using Changes = std::vector<Change>;

Changes& operator+=(Changes& first, const Changes& second);
Changes operator+(Changes first, const Changes& second);

/// Applies them in order. The result has no `resolved_text`, which would describe the original.
Scenario changed(Scenario scenario, const Changes& changes);

std::vector<std::string> settings_of(const Changes& changes);

/// To twelve digits, in a unit that suits it: "900GB/s".
std::string setting_value(double amount, Dimension dimension);

template <Dimension Kind>
std::string setting_value(Quantity<Kind> quantity) {
  return setting_value(quantity.value, Kind);
}
template <class Enum>
  requires std::is_enum_v<Enum>
std::string setting_value(Enum value) {
  return std::string(name_of(value));
}
std::string setting_value(bool value);
std::string setting_value(int value);
std::string setting_value(double value);
std::string setting_value(const std::string& value);
std::string setting_value(const Reference& value);

/// The value itself, or that in an optional. As `--set` does, it creates a section that was left out.
template <class Value>
Value& present(Value& value) {
  return value;
}
template <class Value>
Value& present(std::optional<Value>& value) {
  return value ? *value : value.emplace();
}

/// A place in any scenario that has it: its path in YAML, and the way to the member of type `Field` that holds it.
template <class Field>
class Key {
 public:
  using Value = std::remove_reference_t<decltype(present(std::declval<Field&>()))>;

  Key(std::string path, std::function<Field&(Scenario&)> reach) : path_(std::move(path)), reach_(std::move(reach)) {}

  /// A job's `training` is also a `ModelRunSpec`.
  template <class Base>
  [[nodiscard]] Key<Base> as() const {
    return below("", [](Value& value) -> Base& { return value; });
  }

  /// The name is empty for a member that has no level of its own in YAML.
  template <class Member, class Owner>
  [[nodiscard]] Key<Member> key(std::string_view name, Member Owner::* member) const {
    return below(name, [member](Owner& owner) -> Member& { return owner.*member; });
  }

  /// An element of a list by its index, or of an `EnumArray` by its enum.
  template <class Index>
  [[nodiscard]] auto item(Index index) const {
    return below(setting_value(index), [index](Value& items) -> auto& { return items[index]; });
  }

  /// One of several named things, such as devices. It must be there.
  [[nodiscard]] auto named(const std::string& name) const {
    return below(name, [name](Value& items) -> auto& { return items.at(find_named(items, name) - items.data()); });
  }

  [[nodiscard]] Change to(const Value& value) const {
    return {path_, setting_value(value), [reach = reach_, value](Scenario& scenario) { reach(scenario) = value; }};
  }

  /// Back to the default of its type: an optional, a list or a section.
  [[nodiscard]] Change left_out() const {
    return {path_, "null", [reach = reach_](Scenario& scenario) { reach(scenario) = Field(); }};
  }

  /// Removes one of several named things.
  [[nodiscard]] Change without(const std::string& name) const {
    return {path_to(name), "null", [reach = reach_, name](Scenario& scenario) {
              std::erase_if(reach(scenario), [&](const auto& item) { return item.name == name; });
            }};
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Field& in(Scenario& scenario) const { return reach_(scenario); }

 private:
  [[nodiscard]] std::string path_to(std::string_view name) const {
    return name.empty() ? path_ : path_ + "." + std::string(name);
  }

  template <class Step>
  [[nodiscard]] auto below(std::string_view name, const Step& step) const {
    using Inner = std::remove_reference_t<std::invoke_result_t<Step, Value&>>;
    return Key<Inner>(path_to(name),
                      [reach = reach_, step](Scenario& scenario) -> Inner& { return step(present(reach(scenario))); });
  }

  std::string path_;
  std::function<Field&(Scenario&)> reach_;
};

Key<SystemSpec> system_key();
Key<WorkloadSpec> workload_key();
Key<RunSpec> run_key();

/// The workload itself if the job has no name, or else one of its `jobs`.
Key<JobSpec> job_key(const JobSpec& job);
Key<TrainingSpec> training_key(const JobSpec& job);
Key<InferenceSpec> inference_key(const JobSpec& job);
/// Whichever of those two the job has.
Key<ModelRunSpec> model_run_key(const JobSpec& job);
Key<ParallelSpec> parallel_key(const JobSpec& job);

}  // namespace stepsim
