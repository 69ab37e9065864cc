#include "src/core/CL/Link.h"

#include <cstring>

#include "src/core/Arithmetic.h"

namespace arm_like {

Link::Link(const CLLaunch &given_launch, const PtxKernel &given_kernel, const DeviceFacts &facts)
    : launch(&given_launch),
      kernel(&given_kernel),
      cores(facts.compute_units),
      groups(launch->global[0] / launch->local[0]),
      jobs(std::min(groups, cores)),
      warps(ceil_div(launch->local[0], 32)),
      local_bytes(round_up(kernel->local_bytes(), 1024)) {
    // The megakernel itself takes one of a core's 16 barriers, and a few bytes.
    _most_seats = std::min(15 / std::max<size_t>(kernel->barriers(), 1),
                           (facts.local_bytes - 1) / std::max<size_t>(local_bytes, 1));
    require(launch->linking != CLLaunch::Linking::NEVER, "it waits for work-groups that may not have begun");
    require(launch->global[1] == 1 && launch->global[2] == 1, "it has several axes");
    require(launch->local[0] % 32 == 0 || !kernel->needs_whole_warps(), "its work-groups are not whole warps");
    require(seating(wide_group).seats > 0 || seating(narrow_group).seats > 0, "it needs more of a core at once");
}

Link::Seating Link::seating(size_t outer_group) const {
    constexpr size_t core_registers = 65536;
    const size_t room = std::min(outer_group / 32 / warps, _most_seats), job_groups = ceil_div(groups, jobs);
    if (room == 0 || kernel->registers() * outer_group > core_registers) return {};
    // On its own a launch has more work-items on each core, so taking turns pays only if they are short.
    const size_t turns = ceil_div(job_groups, room),
                 most_turns = launch->linking == CLLaunch::Linking::INTENDED ? 4 : 1;
    return turns <= most_turns ? Seating{size_t(ceil_div(job_groups, turns)), turns} : Seating{};
}

bool Link::has_code_of(const Link &other) const {
    return kernel == other.kernel && launch->global == other.launch->global && launch->local == other.launch->local;
}

uint64_t Link::argument_bits(size_t argument, size_t offset, size_t bytes) const {
    for (size_t i = 0; i < argument; ++i) offset += launch->settings.parameters[i].size;
    uint64_t bits = 0;
    launch->settings.values.copy(reinterpret_cast<char *>(&bits), std::min(bytes, sizeof bits), offset);
    return bits;
}

std::vector<int> note_buffers(const CLLaunch &launch, std::vector<cl_mem> &buffers) {
    std::vector<int> places;
    const char *value = launch.settings.values.data();
    for (const auto [size, is_memory] : launch.settings.parameters) {
        cl_mem buffer = nullptr;
        if (is_memory) std::memcpy(static_cast<void *>(&buffer), value, size);
        const size_t place = std::ranges::find(buffers, buffer) - buffers.begin();
        if (buffer && place == buffers.size()) buffers.push_back(buffer);
        places.push_back(buffer ? int(place) : -1);
        value += size;
    }
    return places;
}

}  // namespace arm_like
