# shellcheck shell=bash
# Sourced by the other scripts: the Debian packages of each job, and how to install them.
# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build ccache dpkg-dev go-md2man pkgconf libcli11-dev libfmt-dev libhwloc-dev
    libtomlplusplus-dev nlohmann-json3-dev libfdt-dev libpugixml-dev libspdlog-dev libssl-dev zlib1g-dev
    libcpp-httplib-dev libmariadb-dev libmicrohttpd-dev libsqlite3-dev
    libelf-dev libutf8proc-dev esbuild node-chart.js)
test_packages=(libgmock-dev libgtest-dev librapidcheck-dev python3-pytest
    python3-pytest-xdist bsdutils hwloc-nox hostname iproute2 patch procps python3-ipyparallel
    ansible-core slurmrestd snakemake strace tcsh chromium chromium-driver fonts-dejavu-core python3-selenium prometheus)
lint_packages=(ansible-lint clang-format clang-tidy-22 flake8 git mypy shellcheck)

# shellcheck source=scripts/slurm-source.sh
source "$(dirname "${BASH_SOURCE[0]}")/slurm-source.sh"
# shellcheck source=scripts/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"

has_package() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

find_program() {
    PATH=$PATH:/usr/local/sbin:/usr/sbin command -v "$1"
}

# The prefix of a Slurm that did not come from Debian's packages, if there is one.
own_slurm_prefix() {
    local program
    for program in slurmctld slurmd sbatch; do
        if program=$(find_program $program) && ! dpkg-query --search "$(realpath "$program")" &>/dev/null; then
            realpath "$(dirname "$program")/.."
            return
        fi
    done
}

# What is missing of Slurm, munge and MariaDB. Parts are added only in the version that is already there,
# because a newer one would upgrade, and so restart, the machine's own Slurm. Further parts may be given.
slurm_packages() {
    find_program munged >/dev/null || echo munge
    find_program mariadbd >/dev/null || printf '%s\n' mariadb-server-core mariadb-client-core # no service
    [[ -z $(own_slurm_prefix) ]] || return 0
    local package version=
    if has_package slurm-wlm-basic-plugins; then
        version="=$(dpkg-query --show --showformat='${Version}' slurm-wlm-basic-plugins)"
    elif find_program sbatch >/dev/null; then
        return 0 # another packaging, such as SchedMD's
    fi
    for package in libslurm-dev slurm-client slurmctld slurmd slurmdbd slurm-wlm-mysql-plugin "$@"; do
        has_package "$package" || echo "$package$version"
    done
}

# Runs as root. Debian starts and enables a daemon as it installs it, and these must stay off.
install_without_services() {
    local policy=/usr/sbin/policy-rc.d unit new_units=()
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    for unit in munge prometheus slurmctld slurmd slurmdbd slurmrestd; do
        [[ -e /lib/systemd/system/$unit.service ]] || new_units+=("$unit")
    done
    export DEBIAN_FRONTEND=noninteractive
    apt-get -qq update
    apt-get -qq install --no-install-recommends --no-remove --no-upgrade "$@" >/dev/null
    for unit in "${new_units[@]}"; do
        rm -f "/etc/systemd/system/multi-user.target.wants/$unit.service"
        [[ ! -e /etc/init.d/$unit ]] || update-rc.d "$unit" disable
    done
}

install_missing() {
    local package missing=() become=()
    for package in "$@"; do
        has_package "${package%%=*}" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing missing Debian packages: ${missing[*]}" >&2
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install their equivalents. scripts/build needs none of them." >&2
        return 1
    fi
    ((EUID == 0)) || become=(sudo)
    "${become[@]}" bash -euc "$(declare -f install_without_services)"'; install_without_services "$@"' \
        install "${missing[@]}" >&2
}

# Installs what a build needs, and any further packages given.
install_for_build() {
    local package of_slurm=() others=()
    if is_portable; then
        get_slurm_headers
        use_conda_environment
        return
    fi
    for package; do
        if [[ $package == slurm* ]]; then of_slurm+=("$package"); else others+=("$package"); fi
    done
    mapfile -t of_slurm < <(slurm_packages "${of_slurm[@]}")
    install_missing "${build_packages[@]}" "${of_slurm[@]}" "${others[@]}"
    get_slurm_headers
}

# Configures a preset for the Slurm that is here.
configure() {
    local portable=OFF
    ! is_portable || portable=ON
    CMAKE_PREFIX_PATH=$(own_slurm_prefix):${CMAKE_PREFIX_PATH-} \
        cmake --log-level=WARNING --preset "$@" -DSLURM_SOURCE="$slurm_headers" -DMORTISE_PORTABLE=$portable \
        -DMORTISE_UNKNOWN_SLURM="${MORTISE_UNKNOWN_SLURM:-OFF}" >/dev/null
}

build_for_tests() {
    local preset
    for preset; do
        configure "$preset" -DMORTISE_TESTS=ON
        cmake --build --preset "$preset" --parallel "$(nproc)"
    done
}
