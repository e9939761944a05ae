site_name: envrack
site_description: Reinforcement-learning environments, composed from C++ plugins by a JSON manifest
site_dir: build/site
strict: true
use_directory_urls: false # The site then opens from the disk too.

theme:
  name: material
  font: false # Otherwise each page fetches fonts from the network.
  features: [content.code.copy, navigation.footer, navigation.sections, toc.integrate]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

extra_css: [site.css]
hooks: [tools/mkdocs_hooks.py]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

not_in_nav: /source/

nav:
  - Home: index.md
  - Guide:
      - guide/get-started.md
      - guide/bring-data.md
      - guide/train-and-judge.md
      - guide/write-a-plugin.md
      - Each kind of plugin:
          - guide/plugins/reward.md
          - guide/plugins/feature.md
          - guide/plugins/action.md
          - guide/plugins/policy.md
          - guide/plugins/exchange.md
          - guide/plugins/venue.md
          - guide/plugins/venue-adapter.md
          - guide/plugins/source.md
          - guide/plugins/env.md
          - guide/plugins/conformer-reward.md
      - guide/go-live.md
  - Reference:
      - Running:
          - reference/installing.md
          - reference/manifest.md
          - reference/cli.md
          - reference/python.md
          - reference/swapping.md
          - reference/guards.md
          - reference/serving.md
          - reference/limits.md
          - reference/compatibility.md
      - Data:
          - reference/data.md
          - reference/formats.md
          - reference/calendars.md
          - reference/components/derived.md
      - Components:
          - reference/components/trading.md
          - reference/components/orders.md
          - reference/components/instruments.md
          - reference/components/gates.md
          - reference/components/order-book.md
          - reference/components/features.md
          - reference/components/rewards.md
          - reference/components/formulas.md
          - reference/components/policies.md
          - reference/components/relative-alpha.md
          - reference/components/conformer.md
      - Parameters:
          - reference/parameters/README.md
          - reference/parameters/sources.md
          - reference/parameters/envs.md
          - reference/parameters/actions.md
          - reference/parameters/exchanges.md
          - reference/parameters/features.md
          - reference/parameters/rewards.md
          - reference/parameters/policies.md
      - Training and judging:
          - reference/training.md
          - reference/trainers.md
          - reference/trained-policies.md
          - reference/evaluation.md
          - reference/reports.md
      - Live trading:
          - reference/live.md
          - reference/paper.md
          - reference/gap.md
          - reference/venues/ccxt.md
          - reference/venues/alpaca.md
          - reference/venues/binance.md
      - Extending:
          - reference/plugins.md
          - reference/kit.md
          - reference/check.md
          - reference/debugging.md
          - reference/masks.md
          - reference/helpers.md
          - reference/abi.md
          - reference/embedding.md
  - The project:
      - performance.md
      - architecture.md
      - source/CONTRIBUTING.md.md
