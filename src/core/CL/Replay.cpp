#include "src/core/CL/Replay.h"

#include <cstdlib>

#include "arm_like/core/Error.h"
#include "src/core/CL/LaunchLog.h"

namespace arm_like {
namespace {

/// Fewer launches gain too little, and more would take too much memory to remember.
constexpr size_t fewest_replayed = 3, most_replayed = 4096;
/// More would take too long to build.
constexpr size_t most_linked = 512;

thread_local Replay *active_replay = nullptr;

std::optional<bool> users_choice() {
    const char *wanted = std::getenv("ARM_LIKE_REPLAY");
    return wanted && *wanted ? std::optional(std::string_view(wanted) != "0") : std::nullopt;
}

bool should_replay(const cl::Device &device) {
    if (!CommandBuffer::is_supported(device)) return false;
    if (const std::optional<bool> wanted = users_choice()) return *wanted;
    // Intel's CPU runtime (2026.22) leaks about 2 KB for each launch that it replays.
    return !(device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) ||
           !cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VENDOR>().starts_with("Intel");
}

}  // namespace

Replay::Replay(const cl::CommandQueue &queue) : _enabled(should_replay(queue.getInfo<CL_QUEUE_DEVICE>())) {}

bool Replay::may_link(const DeviceFacts &facts) { return facts.has_megakernels() && users_choice().value_or(true); }

void Replay::allow_linking(const CLCompileContext &context) {
    if (_enabled || context.observer() || !may_link(context.facts())) return;
    _linker = context;
    _enabled = true;
}

bool Replay::begin(const cl::CommandQueue &queue) {
    if (active_replay || LaunchLog::is_open()) return false;
    if (queue != _queue) {
        forget();
        _linked.reset();  // Its counters serve one launch at a time.
        _queue = queue;
    }
    active_replay = this;
    _count = 0;
    _repeats = true;
    return true;
}

void Replay::launch(const CLLaunch &launch, const cl::CommandQueue &queue) {
    if (active_replay && active_replay->_count == most_replayed) interrupt();
    if (Replay *replay = active_replay) {
        if (replay->_count == replay->_launches.size() || replay->_launches[replay->_count] != launch) {
            replay->diverge();
            replay->_launches.push_back(launch);
        }
        ++replay->_count;
        if (replay->_buffer || replay->_linked) return;
    }
    launch.enqueue(queue);
}

void Replay::interrupt() {
    if (Replay *replay = active_replay) {
        replay->diverge();
        if (replay->_linked)
            for (const CLLaunch &held : replay->_launches) held.enqueue(replay->_queue);
        replay->forget();
    }
}

void Replay::end() {
    if (active_replay != this) return;
    active_replay = nullptr;
    if (_linker.is_initialised()) return end_linked();
    if (!_repeats || _count < _launches.size()) return diverge();
    if (_buffer) {
        if (!_buffer->enqueue()) return diverge();
        check_cl(_queue.flush(), "flushing the queue");
    } else if (_count >= fewest_replayed) {
        _enabled = bool(Status::of([&] { _buffer.emplace(_queue, _launches); }));
    }
}

void Replay::end_linked() {
    if (_count < _launches.size()) diverge();
    if (_linked && _repeats && _unserved == 0) return _linked->enqueue(_queue);
    if (_linked && _linked->serves(_launches)) {
        _unserved = 0;
        _linked->bind(_launches);
        return _linked->enqueue(_queue);
    }
    if (_linked)
        for (const CLLaunch &held : _launches) held.enqueue(_queue);

    std::string pattern = LinkedRun::pattern_of(_launches);
    _unserved = pattern == _pattern ? _unserved + 1 : 1;
    _pattern = std::move(pattern);
    if (_unserved < _patience || _count < fewest_replayed || _count > most_linked) return;
    // Work whose pattern keeps changing must not keep building.
    _patience *= 32;
    if (Status::of([&] { _linked.emplace(_linker, _launches); })) _unserved = 0;
}

void Replay::diverge() {
    _repeats = false;
    _launches.resize(_count);
    if (!_buffer) return;
    _buffer.reset();
    for (const CLLaunch &held : _launches) held.enqueue(_queue);
}

void Replay::forget() {
    if (active_replay == this) active_replay = nullptr;
    _buffer.reset();
    _launches.clear();
}

}  // namespace arm_like
