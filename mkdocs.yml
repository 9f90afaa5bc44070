site_name: Covey
site_description: Find the structure in a table.
strict: true
use_directory_urls: false  # so that site/index.html opens without a server
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Tour: index.md
  - Coming from R and scikit-learn: coming-from.md
  - The command line:
      - analyze.md
      - report.md
      - assign.md
      - commands.md
  - Methods:
      - pca.md
      - pcr.md
      - correspondence.md
      - kmeans.md
      - trees.md
      - neural.md
      - validation.md
  - Data and models:
      - files.md
      - large.md
      - models.md
      - limits.md
  - Reference:
      - api.md
      - benchmarks.md
      - architecture.md

theme:
  name: material
  font: false  # the site loads nothing from other hosts
  features:
    - content.code.copy
    - navigation.sections
extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/docstring_lists.py]
            docstring_style: null
            filters: ["!^_", "!_$"]  # fitted attributes are in the docstring of their class
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 100
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
