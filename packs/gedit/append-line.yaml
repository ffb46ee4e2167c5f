version: 1
name: gedit-append-line
description: Add a line at the end of the document that is open in gedit, without saving
params:
  text: { type: string, description: The line }
steps:
  - { do: click, role: textbox }
  - { do: key, keys: ctrl+End Return }
  - do: if
    value: "{{ text }}"
    not_equals: ""
    then:
      - { do: linux_text, text: "{{ text }}" }
