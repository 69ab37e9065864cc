#pragma once

#include <any>
#include <optional>
#include <set>
#include <typeindex>

#include "arm_like/core/CL/CLCompileContext.h"

namespace arm_like {

/// The programs of one layer whose input may have many sizes, so that a new size need not wait for the compiler.
///
/// The layer is still configured anew for each size, within a Scope. When one of its kernels asks for a program, this
/// class takes out of the options each integer that changes with the size and that `#pragma varying` allows, and makes
/// it an argument of the launch. The options that are left identify the program:
///
///     options at one size    SRC_X=56 RUN=4    both get the program for    SRC_X=run_time_sizes.n0 RUN=4
///     and at another         SRC_X=80 RUN=4
///
/// So a kernel computes just what it would for a fixed shape. A size that needs other constants, such as RUN=1 for
/// narrower loads, gets another program.
class RunTimeSizes {
public:
    enum class Mode {
        LEARN,  ///< Builds nothing, and notes which integers are the same at every size. Those stay constants
        REUSE,  ///< Builds nothing, and gives null for a program that the layer lacks
        BUILD   ///< Makes the programs that the layer lacks; start_builds() compiles them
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
    /// Spells a size within the text of a `token` parameter, with a mark that lets it be read at run time.
    static std::string in_token(int64_t size);

    /// For CLCompileContext::program.
    CLProgram program(const CLCompileContext &context, const std::string &file, const CLBuildOptions &options);
    /// Starts to compile the programs made since the last call. A build runs on a pool that ends with the thread that
    /// started it, so this is left to a thread that outlives those which configure layers.
    void start_builds(const CLCompileContext &context);
    /// Whether a parameter had this value at every size that was learnt.
    bool is_steady(std::string_view name, int64_t value) const { return is_steady(name, std::to_string(value)); }
    /// An object that lives as long as these programs, one for each type, made at the first call. Higher layers of the
    /// library keep in it what they know of earlier sizes.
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
