#include "pbs/core/words.hpp"

#include "pbs/core/failure.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

/// Within double quotes, a backslash before any other letter is itself.
bool can_escape(char open_quote, char letter) {
    return open_quote == 0 ||
           (open_quote == '"' && std::string_view("\"\\$`").find(letter) != std::string_view::npos);
}

} // namespace

Words split_words(std::string_view text) {
    Words words;
    bool in_word = false;
    char open_quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (open_quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true))
            words.emplace_back();
        if (letter == '\\' && at + 1 < text.size() && can_escape(open_quote, text[at + 1]))
            words.back() += text[++at];
        else if (open_quote == 0 && (letter == '"' || letter == '\''))
            open_quote = letter;
        else if (letter == open_quote)
            open_quote = 0;
        else
            words.back() += letter;
    }
    if (open_quote != 0)
        throw Failure(Code::usage, "{} lacks a closing {}", quote(text), open_quote);
    return words;
}

} // namespace mortise::pbs
