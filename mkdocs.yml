site_name: exactboost
exclude_docs: "*.py"

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - Fitting: [guide.md, derived.md, scorecard.md, ensembler.md, dask.md, moving.md, tracking.md]
  - Judging: [explaining.md, intervals.md, report.md]
  - Running: [deploying.md, monitoring.md]
  - reference.md
  - Background: [method.md, theory.md, benchmarks.md, performance.md, model-format.md, contributing.md]

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - tables
  # The anchors that GitHub makes, so that one link serves both.
  - toc: {permalink: true, slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The estimators' constructors and docstrings are put together when they are imported.
            force_inspection: true
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false}
            docstring_section_style: list
            filters: ["!^_", "!^(set_.*_request|get_metadata_routing)$"]
            inherited_members: true
            members_order: source
            show_bases: false
            show_root_heading: true
            show_source: false
