// A .npy file is a magic string, a version, the length of a header, the header as a Python dict, and the elements.
#include "arm_like/core/Npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <fstream>
#include <optional>
#include <utility>

#include "src/core/DataTypes.h"
#include "src/core/Files.h"
#include "src/core/HostArrays.h"

namespace arm_like {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr size_t max_npy_header = 10000, max_npy_axes = 64;  // NumPy's own limits
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// Takes the tokens of a Python literal from the front of a text.
class Literal {
public:
    explicit Literal(std::string_view text) : _rest(text) {}

    bool accept(std::string_view token) {
        skip_blanks();
        const bool found = _rest.starts_with(token);
        if (found) _rest.remove_prefix(token.size());
        return found;
    }

    void expect(std::string_view token) { check(accept(token)); }

    std::string text() {
        const bool doubled = accept("\"");
        if (!doubled) expect("'");
        const std::string_view quote = doubled ? "\"" : "'", found = _rest.substr(0, _rest.find(quote));
        _rest.remove_prefix(found.size());
        expect(quote);
        return std::string(found);
    }

    bool boolean() {
        if (accept("True")) return true;
        expect("False");
        return false;
    }

    size_t number() {
        size_t value = 0;
        skip_blanks();
        const auto [end, error] = std::from_chars(_rest.data(), _rest.data() + _rest.size(), value);
        require(error != std::errc::result_out_of_range, "a size in its shape is beyond 2^64");
        check(error == std::errc());
        _rest.remove_prefix(end - _rest.data());
        accept("L");  // Python 2
        return value;
    }

    /// Calls `item` for each item between these brackets.
    template <typename Item>
    void list(std::string_view open, std::string_view close, const Item &item) {
        for (expect(open); !accept(close);) {
            item();
            if (!accept(",")) return expect(close);
        }
    }

private:
    void skip_blanks() { _rest.remove_prefix(std::min(_rest.find_first_not_of(" \t\r\n"), _rest.size())); }
    void check(bool holds) const { require(holds, "its header is damaged at \"{}\"", _rest.substr(0, 16)); }

    std::string_view _rest;
};

struct NpyHeader {
    std::string type;  ///< The byte order, the kind and the size, as in "<f4"
    std::optional<bool> fortran_order;
    std::optional<std::vector<size_t>> shape;
};

template <typename Item>
std::vector<Item> read_items(std::istream &file, size_t count) {
    std::vector<Item> items(count);
    require(bool(file.read(reinterpret_cast<char *>(items.data()), std::streamsize(count * sizeof(Item)))),
            "the file is cut short");
    return items;
}

NpyHeader read_npy_header(std::istream &file) {
    const std::vector<char> start = read_items<char>(file, 8);
    require(start[0] != 'P' || start[1] != 'K', "it is an archive, such as .npz; save one array with numpy.save");
    require(std::string_view(start.data(), 6) == npy_magic, "it is not a .npy file");
    require(start[6] >= 1 && start[6] <= 3, "it has version {}, but must have 1, 2 or 3", uint8_t(start[6]));
    size_t length = 0;
    for (int shift = 0; const size_t byte : read_items<uint8_t>(file, start[6] == 1 ? 2 : 4))
        length |= byte << std::exchange(shift, shift + 8);
    require(length <= max_npy_header, "its header is over {} bytes long", max_npy_header);

    const std::vector<char> text = read_items<char>(file, length);
    Literal literal({text.data(), text.size()});
    NpyHeader header;
    literal.list("{", "}", [&] {
        const std::string key = literal.text();
        literal.expect(":");
        if (key == "descr") {
            require(!literal.accept("["), "it holds records, not numbers");
            header.type = literal.text();
        } else if (key == "fortran_order") {
            header.fortran_order = literal.boolean();
        } else {
            require(key == "shape", "its header has the unknown key '{}'", key.substr(0, 16));
            header.shape.emplace();
            literal.list("(", ")", [&] { header.shape->push_back(literal.number()); });
        }
    });
    require(header.fortran_order && header.shape, "its header lacks 'fortran_order' or 'shape'");
    require(header.shape->size() <= max_npy_axes, "it has over {} axes", max_npy_axes);
    return header;
}

/// The shape is held against the file's size before anything is allocated.
HostArray read_npy_elements(std::istream &file, size_t bytes_left, const NpyHeader &header) {
    const DataType type =
        header.type.find_first_of("<>=|") == 0 ? type_from_numpy(header.type.substr(1)) : DataType::UNKNOWN;
    require(type != DataType::UNKNOWN,
            "its data type is '{}', but must be bool, an integer, float16, float32 or float64",
            header.type.substr(0, 16));
    const size_t element = data_size_from_type(type), present = bytes_left / element;
    double count = 1;
    for (const size_t size : *header.shape) count *= double(size);
    require(count <= double(present), "the file is cut short: it has {} values for shape ({})", present,
            fmt::join(*header.shape, ", "));

    HostArray::Sizes shape(header.shape->begin(), header.shape->end());
    if (*header.fortran_order) std::ranges::reverse(shape);
    HostArray array = make_array(shape, type, [&](std::byte *to) {
        const size_t bytes = count_of(shape) * element;
        require(bool(file.read(reinterpret_cast<char *>(to), std::streamsize(bytes))), "the file is cut short");
        if (header.type[0] == (native_order == '<' ? '>' : '<'))
            for (size_t at = 0; at < bytes; at += element) std::reverse(to + at, to + at + element);
    });
    if (*header.fortran_order)
        for (HostArray::Sizes *list : {&array.shape, &array.strides}) std::ranges::reverse(*list);
    return array;
}

/// Gives an Error from `read` the name of the file.
template <typename Read>
auto reading(const std::filesystem::path &path, const Read &read) try {
    return read();
} catch (const Error &error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
}

}  // namespace

HostArray read_npy_array(const std::filesystem::path &path) {
    return reading(path, [&] {
        std::error_code error;
        const size_t bytes = std::filesystem::file_size(path, error);
        require(!error, "{}", error == std::errc::not_supported ? "it is not a regular file" : error.message());
        std::ifstream file(path, std::ios::binary);
        require(bool(file), "{}", std::generic_category().message(errno));
        const NpyHeader header = read_npy_header(file);
        return read_npy_elements(file, bytes - size_t(file.tellg()), header);
    });
}

void write_npy_array(const std::filesystem::path &path, const HostArray &given) {
    const HostArray array = given.type == DataType::BFLOAT16 ? given.cast(DataType::F32) : given;
    require(array.shape.size() <= max_npy_axes, "an array of shape {} has over {} axes", array.shape, max_npy_axes);
    std::string header =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", native_order,
                    traits_of(array.type).numpy, fmt::join(array.shape, ", "), array.shape.empty() ? "" : ",");
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
    std::string bytes =
        std::string(npy_magic) + std::string{1, 0, char(header.size() % 256), char(header.size() / 256)} + header;
    const size_t start = bytes.size();
    bytes.resize(start + array.size() * data_size_from_type(array.type));
    copy_elements(array, reinterpret_cast<std::byte *>(bytes.data() + start), packed_strides(array.shape));
    save_file(path, bytes);
}

NpyArray read_npy(const std::filesystem::path &path, NpyIntegers integers) {
    const HostArray array = read_npy_array(path);
    return reading(path, [&]() -> NpyArray {
        const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
        require(array.size() > 0, "the array is empty");
        if (is_data_type_float(array.type))
            return {shape, array.type == DataType::F16 ? DataType::F16 : DataType::F32,
                    array.converted(DataType::F32, HostArray::Rounding::ALLOWED).values<float>()};
        require(integers == NpyIntegers::ALLOWED, "its data type is '{}{}', but must be float16, float32 or float64",
                native_order, traits_of(array.type).numpy);
        return {shape,
                array.type == DataType::U8 ? DataType::U8 : DataType::S32,
                {},
                array.converted(DataType::S64).values<int64_t>()};
    });
}

void write_npy(const std::filesystem::path &path, const NpyArray &array) {
    const HostArray::Sizes shape(array.shape.begin(), array.shape.end());
    write_npy_array(
        path,
        !array.integers.empty()
            ? HostArray::of(shape, array.integers)
            : HostArray::of(shape, array.values).cast(array.type == DataType::F16 ? DataType::F16 : DataType::F32));
}

}  // namespace arm_like
