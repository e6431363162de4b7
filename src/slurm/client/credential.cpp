#include "slurm/client/credential.hpp"

#include "slurm/compat/credentials.h"
#include "slurm/compat/private_api.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <openssl/sha.h>

#include <array>
#include <charconv>

namespace mortise::slurm {
namespace {

/// munge takes no more than a megabyte.
std::string digest_of(std::string_view message) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data());
    return hex(std::string(digest.begin(), digest.end()));
}

std::string bytes_of(std::string_view digits) {
    std::string bytes;
    for (unsigned char byte = 0; digits.size() >= 2; digits.remove_prefix(2)) {
        std::from_chars(digits.data(), digits.data() + 2, byte, 16);
        bytes.push_back(static_cast<char>(byte));
    }
    return bytes;
}

} // namespace

std::string make_credential(std::string_view message) {
    std::uint32_t size = 0;
    char* bytes = compat_make_credential(digest_of(message).c_str(), &size);
    if (bytes == nullptr)
        throw Error("{} cannot vouch for you: see whether munged or sackd runs on this host",
                    text_of(compat_conf()->authtype));
    std::string credential = hex({bytes, size});
    free_text(bytes);
    return credential;
}

uid_t check_credential(const std::string& credential, std::string_view message) {
    const std::string bytes = bytes_of(credential);
    std::uint32_t user = 0;
    char* sealed =
        compat_check_credential(bytes.data(), static_cast<std::uint32_t>(bytes.size()), &user);
    if (sealed == nullptr)
        throw Error("{} rejects the request: check this host's key and clock",
                    text_of(compat_conf()->authtype));
    if (take_text(sealed) != digest_of(message))
        throw Error("the credential was made for another request");
    return user;
}

} // namespace mortise::slurm
