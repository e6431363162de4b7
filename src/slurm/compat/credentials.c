#include "slurm/compat/credentials.h"

#include <slurm/slurm.h>

#include <src/common/pack.h>
#include <src/common/read_config.h>
#include <src/common/slurm_protocol_common.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/auth.h>
#else
#include <src/common/slurm_auth.h>
#endif

#include <string.h>

char* compat_make_credential(const char* text, uint32_t* size) {
    void* credential = auth_g_create(AUTH_DEFAULT_INDEX, slurm_conf.authinfo,
                                     (uid_t)SLURM_AUTH_UID_ANY, (void*)text, (int)strlen(text));
    if (credential == NULL)
        return NULL;
    buf_t* buffer = init_buf(BUF_SIZE);
    auth_g_pack(credential, buffer, SLURM_PROTOCOL_VERSION);
    auth_g_destroy(credential);
    *size = get_buf_offset(buffer);
    return xfer_buf_data(buffer);
}

char* compat_check_credential(const char* bytes, uint32_t size, uint32_t* user) {
    buf_t* buffer = create_buf(memcpy(xmalloc((size_t)size + 1), bytes, size), size);
    void* credential = auth_g_unpack(buffer, SLURM_PROTOCOL_VERSION);
    free_buf(buffer);
    if (credential == NULL)
        return NULL;
    char* text = NULL;
    if (auth_g_verify(credential, slurm_conf.authinfo) == SLURM_SUCCESS) {
        char* data = NULL;
        uint32_t length = 0;
        auth_g_get_data(credential, &data, &length);
        text = xstrndup(data != NULL ? data : "", length);
        xfree(data);
        *user = auth_g_get_uid(credential);
    }
    auth_g_destroy(credential);
    return text;
}
