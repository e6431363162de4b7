---
- name: Put the site in force, or take Mortise out
  ansible.builtin.include_tasks:
    file: "{{ mortise_state }}.yml"
    apply:
      environment: "{{ mortise_environment }}"
      any_errors_fatal: true
