#include "utils/tool/Trace.h"

#include <fstream>
#include <nlohmann/json.hpp>

namespace arm_like::tool {

void save_trace(graph::Network &network, const std::filesystem::path &path) {
    const std::vector<graph::Network::Span> spans = network.trace();
    const std::vector<graph::Network::Layer> layers = network.layers();
    nlohmann::json events = nlohmann::json::array();
    for (const auto &[layer, kernel, start_ns, end_ns] : spans)
        events.push_back({{"name", layers[layer].name},
                          {"cat", kernel},
                          {"ph", "X"},
                          {"pid", 1},
                          {"tid", 1},
                          {"ts", (start_ns - spans[0].start_ns) / 1e3},
                          {"dur", (end_ns - start_ns) / 1e3},
                          {"args",
                           {{"kernel", kernel},
                            {"method", layers[layer].function->method()},
                            {"results", network.results_of(layer)}}}});
    // A model's names need not be UTF-8.
    const std::string text =
        nlohmann::json{{"traceEvents", events}}.dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
    if (!(std::ofstream(path) << text << std::flush)) throw Error("cannot write " + path.string());
}

}  // namespace arm_like::tool
