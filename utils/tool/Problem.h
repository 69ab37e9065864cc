#pragma once

#include <memory>

#include "utils/tool/Settings.h"

namespace arm_like::tool {

/// How far an output is from the reference, as a share of the largest reference value.
struct Accuracy {
    double error, tolerance;

    bool passed() const { return error <= tolerance; }
};

/// A configured function on random data.
class Workload {
public:
    virtual ~Workload() = default;

    virtual CLFunction &function() = 0;
    /// Poisons the output, runs once, and compares with the CPU reference.
    virtual Accuracy check() = 0;
    /// The least that the problem needs: arithmetic operations, and bytes read and written.
    virtual double flops() const = 0;
    virtual double bytes() const = 0;
};

/// One operator's side of the tool: its flags, and what to do with them.
class Problem {
public:
    virtual ~Problem() = default;

    /// The flags that every command takes.
    virtual void add_options(CLI::App &app) = 0;
    /// The flags that give the shapes, for `check` and `bench`.
    virtual void add_shapes(CLI::App &app) = 0;
    /// The flags that name the files, for `run`, if the operator has that command.
    virtual void add_files(CLI::App &) {}

    virtual std::unique_ptr<Workload> random_workload(const Settings &settings) const = 0;
    virtual void run_on_files(const Settings &) const { throw Error("this operator runs only on random data"); }
};

/// Every operator as a sub-command, of which one is chosen.
class ProblemMenu {
public:
    enum class Data { RANDOM, FILES };

    ProblemMenu(CLI::App &command, Data data);
    /// The operator on the command line, or null.
    std::shared_ptr<const Problem> chosen() const;

private:
    std::vector<std::pair<CLI::App *, std::shared_ptr<Problem>>> _entries;
};

}  // namespace arm_like::tool
