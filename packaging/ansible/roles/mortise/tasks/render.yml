---
# Sets mortise_data and mortise_files, from the templates and mortise_wanted: a site, or "" for none.
- name: Render a draft on the first controller
  run_once: true
  delegate_to: "{{ mortise_head }}"
  check_mode: false
  block:
    - name: Make a folder for the draft
      ansible.builtin.tempfile:
        state: directory
      register: mortise_draft
      changed_when: false

    - name: Fill in the templates
      ansible.builtin.set_fact:
        mortise_stock: >-
          {{ mortise_stock | default({})
             | combine({item.key: lookup('template', item.value, convert_data=false)}) }}
      loop: "{{ mortise_templates | dict2items }}"

    - name: Write the draft
      ansible.builtin.copy:
        dest: "{{ mortise_draft.path }}/{{ item.key }}"
        content: "{{ item.value }}"
        mode: "0644"
      loop: "{{ mortise_stock | combine({'site.toml': mortise_wanted}) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      changed_when: false

    - name: Ask what the site needs
      ansible.builtin.command:
        argv: [mortise, render, "{{ 'site.toml' if mortise_wanted else '--remove' }}", --json,
               --conf, slurm.conf, --for, "{{ mortise_slurm_folder }}"]
        chdir: "{{ mortise_draft.path }}"
      register: mortise_rendered
      changed_when: false

    - name: Keep the answer
      ansible.builtin.set_fact:
        mortise_data: "{{ mortise_rendered.stdout | from_json }}"
        mortise_files: "{{ mortise_stock | combine((mortise_rendered.stdout | from_json).files) }}"
  always:
    - name: Remove the draft
      ansible.builtin.file:
        path: "{{ mortise_draft.path }}"
        state: absent
      changed_when: false
