"""Gives a made-up stage the layers, arcs, collections and leftovers that a program speaks of."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pxr import Sdf, Usd, UsdGeom, UsdShade

from omni.chat_usd.language.verifier import Call
from omni.chat_usd.usd import values, words

_OWN_LAYERS = ("root", "session")
_TO_CLASSES = ("inherit", "specialize")


class NamedComposition:
    """`asset` makes a USD file of a name. `prims` makes, or finds, what a phrase names."""

    def __init__(
        self,
        stage: Usd.Stage,
        asset: Callable[[str], str],
        prims: Callable[[str], list[Usd.Prim]],
    ) -> None:
        self._stage, self._asset, self._prims = stage, asset, prims
        self._layers: set[str] = {*_OWN_LAYERS}
        self._has_arcs = False
        self._target: Sdf.Layer | None = None

    def furnish(self, call: Call, things: Sequence[Usd.Prim]) -> None:
        given = call.arguments
        match call.name:
            case "add_layer" | "set_layer" | "remove_layer" | "set_edit_target" | "layers":
                self._add_layers(call)
            case "add_reference" | "add_arc":
                self._has_arcs = True
                if given.get("kind") not in _TO_CLASSES:
                    self._add_source(str(given.get("source", given.get("file"))), given)
            case "set_arc" | "remove_arc" | "versions" | "fix_units" if not self._has_arcs:
                for prim in things or self._prims("/World/User"):
                    self._add_arc(call, prim)
            case "collect" | "collections" | "remove_collection":
                self._add_collection(call, things)
            case "edit_targets":
                targets = self._prims(given.get("remove", "/World/Target"))
                for prim in things:
                    link = prim.CreateRelationship(given["relationship"])
                    link.SetTargets([target.GetPath() for target in targets])
            case "copy_attributes":
                for prim in self._prims(given["source"]):
                    _add_set_up(prim, given.get("what", "rating"))
            case "clear_attribute" if "attribute" not in given:
                for prim in things:
                    prim.GetReferences().AddReference(self._asset("part"))
                    UsdGeom.Imageable(prim.GetChild("Hull")).CreatePurposeAttr("guide")
            case "remove_unused":
                for prim in things or [self._stage.GetDefaultPrim()]:
                    UsdShade.Material.Define(self._stage, prim.GetPath().AppendChild("Leftover"))
                    self._stage.DefinePrim(prim.GetPath().AppendChild("Vacant"), "Xform")
                    self._stage.OverridePrim(prim.GetPath().AppendChild("Gone"))

    def sink(self) -> None:
        """Moves the prims into the sublayer that edits will go to, so that those show."""
        root = self._stage.GetRootLayer()
        for spec in list(root.rootPrims) if self._target else ():
            Sdf.CopySpec(root, spec.path, self._target, spec.path)
            del root.rootPrims[spec.name]

    def _versioned(self, name: str, given: dict[str, Any]) -> str:
        """A file with an earlier version and a later one, and the one that is asked for."""
        if "version" not in given and "step" not in given:
            return self._asset(name)
        stem = re.sub(r"(_v\d+)?(\.usd[ac]?)?$", "", name)
        asked = re.findall(r"\d+", str(given.get("version", "")))
        for number in (1, 99, *map(int, asked)):
            self._asset(f"{stem}_v{number:03}.usda")
        return self._asset(name if re.search(r"_v\d+", name) else f"{stem}_v050.usda")

    def _add_layers(self, call: Call) -> None:
        """In an order, and a state, that leave the call something to do."""
        given, root = call.arguments, self._stage.GetRootLayer()
        if call.name == "add_layer":
            self._layers.add(given["file"])
            if given.get("new") and "../" not in given["file"]:
                Path(self._asset(given["file"])).unlink()
        for name in ("upper", *map(given.get, ("above", "layer", "below")), "lower"):
            if not name or {name, f"{name}.usda"} & self._layers or "../" in name:
                continue
            self._layers.add(name)
            is_subject = name == given.get("layer")
            root.subLayerPaths.append(file := self._versioned(name, given if is_subject else {}))
            if is_subject and call.name == "set_layer":
                root.subLayerOffsets[len(root.subLayerPaths) - 1] = Sdf.LayerOffset(5, 3)
            if is_subject and given.get("muted") is False:
                self._stage.MuteLayer(file)
            if is_subject and call.name == "set_edit_target":
                self._target = Sdf.Layer.FindOrOpen(file)

    def _add_source(self, source: str, given: dict[str, Any]) -> str:
        """A prim of the stage, or a file that has the prim which is asked for."""
        if source.startswith("/") and "." not in source:
            self._stage.DefinePrim(source, "Xform")
        if source.startswith(("/", "..")) or not re.search(r"\.usd[ac]?$", source):
            return ""
        file = self._asset(source)
        _add_prim(file, given.get("prim_path"))
        return file

    def _add_arc(self, call: Call, prim: Usd.Prim) -> None:
        given, kind = call.arguments, call.arguments.get("kind")
        name = given.get("old", given.get("source", "published"))
        if kind in _TO_CLASSES:
            path = self._stage.CreateClassPrim(f"/{name.lstrip('/')}").GetPath()
            prim.GetInherits().AddInherit(path)
            prim.GetSpecializes().AddSpecialize(path)
            return
        file = self._versioned(name, given)
        _add_prim(file, given.get("prim_path"))
        self._add_source(given.get("file", ""), given)
        if call.name == "fix_units":
            layer = Sdf.Layer.FindOrOpen(file)
            layer.pseudoRoot.SetInfo("metersPerUnit", 1000.0)
            layer.Save()
        if kind == ("reference" if call.name == "set_arc" else "payload"):
            prim.GetPayloads().AddPayload(file)
        else:
            prim.GetReferences().AddReference(file)

    def _add_collection(self, call: Call, things: Sequence[Usd.Prim]) -> None:
        given = call.arguments
        if call.name == "collect" and given.get("how") != "remove":
            return
        owner = self._prims(given["owner"])[0] if "owner" in given else self._stage.GetDefaultPrim()
        members = things or self._prims("/World/Member")
        collection = Usd.CollectionAPI.Apply(owner, given.get("name", "some"))
        collection.GetIncludesRel().SetTargets([prim.GetPath() for prim in members])


def _add_prim(file: str, path: str | None) -> None:
    if path:
        asset = Usd.Stage.Open(file)
        asset.DefinePrim(f"/{path.lstrip('/')}/Solid", "Cube")
        asset.Save()


def _add_set_up(prim: Usd.Prim, what: str) -> None:
    prim.SetCustomDataByKey("origin", "made up")
    prim.SetAssetInfoByKey("name", "madeUp")
    prim.SetMetadata("kind", "component")
    for name in (name for name in values.items(what) if not prim.HasMetadata(name)):
        if not prim.HasAttribute(name):
            prim.CreateAttribute(f"{words.identifier(name)}:value", Sdf.ValueTypeNames.Int).Set(7)
