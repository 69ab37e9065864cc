#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "arm_like/core/ITensor.h"

namespace arm_like {

/// The roles that tensors play in a pack. `_VEC` roles start a run of consecutive numbers.
enum TensorType : int32_t {
    ACL_SRC = 0,
    ACL_SRC_0 = 0,
    ACL_SRC_1 = 1,
    ACL_SRC_2 = 2,
    ACL_SRC_3 = 3,
    ACL_SRC_4 = 4,
    ACL_SRC_5 = 5,
    ACL_SRC_6 = 6,
    ACL_BIAS = ACL_SRC_2,
    ACL_DST = 30,
    ACL_DST_0 = 30,
    ACL_DST_1 = 31,
    ACL_DST_2 = 32,
    ACL_INT = 50,
    ACL_INT_0 = 50,
    ACL_INT_1 = 51,
    ACL_INT_2 = 52,
    ACL_INT_3 = 53,
    ACL_INT_4 = 54,
    ACL_SRC_VEC = 1 << 16,
    ACL_DST_VEC = 2 << 16,
    ACL_INT_VEC = 3 << 16
};

/// Whether kernels write the caller's tensor in this role.
constexpr bool is_destination_role(int role) {
    return (role >= ACL_DST && role < ACL_INT) || (role >= ACL_DST_VEC && role < ACL_INT_VEC);
}

/// The tensors of one run, by role. It owns none of them, and leaves out those that are null.
class ITensorPack {
public:
    /// A tensor in a role. `tensor` is null for one that may only be read.
    struct PackElement {
        PackElement(int role, ITensor *writable) : id(role), tensor(writable), ctensor(writable) {}
        PackElement(int role, const ITensor *read_only) : id(role), ctensor(read_only) {}
        PackElement(int role, std::nullptr_t) : id(role) {}

        int id;
        ITensor *tensor = nullptr;
        const ITensor *ctensor = nullptr;
    };

    ITensorPack() = default;
    ITensorPack(std::initializer_list<PackElement> elements) {
        for (const PackElement &element : elements) add(element);
    }

    /// Adding replaces the tensor that had this role.
    void add_tensor(int id, ITensor *tensor) { add({id, tensor}); }
    void add_tensor(int id, const ITensor *tensor) { add({id, tensor}); }
    void add_const_tensor(int id, const ITensor *tensor) { add({id, tensor}); }
    void remove_tensor(int id) {
        std::erase_if(_elements, [id](const PackElement &element) { return element.id == id; });
    }

    /// The tensor in this role; null if there is none or it was added as constant.
    ITensor *get_tensor(int id) const { return find(id).tensor; }
    /// The tensor in this role; null if there is none.
    const ITensor *get_const_tensor(int id) const { return find(id).ctensor; }

    size_t size() const { return _elements.size(); }
    bool empty() const { return _elements.empty(); }
    auto begin() const { return _elements.begin(); }
    auto end() const { return _elements.end(); }

private:
    void add(const PackElement &element) {
        remove_tensor(element.id);
        if (element.ctensor) _elements.push_back(element);
    }
    PackElement find(int id) const {
        const auto found = std::ranges::find(_elements, id, &PackElement::id);
        return found == _elements.end() ? PackElement(id, nullptr) : *found;
    }

    std::vector<PackElement> _elements;
};

}  // namespace arm_like
