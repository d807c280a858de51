#pragma once

#include <concepts>

namespace stepsim {

/// Marks an id or an index that is absent. It has a type of its own so that it converts to any id, as no number does.
enum None : int { none = -1 };

/// The place of one `Thing` in the list of all such. It indexes and counts as an int does, but neither a number nor the
/// id of another kind of thing can be passed for it.
template <class Thing>
class Id {
 public:
  constexpr Id() = default;
  constexpr Id(None /*absent*/) {}
  constexpr explicit Id(int index) : index_(index) {}
  template <class Other>
  Id(Id<Other>) = delete;

  constexpr operator int() const { return index_; }
  template <class Other>
    requires(!std::same_as<Other, Thing>)
  bool operator==(Id<Other>) const = delete;

  constexpr Id& operator++() { return *this = *this + 1; }
  friend constexpr Id operator+(Id id, int places) { return Id(id.index_ + places); }
  friend constexpr Id operator-(Id id, int places) { return Id(id.index_ - places); }
  friend constexpr int operator-(Id a, Id b) { return a.index_ - b.index_; }

 private:
  int index_ = none;
};

}  // namespace stepsim
