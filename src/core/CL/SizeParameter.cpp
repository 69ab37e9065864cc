#include "src/core/CL/SizeParameter.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace arm_like {
namespace {

using Word = std::string_view;

constexpr Word size_parameter = "run_time_sizes";

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }
bool is_called(Word word) { return *(word.data() + word.size()) == '('; }

std::vector<Word> words_of(std::string_view line) {
    std::vector<Word> words;
    const auto last = line.begin() + std::min(line.find("//"), line.size());
    for (auto end = line.begin(), start = end; (start = std::find_if(end, last, is_in_word)) != last;)
        words.emplace_back(start, end = std::find_if_not(start, last, is_in_word));
    return words;
}

bool starts_function(std::string_view line, const std::vector<Word> &words) {
    return !words.empty() && words[0].data() == line.data() && (words[0] == "kernel" || words[0].ends_with("INLINE"));
}

/// The macros and functions of a program, whichever way its #if lines go. Every Word points into the source.
struct Definitions {
    explicit Definitions(std::string_view source) {
        Word function, macro;
        bool awaits_name = false;
        for (size_t start = 0, end = 0; (end = source.find('\n', start)) != Word::npos; start = end + 1) {
            const std::string_view line = source.substr(start, end - start);
            const std::vector<Word> words = words_of(line);
            const bool is_directive = line.starts_with('#') || !macro.empty();
            if (line.starts_with("#define")) macro = words[1];
            awaits_name |= starts_function(line, words);
            for (const Word word : words) {
                if (is_called(word) && std::islower(word[0]) && std::exchange(awaits_name, false))
                    functions.emplace(function = word);
                if (!awaits_name) users[word].insert(is_directive ? macro : function);
                if (is_called(word)) calls.emplace_back(word, word.data() == function.data());
            }
            if (!line.ends_with('\\')) macro = {};
        }
    }

    /// Adds a name, and those that depend on it.
    void spread(Word name, std::set<Word> &found) {
        if (name.empty() || !found.insert(name).second) return;
        for (const Word user : users[name]) spread(user, found);
        // The name of an axis is pasted on, as in OFFSET(SRC, at) or SRC_##A.
        if (name.size() > 2 && name[name.size() - 2] == '_' && std::isupper(name.back()))
            for (size_t cut = 0; (cut = name.find('_', cut + 1)) != Word::npos;)
                spread(name.substr(0, cut), found), spread(name.substr(0, cut + 1), found);
    }

    std::set<Word> functions;
    std::map<Word, std::set<Word>> users;
    std::vector<std::pair<Word, bool>> calls;  ///< Each name before a bracket, and whether it is being declared
};

}  // namespace

std::string run_time_size(size_t index) { return fmt::format("{}.n{}", size_parameter, index); }

std::string with_size_parameter(const std::string &source, size_t count) {
    Definitions definitions(source);
    std::set<Word> dependent;
    definitions.spread(size_parameter, dependent);

    std::string text = "typedef struct {";
    for (size_t i = 0; i < count; ++i) text += fmt::format(" int n{};", i);
    text += " } RunTimeSizes;\n";
    size_t copied = 0;
    for (const auto &[name, is_declared] : definitions.calls) {
        if (!dependent.contains(name) || !definitions.functions.contains(name)) continue;
        const size_t arguments = name.data() + name.size() + 1 - source.data();
        text.append(source, copied, arguments - copied)
            .append(is_declared ? "RunTimeSizes " : "")
            .append(size_parameter);
        copied = arguments + (source.compare(arguments, 5, "void)") == 0 ? 4 : 0);
        if (source[copied] != ')') text += ", ";
    }
    return text.append(source, copied);
}

}  // namespace arm_like
