version: 1
name: gedit-save-as
description: Save the document that is open in gedit as a file in the session's file root
params:
  path:
    { type: string, description: "A path from the file root, in a folder that is there, such as today.txt" }
  overwrite: { type: boolean, default: false, description: Replace a file of that name }
dialogs:
  - text: already exists
    steps:
      - do: if
        value: "{{ overwrite }}"
        then:
          - { do: click, name: Replace, role: button }
        else:
          - { do: key, keys: Escape }
          - { do: click, name: Cancel, window: Save As }
          - { do: fail, message: "{{ path }} exists already, and overwrite is false." }
steps:
  # The app would save anywhere. This fails if the path leaves the file root, or its folder is missing.
  - { do: files_stat, path: "./{{ path }}/.." }
  - { do: files_stat, path: ., save: root }
  - { do: key, keys: ctrl+shift+s, until: { condition: window, title: Save As } }
  - { do: key, keys: ctrl+a }
  - { do: linux_text, text: "{{ root.path }}/{{ path }}" }
  - { do: click, name: Save, window: Save As, until: { condition: window, title: Save As, absent: true } }
  - { do: wait, condition: file, path: "./{{ path }}", save: saved }
outputs:
  path: "{{ saved.file.path }}"
