# dbt, which builds tables in a data warehouse.
options: [dbt --select|-s|--target|-t]
folders: [dbt --project-dir]
looks: [dbt debug|ls|list]
checks: [dbt compile|parse|test]
prepares: [dbt deps]
changes: [dbt run|build|seed|snapshot]
destroys: [dbt --full-refresh|-f]
bypasses: [dbt --target|-t]
remedies:
  missing-module: [dbt deps]
errors:
  - pattern: but only \d+ package\(s\) installed
    family: dependency
    kind: missing-module
    example: >-
      dbt found 1 package(s) specified in packages.yml, but only 0 package(s) installed in
      dbt_packages. Run "dbt deps" to install package dependencies.
  - pattern: could not find profile named '(?P<profile>[^']+)'
    family: config
    advice: Point `--profiles-dir` at the folder that holds profiles.yml.
    example: Could not find profile named 'shop'
