#pragma once

#include <optional>

#include "src/core/CL/CommandBuffer.h"

namespace arm_like {

/// Turns work that launches the same kernels again and again into one command buffer.
///
/// The work's host code runs every time, so it needs no list of what may change. Two equal runs in a row are recorded.
/// From then on each launch is held back if it equals its record, and the buffer is enqueued if they all did. At the
/// first difference the held launches go out one by one, and the record is dropped.
class Replay {
public:
    explicit Replay(const cl::CommandQueue &queue);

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
    /// Enqueues the held launches, and keeps only those of this run.
    void diverge();
    void forget();

    bool _enabled;
    cl::CommandQueue _queue;
    std::vector<CLLaunch> _launches;
    std::optional<CommandBuffer> _buffer;
    size_t _count = 0;      ///< The launches of this run so far
    bool _repeats = false;  ///< Whether each of them equalled its record
};

}  // namespace arm_like
