#pragma once

#include <optional>

#include "src/core/CL/CommandBuffer.h"
#include "src/core/CL/LinkedRun.h"

namespace arm_like {

/// Turns work that launches the same kernels again and again into one command buffer.
///
/// The work's host code runs every time, so it needs no list of what may change. Two equal runs in a row are recorded.
/// From then on each launch is held back if it equals its record, and the buffer is enqueued if they all did. At the
/// first difference the held launches go out one by one, and the record is dropped.
///
/// NVIDIA has no command buffers, and a LinkedRun takes the place of one. It is slow to build, so it outlives a
/// difference, and all launches are held back once it exists.
class Replay {
public:
    explicit Replay(const cl::CommandQueue &queue);

    /// False for a device without megakernels, or if ARM_LIKE_REPLAY is 0.
    static bool may_link(const DeviceFacts &facts);
    /// Allows megakernels, whose programs this context then builds.
    void allow_linking(const CLCompileContext &context);

    /// False for a driver without sound command buffers, or if ARM_LIKE_REPLAY is 0. Then work just runs.
    bool is_enabled() const { return _enabled; }

    /// Calls `work`, whose launches must all go to `queue`. Within another replay, it becomes part of that one.
    template <typename Work>
    void run(const cl::CommandQueue &queue, const Work &work) {
        if (!_enabled || !begin(queue)) return work();
        try {
            work();
            end();
        } catch (...) {
            forget();
            throw;
        }
    }

    /// Enqueues a launch, unless this thread's replay holds it back.
    static void launch(const CLLaunch &launch, const cl::CommandQueue &queue);
    /// Ends this thread's replay, if there is one. Work must call it before it uses the queue for anything but
    /// launches.
    static void interrupt();

private:
    bool begin(const cl::CommandQueue &queue);
    void end();
    void end_linked();
    /// Enqueues the held launches, and keeps only those of this run.
    void diverge();
    void forget();

    bool _enabled;
    cl::CommandQueue _queue;
    std::vector<CLLaunch> _launches;
    std::optional<CommandBuffer> _buffer;
    CLCompileContext _linker;
    std::optional<LinkedRun> _linked;
    /// The pattern of the latest runs that the megakernels did not serve, how many those were, and how many it takes to
    /// build.
    std::string _pattern;
    size_t _unserved = 0, _patience = 2;
    size_t _count = 0;      ///< The launches of this run so far
    bool _repeats = false;  ///< Whether each of them equalled its record
};

}  // namespace arm_like
