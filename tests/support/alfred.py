"""A made-up repository with ALFRED's layout."""

import json
import subprocess


def commit(folder, files):
    """Commits `files`, a dict of paths and JSON contents, and returns the head of a labels file."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(contents), "utf-8")
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add .", "commit -q --no-gpg-sign -m Add"):
        subprocess.run([*git, *command.split()], check=True)
    pinned = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    return f'version = 1\nsource = "the-source"\ncommit = "{pinned}"\n'
