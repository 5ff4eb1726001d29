# Runs the build under buildwhy, which prints the cause of a failure at the end of the job's log,
# and then gates the wheels on `check`.
build:
  image: python:3.13
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  script:
    - pip install buildwhy
    - buildwhy run -- pip wheel --no-deps --wheel-dir dist .
    - buildwhy check --accept buildwhy-accepted.toml dist/*.whl
  after_script:
    - buildwhy --format markdown --output buildwhy.md < /dev/null || true
  artifacts:
    when: on_failure
    paths:
      - buildwhy.md
