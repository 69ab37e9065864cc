#pragma once

#include "src/core/CL/RunTimeSizes.h"
#include "src/core/ThreadPool.h"
#include "src/graph/FoldingMemo.h"
#include "src/graph/Lowering.h"

namespace arm_like::graph {

/// What one layer keeps from size to size: its programs, its constants and its packed weights.
class RangedLayer {
public:
    /// Why a network is being built.
    enum class Purpose {
        LEARN,   ///< To see which numbers change with the size. It never runs
        ANCHOR,  ///< To build the programs that are best for this size
        COVER,   ///< To build programs only where none at hand can serve it
        RUN      ///< The same, but also those that serve no other size
    };

    /// A step for one size.
    struct Lowered {
        std::shared_ptr<Step> step;
        RunTimeSizes::Outcome outcome;
        RangedLayer *layer;
        bool is_prepared = false;
    };

    Lowered lower(Purpose purpose, const std::function<std::unique_ptr<Step>()> &configure);
    void start_builds(const CLCompileContext &context) { _sizes.start_builds(context); }
    /// Prepares a step once, with what the device holds already for another size.
    void prepare(Lowered &lowered);

private:
    /// A prepared step, and the elements that its constants had.
    struct Donor {
        std::shared_ptr<const Step> step;
        std::vector<Array> constants;
    };

    static bool take_from(const Donor &donor, Step &step);

    RunTimeSizes _sizes;
    /// The first step of each set of programs, and the last few others that none of those could serve.
    std::deque<Donor> _donors, _latest;
};

/// The layers of a Runner's networks. Nothing relies on a name's meaning the same layer at each size, but speed.
struct RangedLayers {
    /// A step for each node. Starts the builds that they need.
    std::vector<RangedLayer::Lowered> lower(const std::vector<Node> &nodes,
                                            const std::function<std::unique_ptr<Step>(const Node &)> &configure);

    RangedLayer::Purpose purpose = RangedLayer::Purpose::RUN;
    /// By name and kind of node, and then in order.
    std::map<std::pair<std::string, size_t>, std::deque<RangedLayer>> layers;
    FoldingMemo memo;
    ThreadPool pool;
};

}  // namespace arm_like::graph
