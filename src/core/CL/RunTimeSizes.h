#pragma once

#include <any>
#include <optional>
#include <set>
#include <typeindex>

#include "arm_like/core/CL/CLCompileContext.h"

namespace arm_like {

/// The programs of one layer, which serve it at many sizes.
///
/// The layer is configured for each size as ever, within a Scope. Where a kernel asks for its program, the integers
/// that change with the size and that `#pragma varying` allows are taken out of its options, and become an argument of
/// each launch. What is left names the program. So it computes just what one for fixed shapes would, and a size that
/// needs other constants, such as narrower loads, gets another program.
class RunTimeSizes {
public:
    enum class Mode {
        LEARN,  ///< Builds nothing, and notes which integers stay the same from one Scope to the next
        REUSE,  ///< Builds nothing, and gives null for a program that the layer lacks
        BUILD
    };

    /// What has become of the requests for programs.
    struct Outcome {
        bool extends_range() const { return is_new && !is_fixed; }

        bool is_new = false;    ///< The layer lacked one
        bool is_fixed = false;  ///< One has a size as a constant, so the layer does not keep it
    };

    /// Sends this thread's requests for programs to a layer, or with null to the compile context again.
    class Scope {
    public:
        explicit Scope(RunTimeSizes *layer, Mode mode = Mode::BUILD);
        Scope(const Scope &) = delete;
        Scope &operator=(const Scope &) = delete;
        ~Scope();

    private:
        RunTimeSizes *_outer;
        Mode _outer_mode;
    };

    /// The layer of this thread's innermost Scope, or null.
    static RunTimeSizes *current();
    static Mode mode();
    /// A size for the text of a `token` parameter, which is always allowed to vary.
    static std::string in_token(int64_t size);

    /// For CLCompileContext::program.
    CLProgram program(const CLCompileContext &context, const std::string &file, const CLBuildOptions &options);
    /// Layers may be configured on any thread, but a build must be started by one that stays.
    void start_builds(const CLCompileContext &context);
    /// Whether a parameter had this value at every size that was learnt.
    bool is_steady(std::string_view name, int64_t value) const { return is_steady(name, std::to_string(value)); }
    /// For the layers above: the one T that goes with these programs.
    template <typename T>
    T &kept() {
        std::any &one = _kept[typeid(T)];
        return one.has_value() ? std::any_cast<T &>(one) : one.emplace<T>();
    }

    Outcome outcome;

private:
    /// By name. The kernels of one layer may give a name different values.
    using Values = std::multimap<std::string, std::string, std::less<>>;

    /// Options with the sizes taken out.
    struct General {
        std::string key;  ///< Equal for those that one program serves
        std::vector<cl_int> sizes;
        /// The options that held sizes, each with a text that has only marks in their places.
        std::vector<std::pair<CLBuildOptions::Option, std::string>> changes;
    };
    /// A request that a kept program has answered.
    struct Answered {
        CLBuildOptions options;
        CLProgram program;
    };

    bool is_steady(std::string_view name, std::string_view value) const;
    /// Whether to read an integer at run time.
    bool varies(std::string_view name, std::string_view value);
    General without_sizes(const std::string &file, const CLBuildOptions &options);

    Values _seen;
    std::optional<Values> _steady;
    std::map<std::string, CLProgram> _programs;
    Answered _last;  ///< Winograd's kernels ask for one program one after another
    std::vector<CLProgram> _unstarted;
    std::map<std::type_index, std::any> _kept;
};

}  // namespace arm_like
