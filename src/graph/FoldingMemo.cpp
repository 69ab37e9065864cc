#include "src/graph/FoldingMemo.h"

#include <algorithm>
#include <utility>

namespace arm_like::graph {
namespace {

/// An array is known by its address. But a smaller one may well be made anew in each build, as a channel's scales are,
/// so beside weights it is known by its elements.
constexpr int64_t least_weights = 4096;

thread_local FoldingMemo *current_memo = nullptr;

template <typename T>
void append_bytes(std::string &key, const T *values, size_t count = 1) {
    key.append(reinterpret_cast<const char *>(values), count * sizeof(T));
}

}  // namespace

FoldingMemo::Scope::Scope(FoldingMemo &memo) : _outer(std::exchange(current_memo, &memo)) {}

FoldingMemo::Scope::~Scope() {
    auto &entries = std::exchange(current_memo, _outer)->_entries;
    std::erase_if(entries, [](const auto &entry) { return !entry.second.is_wanted; });
    for (auto &[key, entry] : entries) entry.is_wanted = false;
}

bool FoldingMemo::is_in_use() { return current_memo != nullptr; }

Array FoldingMemo::recall(std::string recipe, const std::vector<Array> &operands,
                          const std::function<Array()> &compute) {
    if (!current_memo) return compute();
    const auto is_large = [](const Array &array) { return array.size() > least_weights; };
    recipe.reserve(256);
    const bool has_weights = std::ranges::any_of(operands, is_large);
    for (const Array &array : operands) {
        const bool by_elements = has_weights && !is_large(array);
        const std::array<int64_t, 3> head{int64_t(array.type), std::ssize(array.shape),
                                          by_elements ? 0 : reinterpret_cast<intptr_t>(array.data.get())};
        append_bytes(recipe, &head);
        for (const Shape *sizes : {&array.shape, &array.strides}) append_bytes(recipe, sizes->data(), sizes->size());
        if (by_elements)
            append_bytes(recipe, array.packed().data.get(), array.size() * data_size_from_type(array.type));
    }
    auto &entries = current_memo->_entries;
    auto found = entries.find(recipe);
    if (found == entries.end()) found = entries.emplace(recipe, Entry{operands, compute()}).first;
    found->second.is_wanted = true;
    return found->second.result;
}

}  // namespace arm_like::graph
