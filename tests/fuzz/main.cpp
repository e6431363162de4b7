#include "targets.hpp"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const char* const target = std::getenv("MORTISE_FUZZ_TARGET");
    mortise::fuzz::is_accepted(target != nullptr ? target : "",
                               {reinterpret_cast<const char*>(data), size});
    return 0;
}
