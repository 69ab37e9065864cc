#pragma once

#include <memory>
#include <span>

#include "arm_like/core/HostArray.h"
#include "arm_like/function_info/ActivationLayerInfo.h"

namespace arm_like {

/// Those from ADD on are the functions of cl/operations.h.
enum class Operation { SOURCE, CONSTANT, CAST, ACTIVATE, ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, POWER, RSQRT };

/// As in cl/operations.h, such as "add".
const char *name_of(Operation operation);

/// How one element of a result follows from one element of each source: an immutable tree, whose branches may be
/// shared. F16 values are computed in F32, and are rounded only by a cast or when they are stored.
class Expression {
public:
    /// The first source, unchanged.
    Expression() : Expression(source(0, DataType::UNKNOWN)) {}
    /// The operands must all be floats, or all of one integer type.
    Expression(Operation operation, const std::vector<Expression> &operands);

    static Expression source(size_t index, DataType type);
    /// From an array of one element.
    static Expression constant(const HostArray &value);
    static Expression constant(float value) { return constant(HostArray::of({}, std::vector{value})); }
    Expression cast(DataType type, ConvertPolicy policy = ConvertPolicy::SATURATE) const;
    Expression activated(const ActivationLayerInfo &activation) const;
    /// The same with `replacements[i]` in place of source i.
    Expression with_sources(std::span<const Expression> replacements) const;

    /// @name The last step
    /// @{
    Operation operation() const { return _term->operation; }
    DataType type() const { return _term->type; }
    const std::vector<Expression> &operands() const { return _term->operands; }
    const ActivationLayerInfo &activation() const { return _term->activation; }
    ConvertPolicy policy() const { return _term->policy; }
    /// @}
    /// Whether it is just this operation on the sources, in their order.
    bool is(Operation only) const;
    /// Every step once, each after its operands.
    std::vector<Expression> steps() const;

    /// The operations in order, such as "multiply_add".
    std::string name() const;
    /// OpenCL C statements that return the result, from the variables `source0`, `source1` and so on.
    std::string code() const;

private:
    struct Term {
        Operation operation;
        DataType type;
        std::vector<Expression> operands;
        size_t source = 0;
        HostArray constant;
        ActivationLayerInfo activation;
        ConvertPolicy policy = ConvertPolicy::SATURATE;
    };

    explicit Expression(Term term) : _term(std::make_shared<const Term>(std::move(term))) {}
    /// The formula of the last step, given the variables that hold its operands.
    std::string formula(const std::vector<std::string> &variables) const;

    std::shared_ptr<const Term> _term;
};

inline Expression operator+(const Expression &a, const Expression &b) { return {Operation::ADD, {a, b}}; }
inline Expression operator-(const Expression &a, const Expression &b) { return {Operation::SUBTRACT, {a, b}}; }
inline Expression operator*(const Expression &a, const Expression &b) { return {Operation::MULTIPLY, {a, b}}; }

}  // namespace arm_like
