version: 1
name: chromium-save-page
description: Open an address in Chromium, and save the page as a new file in the session's file root
params:
  url: { type: string }
  expect: { type: string, description: Words that the page shows once it has loaded }
  path: { type: string, description: "A path from the file root, such as page.html" }
steps:
  # The app would save anywhere. This fails if the path leaves the file root, or its folder is missing.
  - { do: files_stat, path: "./{{ path }}/.." }
  - { do: files_stat, path: ., save: root }
  - { do: call, flow: open.yaml, with: { url: "{{ url }}", expect: "{{ expect }}" } }
  - { do: key, keys: ctrl+s, until: { condition: window, title: Save File } }
  - { do: wait, condition: stable }
  - { do: key, keys: ctrl+a }
  - { do: linux_text, text: "{{ root.path }}/{{ path }}" }
  - { do: wait, condition: stable }
  - { do: key, keys: alt+s, until: { condition: file, path: "./{{ path }}" }, save: saved }
outputs:
  path: "{{ saved.file.path }}"
