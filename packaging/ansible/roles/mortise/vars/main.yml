---
mortise_head: "{{ mortise_controllers | first }}"
mortise_environment:
  SLURM_CONF: "{{ mortise_slurm_folder }}/slurm.conf"
mortise_site_text: "{{ lookup('template', mortise_site, convert_data=false) }}"
