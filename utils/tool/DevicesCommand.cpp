#include <fmt/format.h>
#include <fmt/ranges.h>

#include "utils/tool/Commands.h"

namespace arm_like::tool {
namespace {

std::vector<std::string> fast_paths(const DeviceFacts &facts) {
    std::vector<std::string> paths;
    if (facts.tensor_cores >= TensorCores::WGMMA) paths.emplace_back("wgmma tensor cores (F16, BF16, TF32, INT8)");
    if (facts.tensor_cores >= TensorCores::MMA) paths.emplace_back("mma.sync tensor cores (F16, BF16, TF32, INT8)");
    if (facts.tensor_maps) paths.emplace_back("tensor copy engine");
    if (facts.ptx > 0) paths.emplace_back("asynchronous copies");
    if (facts.matrix_unit != MatrixUnit::NONE) paths.emplace_back("matrix units (F16, BF16, INT8)");
    paths.emplace_back(facts.has_fast_local_memory() ? "local-memory tiles" : "register tiles");
    if (facts.native_half) paths.emplace_back("native half");
    if (facts.image_width > 0)
        paths.push_back(fmt::format("weights in images ({})", facts.image_pitch > 0 ? "views" : "copies"));
    return paths;
}

}  // namespace

std::string describe_devices(const Settings &settings) {
    std::string text;
    const cl::Device chosen = find_device(settings.device);
    int index = 0;
    for (const cl::Device &device : list_devices()) {
        text +=
            fmt::format("{}: {}{}\n", index++, device.getInfo<CL_DEVICE_NAME>(), device == chosen ? " (default)" : "");
        if (const Status usable = validate_device(device); !usable) {
            text += fmt::format("   {}\n", usable.error_description());
            continue;
        }
        const DeviceFacts facts = query_facts(device, settings.device_options);
        text += fmt::format("   {}, driver {}, {} compute units at {} MHz, {} KiB of local memory\n",
                            string_from_target(facts.target), facts.driver, facts.compute_units, facts.clock_mhz,
                            facts.local_bytes / 1024);
        if (!facts.profile.empty()) text += fmt::format("   standing in for {}\n", facts.profile);
        text += fmt::format("   fast paths: {}\n", fmt::join(fast_paths(facts), ", "));
    }
    return text;
}

void add_devices_command(CLI::App &app, const Settings &settings) {
    app.add_subcommand("devices", "List the devices and their fast paths")->callback([&] {
        fmt::print("{}", describe_devices(settings));
    });
}

}  // namespace arm_like::tool
