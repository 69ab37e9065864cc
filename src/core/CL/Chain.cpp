#include "src/core/CL/Chain.h"

#include <cstring>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// A core has 16 barriers, of which the chain takes the first.
constexpr size_t spare_barriers = 15;

// The counter of drawn jobs is at [%counters], and that of ended ones at [%counters + 128].
constexpr std::string_view chain_start = R"(.version {version}
.target sm_90a, texmode_independent
.address_size 64
.entry chain({parameters}) .reqntid {group_size}, 1, 1 .minnctapersm 1
{{
.shared .align 1024 .b8 pool[{local_bytes}];
.shared .align 4 .u32 drawn;
.reg .u64 %counters;
.reg .u32 %item, %warp, %job, %seat, %own_warp, %own_id, %group, %memory, %barriers, %n;
.reg .pred %is;
ld.param.u64 %counters, [counters];
mov.u32 %item, %tid.x;
shr.u32 %warp, %item, 5;
shfl.sync.idx.b32 %warp, %warp, 0, 31, -1;
)";

// Shuffles tell the assembler that a value is the same for the whole warp, as the copy engine's operands must be.
constexpr std::string_view draw_job = R"(setp.eq.u32 %is, %item, 32;
@%is atom.relaxed.gpu.global.add.u32 %job, [%counters], 1;
@%is st.shared.u32 [drawn], %job;
bar.sync 0;
ld.volatile.shared.u32 %job, [drawn];
shfl.sync.idx.b32 %job, %job, 0, 31, -1;
)";

// A wait of many seconds fails the launch, instead of hanging the device.
constexpr std::string_view await_jobs = R"({{.reg .u32 %ended, %polls; .reg .pred %waits;
mov.u32 %polls, 0;
POLL: ld.acquire.gpu.global.u32 %ended, [%counters+128];
add.u32 %polls, %polls, 1;
setp.eq.u32 %waits, %polls, 0x4000000;
@%waits trap;
setp.lt.u32 %waits, %ended, {};
@%waits bra POLL;
fence.proxy.async.global;}}
)";

constexpr std::string_view await_together = R"(setp.ne.u32 %is, %item, 0;
@%is bra AWAITED;
{}AWAITED: bar.sync 0;
)";

// %seat is which of a job's work-groups a warp belongs to, and %own_id a work-item's number there.
constexpr std::string_view only_seat = R"(setp.ge.u32 %is, %warp, {};
@%is bra.uni END_JOB;
mov.u32 %seat, 0;
mov.u32 %own_id, %item;
)";

// A wgmma needs four warps from a multiple of four on. So the groups' whole fours come first, and then their others.
constexpr std::string_view several_seats = R"(setp.lt.u32 %is, %warp, {all_fours};
sub.u32 %n, %warp, {all_fours};
div.u32 %seat, %n, {others};
rem.u32 %own_warp, %n, {others};
add.u32 %own_warp, %own_warp, {fours};
@%is div.u32 %seat, %warp, {divisor};
@%is rem.u32 %own_warp, %warp, {divisor};
setp.ge.u32 %is, %seat, {seats};
@%is bra.uni END_JOB;
and.b32 %own_id, %item, 31;
mad.lo.u32 %own_id, %own_warp, 32, %own_id;
)";

constexpr std::string_view run_jobs = R"({{
JOB: setp.ge.u32 %is, %job, {end_job};
@%is bra.uni NEXT_LAUNCH;
{await}{seat}sub.u32 %group, %job, {first_job};
mad.lo.u32 %group, %seat, {jobs}, %group;
setp.ge.u32 %is, %group, {groups};
@%is bra.uni END_JOB;
mov.u32 %memory, pool;
mad.lo.u32 %memory, %seat, {local_bytes}, %memory;
mad.lo.u32 %barriers, %seat, {barriers}, 1;
{body}END_GROUP: bar.warp.sync -1;
END_JOB: bar.sync 0;
{report}{draw}bra.uni JOB;
NEXT_LAUNCH:
}}
)";

constexpr std::string_view report_job = R"(setp.eq.u32 %is, %item, 0;
@%is red.release.gpu.global.add.u32 [%counters+128], 1;
)";

// Every work-group draws one job too many, so whoever draws the very last knows that all have ended.
constexpr std::string_view chain_end = R"(mov.u32 %n, %nctaid.x;
add.u32 %n, %n, {};
setp.eq.u32 %is, %job, %n;
setp.eq.and.u32 %is, %item, 0, %is;
@%is st.global.u32 [%counters], 0;
@%is st.global.u32 [%counters+128], 0;
ret;
}}
)";

std::string seat_code(const Chain::Link &link) {
    if (link.side_by_side == 1) return fmt::format(only_seat, link.warps);
    const size_t fours = link.warps % 4 ? link.warps / 4 * 4 : 0;
    return fmt::format(several_seats, fmt::arg("fours", fours), fmt::arg("all_fours", fours * link.side_by_side),
                       fmt::arg("divisor", std::max<size_t>(fours, 1)), fmt::arg("others", link.warps - fours),
                       fmt::arg("seats", link.side_by_side));
}

}  // namespace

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

Chain::Link::Link(const CLLaunch &given_launch, const PtxKernel &given_kernel, const DeviceFacts &facts)
    : launch(&given_launch),
      kernel(&given_kernel),
      groups(launch->global[0] / launch->local[0]),
      jobs(std::min<size_t>(groups, facts.compute_units)),
      side_by_side(ceil_div(groups, jobs)),
      warps(ceil_div(launch->local[0], 32)),
      local_bytes(round_up(kernel->local_bytes(), 1024)),
      chain_group(warps * 32 > usual_group ? largest_group : usual_group) {
    require(launch->global[1] == 1 && launch->global[2] == 1, "it has several axes");
    require(launch->local[0] % 32 == 0 || !kernel->needs_whole_warps(), "its work-groups are not whole warps");
    // Taking turns would lose more than a launch costs.
    require(side_by_side * warps * 32 <= chain_group && side_by_side * local_bytes < facts.local_bytes &&
                side_by_side * kernel->barriers() <= spare_barriers,
            "its work-groups do not all fit at once");
}

bool Chain::add(const Link &link) {
    constexpr size_t core_registers = 65536;
    const auto starves = [](const Link &a, const Link &b) {
        return a.chain_group > b.chain_group && a.chain_group * b.kernel->register_limit() > core_registers;
    };
    if (std::ranges::any_of(_links, [&](const Link &other) { return starves(link, other) || starves(other, link); }))
        return false;
    _links.push_back(link);
    return true;
}

std::string Chain::job_loop(const Link &link, size_t first_job, std::vector<cl_mem> &buffers) const {
    const CLLaunch &launch = *link.launch;
    const std::vector<int> places = note_buffers(launch, buffers);
    const auto read = [&](const std::string &target, size_t argument, size_t offset, size_t bytes) {
        if (places.at(argument) >= 0) return fmt::format("ld.param.u64 {}, [buffer{}];", target, places[argument]);
        for (size_t i = 0; i < argument; ++i) offset += launch.settings.parameters[i].size;
        uint64_t value = 0;
        launch.settings.values.copy(reinterpret_cast<char *>(&value), std::min(bytes, sizeof value), offset);
        return fmt::format("mov.b{} {}, {:#x};", std::max<size_t>(8 * bytes, 16), target, value);
    };

    // What a kernel does before await_inputs might disturb another launch of its own.
    const auto is_same = [&](const Link &other) { return other.launch->kernel == launch.kernel; };
    const bool starts_early = link.kernel->awaits_inputs() && std::ranges::count_if(_links, is_same) == 1;
    const std::string await = first_job > 0 ? fmt::format(await_jobs, first_job) : "";
    std::string body = link.kernel->within({.local_id = "%own_id",
                                            .group_id = "%group",
                                            .group_size = launch.local[0],
                                            .groups = link.groups,
                                            .local_memory = "%memory",
                                            .first_barrier = "%barriers",
                                            .end = "END_GROUP",
                                            .await_inputs = starts_early ? await : "",
                                            .read = read});
    if (launch.local[0] % 32 != 0)
        body.insert(0, fmt::format("setp.ge.u32 %is, %own_id, {};\n@%is bra END_GROUP;\n", launch.local[0]));

    // Nothing waits for the last launch, whose reports could come after the counters are cleared.
    const std::string_view report = &link == &_links.back() ? "" : report_job;
    return fmt::format(run_jobs, fmt::arg("first_job", first_job), fmt::arg("end_job", first_job + link.jobs),
                       fmt::arg("await", starts_early || await.empty() ? "" : fmt::format(await_together, await)),
                       fmt::arg("seat", seat_code(link)), fmt::arg("jobs", link.jobs), fmt::arg("groups", link.groups),
                       fmt::arg("local_bytes", link.local_bytes), fmt::arg("barriers", link.kernel->barriers()),
                       fmt::arg("body", body), fmt::arg("report", report), fmt::arg("draw", draw_job));
}

std::string Chain::program() const {
    std::vector<cl_mem> buffers;
    std::string loops;
    size_t jobs = 0, local_bytes = 16;
    for (const Link &link : _links) {
        loops += job_loop(link, jobs, buffers);
        jobs += link.jobs;
        local_bytes = std::max(local_bytes, link.side_by_side * link.local_bytes);
    }
    std::string parameters = ".param .u64 .ptr .global .align 4 counters";
    for (size_t i = 0; i < buffers.size(); ++i)
        parameters += fmt::format(",\n.param .u64 .ptr .global .align 1 buffer{}", i);
    return fmt::format(chain_start, fmt::arg("version", _links.front().kernel->version()),
                       fmt::arg("parameters", parameters), fmt::arg("group_size", group_size()),
                       fmt::arg("local_bytes", local_bytes)) +
           std::string(draw_job) + loops + fmt::format(chain_end, jobs - 1);
}

size_t Chain::group_size() const { return std::ranges::max(_links, {}, &Link::chain_group).chain_group; }

size_t Chain::groups(const DeviceFacts &facts) const {
    size_t jobs = 0;
    for (const Link &link : _links) jobs += link.jobs;
    return std::min<size_t>(jobs, facts.compute_units);
}

}  // namespace arm_like
