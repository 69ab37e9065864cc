#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "arm_like/core/HostArray.h"
#include "arm_like/core/TensorInfo.h"
#include "arm_like/function_info/ActivationLayerInfo.h"

namespace arm_like {

// The operations by kind, each as X(enumerator, name). The first two kinds are in cl/operations.h.
// clang-format off
/// Of two floats, or two integers. A comparison gives a BOOL.
#define ARM_LIKE_ARITHMETIC(X) \
    X(ADD, add) X(SUBTRACT, subtract) X(MULTIPLY, multiply) X(DIVIDE, divide) X(MIN, min) X(MAX, max) X(POWER, power) \
    X(MODULO, modulo) X(REMAINDER, remainder) \
    X(EQUAL, equal) X(NOT_EQUAL, not_equal) X(LESS, less) X(LESS_EQUAL, less_equal)
/// Of two integers. On BOOLs, the first three are logic.
#define ARM_LIKE_BIT_OPERATIONS(X) \
    X(AND, bit_and) X(OR, bit_or) X(XOR, bit_xor) X(SHIFT_LEFT, shift_left) X(SHIFT_RIGHT, shift_right)
/// Of one float, by their names in OpenCL C.
#define ARM_LIKE_FUNCTIONS(X) \
    X(RSQRT, rsqrt) X(EXP, exp) X(LOG, log) X(ERF, erf) X(FLOOR, floor) X(CEIL, ceil) X(ROUND, rint) \
    X(SIN, sin) X(COS, cos) X(TAN, tan) X(ASIN, asin) X(ACOS, acos) X(ATAN, atan) \
    X(SINH, sinh) X(COSH, cosh) X(ASINH, asinh) X(ACOSH, acosh) X(ATANH, atanh)

#define ARM_LIKE_ENUMERATOR(enumerator, name) enumerator,
/// SELECT gives its second operand where the first, a BOOL, is true, and else its third. CLAMP keeps a float between
/// two more, and makes a NaN the lower. QUANTIZE and DEQUANTIZE take an element, a scale and an integer zero point.
enum class Operation {
    SOURCE, CONSTANT, TOTAL, CAST, ACTIVATE, SELECT, CLAMP, QUANTIZE, DEQUANTIZE,
    ARM_LIKE_ARITHMETIC(ARM_LIKE_ENUMERATOR)
    ARM_LIKE_BIT_OPERATIONS(ARM_LIKE_ENUMERATOR)
    ARM_LIKE_FUNCTIONS(ARM_LIKE_ENUMERATOR)
};
#undef ARM_LIKE_ENUMERATOR
// clang-format on

inline bool is_comparison(Operation operation) {
    return operation >= Operation::EQUAL && operation <= Operation::LESS_EQUAL;
}

/// As in cl/operations.h, such as "add".
const char *name_of(Operation operation);

/// How one element of a result follows from one element of each source: an immutable tree, whose branches may be
/// shared. F16 values are computed in F32, and are rounded only by a cast or when they are stored.
class Expression {
public:
    /// The first source, unchanged.
    Expression() : Expression(source(0, DataType::UNKNOWN)) {}
    /// The operands must all be floats, or all of one integer type, unless Operation says otherwise.
    Expression(Operation operation, const std::vector<Expression> &operands);

    static Expression source(size_t index, DataType type);
    /// A source with the type of this tensor; if that is quantised, the number that it stands for.
    static Expression real_source(size_t index, const TensorInfo &tensor);
    /// One of the totals of a Reduction, for the expression after it; see Reducer.
    static Expression total(size_t index, DataType type = DataType::F32);
    /// From an array of one element.
    static Expression constant(const HostArray &value);
    static Expression constant(float value) { return constant(HostArray::of({}, std::vector{value})); }
    /// A number that the type holds.
    static Expression constant(double value, DataType type) { return constant(HostArray({}, type, {value})); }
    Expression cast(DataType type, ConvertPolicy policy = ConvertPolicy::SATURATE) const;
    Expression activated(const ActivationLayerInfo &activation) const;
    Expression quantized(const UniformQuantizationInfo &info, DataType type) const;
    /// A result for this tensor: quantised if that is, to within a step where it lies all but halfway between two.
    Expression stored_in(const TensorInfo &tensor) const;
    /// The same with what `rewrite` makes of each step, whose operands it has rewritten already.
    Expression rewritten(const std::function<Expression(const Expression &)> &rewrite) const;
    /// The same with `replacements[i]` in place of source i.
    Expression with_sources(std::span<const Expression> replacements) const;

    /// @name The last step
    /// @{
    Operation operation() const { return _node->operation; }
    DataType type() const { return _node->type; }
    const std::vector<Expression> &operands() const { return _node->operands; }
    const ActivationLayerInfo &activation() const { return _node->activation; }
    ConvertPolicy policy() const { return _node->policy; }
    /// That of a QUANTIZE or a DEQUANTIZE, if its scale and its zero point are constants.
    std::optional<UniformQuantizationInfo> quantization() const;
    /// @}
    /// Whether it is just this operation on the sources, in their order.
    bool is(Operation only) const;
    /// Whether it reads this source.
    bool reads(size_t index) const;
    /// Whether any of its values has 64 bits.
    bool has_long() const;
    /// Every step once, each after its operands.
    std::vector<Expression> steps() const;

    /// The operations in order, such as "multiply_add".
    std::string name() const;
    /// OpenCL C statements that return the result, from the variables `source0`, `source1` and so on, and
    /// `total0` to `total2`.
    std::string code() const;

private:
    struct Node {
        Operation operation;
        DataType type;
        std::vector<Expression> operands;
        size_t source = 0;
        std::optional<HostArray> constant;
        ActivationLayerInfo activation;
        ConvertPolicy policy = ConvertPolicy::SATURATE;
    };

    explicit Expression(Node node) : _node(std::make_shared<const Node>(std::move(node))) {}
    /// The formula of the last step, given the variables that hold its operands.
    std::string formula(const std::vector<std::string> &variables) const;

    std::shared_ptr<const Node> _node;
};

inline Expression operator+(const Expression &a, const Expression &b) { return {Operation::ADD, {a, b}}; }
inline Expression operator-(const Expression &a, const Expression &b) { return {Operation::SUBTRACT, {a, b}}; }
inline Expression operator*(const Expression &a, const Expression &b) { return {Operation::MULTIPLY, {a, b}}; }
inline Expression operator/(const Expression &a, const Expression &b) { return {Operation::DIVIDE, {a, b}}; }

}  // namespace arm_like
