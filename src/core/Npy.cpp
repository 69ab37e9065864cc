// A .npy file is a magic string, a version, the length of a header, the header as a Python dict, and the elements.
#include "arm_like/core/Npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>
#include <utility>

#include "arm_like/core/Half.h"
#include "src/core/Arithmetic.h"
#include "src/core/Files.h"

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

/// Where element i of a Fortran array stands in C order.
size_t c_order_index(size_t i, const std::vector<size_t> &shape) {
    size_t index = 0;
    for (const size_t size : shape) index = index * size + std::exchange(i, i / size) % size;
    return index;
}

template <typename Item, typename Value>
std::vector<Value> read_npy_values(std::istream &file, size_t bytes_left, const NpyHeader &header) {
    const size_t present = bytes_left / sizeof(Item);
    size_t count = 1;
    for (const size_t size : *header.shape) {
        require(size > 0, "the array is empty");
        require(size <= present / count, "the file is cut short: it has {} values for shape ({})", present,
                fmt::join(*header.shape, ", "));
        count *= size;
    }
    auto items = read_items<std::array<char, sizeof(Item)>>(file, count);
    const bool swapped = header.type[0] == (native_order == '<' ? '>' : '<');
    std::vector<Value> values(count);
    for (size_t i = 0; i < count; ++i) {
        if (swapped) std::ranges::reverse(items[i]);
        values[*header.fortran_order ? c_order_index(i, *header.shape) : i] = Value(std::bit_cast<Item>(items[i]));
    }
    return values;
}

NpyArray read_npy_array(const std::filesystem::path &path, NpyIntegers integers) {
    std::error_code error;
    const size_t bytes = std::filesystem::file_size(path, error);
    require(!error, "{}", error == std::errc::not_supported ? "it is not a regular file" : error.message());
    std::ifstream file(path, std::ios::binary);
    require(bool(file), "{}", std::generic_category().message(errno));
    const NpyHeader header = read_npy_header(file);
    const size_t left = bytes - size_t(file.tellg());

    const std::vector<size_t> &shape = *header.shape;
    const std::string kind = header.type.find_first_of("<>=|") == 0 ? header.type.substr(1) : "";
    if (kind == "f2") return {shape, DataType::F16, read_npy_values<half, float>(file, left, header)};
    if (kind == "f4") return {shape, DataType::F32, read_npy_values<float, float>(file, left, header)};
    if (kind == "f8") return {shape, DataType::F32, read_npy_values<double, float>(file, left, header)};
    if (integers == NpyIntegers::ALLOWED) {
        if (kind == "u1") return {shape, DataType::U8, {}, read_npy_values<uint8_t, int64_t>(file, left, header)};
        if (kind == "i4") return {shape, DataType::S32, {}, read_npy_values<int32_t, int64_t>(file, left, header)};
        if (kind == "i8") return {shape, DataType::S32, {}, read_npy_values<int64_t, int64_t>(file, left, header)};
    }
    throw Error(fmt::format("its data type is '{}', but must be {}float16, float32 or float64",
                            header.type.substr(0, 16),
                            integers == NpyIntegers::ALLOWED ? "uint8, int32, int64, " : ""));
}

template <typename Item, typename Value>
std::string npy_bytes(std::string_view kind, const std::vector<size_t> &shape, const std::vector<Value> &values) {
    size_t count = 1;
    for (const size_t size : shape) count = checked_product(count, size);
    require(shape.size() <= max_npy_axes && count == values.size(), "an array of shape ({}) cannot hold {} values",
            fmt::join(shape, ", "), values.size());

    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", native_order,
                                     kind, fmt::join(shape, ", "), shape.empty() ? "" : ",");
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
    std::string bytes =
        std::string(npy_magic) + std::string{1, 0, char(header.size() % 256), char(header.size() / 256)} + header;
    const size_t start = bytes.size();
    bytes.resize(start + count * sizeof(Item));
    for (size_t i = 0; i < count; ++i) {
        const Item item = values[i];
        std::memcpy(&bytes[start + i * sizeof item], &item, sizeof item);
    }
    return bytes;
}

}  // namespace

NpyArray read_npy(const std::filesystem::path &path, NpyIntegers integers) {
    try {
        return read_npy_array(path, integers);
    } catch (const Error &error) {
        throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
}

void write_npy(const std::filesystem::path &path, const NpyArray &array) {
    save_file(path, !array.integers.empty()       ? npy_bytes<int64_t>("i8", array.shape, array.integers)
                    : array.type == DataType::F16 ? npy_bytes<half>("f2", array.shape, array.values)
                                                  : npy_bytes<float>("f4", array.shape, array.values));
}

}  // namespace arm_like
