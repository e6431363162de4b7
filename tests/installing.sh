#!/bin/bash
# The steps of scripts/test-packages and scripts/test-portable, which run each as root in a clean Debian.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
ledger=/var/lib/mortise/daemon/ledger.db

expect() {
    "$@" || { echo "FAILED: $*" >&2 && exit 1; }
}

as_member() {
    runuser -u member -- env --chdir=/home/member "$@"
}

get() {
    apt-get -qq install --no-install-recommends "$@" >/dev/null
}

install() {
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
    useradd --create-home member
    apt-get -qq update
    get ./mortise{,-plugins,-pbs}_*.deb
    expect mortise discover # with the packages' own dependencies alone
    get munge slurm-client slurmctld slurmd slurmdbd slurm-wlm-mysql-plugin mariadb-{server,client}-core
    get lintian man-db systemd
    expect grep -q '^Remv mortise-pbs' < <(apt-get --simulate install slurm-wlm-torque)
}

use_packages() {
    expect lintian --fail-on error --allow-root ./*.changes
    expect systemd-analyze verify mortised.service
    expect systemd-analyze security --offline=true --threshold=25 mortised.service >/dev/null
    expect test ! -e /etc/systemd/system/multi-user.target.wants/mortised.service
    expect grep -q 'walltime' < <(man qsub)

    # Slurm's next release must not satisfy the plugins, and a new revision of this one must.
    local slurm bound
    slurm=$(dpkg-query --show --showformat='${source:Upstream-Version}' slurmctld)
    bound=$(dpkg-query --show --showformat='${Depends}' mortise-plugins | grep -oP 'basic-plugins \(<< \K[^)]+')
    expect dpkg --compare-versions "$slurm-99" lt "$bound"
    expect dpkg --compare-versions "${slurm%.*}.$((${slurm##*.} + 1))-1" ge "$bound"

    expect test "$(as_member mortise run -- srun id -un)" = member
    as_member mortise run --site /usr/share/doc/mortise/examples/budgets.toml -- \
        sh -ec 'mortise grant member cpu 5; echo true | qsub; mortise ledger backup ledger.db'
    command install -D -o slurm /home/member/ledger.db $ledger
}

purge() {
    local files file
    mapfile -t files < <(dpkg-query --listfiles mortise{,-plugins,-pbs} | grep -E 'mortise|/bin/.')
    apt-get -qq purge mortise{,-plugins,-pbs} >/dev/null
    for file in "${files[@]}"; do
        expect test ! -e "$file" -a ! -L "$file"
    done
    expect test -z "$(find /etc /usr /var/lib/systemd -iname '*mortise*')"
    expect cmp /home/member/ledger.db $ledger
}

build_clone() {
    get git
    git clone --quiet file:///src/origin.git /tmp/clone
    /tmp/clone/scripts/build
    cmake --install /tmp/clone/build --prefix /opt/mortise >/dev/null
    rm -r /tmp/clone
}

use_prefix() {
    expect test "$(as_member /opt/mortise/bin/mortise run --site /opt/mortise/share/doc/mortise/examples/blocks.toml \
        -- srun --blocks=1 --gpus=1 sh -c 'id -un; printenv CUDA_VISIBLE_DEVICES')" = $'member\n0'
}

# The libraries are those that Enterprise Linux 9 has too.
leave_apt() {
    useradd --create-home member
    apt-get -qq update
    get ca-certificates cpio file munge procps rpm lib{elf1,fdt1,hwloc15,mariadb3,microhttpd12,numa1,sqlite3-0}
    expect test -z "$(dpkg-query --show --showformat='${Package}\n' | grep -e '-dev$' -e '^gcc$')"
    rm /usr/bin/apt* /usr/bin/dpkg*
    chown -R member /src/mortise
}

with_slurm() {
    as_member env PATH="$SLURM_PREFIX/bin:$SLURM_PREFIX/sbin:$PATH" HOME=/home/member \
        CCACHE_DIR=/home/member/ccache SLURM_SOURCE=/src/slurm \
        {MAMBA_SSL_VERIFY,NODE_EXTRA_CA_CERTS}=/etc/ssl/certs/ca-certificates.crt "$@"
}

build_without_apt() {
    with_slurm /src/mortise/scripts/build >/dev/null
    with_slurm /src/mortise/scripts/package --rpm
}

# run_a_block_job PREFIX
run_a_block_job() {
    expect test "$(with_slurm "$1/bin/mortise" run --site /src/mortise/examples/blocks.toml \
        -- srun --blocks=1 --gpus=1 sh -c 'id -un; printenv CUDA_VISIBLE_DEVICES')" = $'member\n0'
}

use_build() {
    run_a_block_job /src/mortise/build
}

use_rpms() {
    local package needs
    needs=$(rpm --query --package --requires build-packages/*.rpm)
    expect test "$(grep -o 'GLIBC_[0-9.]*' <<<"$needs" | sort --version-sort | tail -n1)" = GLIBC_2.34
    expect test -z "$(grep -e 'GLIBCXX_3\.4\.3[0-9]' -e 'OPENSSL_3\.[1-9]' -e 'GCC_1[2-9]' <<<"$needs")"
    expect grep -q "slurm = $(with_slurm slurmd -V | cut -d' ' -f2)" <<<"$needs"
    mv build /src/hidden # with the environment, which an installed copy must not need
    for package in build-packages/*.rpm; do
        rpm2cpio "$package" | cpio --extract --make-directories --directory=/opt/unpacked --quiet
    done
    run_a_block_job /opt/unpacked/usr
    expect grep -q '<Job>' < <(with_slurm /opt/unpacked/usr/bin/mortise run -- sh -c 'echo true | qsub -h; qstat -x')
    mv /src/hidden build
}

"$1"
