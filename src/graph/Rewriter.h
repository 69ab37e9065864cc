#pragma once

#include <map>

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Passes over a program's nodes in order, and lets a rule change each by looking at those before it.
class Rewriter {
public:
    using Rule = void(Rewriter &, Node &);

    /// The rule may give the node another operation and other inputs. Nodes that nothing needs any more are dropped.
    static void apply(Program &program, Rule &rule);

    const Tensor &operator[](Value value) const { return program[value]; }
    /// A copy, which outlasts the adding of tensors.
    Shape shape(Value value) const { return program[value].shape; }
    /// The node that computes a value, or null. One that the rule itself has added lasts only until it adds another.
    const Node *producer(Value value) const;
    /// The same, if only one operand reads the value.
    const Node *sole_producer(Value value) const;
    /// The producer, if it is just this element-wise operation and has an operand of its own shape that is no constant.
    const Node *map(Value value, Operation operation) const;
    /// The producer, if it is just this activation.
    const Node *activation(Value value, ActivationFunction function) const;
    /// The element of a constant that has one.
    std::optional<float> scalar(Value value) const;
    /// The value without the products and quotients by one number that made it. Those multiply `factor`.
    Value unscaled(Value value, float &factor) const;
    /// Whether some node hands the value on as an output, or as a part of a concatenation.
    bool is_copied_out(Value value) const;
    /// The last concatenation so far that starts with the value, or null.
    const Node *concatenation_from(Value value) const;

    /// Nodes that a rule adds to it come before the one that the rule was given.
    Program &program;

private:
    explicit Rewriter(Program &given);
    void keep(Node &node);

    std::vector<Node *> _kept;
    std::vector<const Node *> _producers;
    std::vector<int> _reads;
    std::vector<bool> _copied_out;
    std::map<int, const Node *> _concatenations;
};

}  // namespace arm_like::graph
