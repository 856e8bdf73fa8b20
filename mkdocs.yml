site_name: exactboost
exclude_docs: "*.py"

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

extra_css: [site.css]

nav:
  - Start here: index.md
  - installing.md
  - Jobs: [first-model.md, loans.md, fraud.md, scorecard.md, ensembler.md, rules.md, history.md]
  - After the fit: [decisions.md, explaining.md, intervals.md, report.md, deploying.md, monitoring.md]
  - Other tools: [moving.md, tracking.md, dask.md]
  - Reference: [guide.md, derived.md, reference.md, model-format.md]
  - Method and evidence: [method.md, theory.md, benchmarks.md, benchmarks-jobs.md, performance.md]
  - contributing.md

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
            extensions: [docs/reference_hooks.py]
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false}
            docstring_section_style: list
            filters: ["!^_", "!^(set_.*_request|get_metadata_routing)$"]
            inherited_members: true
            members_order: alphabetical
            show_bases: false
            show_root_heading: true
            show_source: false
