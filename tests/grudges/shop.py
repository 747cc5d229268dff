"""A small repository to hold grudges against."""

import json

from failmem_plugins.grudges import changes, queries
from tests.support import git

SYMPTOM = "total is a cent short"


class Shop:
    def __init__(self, root, memory, home):
        self.root, self.memory, self.workspace = root, memory, memory.workspace
        self.folder = home / "grudges" / root.name / "grudges"
        self.write("src/cart.py", "total = price * count\n")
        self.write("src/tax.py", "RATE = 0.2\n")
        self.commit("Open the shop")

    def write(self, name, text="pass\n"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def commit(self, message):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "--allow-empty", "-m", message)
        return git(self.root, "rev-parse", "HEAD")

    def add(self, symptom=SYMPTOM, files=("src/cart.py",), **more):
        return changes.record(self.workspace, symptom=symptom, files=files, **more)

    def query(self, *files, **options):
        return queries.query(self.workspace, files, **options)

    def symptoms(self, *files, **options):
        return [grudge.symptom for grudge in self.query(*files, **options).grudges]

    def page(self, files=("src/cart.py",), **changes):
        """A file as crucible writes it. A value of None leaves its key out."""
        header = {
            "schema": 1,
            "hash": "7bcf9a5b49e8",
            "repo": self.root.name,
            "repo_root": self.root,
            "fixed_in_commit": "0000000",
            "symptom": SYMPTOM,
            "root_cause": "rounded: before tax, see #12",
            "files_touched": json.dumps(files),
            "anti_pattern_signature": json.dumps(r"round\(total\)"),
            "date_fixed": "2026-03-04",
        } | changes
        lines = "".join(f"{key}: {value}\n" for key, value in header.items() if value is not None)
        return f"---\n{lines}---\n## Repro\nBuy three.\n\n## Why this kept happening\nTwo round.\n"

    def save(self, content, name="a.md"):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name
