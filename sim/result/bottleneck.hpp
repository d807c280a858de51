#pragma once

#include <string>
#include <vector>

#include "sim/result/result.hpp"

namespace stepsim {

/// One sentence on what takes the most time.
std::string name_bottleneck(const JobSpec& spec, const JobResult& result);

/// What would matter to this job, and costs nothing only because the scenario leaves it out.
std::vector<std::string> list_ideal(const System& system, const Job& job, const JobResult& result);

}  // namespace stepsim
