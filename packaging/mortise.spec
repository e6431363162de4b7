# scripts/package --rpm has built Mortise, and defines built, mortise_version, slurm_version and today.
%global debug_package %{nil}
%global _build_id_links none
# cmake strips, with the binutils of the build's environment: this machine may have none.
%global __brp_strip %{nil}
%global __brp_strip_static_archive %{nil}
%global __brp_strip_comment_note %{nil}
# Two libraries are bundled, and no other package may depend on them or on the plugins.
%global __provides_exclude_from ^/usr/lib/mortise
%global __requires_exclude ^lib(pugixml|utf8proc)\\.so

Name:           mortise
Version:        %{mortise_version}
Release:        1.slurm%{slurm_version}
Summary:        GPUs, FPGAs and budgets for Slurm: commands and daemon
License:        GPL-2.0-or-later
Group:          System Environment/Base
Packager:       The Mortise project <mortise@example.org>
Requires:       mortise-plugins = %{version}-%{release}
Requires:       diffutils
Recommends:     patch

%description
Mortise makes a stock Slurm cluster good at accelerators: a socket and its GPU
as one block, FPGA cards with their images, cores kept for idle devices, and
separate CPU and GPU budgets on one account.

This package has the mortise command, and the daemon for the controller's host.

%package plugins
Summary:        GPUs, FPGAs and budgets for Slurm: plugins
License:        GPL-2.0-or-later AND MIT
Group:          System Environment/Base
Requires:       (slurm = %{slurm_version} or slurm-ohpc = %{slurm_version})
Provides:       bundled(pugixml)
Provides:       bundled(utf8proc)

%description plugins
This package has Mortise's plugins, which every host of the cluster needs.
Slurm loads only plugins that were built for its exact release.

%package pbs
Summary:        TORQUE/PBS commands for Slurm
Group:          System Environment/Base
Requires:       mortise-plugins = %{version}-%{release}
Conflicts:      slurm-torque
Conflicts:      torque-client

%description pbs
This package has qsub, qstat, qdel, pbsnodes and the rest, with TORQUE's
options, layouts and exit codes. The nodes need it as well as the login hosts.

%install
for part in commands plugins pbs; do
    DESTDIR=%{buildroot} cmake --install %{built} --prefix /usr --component $part --strip
done
sed 's|^/usr/share/man/.*|&*|' %{built}/install_manifest_pbs.txt >pbs.files

%files
/usr/bin/mortise
/usr/bin/mortised
/usr/lib/systemd/system/mortised.service
/usr/share/bash-completion/completions/mortise
/usr/share/doc/mortise
/usr/share/man/man1/mortise.1*
/usr/share/man/man[578]/*
/usr/share/mortise

%files plugins
/usr/lib/mortise
/usr/lib/mortise-bundled

%files pbs -f pbs.files

%changelog
* %{today} The Mortise project <mortise@example.org> - %{mortise_version}-1.slurm%{slurm_version}
- Built for Slurm %{slurm_version}.
