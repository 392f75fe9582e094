site_name: fastscan
site_description: Scan TFRecord datasets, and learn what will break training
strict: true
# The pages then also open from disk, although search needs `mkdocs serve`.
use_directory_urls: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            show_signature_annotations: true
            separate_signature: true
            members_order: __all__
            filters: ["!^_"]

nav:
  - Getting started:
      - index.md
      - guide.md
      - three-reports.md
  - Guides:
      - check.md
      - view.md
      - fix.md
      - convert.md
      - python.md
      - ci.md
      - scale.md
  - Reference:
      - commands.md
      - rules.md
      - json.md
      - api.md
      - performance.md
