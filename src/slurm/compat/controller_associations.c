// slurmctld calls job_submit and job_modify under its job, node and partition locks, and never
// under these, which come after those in its order. Both hooks follow calls that take them too.
#include "slurm/compat/controller.h"

#include <src/common/slurm_xlator.h>

#include <src/common/assoc_mgr.h>
#include <src/common/list.h>
#include <src/common/read_config.h>
#include <src/common/xstring.h>

// A look-up without the locks may ask slurmdbd. One with them reads only the cache, and so needs
// no connection.
static const bool locked = true;
static const int enforce_nothing = 0;

static char* copy_default_qos(slurmdb_assoc_rec_t* association) {
    slurmdb_qos_rec_t qos = {0};
    assoc_mgr_get_default_qos_info(association, &qos);
    assoc_mgr_fill_in_qos(NULL, &qos, enforce_nothing, NULL, locked);
    return xstrdup(qos.name);
}

// A user's association hangs from that of its account.
static char* copy_accounts_above(const slurmdb_assoc_rec_t* association) {
    char* names = NULL;
    for (const slurmdb_assoc_rec_t* at = association; at != NULL && at->usage != NULL;
         at = at->usage->parent_assoc_ptr)
        if (xstrcmp(at->acct, association->acct) != 0)
            xstrfmtcat(names, "%s\n", at->acct);
    return names;
}

bool compat_find_association(uint32_t user, const char* account, const char* partition,
                             struct compat_association* association) {
    // The default account is in the user's record. Slurm takes the three in its own order.
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};
    slurmdb_assoc_rec_t wanted = {
        .uid = user, .acct = (char*)account, .partition = (char*)partition};
    slurmdb_assoc_rec_t* found = NULL;

    assoc_mgr_lock(&locks);
    assoc_mgr_fill_in_assoc(NULL, &wanted, enforce_nothing, &found, locked);
    if (found != NULL) {
        association->account = xstrdup(found->acct);
        association->default_qos = copy_default_qos(found);
        association->user = xstrdup(found->user);
        association->above = copy_accounts_above(found);
    }
    assoc_mgr_unlock(&locks);
    return found != NULL;
}

static int has_uid(void* record, void* uid) {
    return ((const slurmdb_user_rec_t*)record)->uid == *(const uint32_t*)uid;
}

// Slurm's own tests ask slurmdbd whenever it has no list of users yet. This needs the users' lock.
static const slurmdb_user_rec_t* find_user(uint32_t user) {
    return assoc_mgr_user_list != NULL ? list_find_first_ro(assoc_mgr_user_list, has_uid, &user)
                                       : NULL;
}

bool compat_is_operator(uint32_t user) {
    if (user == 0 || user == slurm_conf.slurm_user_id)
        return true;
    assoc_mgr_lock_t locks = {.user = READ_LOCK};

    assoc_mgr_lock(&locks);
    const slurmdb_user_rec_t* found = find_user(user);
    const bool is_operator = found != NULL && found->admin_level >= SLURMDB_ADMIN_OPERATOR;
    assoc_mgr_unlock(&locks);
    return is_operator;
}

static int has_name(void* coordinated, void* account) {
    return xstrcmp(((const slurmdb_coord_rec_t*)coordinated)->name, account) == 0;
}

bool compat_is_coordinator(uint32_t user, const char* account) {
    assoc_mgr_lock_t locks = {.user = READ_LOCK};

    assoc_mgr_lock(&locks);
    const slurmdb_user_rec_t* found = find_user(user);
    const bool coordinates =
        found != NULL && found->coord_accts != NULL &&
        list_find_first_ro(found->coord_accts, has_name, (char*)account) != NULL;
    assoc_mgr_unlock(&locks);
    return coordinates;
}
