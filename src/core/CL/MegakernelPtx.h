// The PTX that a Megakernel puts around its links' kernels, as formats. A work-group goes round this loop:
//
//     END_JOB    reports its job as ended, and takes the next
//     LINKn      a tree of branches on the job's number, whose leaves set what differs between the links of a body
//     BODYn      waits for the earlier links, draws the next job, and runs the kernel
//
// [%counters] counts the jobs drawn, [%counters+4] the work-groups that have left, and [%counters+128] the jobs ended.
// The first two wrap round to zero at their last count, and whoever leaves last clears the third. They are counted with
// `inc`, since the assembler turns an `add` into one for the whole warp, which waits for its result at once.
#pragma once

#include <string_view>

namespace arm_like::megakernel_ptx {

// Jobs are drawn one ahead. Whoever drew tells the others, through the two words of `drawn` in turn.
//
// The last work-item reports, since the next job is least likely to need it while it waits for the stores. Nothing
// waits for the last link, whose reports could come after the counters are cleared.
//
// The shuffles tell the assembler that a value is the same for the whole warp, as the copy engine's operands must be.
// Adding a job's top bit, which is zero, keeps it from moving what all bodies derive from %item out of the loop.
constexpr std::string_view program = R"(.version {version}
.target sm_90a, texmode_independent
.address_size 64
.entry megakernel({parameters}) .reqntid {group_size}, 1, 1 .minnctapersm 1
{{
.shared .align 1024 .b8 pool[{local_bytes}];
.shared .align 8 .u32 drawn[2];
.reg .u64 %counters, %evict_first, %argument<{arguments}>;
.reg .u32 %item, %warp, %job, %next, %drawn, %last_draw, %first_job;
.reg .u32 %turn, %seat, %own_id, %group, %memory, %barriers, %n;
.reg .pred %is;
ld.param.u64 %counters, [counters];
createpolicy.fractional.L2::evict_first.b64 %evict_first;
mov.u32 %drawn, drawn;
mov.u32 %next, -1;
mov.u32 %last_draw, {jobs} + {groups} - 1;
mov.u32 %job, {jobs};
mov.u32 %first_job, 0;
mov.u32 %item, %tid.x;

END_JOB: or.b32 %n, %item, %first_job;
setp.eq.u32 %is, %n, 0;
@%is atom.relaxed.gpu.global.inc.u32 %next, [%counters], %last_draw;
setp.ne.u32 %is, %next, -1;
@%is st.shared.u32 [%drawn], %next;
mov.u32 %next, -1;
bar.sync 0;
setp.eq.u32 %is, %item, {group_size} - 1;
setp.lt.and.u32 %is, %job, {last_link}, %is;
@%is red.release.gpu.global.inc.u32 [%counters+128], {jobs};
ld.volatile.shared.u32 %job, [%drawn];
xor.b32 %drawn, %drawn, 4;
shfl.sync.idx.b32 %job, %job, 0, 31, -1;
shr.u32 %n, %job, 31;
add.u32 %item, %item, %n;
shr.u32 %warp, %item, 5;
shfl.sync.idx.b32 %warp, %warp, 0, 31, -1;
setp.ge.u32 %is, %job, {jobs};
@%is bra.uni LEAVE;
{links}{bodies}
LEAVE: setp.ne.u32 %is, %item, 0;
@%is ret;
atom.relaxed.gpu.global.inc.u32 %n, [%counters+4], {groups} - 1;
setp.eq.u32 %is, %n, {groups} - 1;
@%is st.global.u32 [%counters+128], 0;
ret;
}}
)";

constexpr std::string_view find_link = R"(setp.ge.u32 %is, %job, {first_job};
@%is bra.uni LINK{link};
{earlier}LINK{link}: {later})";

constexpr std::string_view link = R"(mov.u32 %first_job, {first_job};
{arguments}bra.uni BODY{body};
)";

constexpr std::string_view body = R"(BODY{body}: {{
{seat}mov.u32 %turn, 0;
mov.u32 %memory, pool;
mad.lo.u32 %memory, %seat, {local_bytes}, %memory;
mad.lo.u32 %barriers, %seat, {barriers}, 1;
{await}TURN: sub.u32 %group, %job, %first_job;
mad.lo.u32 %n, %turn, {seats}, %seat;
mad.lo.u32 %group, %n, {jobs}, %group;
setp.ge.u32 %is, %group, {groups};
setp.ge.or.u32 %is, %warp, {seated_warps}, %is;
@%is bra.uni END_TURN;
setp.ge.u32 %is, %own_id, {group_size};
{spare_items}{kernel}END_GROUP: bar.warp.sync -1;
END_TURN: {next_turn}bra.uni END_JOB;
}}
)";

// By one work-item of each seat, or of the whole work-group. A wait of many seconds fails the launch, instead of
// hanging the device.
//
// Once the wait is over, all of the link's jobs have been drawn, so the next draw cannot get a second one of them. The
// first link has no wait, and draws in END_JOB.
constexpr std::string_view await = R"({{.reg .u32 %ended, %polls; .reg .pred %waits, %draws;
setp.eq.u32 %waits, %first_job, 0;
@%waits bra READY;
mov.u32 %polls, 0;
POLL: ld.acquire.gpu.global.u32 %ended, [%counters+128];
add.u32 %polls, %polls, 1;
setp.eq.u32 %waits, %polls, 0x4000000;
@%waits trap;
setp.lt.u32 %waits, %ended, %first_job;
@%waits bra POLL;
fence.proxy.async.global;
setp.eq.u32 %draws, {zero_if_it_draws}, 0;
@%draws atom.relaxed.gpu.global.inc.u32 %next, [%counters], %last_draw;
READY:}}
)";

constexpr std::string_view await_together = R"(setp.ne.u32 %is, %item, 0;
@%is bra AWAITED;
{}AWAITED: bar.sync 0;
)";

// %seat is which of a turn's work-groups a warp belongs to, and %own_id a work-item's number there.
constexpr std::string_view only_seat = R"(mov.u32 %seat, 0;
mov.u32 %own_id, %item;
)";

// A wgmma needs four warps from a multiple of four on. So the groups' whole fours come first, and then their others.
// The assembler's own division is slow even by a constant.
constexpr std::string_view several_seats = R"({{.reg .u32 %each, %inverse, %before;
setp.lt.u32 %is, %warp, {all_fours};
selp.u32 %n, 0, {all_fours}, %is;
selp.u32 %each, {fours}, {others}, %is;
selp.u32 %inverse, {inverse_fours}, {inverse_others}, %is;
selp.u32 %before, 0, {fours}, %is;
sub.u32 %n, %warp, %n;
mul.lo.u32 %seat, %n, %inverse;
shr.u32 %seat, %seat, 10;
mul.lo.u32 %each, %seat, %each;
sub.u32 %n, %n, %each;
add.u32 %n, %n, %before;
and.b32 %own_id, %item, 31;
mad.lo.u32 %own_id, %n, 32, %own_id;}}
)";

constexpr std::string_view next_turn = R"(add.u32 %turn, %turn, 1;
setp.lt.u32 %is, %turn, {turns};
{free_local_memory}@%is bra.uni TURN;
)";

}  // namespace arm_like::megakernel_ptx
