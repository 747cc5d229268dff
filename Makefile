# Each target makes the virtual environment that it needs.
PYTHON ?= python3

.PHONY: demo test lint e2e windows clean

demo: .venv-demo/installed
	@.venv-demo/bin/failmem demo

test: .venv-test/installed
	.venv-test/bin/python -m pytest --numprocesses auto

lint: .venv-all/installed
	.venv-all/bin/ruff check .
	.venv-all/bin/ruff format --check .
	.venv-all/bin/mypy --strict src
	.venv-all/bin/lint-imports

e2e: .venv-all/installed
	PYTHON=$(PYTHON) sh tests/e2e/install.sh
	.venv-all/bin/python -m pytest --numprocesses auto --dist loadfile tests/e2e/packages
	sh tests/e2e/sealed.sh .venv-all/bin/python -m pytest --numprocesses auto tests/e2e/sealed

windows: .venv-test/installed
	PYTHON=.venv-test/bin/python sh tests/windows/wine.sh -m pytest tests/windows

clean:
	rm -rf .venv-demo .venv-test .venv-all .e2e

.venv-test/installed: EXTRAS = [dev]
.venv-all/installed: EXTRAS = [lint]
.venv-%/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS)'
	@touch $@
