#pragma once

#include <unistd.h>

#include <utility>

namespace arm_like {

/// Owns a file descriptor, or the -1 of a call that failed, on which every later call fails too.
class Descriptor {
public:
    explicit Descriptor(int number) : _number(number) {}
    Descriptor(Descriptor &&other) noexcept : _number(std::exchange(other._number, -1)) {}
    ~Descriptor() {
        if (_number >= 0) close(_number);
    }

    int get() const { return _number; }

private:
    int _number;
};

}  // namespace arm_like
