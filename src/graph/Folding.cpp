#include "src/graph/Folding.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "src/core/DataTypes.h"
#include "src/graph/FoldingMemo.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::ceil, std::cos, std::cosh, std::erf,
    std::exp, std::expm1, std::fabs, std::floor, std::fmin, std::fmod, std::log, std::log1p, std::pow, std::rint,
    std::sin, std::sinh, std::sqrt, std::tan, std::tanh;

/// The kernels' own functions, for F32 or F64.
template <typename real>
struct Scalar {
    using integer = int64_t;
    using natural = uint64_t;
    static constexpr real M_LOG2E_F = std::numbers::log2e;
    static real two_to_the(real x) { return std::exp2(x); }
    static real reciprocal(real x) { return 1 / x; }
    static real max_or_nan(real a, real b) { return real_max(a, b); }
    static real rsqrt(real x) { return 1 / sqrt(x); }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define INLINE static
#include "src/kernels/cl/activation_functions.h"
#include "src/kernels/cl/operations.h"
#undef INLINE
#pragma GCC diagnostic pop

    static real activation(const ActivationLayerInfo &info, real x) {
        static constexpr std::array in_enum_order{activation_logistic,
                                                  activation_tanh,
                                                  activation_relu,
                                                  activation_bounded_relu,
                                                  activation_lu_bounded_relu,
                                                  activation_leaky_relu,
                                                  activation_soft_relu,
                                                  activation_elu,
                                                  activation_abs,
                                                  activation_square,
                                                  activation_sqrt,
                                                  activation_linear,
                                                  activation_identity,
                                                  activation_hard_swish,
                                                  activation_swish,
                                                  activation_gelu,
                                                  activation_hard_sigmoid,
                                                  activation_softsign,
                                                  activation_thresholded_relu};
        return in_enum_order.at(size_t(info.activation()))(x, info.a(), info.b());
    }

    static real on_reals(Operation operation, real a, real b) {
#define OF_TWO(enumerator, name) \
    case Operation::enumerator: return real_##name(a, b);
#define OF_ONE(enumerator, name) \
    case Operation::enumerator: return name(a);
        switch (operation) {
            ARM_LIKE_ARITHMETIC(OF_TWO)
            ARM_LIKE_FUNCTIONS(OF_ONE)
            default: throw Error(fmt::format("floats have no {}", name_of(operation)));
        }
#undef OF_ONE
#undef OF_TWO
    }

    static integer on_integers(Operation operation, bool is_signed, integer a, integer b) {
        if (operation == Operation::DIVIDE && b == 0) throw Error("an integer is divided by zero");
#define OF_TWO(enumerator, name) \
    case Operation::enumerator: return integer_##name(is_signed, a, b);
        switch (operation) {
            ARM_LIKE_ARITHMETIC(OF_TWO)
            ARM_LIKE_BIT_OPERATIONS(OF_TWO)
            default: throw Error(fmt::format("integers have no {}", name_of(operation)));
        }
#undef OF_TWO
    }
};

/// Each element of the result from the same element of each operand. `compute` gets the first, the second and the last
/// of those, as Numbers.
template <typename Number, typename Compute>
Array mapped(std::vector<Array> operands, DataType type, const Compute &compute) {
    Shape shape;
    for (const Array &operand : operands) shape = broadcast_shape(shape, operand.shape);
    for (Array &operand : operands)
        operand = view_of(operand, shape, broadcast_strides(operand.shape, operand.strides, shape));

    return make_array(shape, type, [&](std::byte *result) {
        for_each_piece(operands.front(), [&](const Array &leading, int64_t first) {
            std::vector<std::vector<Number>> columns;
            for (const Array &operand : operands) {
                const Array piece = columns.empty() ? leading : piece_of(operand, first, leading.size());
                columns.push_back(piece.cast(data_type_of<Number>(), ConvertPolicy::WRAP).template values<Number>());
            }
            std::vector<Number> values(leading.size());
            for (size_t i = 0; i < values.size(); ++i)
                values[i] = compute(columns.front()[i], columns[columns.size() > 1][i], columns.back()[i]);
            copy_elements(Array::of(leading.shape, std::move(values)).cast(type, ConvertPolicy::WRAP),
                          result + first * data_size_from_type(type), {1});
        });
    });
}

/// F16 is computed in F32 and rounded once, which gives the nearest F16 result.
template <typename Compute>
Array mapped_reals(const std::vector<Array> &operands, DataType type, DataType result, const Compute &compute) {
    return type == DataType::F64 ? mapped<double>(operands, result, compute) : mapped<float>(operands, result, compute);
}

Array combine_now(Operation operation, const std::vector<Array> &operands, DataType type) {
    const DataType result = is_comparison(operation) ? DataType::BOOL : type;
    const bool selects = operation == Operation::SELECT;
    if (is_data_type_float(type))
        return mapped_reals(operands, type, result, [&]<typename Real>(Real a, Real b, Real c) {
            return selects ? (a != 0 ? b : c) : Scalar<Real>::on_reals(operation, a, b);
        });
    const bool is_signed = traits_of(type).kind == TypeTraits::Kind::SIGNED;
    return mapped<int64_t>(operands, result, [&](int64_t a, int64_t b, int64_t c) {
        return selects ? (a != 0 ? b : c) : Scalar<float>::on_integers(operation, is_signed, a, b);
    });
}

std::vector<float> find_magnitudes(const Array &array, int64_t rows) {
    const int64_t length = array.size() / rows;
    std::vector<float> largest(rows);
    for_each_piece(array, [&](const Array &piece, int64_t first) {
        const std::vector<float> values = piece.values<float>();
        for (int64_t i = 0; i < std::ssize(values);) {
            // The bits of magnitudes are in the order of their values, and a loop over integers is vectorised.
            const int64_t row = (first + i) / length,
                          end = std::min<int64_t>((row + 1) * length - first, values.size());
            auto bits = std::bit_cast<int32_t>(largest[row]);
            for (; i < end; ++i) bits = std::max(bits, std::bit_cast<int32_t>(values[i]) & INT32_MAX);
            largest[row] = std::bit_cast<float>(bits);
        }
    });
    return largest;
}

}  // namespace

Array combined(Operation operation, const std::vector<Array> &operands, DataType type) {
    return FoldingMemo::recall({'c', char(operation), char(type)}, operands,
                               [&] { return combine_now(operation, operands, type); });
}

Array activated(const Array &array, const ActivationLayerInfo &info) {
    return mapped_reals({array}, array.type, array.type,
                        [&]<typename Real>(Real x, Real, Real) { return Scalar<Real>::activation(info, x); });
}

Array joined(const std::vector<Array> &parts, size_t axis, const Shape &shape) {
    const DataType type = parts.front().type;
    const Shape strides = packed_strides(shape);
    return make_array(shape, type, [&](std::byte *next) {
        for (const Array &part : parts) {
            copy_elements(part, next, strides);
            next += part.shape[axis] * strides[axis] * data_size_from_type(type);
        }
    });
}

Array stacked(const std::vector<Array> &parts, size_t axis, DataType type) {
    return FoldingMemo::recall({'s', char(axis), char(type)}, parts, [&] {
        const bool turn = parts.front().shape.size() == 2 && !parts.front().is_packed();
        const auto turned = [&](const Array &array) {
            return turn ? view_of(array, {array.shape[1], array.shape[0]}, {array.strides[1], array.strides[0]})
                        : array;
        };
        const size_t along = turn ? 1 - axis : axis;
        std::vector<Array> casts;
        Shape whole = turned(parts.front()).shape;
        whole[along] = 0;
        for (const Array &part : parts) whole[along] += casts.emplace_back(turned(part).cast(type)).shape[along];
        return turned(joined(casts, along, whole));
    });
}

Array among_zeros(const Array &array, const Shape &shape, const Shape &corner) {
    return FoldingMemo::recall(fmt::format("among {} {}", shape, corner), {array}, [&] {
        const Shape strides = packed_strides(shape);
        const size_t bytes = data_size_from_type(array.type);
        return make_array(shape, array.type, [&](std::byte *all) {
            std::fill_n(all, count_of(shape) * bytes, std::byte{});
            const int64_t first = std::inner_product(corner.begin(), corner.end(), strides.begin(), int64_t{0});
            copy_elements(array, all + first * bytes, strides);
        });
    });
}

Array identity_filters(const Shape &weights) {
    return FoldingMemo::recall(fmt::format("identity {}", weights), {}, [&] {
        Shape shape(weights.size(), 1);
        const int64_t filters = shape[0] = weights[0], channels = shape[1] = weights[1];
        std::vector<float> values(filters * channels);
        for (int64_t filter = 0; filter < filters; ++filter) values[filter * channels + filter % channels] = 1;
        return Array::of(shape, std::move(values));
    });
}

Array column_sums(const Array &matrix) {
    return FoldingMemo::recall("column sums", {matrix}, [&] {
        std::vector<uint32_t> sums(matrix.shape[1]);
        size_t column = 0;
        for_each_piece(matrix, [&](const Array &piece, int64_t) {
            for (const int32_t value : piece.values<int32_t>()) {
                sums[column] += value;
                if (++column == sums.size()) column = 0;
            }
        });
        return Array::of({matrix.shape[1]}, sums).cast(DataType::S32, ConvertPolicy::WRAP);
    });
}

std::vector<float> largest_magnitudes(const Array &array, int64_t rows) {
    const auto find = [&] { return Array::of({rows}, find_magnitudes(array, rows)); };
    return FoldingMemo::recall("m" + std::to_string(rows), {array}, find).values<float>();
}

}  // namespace arm_like::graph
