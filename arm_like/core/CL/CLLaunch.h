#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// One launch of a kernel as plain data, so that it can be compared with the last one or held back.
struct CLLaunch {
    /// What the driver keeps of a kernel between launches.
    struct Settings {
        /// The bytes of an argument, and whether they are the handle of a buffer or an image.
        struct Parameter {
            uint32_t size;
            bool is_memory;

            bool operator==(const Parameter &) const = default;
        };

        std::vector<Parameter> parameters;
        std::string values;  ///< The bytes of the arguments, one after another
        /// The newest ITensor::memory_stamp() behind the arguments. While it stays, equal handles are the same buffer.
        uint64_t memory_stamp = 0;
        cl_int wbsm = 0;  ///< The work-group batch size modifier

        bool operator==(const Settings &) const = default;
    };

    /// A function of a built program, with the settings that the driver has for it.
    struct Kernel {
        Kernel(const cl::Program &program, std::string function_name);

        cl::Kernel handle;
        std::string name;
        size_t parameters = 0, max_work_group = 0;
        Settings present;
    };

    std::shared_ptr<Kernel> kernel;
    Settings settings;
    std::array<size_t, 3> global{}, local{};
    /// Whether the driver may leave the launch waiting until its queue is flushed.
    bool needs_flush = false;
    /// Whether it may become a part of a megakernel.
    enum class Linking {
        NEVER,       ///< Its work-groups wait for each other
        IF_IT_FITS,  ///< If a megakernel has room for all its work-groups at once
        INTENDED     ///< Its kernel was chosen for that; see DeviceFacts::is_linked
    } linking = Linking::IF_IT_FITS;

    bool operator==(const CLLaunch &) const = default;
    /// Gives the driver those of the settings that it does not have yet.
    void apply_settings() const;
    /// Applies them and launches. Of the launches that need it, every `flush_interval`th flushes the queue.
    void enqueue(const cl::CommandQueue &queue) const;

    static constexpr int flush_interval = 16;
};

}  // namespace arm_like
