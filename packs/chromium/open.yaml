version: 1
name: chromium-open
description: Open an address in a new tab of Chromium, and give the text of the page
params:
  url: { type: string }
  expect: { type: string, description: Words that the page shows once it has loaded }
steps:
  - { do: key, keys: ctrl+t, until: { condition: element, role: document, name: New Tab } }
  # The new tab empties the address bar when it has loaded.
  - { do: wait, condition: stable }
  - { do: key, keys: ctrl+l }
  - { do: linux_text, text: "{{ url }}" }
  # Delete takes off a completion from the history.
  - { do: key, keys: Delete Return, until: { condition: window, title: New Tab, absent: true } }
  - { do: wait, condition: text, text: "{{ expect }}" }
  - { do: read, role: document, save: page }
outputs:
  text: "{{ page.text }}"
