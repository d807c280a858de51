#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/scenario/change.hpp"

namespace stepsim {

/// Something that might make a job faster, or make it fit. Only a run tells whether it does.
struct Remedy {
  /// Those that a remark speaks of have a role of their own.
  enum Role : std::uint8_t { setting, hardware, faster_gpu, more_devices, fewer_devices };

  std::string name;
  Changes changes;  ///< None where it does not apply.
  /// Remedies of one family are alternatives, from the mildest on. The first that does as well as any is kept.
  std::string family;
  Role role = setting;

  /// For the middle of a sentence.
  [[nodiscard]] std::string small_name() const { return lower_case(name.substr(0, 1)) + name.substr(1); }
};

using Remedies = std::vector<Remedy>;

/// Those of both that apply.
Remedies operator+(Remedies first, const Remedies& second);

/// A part of a scenario together with its key, so that a change can start from the value that is there.
template <class Spec>
struct Located {
  Key<Spec> key;
  const Spec* spec;

  const Spec* operator->() const { return spec; }

  template <class Base>
  [[nodiscard]] Located<Base> as() const {
    return {key.template as<Base>(), spec};
  }

  template <class Section, class Owner>
  [[nodiscard]] Located<Section> section(std::string_view name, Section Owner::* member) const {
    return {key.key(name, member), &(spec->*member)};
  }
  /// It must be there.
  template <class Section, class Owner>
  [[nodiscard]] Located<Section> section(std::string_view name, std::optional<Section> Owner::* member) const {
    return {key.key(name, member).template as<Section>(), &(spec->*member).value()};
  }

  template <class Item, class Owner>
  [[nodiscard]] std::vector<Located<Item>> named(std::string_view name, std::vector<Item> Owner::* member) const {
    std::vector<Located<Item>> items;
    for (const Item& item : spec->*member) items.push_back({key.key(name, member).named(item.name), &item});
    return items;
  }
  template <class Item, class Owner>
  [[nodiscard]] std::vector<Located<Item>> listed(std::string_view name, std::vector<Item> Owner::* member) const {
    std::vector<Located<Item>> items;
    for (const Item& item : spec->*member) items.push_back({key.key(name, member).item(count_of(items)), &item});
    return items;
  }

  template <class Field, class Owner>
  [[nodiscard]] Changes set(std::string_view name, Field Owner::* member, const Key<Field>::Value& value) const {
    return {key.key(name, member).to(value)};
  }
  template <class Field, class Owner>
  [[nodiscard]] Changes leave_out(std::string_view name, Field Owner::* member) const {
    return {key.key(name, member).left_out()};
  }

  /// As `--set` would, the change throws an InputError unless the count is whole and within its limit.
  template <class Field, class Owner>
  [[nodiscard]] Changes set_count(std::string_view name, Field Owner::* member, double count,
                                  int most = limits::any_count) const {
    if (count <= most && count == static_cast<int>(count)) return set(name, member, static_cast<int>(count));
    return {{key.key(name, member).path(), setting_value(count),
             [](Scenario&) { throw InputError({}, "this count is out of range"); }}};
  }

  /// Nothing for a rate or a time that is ideal already: left out, zero or unlimited.
  template <class Field, class Owner>
  [[nodiscard]] Changes scale(std::string_view name, Field Owner::* member, double factor) const {
    using Value = Key<Field>::Value;
    const Value now = std::optional<Value>(spec->*member).value_or(Value());
    return now > Value() && now < Value(unlimited) ? set(name, member, now * factor) : Changes();
  }
};

/// A job in its scenario, on so many ranks.
struct PlacedJob {
  const Scenario& scenario;
  const JobSpec& spec;
  int ranks = 0;

  [[nodiscard]] Located<SystemSpec> system() const { return {system_key(), &scenario.system}; }
  [[nodiscard]] Located<JobSpec> located() const { return {job_key(spec), &spec}; }
  [[nodiscard]] std::vector<Located<OpSpec>> ops() const { return located().listed("ops", &JobSpec::ops); }

  // Each only for a job that has it.
  [[nodiscard]] Located<TrainingSpec> training() const { return {training_key(spec), &spec.training.value()}; }
  [[nodiscard]] Located<InferenceSpec> inference() const { return {inference_key(spec), &spec.inference.value()}; }
  [[nodiscard]] Located<ModelRunSpec> model() const { return {model_run_key(spec), spec.model_run()}; }
  [[nodiscard]] Located<ParallelSpec> parallel() const { return model().section("parallel", &ModelRunSpec::parallel); }
  [[nodiscard]] Located<BatchSpec> batch() const { return training().section("batch", &TrainingSpec::batch); }
  [[nodiscard]] Located<InputSpec> input() const { return training().section("input", &TrainingSpec::input); }

  /// Of a model: how many copies of it work on different samples.
  [[nodiscard]] int replicas() const;
  /// The job on `factor` times as many devices. Empty if it cannot simply be given them.
  [[nodiscard]] Changes on_more_devices(double factor) const;

  // What may either speed a job up or make it fit.
  [[nodiscard]] Changes sharded(Sharding sharding) const;
  [[nodiscard]] Changes recomputing(Recompute recompute) const;
  [[nodiscard]] Remedy micro_batches_of(double samples) const;
  [[nodiscard]] Remedy serving_batch_of(double samples) const;
  [[nodiscard]] Remedy flash_attention() const;
  [[nodiscard]] Remedy weights_in(Dtype type) const;
  [[nodiscard]] Remedy cache_in_fp8() const;
};

}  // namespace stepsim
