#pragma once

namespace arm_like {

/// A layer that is configured once and run many times.
class IFunction {
public:
    IFunction() = default;
    IFunction(IFunction &&) = default;
    IFunction &operator=(IFunction &&) = default;
    virtual ~IFunction() = default;

    /// Enqueues the layer and returns without waiting. The first run prepares.
    virtual void run() = 0;
    /// Does the one-time work: waits for programs, allocates workspace and packs the weights.
    virtual void prepare() {}
};

}  // namespace arm_like
