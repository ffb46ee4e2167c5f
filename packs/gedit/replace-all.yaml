version: 1
name: gedit-replace-all
description: Replace each occurrence of a text in the document that is open in gedit, without saving
params:
  find: { type: string, description: 'As typed into gedit, where \n is a line end' }
  replacement: { type: string }
steps:
  - { do: key, keys: ctrl+h, until: { condition: window, title: Find and Replace } }
  - { do: check, name: Match case, state: "on" }
  - { do: check, name: Regular expression, state: "off" }
  - { do: set_value, window: Find and Replace, role: textbox, nth: 1, value: "{{ find }}" }
  - { do: set_value, window: Find and Replace, role: textbox, nth: 2, value: "{{ replacement }}" }
  - { do: click, name: Replace All }
  - { do: key, keys: Escape, until: { condition: window, title: Find and Replace, absent: true } }
