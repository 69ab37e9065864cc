#include "utils/tool/Npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <regex>

#include "arm_like/core/Error.h"

namespace arm_like::tool {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr size_t max_header_bytes = 10000;  // NumPy's own limit

struct NpyHeader {
    std::vector<size_t> shape;
    size_t item_bytes;
    bool is_integer, swapped, fortran_order;
};

std::string read_bytes(std::istream &file, size_t count) {
    std::string bytes(count, '\0');
    if (!file.read(bytes.data(), std::streamsize(count))) throw Error("the file is cut short or cannot be read");
    return bytes;
}

std::string header_field(const std::string &header, const std::string &key, const std::string &value_pattern) {
    std::smatch match;
    if (!std::regex_search(header, match, std::regex("['\"]" + key + "['\"]\\s{0,9}:\\s{0,9}" + value_pattern)))
        throw Error("the header has no readable '" + key + "'");
    return match[1];
}

NpyHeader read_header(std::istream &file, Integers integers) {
    const std::string start = read_bytes(file, 8);
    if (!start.starts_with(npy_magic)) throw Error("it is not a .npy file");
    const std::string length_bytes = read_bytes(file, start[6] == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = 0; i < length_bytes.size(); ++i) length |= size_t(uint8_t(length_bytes[i])) << 8 * i;
    if (length > max_header_bytes) throw Error(fmt::format("the header is over {} bytes long", max_header_bytes));
    const std::string text = read_bytes(file, length);

    const std::string type = header_field(text, "descr", "['\"]([^'\"]{1,16})['\"]");
    const bool is_integer = integers == Integers::ALLOWED && std::regex_match(type, std::regex("[<>=]i[48]|.u1"));
    if (!is_integer && !std::regex_match(type, std::regex("[<>=]f[248]")))
        throw Error("its data type is '" + type + "', but must be float16, float32 or float64");
    NpyHeader header{.item_bytes = size_t(type[2] - '0'),
                     .is_integer = is_integer,
                     .swapped = type[0] == (std::endian::native == std::endian::little ? '>' : '<'),
                     .fortran_order = header_field(text, "fortran_order", "(True|False)") == "True"};
    const std::string sizes = header_field(text, "shape", "\\(([0-9L, ]{0,400})\\)");
    const std::regex number("[0-9]+");
    for (std::sregex_iterator it(sizes.begin(), sizes.end(), number); it != std::sregex_iterator(); ++it)
        header.shape.push_back(std::strtoull(it->str().c_str(), nullptr, 10));
    return header;
}

template <typename Value>
std::vector<Value> from_fortran_order(const std::vector<Value> &values, const std::vector<size_t> &shape) {
    std::vector<Value> ordered(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        size_t rest = i, index = 0;
        for (const size_t size : shape) {
            index = index * size + rest % size;
            rest /= size;
        }
        ordered[index] = values[i];
    }
    return ordered;
}

template <typename Item, typename Value>
std::vector<Value> read_items(std::istream &file, size_t count, const NpyHeader &header) {
    const std::string bytes = read_bytes(file, count * sizeof(Item));
    std::vector<Value> values(count);
    for (size_t i = 0; i < count; ++i) {
        std::array<char, sizeof(Item)> item{};
        std::copy_n(&bytes[i * sizeof(Item)], sizeof(Item), item.begin());
        if (header.swapped) std::ranges::reverse(item);
        values[i] = static_cast<Value>(std::bit_cast<Item>(item));
    }
    return header.fortran_order ? from_fortran_order(values, header.shape) : values;
}

Array read_array(const std::filesystem::path &path, Integers integers) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(std::strerror(errno));
    const NpyHeader header = read_header(file, integers);
    const size_t present = (std::filesystem::file_size(path) - size_t(file.tellg())) / header.item_bytes;
    size_t count = 1;
    for (const size_t size : header.shape) {
        if (size == 0) throw Error("the array is empty");
        if (size > present / count)
            throw Error(fmt::format("the file is cut short: it has {} values for shape ({})", present,
                                    fmt::join(header.shape, ", ")));
        count *= size;
    }
    const size_t bytes = header.item_bytes;
    if (header.is_integer) {
        const auto read = bytes == 1   ? read_items<uint8_t, int64_t>
                          : bytes == 4 ? read_items<int32_t, int64_t>
                                       : read_items<int64_t, int64_t>;
        return {header.shape, bytes == 1 ? DataType::U8 : DataType::S32, {}, read(file, count, header)};
    }
    const auto read = bytes == 2   ? read_items<half, float>
                      : bytes == 4 ? read_items<float, float>
                                   : read_items<double, float>;
    return {header.shape, bytes == 2 ? DataType::F16 : DataType::F32, read(file, count, header)};
}

template <typename Item, typename Value>
void write_items(std::ostream &file, const std::vector<Value> &values) {
    const std::vector<Item> items(values.begin(), values.end());
    file.write(reinterpret_cast<const char *>(items.data()), std::streamsize(items.size() * sizeof(Item)));
}

void write_array(std::ostream &file, const Array &array) {
    const char *kind = !array.integers.empty() ? "i8" : array.type == DataType::F16 ? "f2" : "f4";
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     std::endian::native == std::endian::little ? '<' : '>', kind,
                                     fmt::join(array.shape, ", "), array.shape.empty() ? "" : ",");
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
    file << npy_magic << char(1) << char(0) << char(header.size() % 256) << char(header.size() / 256) << header;
    (array.type == DataType::F16 ? write_items<half, float> : write_items<float, float>)(file, array.values);
    write_items<int64_t>(file, array.integers);
}

}  // namespace

Array read_npy(const std::filesystem::path &path, Integers integers) {
    try {
        return read_array(path, integers);
    } catch (const std::runtime_error &error) {
        throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
}

void write_npy(const std::filesystem::path &path, const Array &array) {
    namespace fs = std::filesystem;
    // A pipe or a device is written in place: renaming would replace it.
    const bool in_place = fs::exists(path) && !fs::is_regular_file(path);
    const fs::path target = in_place ? path : fs::weakly_canonical(path);
    const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}.part", target.string(), getpid()));
    std::ofstream file(draft, std::ios::binary);
    write_array(file, array);
    file.close();
    if (!file) {
        const std::string cause = std::strerror(errno);
        if (std::error_code ignored; !in_place) fs::remove(draft, ignored);
        throw Error(fmt::format("cannot write {}: {}", path.string(), cause));
    }
    if (!in_place) fs::rename(draft, target);
}

}  // namespace arm_like::tool
