---
- name: Install Mortise
  ansible.builtin.package:
    name: "{{ mortise_packages }}"
  when: mortise_packages | length > 0
  register: mortise_installed

- name: Deploy the site
  ansible.builtin.import_tasks: deploy.yml
  vars:
    mortise_wanted: "{{ mortise_site_text }}"

- name: Check the cluster
  ansible.builtin.command: mortise check
  when: mortise_check_nodes or inventory_hostname not in mortise_nodes
  register: mortise_check
  until: mortise_check.rc == 0
  retries: 15
  delay: 2
  changed_when: false
