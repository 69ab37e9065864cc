#pragma once

#include <deque>
#include <string>
#include <utility>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// While it lives, keeps an event for each launch of this thread. Nothing is replayed meanwhile.
class LaunchLog {
public:
    struct Entry {
        std::string kernel;
        cl::Event event;
    };

    LaunchLog() : _outer(std::exchange(current(), this)) {}
    LaunchLog(const LaunchLog &) = delete;
    LaunchLog &operator=(const LaunchLog &) = delete;
    ~LaunchLog() { current() = _outer; }

    static bool is_open() { return current() != nullptr; }
    /// Where the driver is to leave the event of a launch; null if nobody wants it.
    static cl_event *event_for(const std::string &kernel) {
        return is_open() ? &current()->entries.emplace_back(Entry{kernel}).event() : nullptr;
    }

    std::deque<Entry> entries;

private:
    static LaunchLog *&current() {
        thread_local LaunchLog *log = nullptr;
        return log;
    }

    LaunchLog *_outer;
};

}  // namespace arm_like
