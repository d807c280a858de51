#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "sim/fold/op_names.hpp"
#include "sim/kernel/residence.hpp"
#include "sim/system/router.hpp"
#include "sim/workload/job.hpp"

namespace stepsim {

/// The ways in which a program draws on the hardware around one kind of device, each of which becomes a pattern.
struct Ports {
  /// One resource of a device, a host or a store, or the path between two places.
  struct Port {
    Place from;
    Place to;
    int resource_offset = none;  ///< In `from`; none for a path.
    double requests_per_byte = 0;
    bool pinned = true;
    bool by_copy_engine = false;

    auto operator<=>(const Port&) const = default;
  };
  struct OfKernel {
    int compute = none;
    int memory = none;
    Residence residence;
    int requests = none;  ///< Of the store that serves it.
  };

  std::vector<Port> ports;
  std::vector<OpNames> op_names;    ///< By port.
  std::vector<Position> positions;  ///< Of the first op that uses each port.
  std::vector<OfKernel> kernels;
  std::vector<int> transfers;
};

/// Keeps one `Ports` for all the ranks that run one program on one kind of device and host.
class SharedPorts {
 public:
  explicit SharedPorts(Router& router) : router_(router) {}

  const std::shared_ptr<const Ports>& of(const Program& program, PartId device);

 private:
  Router& router_;
  std::map<std::tuple<const Program*, const PartSpec*, const PartSpec*>, std::shared_ptr<const Ports>> ports_;
};

/// What a port gives when nothing else runs.
struct PortReach {
  Seconds latency;
  ByteRate rate{unlimited};
};

/// The ports of one rank, routed.
struct RankLayout {
  std::vector<std::vector<Demand>> patterns;
  std::vector<PortReach> reach;
};

RankLayout route_rank(const Ports& ports, PartId device, Router& router);

}  // namespace stepsim
