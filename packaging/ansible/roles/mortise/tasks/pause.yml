---
- name: Keep jobs from starting, and make sure that none would be lost
  run_once: true
  delegate_to: "{{ mortise_head }}"
  block:
    # A job that starts before its node has registered again may get no device.
    - name: Reserve the nodes
      ansible.builtin.command: >-
        scontrol create reservation=mortise starttime=now duration=10 nodes=ALL users=root
        flags=maint,ignore_jobs
      register: mortise_reserved
      changed_when: mortise_reserved.rc == 0
      failed_when: false  # on a new cluster, slurmctld does not run yet

    - name: List the jobs that the restart would cost
      ansible.builtin.command: >-
        squeue --all --noheader --format=%A
        {{ '' if mortise_data.loses_all_jobs else '--nodelist=' + mortise_data.reshaped_nodes }}
      when: mortise_data.loses_all_jobs or mortise_data.reshaped_nodes | length > 0
      register: mortise_at_risk
      changed_when: false
      failed_when: mortise_at_risk.rc != 0 or mortise_at_risk.stdout | length > 0
  rescue:
    - name: Free the nodes
      ansible.builtin.command: scontrol delete reservation=mortise
      when: mortise_reserved.rc == 0
      changed_when: true

    - name: Refuse
      ansible.builtin.fail:
        msg: >-
          Jobs {{ mortise_at_risk.stdout_lines[:10] | join(", ") }} would not survive this change of
          {{ "SelectType" if mortise_data.loses_all_jobs else "the sockets of " + mortise_data.reshaped_nodes }}.
          {{ mortise_at_risk.stderr }} Let them end, and run the role again. Nothing has been changed.

- name: Stop slurmctld
  ansible.builtin.systemd:
    name: slurmctld
    state: stopped
  when: inventory_hostname in mortise_controllers
