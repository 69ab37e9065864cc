#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "arm_like/graph/Array.h"

namespace arm_like::graph {

/// What the host has worked out from a model's weights, so that a build for another size need not read them again.
class FoldingMemo {
public:
    /// One build on this thread. What it does not ask for is forgotten at its end.
    class Scope {
    public:
        explicit Scope(FoldingMemo &memo);
        Scope(const Scope &) = delete;
        Scope &operator=(const Scope &) = delete;
        ~Scope();

    private:
        FoldingMemo *_outer;
    };

    /// Whether this thread is within a Scope.
    static bool is_in_use();
    /// What `compute` gives, which must follow from the recipe and the operands alone. Outside a Scope, just calls it.
    static Array recall(std::string recipe, const std::vector<Array> &operands, const std::function<Array()> &compute);

private:
    struct Entry {
        std::vector<Array> operands;  ///< Held, so that no others take their addresses
        Array result;
        bool is_wanted;
    };

    std::unordered_map<std::string, Entry> _entries;
};

}  // namespace arm_like::graph
