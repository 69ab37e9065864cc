#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace arm_like {

/// What the library throws. The message names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The library reports every failure as RUNTIME_ERROR.
enum class ErrorCode { OK, RUNTIME_ERROR, UNSUPPORTED_EXTENSION_USE };

/// The result of a `validate` call: true, or false with the message that `configure` would throw.
class Status {
public:
    Status() = default;
    explicit Status(ErrorCode code, std::string description = {}) : _code(code), _description(std::move(description)) {}

    /// Calls `check` and returns the Error that it throws, if any.
    template <typename Check>
    static Status of(const Check &check) {
        try {
            check();
            return {};
        } catch (const Error &error) {
            return Status(ErrorCode::RUNTIME_ERROR, error.what());
        }
    }

    explicit operator bool() const noexcept { return _code == ErrorCode::OK; }
    ErrorCode error_code() const { return _code; }
    const std::string &error_description() const { return _description; }
    /// Throws a failure as an Error.
    void throw_if_error() const {
        if (!*this) throw Error(_description);
    }

private:
    ErrorCode _code = ErrorCode::OK;
    std::string _description;
};

}  // namespace arm_like

/// Arm Compute Library's way to write Status::throw_if_error().
#define ARM_LIKE_ERROR_THROW_ON(status) (status).throw_if_error()
