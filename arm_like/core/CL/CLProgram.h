#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "arm_like/core/CL/CLLaunch.h"

namespace arm_like {

/// A program that may still be building. Its compile context keeps it for as long as a copy of this lives.
class CLProgram {
public:
    /// Whether there is a program.
    bool valid() const { return _build != nullptr; }
    /// Waits for the build. A failure is thrown, with the compiler's log. Null if its context is for a dry run.
    const cl::Program &get() const { return _build->result.get(); }
    /// The device that it is built for.
    const cl::Device &device() const { return _build->device; }
    /// Whether its kernels take 64-bit integers.
    bool int64() const { return _build->int64; }
    /// The embedded file that it comes from, such as "conv/tiled.cl".
    const std::string &file() const { return _build->file; }
    /// All the text that the driver is given: the constants, then the file with its headers.
    std::string source() const { return _build->source(); }
    /// The bytes of the sizes that its kernels read at run time. A program for fixed shapes has none.
    const std::string &sizes() const { return _sizes; }
    /// A hash of its constants and its sizes(). It is the same in every process, so it may be stored.
    uint64_t hash() const;
    /// Whether the two share one compiled program, and so differ at most in their sizes().
    bool has_code_of(const CLProgram &other) const { return _build == other._build; }

private:
    friend class CLCompileContext;
    friend class CLEntryPoint;
    friend class RunTimeSizes;
    using Kernels = std::map<std::string, std::shared_ptr<CLLaunch::Kernel>>;

    struct Build {
        cl::Device device;
        bool int64;
        std::string file;
        uint64_t options_hash;
        std::function<std::string()> source;
        std::shared_future<cl::Program> result;
        mutable std::atomic<bool> is_started = false;
    };

    std::shared_ptr<const Build> _build;
    std::string _sizes;
    std::shared_ptr<Kernels> _kernels;  ///< Those that all sizes of one layer share; else null
};

}  // namespace arm_like
