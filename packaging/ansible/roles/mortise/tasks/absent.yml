---
- name: See whether Mortise is in force
  ansible.builtin.stat:
    path: "{{ mortise_slurm_folder }}/mortise.conf"
  register: mortise_conf
  run_once: true
  delegate_to: "{{ mortise_head }}"

- name: Remove it in two stages
  when: mortise_conf.stat.exists
  block:
    - name: Go to a dry run, in which new jobs are stock Slurm's
      ansible.builtin.import_tasks: deploy.yml
      vars:
        mortise_wanted: "dry_run = true\n{{ mortise_site_text | regex_replace('(?m)^ *dry_run.*') }}"

    - name: List the jobs from before
      ansible.builtin.command: squeue --all --noheader --format=%F
      register: mortise_older
      changed_when: false
      run_once: true
      delegate_to: "{{ mortise_head }}"

    - name: Wait for them, and for any that asks for a card
      ansible.builtin.command: squeue --all --noheader --Format=ArrayJobID:|,tres-per-node:|,tres-per-task:|
      register: mortise_left
      until: >-
        mortise_left.rc == 0 and "fpga" not in mortise_left.stdout and
        mortise_left.stdout_lines | map("regex_replace", "[|].*") | intersect(mortise_older.stdout_lines) | length == 0
      retries: "{{ mortise_wait_minutes | int * 12 }}"
      delay: 5
      changed_when: false
      when: not ansible_check_mode
      run_once: true
      delegate_to: "{{ mortise_head }}"

    - name: Deploy the templates alone
      ansible.builtin.import_tasks: deploy.yml
      vars:
        mortise_wanted: ""

- name: Uninstall Mortise
  ansible.builtin.package:
    name: [mortise, mortise-pbs, mortise-plugins]
    state: absent
  when: mortise_packages | length > 0
