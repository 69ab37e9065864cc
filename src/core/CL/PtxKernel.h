#pragma once

#include <functional>
#include <string>
#include <vector>

namespace arm_like {

/// A kernel as NVIDIA's compiler wrote it in PTX, taken apart so that it can run within another.
class PtxKernel {
public:
    /// What stands in for the things that a kernel of its own gets from the device. The texts are operands.
    struct Surroundings {
        std::string local_id, group_id;
        size_t group_size, groups;
        std::string local_memory;   ///< The 32-bit address of local_bytes() bytes, a multiple of 1,024
        std::string first_barrier;  ///< The number of the first of barriers()
        std::string end;            ///< The label to go to in place of returning
        std::string await_inputs;   ///< The code for cl/ptx/megakernel.h's function of that name
        size_t early_bytes = 0;     ///< What its other function returns
        /// The code that sets a 64-bit register to some bytes of an argument from an offset on.
        std::function<std::string(const std::string &target, size_t argument, size_t offset, size_t bytes)> read;
    };

    /// Throws an Error that says why, if the kernel needs a launch of its own.
    PtxKernel(std::string_view program, const std::string &name);

    /// That of the PTX language.
    const std::string &version() const { return _version; }
    size_t local_bytes() const { return _local_bytes; }
    /// What it says that a work-item needs, or zero.
    size_t registers() const { return _registers; }
    /// How many barriers it may use.
    size_t barriers() const { return _barriers; }
    /// Whether its work-items wait for each other or exchange registers.
    bool needs_whole_warps() const { return _barriers > 0 || _shuffles; }
    /// What it passes to await_inputs; zero if it does not call that.
    uint32_t early_arguments() const { return _early_arguments; }

    /// Its body, as a block.
    std::string within(const Surroundings &surroundings) const;

private:
    struct Variable {
        std::string name;
        size_t offset;
    };

    void add(std::string line);
    std::string rewritten(std::string line, const Surroundings &surroundings) const;

    std::string _version;
    std::vector<std::string> _lines;
    std::vector<Variable> _variables;  ///< Those in local memory
    size_t _local_bytes = 0, _barriers = 0, _registers = 0;
    uint32_t _early_arguments = 0;
    bool _shuffles = false;
};

}  // namespace arm_like
