#pragma once

#include <span>

#include "arm_like/core/CL/CLCompileContext.h"

namespace arm_like {

/// A run's launches, with as many as can be joined into megakernels (Megakernel.h).
class LinkedRun {
public:
    /// What megakernels fix of a run: all about the launches that may be linked, but which buffers they use. A
    /// LinkedRun serves all runs that agree in this.
    static std::string pattern_of(std::span<const CLLaunch> launches);

    /// Builds the megakernels, in parallel. The launches of one that fails to build, or spills, stay apart.
    LinkedRun(const CLCompileContext &context, std::span<const CLLaunch> launches);

    bool serves(std::span<const CLLaunch> launches) const { return pattern_of(launches) == _pattern; }
    /// Takes the buffers of a run that it serves.
    void bind(std::span<const CLLaunch> launches);
    void enqueue(const cl::CommandQueue &queue) const;

private:
    /// One launch, in place of `count` of the run's from `first` on.
    struct Piece {
        size_t first, count;
        CLLaunch launch;
        cl::Buffer counters;
    };

    std::string _pattern;
    std::vector<Piece> _pieces;
    /// The pattern has their addresses.
    std::vector<std::shared_ptr<CLLaunch::Kernel>> _kernels;
};

}  // namespace arm_like
