#pragma once

#include "arm_like/graph/Network.h"

namespace arm_like::graph {

/// Network::trace, for a network that runs on this scheduler.
std::vector<Network::Span> trace_layers(Network &network, CLScheduler &scheduler);

}  // namespace arm_like::graph
