- id: hdr-check
  name: hdr check
  description: The rules hold in what is staged, and append-only paths and decision histories only grew.
  entry: hdr inspect --staged
  language: python
  pass_filenames: false
  always_run: true
- id: hdr-lint
  name: hdr lint
  description: The decision records are well formed and up to date.
  entry: hdr lint
  language: python
  pass_filenames: false
  always_run: true
