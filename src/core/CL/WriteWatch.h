#pragma once

#include <atomic>

#include "arm_like/core/CL/MemoryRange.h"

namespace arm_like {

/// Notices when the library writes to a range of memory, through any tensor and on any thread. This is how a function
/// learns that weights which it has packed are out of date.
class WriteWatch {
public:
    explicit WriteWatch(const MemoryRange &range);
    WriteWatch(const WriteWatch &) = delete;
    WriteWatch &operator=(const WriteWatch &) = delete;
    ~WriteWatch();

    bool was_written() const { return _written; }

    /// Tells every watch on these bytes.
    static void report(const MemoryRange &written);

private:
    MemoryRange _range;
    std::atomic<bool> _written = false;
};

}  // namespace arm_like
