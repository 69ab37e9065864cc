#pragma once

#include "src/kernels/BoxKernel.h"
#include "src/kernels/Traits.h"
#include "src/kernels/pool/PoolProblem.h"

namespace arm_like {

/// How a pooling is divided among work-items.
struct PoolPlan {
    int64_t group_size = 128;

    /// The outputs of one work-item along each axis.
    Xyz tile{1, 1, 1};
    /// How many neighbouring work-items take neighbouring channels before the next tile begins; zero for all.
    int64_t lanes = 0;
    /// The channels that a work-group of pool/staged.cl takes, if any.
    int64_t staged = 0;
    /// Its tiles along the outermost axis, if it takes only a band of one channel.
    int64_t band = 0;

    /// The work-items of one group that share a window in pool/team.cl, if any, and the groups that do. Both are
    /// powers of two.
    int64_t team = 0, splits = 1;
    /// How many of their parts are merged in one step.
    static constexpr int64_t radix = 16;

    /// The kernel: "team", "staged" or "tile".
    const char *method() const { return team > 0 ? "team" : staged > 0 ? "staged" : "tile"; }
    std::string name() const;
    Traits traits() const;
};

/// What follows from a plan for one box of outputs.
struct PoolLayout {
    PoolLayout(const PoolProblem &problem, const PoolPlan &plan, const DeviceFacts &facts, const Axes &first,
               const Axes &last);
    /// For all the outputs.
    PoolLayout(const PoolProblem &problem, const PoolPlan &plan, const DeviceFacts &facts)
        : PoolLayout(problem, plan, facts, {{0, 0, 0}, 0, 0}, problem.dst.size) {}

    Axes begin, end;
    /// One access moves `run` channels, or where that is 1, `load_x` or `store_x` pixels of a row.
    int64_t run = 1, load_x = 1, store_x = 1;
    int64_t vector_alignment = 16;  ///< See ChannelRun
    /// How many results share a register: two, for 16-bit maxima on a device that has an instruction for that.
    int64_t pack = 1;
    /// How far the first tap of a tile lies past the start of the access that reads it.
    int64_t skew = 0;
    /// The inputs that a tile uses along each axis, and the accesses with which one work-item reads.
    Xyz inputs{};
    int64_t loads = 0;
    /// The tiles along each axis, and the runs of channels.
    Axes count;
    /// The order of work: `lanes` runs, then `patch` tiles, then the other runs, then the other tiles.
    int64_t lanes = 1, patch = 1;
    /// The pairs of a tile and a run, with those that pad the last patch.
    int64_t jobs = 0;
    int64_t items = 0;
    /// The outermost axis that is longer than one, the tiles that a work-group of pool/staged.cl takes along it, and
    /// the elements of each tensor that it holds in local memory.
    int outer_axis = 2;
    int64_t band = 0, src_staged = 0, dst_staged = 0;
};

/// Reads ACL_SRC and writes ACL_DST_0, and the indices in ACL_DST_1.
class PoolKernel : public BoxKernel {
public:
    /// Where the groups that share a window meet: zeros before the first run, and after every run.
    static constexpr int mailbox_role = ACL_INT_0;
    static TensorInfo mailboxes(const PoolProblem &problem, const PoolPlan &plan);

    void configure(const CLCompileContext &context, const PoolProblem &problem, const PoolPlan &plan);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    std::optional<PoolProblem> _problem;
    PoolPlan _plan;
};

}  // namespace arm_like
