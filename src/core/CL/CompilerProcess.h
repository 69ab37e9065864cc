#pragma once

#include <memory>
#include <optional>
#include <string>

#include "arm_like/core/CL/OpenCL.h"
#include "src/core/Descriptor.h"

namespace arm_like {

/// A child process that compiles for one device. It runs src/compiler/main.cpp, whose executable is embedded in the
/// library so that applications have no file to ship. It ends when it is idle, or when this process does.
class CompilerProcess {
public:
    /// Null if none can be started, or if the user's applications together have `limit` of them already.
    static std::unique_ptr<CompilerProcess> start(const cl::Device &device, size_t limit);
    /// Takes over a started process.
    CompilerProcess(Descriptor socket, int id) : _socket(std::move(socket)), _id(id) {}
    CompilerProcess(const CompilerProcess &) = delete;
    CompilerProcess &operator=(const CompilerProcess &) = delete;
    ~CompilerProcess();

    /// Call this once, first. False if the process could not get a context.
    bool wait_until_ready() const;
    /// The binary, which is empty if the build failed. No answer if the process has ended.
    std::optional<std::string> compile(const std::string &source) const;
    bool has_ended() const;

private:
    Descriptor _socket;
    int _id;
};

}  // namespace arm_like
