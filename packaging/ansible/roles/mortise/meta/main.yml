---
galaxy_info:
  role_name: mortise
  namespace: mortise
  author: The Mortise project
  description: Puts a Mortise site in force on a Slurm cluster, or takes it out
  license: GPL-2.0-or-later
  min_ansible_version: "2.14"
  platforms: [{name: EL}, {name: Debian}]
