---
- name: Write Slurm's files
  ansible.builtin.copy:
    dest: "{{ mortise_slurm_folder }}/{{ item.key }}"
    content: "{{ item.value }}"
    mode: "{{ '0755' if item.key == 'mortise-health' else '0644' }}"
  loop: "{{ mortise_files | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  register: mortise_written
