#include "pbs/commands/identity.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/shell.hpp"
#include "util/strings.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mortise::pbs::commands {
namespace {

/// "ann@login1,bob" without the hosts.
pbs::Words names_in(const std::string& list) {
    pbs::Words names;
    for (const std::string_view item : split(list, ","))
        names.emplace_back(item.substr(0, item.find('@')));
    return names;
}

} // namespace

std::string home_folder() {
    const char* home = std::getenv("HOME");
    struct stat status {};
    if (home != nullptr && *home == '/' && stat(home, &status) == 0 && status.st_uid == getuid())
        return home;
    const passwd* entry = getpwuid(getuid());
    return entry != nullptr ? entry->pw_dir : "/";
}

std::string login_shell() {
    const passwd* entry = getpwuid(getuid());
    return entry != nullptr && pbs::is_shell(entry->pw_shell) ? entry->pw_shell : "/bin/sh";
}

void check_identity(const pbs::Attributes& attributes) {
    for (const std::string& name : names_in(attributes.get(pbs::attribute::users)))
        if (const passwd* entry = getpwnam(name.c_str());
            entry == nullptr || entry->pw_uid != getuid())
            throw pbs::Failure(pbs::Code::not_permitted,
                               "-u {}: a job runs as the user who submits it", printable(name));
    for (const std::string& name : names_in(attributes.get(pbs::attribute::group)))
        if (const group* entry = getgrnam(name.c_str());
            entry == nullptr || entry->gr_gid != getgid())
            throw pbs::Failure(
                pbs::Code::not_permitted,
                "group_list={0}: a job gets qsub's own group, so run newgrp {0} first",
                printable(name));
}

} // namespace mortise::pbs::commands
