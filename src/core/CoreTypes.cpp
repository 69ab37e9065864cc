#include "arm_like/core/CoreTypes.h"

#include <algorithm>
#include <array>

#include "src/core/DataTypes.h"

namespace arm_like {
namespace {

using Kind = TypeTraits::Kind;

constexpr std::array<TypeTraits, 17> types_in_enum_order{{
    {DataType::UNKNOWN, "UNKNOWN", Kind::NONE, 0, "", "", ""},
    {DataType::U8, "U8", Kind::UNSIGNED, 1, "uchar", "", "u1"},
    {DataType::U32, "U32", Kind::UNSIGNED, 4, "uint", "", "u4"},
    {DataType::S32, "S32", Kind::SIGNED, 4, "int", "s32", "i4"},
    {DataType::F16, "F16", Kind::FLOAT, 2, "float", "f16", "f2"},
    {DataType::F32, "F32", Kind::FLOAT, 4, "float", "f32", "f4"},
    {DataType::S8, "S8", Kind::SIGNED, 1, "char", "", "i1"},
    {DataType::U16, "U16", Kind::UNSIGNED, 2, "ushort", "", "u2"},
    {DataType::S16, "S16", Kind::SIGNED, 2, "short", "", "i2"},
    {DataType::U64, "U64", Kind::UNSIGNED, 8, "ulong", "", "u8"},
    {DataType::S64, "S64", Kind::SIGNED, 8, "long", "", "i8"},
    {DataType::F64, "F64", Kind::FLOAT, 8, "", "", "f8"},
    {DataType::BOOL, "BOOL", Kind::BOOL, 1, "uchar", "", "b1"},
    {DataType::BFLOAT16, "BFLOAT16", Kind::FLOAT, 2, "float", "bf16", ""},
    {DataType::QASYMM8, "QASYMM8", Kind::UNSIGNED, 1, "uchar", "u8", "u1"},
    {DataType::QASYMM8_SIGNED, "QASYMM8_SIGNED", Kind::SIGNED, 1, "char", "s8", "i1"},
    {DataType::QSYMM8_PER_CHANNEL, "QSYMM8_PER_CHANNEL", Kind::SIGNED, 1, "char", "s8", "i1"},
}};

constexpr std::array<std::string_view, 5> layout_names{"UNKNOWN", "NCHW", "NHWC", "NCDHW", "NDHWC"};

}  // namespace

const TypeTraits &traits_of(DataType type) { return types_in_enum_order.at(size_t(type)); }

DataType type_from_numpy(std::string_view name) {
    const auto *found = std::ranges::find(types_in_enum_order, name, &TypeTraits::numpy);
    return found == types_in_enum_order.end() ? DataType::UNKNOWN : found->type;
}

size_t data_size_from_type(DataType type) { return traits_of(type).bytes; }

bool is_data_type_float(DataType type) { return traits_of(type).kind == Kind::FLOAT; }

bool is_data_type_quantized(DataType type) {
    return is_data_type_quantized_asymmetric(type) || type == DataType::QSYMM8_PER_CHANNEL;
}

bool is_data_type_quantized_asymmetric(DataType type) {
    return type == DataType::QASYMM8 || type == DataType::QASYMM8_SIGNED;
}

std::string string_from_data_type(DataType type) { return traits_of(type).name; }

std::string string_from_data_layout(DataLayout layout) { return std::string(layout_names.at(size_t(layout))); }

size_t get_data_layout_dimension_index(DataLayout layout, DataLayoutDimension axis) {
    const std::string_view axes = layout_names.at(size_t(layout));
    const char letter = std::string_view("CHWDN").at(size_t(axis));
    const size_t place = axes.find(letter);
    require(layout != DataLayout::UNKNOWN && place != std::string::npos, "layout {} has no axis {}", axes, letter);
    return axes.size() - 1 - place;
}

}  // namespace arm_like
