#include "src/graph/onnx/Tensors.h"

#include <bit>
#include <charconv>

#include "arm_like/graph/OnnxModel.h"
#include "src/core/DataTypes.h"
#include "src/core/Require.h"
#include "src/graph/FoldingMemo.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

/// Tied weights may share their bytes, but a small model must not fill the memory with copies.
constexpr uint64_t max_external_reads = 16;

/// Both paths are canonical.
bool is_within(const std::filesystem::path &path, const std::filesystem::path &folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace

DataType type_from_onnx(int64_t element) {
    using enum DataType;
    constexpr std::array by_number{UNKNOWN, F32, U8,  S8,  U16, S16,     S32,     S64,     UNKNOWN,
                                   BOOL,    F16, F64, U32, U64, UNKNOWN, UNKNOWN, BFLOAT16};
    require(size_t(element) < by_number.size() && by_number[element] != UNKNOWN,
            "ONNX's element type {} is not supported", element);
    return by_number[element];
}

SharedBytes map_onnx_file(const std::filesystem::path &path) {
    constexpr uint64_t max_message_bytes = INT32_MAX;
    std::error_code no_size;
    const uint64_t size = file_size(path, no_size);
    require(no_size || size <= max_message_bytes, "{} is over ONNX's limit of 2 GiB: save its weights as external data",
            path.string());
    return map_file(path, max_message_bytes);
}

Array TensorReader::read(const proto::Tensor &tensor) try { return read_elements(tensor); } catch (const Error &error) {
    throw Error(fmt::format("tensor \"{}\": {}", tensor.name, error.what()));
}

Array TensorReader::read_elements(const proto::Tensor &tensor) {
    const DataType type = type_from_onnx(tensor.element);
    require_reasonable(tensor.dims);
    const uint64_t count = count_of(tensor.dims), bytes = count * data_size_from_type(type);
    if (!tensor.external.empty()) return read_external(tensor, type, bytes);

    const proto::Text raw = tensor.fixed_width.size() == 1 ? tensor.fixed_width[0] : tensor.raw;
    if (!raw.empty()) {
        require(raw.size() == bytes, "it has {} bytes, but the shape {} needs {}", raw.size(), tensor.dims, bytes);
        return Array::over(tensor.dims, type, _bytes.share(raw), bytes);
    }
    if (!tensor.fixed_width.empty()) {
        const auto whole = std::make_shared<const std::string>(fmt::to_string(fmt::join(tensor.fixed_width, "")));
        return Array::over(tensor.dims, type, {whole, whole->data()}, whole->size());
    }
    require(tensor.integers.size() == count && (count == 0 || is_narrow_float(type) || !is_data_type_float(type)),
            "it has {} values for the shape {}", tensor.integers.size(), tensor.dims);
    Array array =
        Array::of(tensor.dims, tensor.integers).cast(is_narrow_float(type) ? DataType::U16 : type, ConvertPolicy::WRAP);
    array.type = type;
    return array;
}

std::filesystem::path TensorReader::resolve(const std::filesystem::path &location) const {
    namespace fs = std::filesystem;
    require(!_file.empty(), "it lies in the file \"{}\", but the model was given in memory", location.string());
    require(!location.empty() && location.is_relative() && *location.lexically_normal().begin() != "..",
            "its file \"{}\" is not in the model's folder", location.string());
    std::error_code error;
    const auto real = [&](const fs::path &path) {
        fs::path found = fs::canonical(path, error);
        require(!error, "cannot read {}: {}", path.string(), error.message());
        return found;
    };
    // Download caches link the model and its data into one other folder.
    const fs::path folder = _file.has_parent_path() ? _file.parent_path() : ".";
    fs::path path = real(folder / location);
    require(is_within(path, real(folder)) || is_within(path, real(_file).parent_path()),
            "its file \"{}\" is a link that leads out of the model's folder", location.string());
    return path;
}

TensorReader::External &TensorReader::external_at(proto::Text location) {
    if (const auto known = _locations.find(location); known != _locations.end()) return *known->second;
    const std::filesystem::path path = resolve(location);
    require(is_regular_file(path), "{} is not a regular file", path.string());
    if (!_externals.contains(path)) {
        // The sizes of a range know their weights by their addresses, so they must share one mapping.
        const Array bytes = FoldingMemo::recall("file " + path.string(), {}, [&] {
            const SharedBytes file = map_file(path);
            return Array::over({std::ssize(file.bytes)}, DataType::U8, file.share(file.bytes), file.bytes.size());
        });
        _externals[path] = {path, bytes};
    }
    return *(_locations[location] = &_externals[path]);
}

Array TensorReader::read_external(const proto::Tensor &tensor, DataType type, uint64_t bytes) {
    proto::Text location;
    uint64_t offset = 0, length = bytes;
    for (const auto &[key, text] : tensor.external) {
        if (key == "location") location = text;
        if (key != "offset" && key != "length") continue;
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), key == "offset" ? offset : length);
        require(error == std::errc() && end == text.data() + text.size(), "its {} is \"{}\"", key, text);
    }
    require(length == bytes, "its length is {}, but its shape needs {} bytes", length, bytes);

    auto &[path, contents, bytes_read] = external_at(location);
    const uint64_t size = contents.size();
    require(offset <= size && length <= size - offset, "{} is cut short: it has {} bytes", path.string(), size);
    require((bytes_read += length) / max_external_reads <= size, "the model reads {} more than {} times over",
            path.string(), max_external_reads);
    return Array::over(tensor.dims, type, {contents.data, contents.data.get() + offset}, length);
}

Array read_onnx_tensor(const std::filesystem::path &path) {
    const SharedBytes file = map_onnx_file(path);
    std::optional<proto::Tensor> tensor = proto::parse_tensor(file.bytes);
    require(tensor && tensor->element != 0, "{} is not an ONNX TensorProto", path.string());
    const std::string name = path.string();
    if (tensor->name.empty()) tensor->name = name;
    // A copy, so that the file may change afterwards.
    const Array view = TensorReader(file, path).read(*tensor);
    return make_array(view.shape, view.type, [&](std::byte *to) { copy_elements(view, to, view.strides); });
}

}  // namespace arm_like::graph
