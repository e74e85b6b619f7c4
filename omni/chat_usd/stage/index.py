"""The stage's prims by word and by type, built once and kept up to date from change notices."""

from collections import defaultdict
from itertools import pairwise

from pxr import Sdf, Tf, Usd

from omni.chat_usd.stage import words

_HOST_PRIMS = ("/OmniverseKit_", "/__Prototype_")
# Unlike the default predicate, this lets in prims whose payload is not loaded.
PRESENT = Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract


def is_host_prim(path: str) -> bool:
    """Kit's own cameras and render settings are no part of the user's scene."""
    return path.startswith(_HOST_PRIMS) or path == "/Render" or path.startswith("/Render/")


def name_words(prim: Usd.Prim) -> list[str]:
    return words.stems(prim.GetName())


def search_keys(prim: Usd.Prim) -> set[str]:
    """Its words, and each pair joined, so that "bookshelf" finds `Book_Shelf`."""
    found = name_words(prim)
    if label := prim.GetMetadata("displayName"):
        found += words.stems(label)
    return {*found, *(a + b for a, b in pairwise(found) if a.isalpha() and b.isalpha())}


class Index:
    """Holds active prims, those inside instances too. The first use reads the whole stage."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._entries: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        self._by_type: defaultdict[str, set[str]] = defaultdict(set)
        self._stale = {Sdf.Path.absoluteRootPath}
        self.edits = 0  # Changes with every edit, for those who cache.
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._on_change, stage)

    def close(self) -> None:
        self._listener.Revoke()

    def _on_change(self, notice: Usd.Notice.ObjectsChanged, _sender: object) -> None:
        self.edits += 1
        self._stale.update(p for p in notice.GetResyncedPaths() if not p.IsPropertyPath())
        prims = filter(Sdf.Path.IsPrimPath, notice.GetChangedInfoOnlyPaths())
        self._stale.update(p for p in prims if "displayName" in notice.GetChangedFields(p))

    def _forget(self, root: str) -> None:
        self._children[root.rpartition("/")[0]].discard(root)
        paths = [root]
        for path in paths:
            paths += self._children.pop(path, ())
            if entry := self._entries.pop(path, None):
                places = [(self._by_type, entry[0]), *((self._by_word, key) for key in entry[1])]
                for table, key in places:
                    table[key].discard(path)
                    if not table[key]:
                        del table[key]

    def _learn(self, root: Usd.Prim) -> None:
        everything = Usd.TraverseInstanceProxies(PRESENT)
        for prim in Usd.PrimRange(root, everything):
            path = prim.GetPath().pathString
            if path == "/" or is_host_prim(path):
                continue
            kind, keys = self._entries[path] = prim.GetTypeName(), tuple(search_keys(prim))
            self._children[path.rpartition("/")[0]].add(path)
            self._by_type[kind].add(path)
            for key in keys:
                self._by_word[key].add(path)

    def _refresh(self) -> None:
        stale, self._stale = list(self._stale), set()
        for path in stale:
            root = self._stage.GetPrimAtPath(path.GetPrefixes()[0]) if path.IsPrimPath() else None
            if root and root.IsPrototype():
                stale += [instance.GetPath() for instance in root.GetInstances()]
        for path in Sdf.Path.RemoveDescendentPaths(stale):
            self._forget(path.pathString.rstrip("/"))
            if prim := self._stage.GetPrimAtPath(path):
                self._learn(prim)

    def __len__(self) -> int:
        self._refresh()
        return len(self._entries)

    @property
    def by_word(self) -> dict[str, set[str]]:
        self._refresh()
        return self._by_word

    @property
    def by_type(self) -> dict[str, set[str]]:
        self._refresh()
        return self._by_type
