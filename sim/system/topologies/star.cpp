#include "sim/system/topologies/builders.hpp"

namespace stepsim {
namespace {

/// One switch for all the NICs, or one for each rail with nothing above them.
class Star final : public Topology {
 public:
  Star(Fabric& fabric, bool by_rail) : fabric_(fabric), by_rail_(by_rail) {
    if (!by_rail) fabric.add_switch("switch");
    for (int rail = 0; by_rail && rail < fabric.rails; ++rail) fabric.add_switch("rail" + std::to_string(rail));
    for (Vertex nic = 0; nic < fabric.nics(); ++nic) fabric.join(nic, switch_of(nic), "access");
  }

  void next_hops(Vertex at, Vertex to, std::vector<Vertex>& hops) const override {
    hops.push_back(at < fabric_.nics() ? switch_of(at) : to);
  }

  [[nodiscard]] int remaining(Vertex at, Vertex to) const override {
    if (at == to) return 0;
    return at < fabric_.nics() ? 2 : 1;
  }

 private:
  [[nodiscard]] Vertex switch_of(Vertex nic) const { return fabric_.nics() + (by_rail_ ? fabric_.rail_of(nic) : 0); }

  const Fabric& fabric_;
  bool by_rail_;
};

}  // namespace

std::unique_ptr<Topology> build_switch(Fabric& fabric) {
  return std::make_unique<Star>(fabric, false);
}

std::unique_ptr<Topology> build_rail_only(Fabric& fabric) {
  return std::make_unique<Star>(fabric, true);
}

}  // namespace stepsim
