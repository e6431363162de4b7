#include "os/credential.hpp"

#include "util/error.hpp"

#include <munge.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

namespace mortise {
namespace {

using Context = std::unique_ptr<munge_ctx, decltype(&munge_ctx_destroy)>;
using Allocated = std::unique_ptr<void, decltype(&std::free)>;

Context context_for(const std::string& socket) {
    Context context(munge_ctx_create(), munge_ctx_destroy);
    if (!socket.empty())
        munge_ctx_set(context.get(), MUNGE_OPT_SOCKET, socket.c_str());
    return context;
}

/// munge takes no more than a megabyte.
std::string digest_of(std::string_view message) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data());
    return {digest.begin(), digest.end()};
}

} // namespace

std::string make_credential(const std::string& socket, std::string_view message) {
    const Context context = context_for(socket);
    const std::string digest = digest_of(message);
    char* credential = nullptr;
    const munge_err_t status =
        munge_encode(&credential, context.get(), digest.data(), static_cast<int>(digest.size()));
    const Allocated owner(credential, std::free);
    if (status != EMUNGE_SUCCESS)
        throw Error("munged cannot vouch for you: {}", munge_ctx_strerror(context.get()));
    return credential;
}

uid_t check_credential(const std::string& socket, const std::string& credential,
                       std::string_view message) {
    const Context context = context_for(socket);
    void* payload = nullptr;
    int size = 0;
    uid_t user = 0;
    const munge_err_t status =
        munge_decode(credential.c_str(), context.get(), &payload, &size, &user, nullptr);
    const Allocated owner(payload, std::free);
    if (status != EMUNGE_SUCCESS)
        throw Error("munged rejects the request: {}. Check this host's munge key and clock",
                    munge_strerror(status));
    if (std::string_view(static_cast<char*>(payload), static_cast<std::size_t>(size)) !=
        digest_of(message))
        throw Error("the credential was made for another request");
    return user;
}

} // namespace mortise
