// Credentials of the cluster's AuthType. Only libslurmfull has these.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Names this process's user, and seals `text`. Returns `size` bytes for compat_free, or null.
char* compat_make_credential(const char* text, uint32_t* size);

/// Returns the sealed text for compat_free, or null if the credential is rejected.
char* compat_check_credential(const char* bytes, uint32_t size, uint32_t* user);

#ifdef __cplusplus
}
#endif
