#include "pbs/words.hpp"

#include "pbs/failure.hpp"
#include "site/text.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

bool is_plain(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=:,./@%").find(letter) != std::string_view::npos;
}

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

std::string quote_word(std::string_view word) {
    if (!word.empty() && std::ranges::all_of(word, is_plain))
        return std::string(word);
    std::string quoted = "'";
    for (const char letter : word)
        if (letter == '\'' || letter == '!') // csh looks for history even within quotes
            quoted += {'\'', '\\', letter, '\''};
        else
            quoted += letter;
    return quoted + "'";
}

std::string join_words(const Words& words) {
    std::string text;
    for (const std::string& word : words)
        text += (text.empty() ? "" : " ") + quote_word(word);
    return text;
}

} // namespace mortise::pbs
