---
- name: Render
  ansible.builtin.import_tasks: render.yml

- name: See which files would change
  ansible.builtin.import_tasks: write.yml
  check_mode: true

# The plugins and the daemon notice a new mortise.conf by themselves.
- name: Note whether this host's daemons must restart
  ansible.builtin.set_fact:
    mortise_restart: >-
      {{ mortise_installed | default({}) is changed or mortise_written.results | select('changed')
         | rejectattr('item.key', 'eq', 'mortise.conf') | list | length > 0 }}

- name: Note whether the controllers must
  ansible.builtin.set_fact:
    mortise_pause: >-
      {{ ansible_play_hosts | map('extract', hostvars, 'mortise_restart') | select | list | length > 0 }}

- name: Pause the cluster
  ansible.builtin.import_tasks: pause.yml
  when: mortise_pause and not ansible_check_mode

- name: Write
  ansible.builtin.import_tasks: write.yml

- name: Find the files that Mortise has made
  ansible.builtin.find:
    paths: "{{ mortise_slurm_folder }}"
    patterns: [mortise.conf, mortise-health, gres.conf, plugstack.conf]
    contains: "# Written by `mortise render`"
  register: mortise_made

- name: Remove those that are no longer needed
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ mortise_made.files | map(attribute='path') }}"
  when: item | basename not in mortise_files

- name: Run slurmd
  ansible.builtin.systemd:
    name: slurmd
    state: "{{ 'restarted' if mortise_restart else 'started' }}"
  when: inventory_hostname in mortise_nodes

- name: Run slurmctld
  ansible.builtin.systemd:
    name: slurmctld
    state: started
  when: inventory_hostname in mortise_controllers

- name: Run mortised if the site needs it
  ansible.builtin.systemd:
    name: mortised
    enabled: "{{ mortise_data.needs_daemon | default(false) }}"
    state: >-
      {{ ('restarted' if mortise_restart else 'started')
         if mortise_data.needs_daemon | default(false) else 'stopped' }}
  when: inventory_hostname in mortise_controllers

- name: Let jobs start again
  ansible.builtin.import_tasks: resume.yml
  when: mortise_pause and not ansible_check_mode
