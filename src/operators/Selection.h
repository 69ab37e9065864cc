#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/kernels/Traits.h"
#include "src/operators/ClOperator.h"

namespace arm_like {

/// One legal configuration of one implementation. Nothing is compiled until `make` is called.
struct Candidate {
    /// The method, then every choice made, without commas. It identifies the candidate within its problem.
    std::string name;
    double predicted_us;
    std::function<std::unique_ptr<ClOperator>(const CLCompileContext &)> make;
    /// It is legal, but the prediction assumes what the device lacks, such as fast local memory. It ranks after all
    /// others.
    bool is_last_resort = false;
    /// Needed only where there are too many candidates to time them all.
    Traits traits;
};

/// What the implementations of an operator said to one problem on one device.
struct Selection {
    /// Everything that the result or the speed depends on, in one line.
    std::string problem;
    std::vector<Candidate> candidates;
    std::vector<std::string> declined;
    /// Whether a destination may be the very memory of a source.
    bool allows_in_place = false;
    /// Whether candidates may round F32 operands, so that their results differ as much as in F16.
    bool fast_math = false;
    /// Selects for the same problem with other facts. Null where kernels are sized only when they are made.
    std::function<Selection(const DeviceFacts &)> again;

    /// Calls `propose`, which adds candidates or throws an Error that says why it has none.
    void consider(const std::string &implementation, const std::function<void()> &propose);
    /// Puts the best prediction first. Throws the reasons if every implementation declined.
    void rank();
    /// Replaces the candidates with those for other facts, ranked. If there are none, throws and changes nothing.
    void choose_again(const DeviceFacts &facts);
    /// The candidate with this name, or null.
    const Candidate *find(const std::string &name) const;
};

/// What the best candidate is predicted to add to a stream of launches. Infinite if there is none.
double stream_us(Selection selection, const DeviceFacts &facts);

/// The selection of a layer that has one way to run: one kernel, configured with copies of these arguments after the
/// compile context.
template <typename Kernel, typename... Arguments>
Selection only_kernel(const std::string &problem, const std::string &name, const Arguments &...arguments) {
    const auto make = [=](const CLCompileContext &context) {
        auto op = std::make_unique<ClOperator>();
        op->add<Kernel>(ClOperator::Stage::RUN, context, arguments...);
        return op;
    };
    return {.problem = problem, .candidates = {{name, 0, make}}};
}

}  // namespace arm_like
