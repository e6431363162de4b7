// Words as a shell splits and quotes them, without any expansion.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mortise::pbs {

using Words = std::vector<std::string>;

/// Honours quotes and backslashes. Throws if a quote is left open.
Words split_words(std::string_view text);

/// One word to sh, csh and `split_words` alike.
std::string quote_word(std::string_view word);

std::string join_words(const Words& words);

} // namespace mortise::pbs
