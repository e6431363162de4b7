// The compiled parts of fmt and toml++, of which Debian has only shared builds. With them the
// commands load no C++ library, which would add a fifth to the time of qsub.
#define TOML_HEADER_ONLY 0
#define TOML_IMPLEMENTATION

#include <fmt/format-inl.h>
#include <toml++/toml.h>

// fmt's header declares these as extern.
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(locale_ref);
template char fmt::detail::decimal_point_impl<char>(locale_ref);
#if FMT_VERSION / 10000 == 10
template void fmt::detail::vformat_to(buffer<char>&, string_view, vformat_args<>::type, locale_ref);
#endif
