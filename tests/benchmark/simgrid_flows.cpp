// Simulates flows with SimGrid, for the benchmark to compare with. It is no part of the CMake build.
// Each line of FLOWS has a source, a destination, bytes and a start; each line of FINISHES gets that flow's end.
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <simgrid/s4u.hpp>

namespace {

namespace s4u = simgrid::s4u;

struct Transfer {
  std::string source;
  std::string destination;
  std::uint64_t bytes = 0;
  double start_s = 0;
  double finish_s = 0;
};

std::vector<Transfer> read_transfers(const char* path) {
  std::ifstream in(path);
  std::vector<Transfer> transfers;
  for (Transfer next; in >> next.source >> next.destination >> next.bytes >> next.start_s;) transfers.push_back(next);
  return transfers;
}

/// With an actor to itself, a transfer that ends wakes nothing else. One actor that waits on all of them is slower.
void add_actor(Transfer& transfer) {
  s4u::Host* source = s4u::Host::by_name(transfer.source);
  s4u::Host* destination = s4u::Host::by_name(transfer.destination);
  s4u::Actor::create("transfer", source, [&transfer, source, destination] {
    s4u::this_actor::sleep_until(transfer.start_s);
    s4u::Comm::sendto(source, destination, transfer.bytes);
    transfer.finish_s = s4u::Engine::get_clock();
  });
}

}  // namespace

int main(int argc, char** argv) {
  const s4u::Engine engine(&argc, argv);  // It takes its own options out of the arguments.
  if (argc != 4) {
    std::cerr << "usage: simgrid_flows [--cfg=...] PLATFORM.xml FLOWS FINISHES\n";
    return 2;
  }
  engine.load_platform(argv[1]);
  std::vector<Transfer> transfers = read_transfers(argv[2]);
  for (Transfer& transfer : transfers) add_actor(transfer);
  engine.run();

  std::ofstream out(argv[3]);
  out.precision(17);
  for (const Transfer& transfer : transfers) out << transfer.finish_s << '\n';
  return out.flush() ? 0 : 1;
}
