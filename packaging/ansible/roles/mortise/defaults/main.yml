---
# present, or absent to leave the cluster with the templates alone.
mortise_state: present
# The site file, which may be a template.
mortise_site: site.toml
# Slurm's files as they would be without Mortise, and the template of each.
mortise_templates:
  slurm.conf: slurm.conf.j2
mortise_slurm_folder: /etc/slurm
# Names or files. None, if Mortise is installed in another way.
mortise_packages: [mortise, mortise-plugins]
mortise_controllers: "{{ groups['slurm_controllers'] }}"
mortise_nodes: "{{ groups['slurm_nodes'] }}"
# Whether `mortise check` also compares each node with its hardware.
mortise_check_nodes: true
# How long removal waits for the jobs that need Mortise.
mortise_wait_minutes: 60
