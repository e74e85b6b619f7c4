"""Reads ALFRED's files through git, for the corpus and for `evals.alfred`."""

import json
import subprocess
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any

LABELS = Path(__file__).with_name("people") / "alfred.toml"


class BadClone(Exception):
    """A folder does not hold ALFRED at the pinned commit."""


class Clone:
    """ALFRED at the commit that `labels` pins, whatever is checked out. A bare clone will do."""

    def __init__(self, folder: Path, labels: Path = LABELS) -> None:
        pin = tomllib.loads(labels.read_text("utf-8"))
        self.folder, self.source, self.commit = folder, pin["source"], pin["commit"]

    def _git(self, *arguments: str) -> bytes:
        try:
            done = subprocess.run(["git", "-C", self.folder, *arguments], capture_output=True)
        except FileNotFoundError:
            raise BadClone("Reading ALFRED needs git, which is not installed.") from None
        if done.returncode:
            raise BadClone(
                f"{self.folder} does not hold ALFRED at {self.commit}. Clone {self.source} there. "
                f"Git said: {done.stderr.decode(errors='replace').strip()}"
            )
        return done.stdout

    def trials(self, split: str) -> dict[str, str]:
        """The file of each trial, by its id."""
        listing = self._git(
            "ls-tree", "-rz", "--name-only", self.commit, f"data/json_2.1.0/{split}"
        )
        files = map(PurePosixPath, listing.decode().split("\0"))
        return {
            file.parent.name.removeprefix("trial_"): str(file)
            for file in files
            if file.name == "traj_data.json"
        }

    def read(self, file: str) -> Any:
        """The contents of a JSON file."""
        return json.loads(self._git("cat-file", "blob", f"{self.commit}:{file}"))
