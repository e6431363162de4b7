---
- name: Free the nodes once they have registered
  run_once: true
  delegate_to: "{{ mortise_head }}"
  block:
    # A node that is down never does, so this gives up after a minute.
    - name: Wait for the nodes
      ansible.builtin.command: scontrol --oneliner show nodes
      register: mortise_listed
      until: >-
        mortise_listed.rc == 0 and
        ("SlurmdStartTime=None" not in mortise_listed.stdout or mortise_listed.attempts | default(0) >= 29)
      retries: 30
      delay: 2
      changed_when: false

    - name: Delete the reservation
      ansible.builtin.command: scontrol delete reservation=mortise
      register: mortise_freed
      changed_when: mortise_freed.rc == 0
      failed_when: mortise_freed.rc != 0 and mortise_reserved.rc == 0
