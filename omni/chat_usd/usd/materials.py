"""Changes looks, and only those that were asked for.

A material that others use too is copied first. New materials are `UsdPreviewSurface`; an
existing one is edited through its own shader's inputs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from pxr import Sdf, Usd, UsdGeom, UsdShade

from omni.chat_usd.usd import copying, dialects, geometry, looks
from omni.chat_usd.usd.dialects import Dialect, Nodes
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.looks import Look, bound_material, look_of, painted_parts
from omni.chat_usd.usd.material_edits import Changes, changed, edit_material, pending
from omni.chat_usd.usd.scene import Scene, ancestors, is_geometry, subtree
from omni.chat_usd.usd.surface_shaders import surfaces

_STRONGER = "strongerThanDescendants"
_MANY_PARTS = 50
_MOST_ASKED = 2000  # Prims, whether they use a material.
# Kit's name for the scope of materials, and those of other pipelines.
_FOLDERS = ("Looks", "mtl", "Materials", "materials", "_materials")


def _wanted(look: Look, changes: Changes) -> dict[str, Any]:
    """The new values that differ from the look's."""
    values = {}
    for key, change in changes.items():
        now = getattr(look, key)
        if (value := changed(change, getattr(Look(), key) if now is None else now)) != now:
            values[key] = value
    return values


def library(scene: Scene, wearer: Usd.Prim | None) -> Usd.Prim:
    """Under the wearer's own root, so that the binding holds when this file is referenced."""
    root = scene.stage.GetDefaultPrim()
    if wearer:
        root = scene.stage.GetPrimAtPath(wearer.GetPath().GetPrefixes()[0])
    root = scene.home() if not root or is_geometry(root) or root.IsInstance() else root
    folders = (found for found in map(root.GetChild, _FOLDERS) if found and found.IsActive())
    fitting = (f for f in folders if f.GetName() == _FOLDERS[0] or f.IsA(UsdGeom.Scope))
    return next(fitting, None) or scene.define(_FOLDERS[0], "Scope", root)


def _own_path(scene: Scene, wearer: Usd.Prim) -> Sdf.Path:
    """Where a material that is made for this prim goes."""
    name = f"{wearer.GetName()}_Material"
    return scene.free_path(scene.opened(library(scene, wearer)).GetPath(), name)


def define(scene: Scene, path: Sdf.Path, dialect: Dialect = dialects.PREVIEW) -> UsdShade.Material:
    """A material with one surface shader, wired as Kit wires that kind."""
    material = UsdShade.Material.Define(scene.stage, path)
    shader = UsdShade.Shader.Define(scene.stage, path.AppendChild("Surface"))
    if dialect.nodes is Nodes.MDL:
        shader.SetSourceAsset(f"{dialect.name}.mdl", "mdl")
        shader.SetSourceAssetSubIdentifier(dialect.name, "mdl")
        output = shader.CreateOutput("out", Sdf.ValueTypeNames.Token)
        material.CreateDisplacementOutput("mdl").ConnectToSource(output)
        material.CreateVolumeOutput("mdl").ConnectToSource(output)
    else:
        shader.CreateIdAttr(dialect.name)
        name = "surface" if dialect.nodes is Nodes.PREVIEW else "out"
        output = shader.CreateOutput(name, Sdf.ValueTypeNames.Token)
    context = {Nodes.PREVIEW: "", Nodes.MDL: "mdl", Nodes.MATERIALX: "mtlx"}[dialect.nodes]
    material.CreateSurfaceOutput(context).ConnectToSource(output)
    return material


def _new_material(scene: Scene, wearer: Usd.Prim, look: Look) -> UsdShade.Material:
    material = define(scene, _own_path(scene, wearer))
    kept: Changes = {"color": lambda _: look.color} if look.color else {}
    edit_material(scene, material, {**kept, "opacity": lambda _: look.opacity})
    return material


def _bind(scene: Scene, prim: Usd.Prim, material: UsdShade.Material, strong: bool = False) -> None:
    bindings = UsdShade.MaterialBindingAPI.Apply(scene.editable(prim))
    strength = _STRONGER if strong else UsdShade.Tokens.fallbackStrength
    parts = painted_parts(prim) if strong else [prim]
    for purpose in looks.PURPOSES:
        now = UsdShade.MaterialBindingAPI.ComputeBoundMaterials(parts, purpose)[0]
        if set(map(UsdShade.Material.GetPath, now)) - {material.GetPath()}:
            bindings.Bind(material, strength, purpose)


def free_from_ancestors(scene: Scene, part: Usd.Prim) -> None:
    """Turn a binding that overrules this part into one binding for each part below it."""
    for ancestor in ancestors(part):
        binding = ancestor.GetRelationship("material:binding")
        if binding and binding.GetMetadata("bindMaterialAs") == _STRONGER:
            before = [(p.GetPath(), bound_material(p)) for p in painted_parts(ancestor)]
            binding = scene.editable(ancestor).GetRelationship("material:binding")
            binding.SetMetadata("bindMaterialAs", "weakerThanDescendants")
            for path, material in before:
                if material:
                    _bind(scene, scene.stage.GetPrimAtPath(path), material)


def _bind_wholes(
    scene: Scene, root: Usd.Prim, paths: Sequence[Sdf.Path], material: UsdShade.Material
) -> None:
    wanted, is_intricate = set(paths), len(paths) > _MANY_PARTS and geometry.is_model(root)
    wholes = [root] if is_intricate else []
    for holder in [*wholes, *filter(Usd.Prim.IsInstance, subtree(root))]:
        if not holder.IsInstanceProxy():
            inside = {part.GetPath() for part in painted_parts(holder)}
            if inside and inside <= wanted:
                free_from_ancestors(scene, holder)
                _bind(scene, holder, material, strong=True)


def _lacking(parts: Sequence[Usd.Prim], material: Sdf.Path) -> list[Sdf.Path]:
    """Those that show something else, for any purpose."""
    compute = UsdShade.MaterialBindingAPI.ComputeBoundMaterials
    shown = (map(UsdShade.Material.GetPath, compute(parts, each)[0]) for each in looks.PURPOSES)
    return [p.GetPath() for p, *worn in zip(parts, *shown, strict=True) if {*worn} != {material}]


def _retarget(scene: Scene, parts: Iterable[Usd.Prim], material: Sdf.Path) -> None:
    """Point the plain bindings that they have at the material, in one batch."""
    bindings = []
    for part in parts:
        scene.tick()
        binding = part.GetRelationship("material:binding")
        is_plain = binding and not binding.HasAuthoredMetadata("bindMaterialAs")
        if is_plain and not part.IsInstanceProxy() and part.HasAPI(UsdShade.MaterialBindingAPI):
            bindings.append(binding)
    with Sdf.ChangeBlock():
        for binding in bindings:
            binding.SetTargets([material])


def bind(
    scene: Scene, wearers: Mapping[Usd.Prim, Sequence[Usd.Prim]], material: UsdShade.Material
) -> None:
    """Bind some parts of each of several roots.

    An instance that takes it on all its parts is bound as a whole, and so stays an instance. So is
    a model of very many parts.
    """
    roots = {root.GetPath(): [p.GetPath() for p in parts] for root, parts in wearers.items()}
    for root, own in roots.items():
        _bind_wholes(scene, scene.stage.GetPrimAtPath(root), own, material)
    parts, wanted = scene.prims(chain.from_iterable(roots.values())), material.GetPath()
    parts = [part for part in parts if bound_material(part).GetPath() != wanted]
    _retarget(scene, parts, wanted)
    for path in _lacking(parts, wanted):
        free_from_ancestors(scene, scene.stage.GetPrimAtPath(path))
        _bind(scene, part := scene.editable(scene.stage.GetPrimAtPath(path)), material)
        shown, binding = UsdShade.MaterialBindingAPI(part).ComputeBoundMaterial()
        if shown.GetPath() != wanted:
            layer = binding.GetPropertyStack()[0].layer.GetDisplayName()
            raise Refusal(f"{binding.GetPath()} in {layer} overrules the material of {path}.")


def bind_directly(scene: Scene, prim: Usd.Prim, material: UsdShade.Material) -> None:
    """Bind the prim itself, and those of its parts that would not follow."""
    path = prim.GetPath()
    free_from_ancestors(scene, prim)
    prim = scene.editable(prim)
    bindings = UsdShade.MaterialBindingAPI.Apply(prim)
    now = bindings.GetDirectBindingRel()
    is_strong = prim.IsInstance() or (now and now.GetMetadata("bindMaterialAs") == _STRONGER)
    bindings.Bind(material, _STRONGER if is_strong else UsdShade.Tokens.fallbackStrength)
    prim = scene.stage.GetPrimAtPath(path)
    for part in filter(looks.is_paintable, painted_parts(prim)):
        bind_for(scene, part, material, [""])


def is_shared(scene: Scene, material: UsdShade.Material, roots: Sequence[Usd.Prim]) -> bool:
    """In doubt it is: a needless copy changes nothing that shows."""
    prim, links = material.GetPrim(), scene.index.links
    if prim.IsInstanceProxy() or any(links.heirs([prim, *roots])):
        return True
    target = scene.stage.GetEditTarget()
    is_a_variants_own = all(s.path.ContainsPrimVariantSelection() for s in prim.GetPrimStack())
    if not (target.GetMapFunction().isIdentityPathMapping or is_a_variants_own):
        return True  # Edits go into a variant, and the others may wear it too.
    # Beyond the stage's own layers, it can be bound only within what brought it in.
    brought_in = [holder for holder in ancestors(prim) if holder.GetPrimIndex().rootNode.children]
    inner = list(islice(subtree(brought_in[-1]), _MOST_ASKED)) if brought_in else []
    owners = (path.StripAllVariantSelections() for path in links.properties([prim.GetPath()]))
    spared = {root.GetPath() for root in roots}
    for user in chain((scene.stage.GetPrimAtPath(path.GetPrimPath()) for path in owners), inner):
        if user and spared.isdisjoint(user.GetPath().GetPrefixes()):
            for binding in user.GetAuthoredPropertiesInNamespace("material"):
                if isinstance(binding, Usd.Relationship) and prim.GetPath() in binding.GetTargets():
                    return True
    return len(inner) == _MOST_ASKED


@contextmanager
def sparing_heirs(scene: Scene, roots: Sequence[Usd.Prim]) -> Iterator[None]:
    """Prims that are built on `roots` keep the materials that they have."""
    heirs = scene.prims(heir for heir, _ in scene.index.links.heirs(roots))
    worn = [
        (part.GetPath(), bound_material(part)) for heir in heirs for part in painted_parts(heir)
    ]
    yield
    for path, material in worn:
        part = scene.stage.GetPrimAtPath(path)
        if material:
            bind(scene, {part: [part]}, material)
        elif bound_material(part):
            UsdShade.MaterialBindingAPI.Apply(scene.editable(part)).UnbindAllBindings()


def _other_inputs(material: UsdShade.Material, changes: Changes) -> str:
    """Everything that a material is given, but for what is about to be changed."""
    changing = {
        (surface.shader.GetPrim(), f"inputs:{surface.dialect.channels[key].value}")
        for surface in surfaces(material)
        for key in changes
        if key in surface.dialect.channels and not surface.texture(key, 0)
    }
    root = material.GetPath()
    inputs = (
        (a.GetName(), a.Get(), [link.MakeRelativePath(root) for link in a.GetConnections()])
        for prim in subtree(material.GetPrim())
        for a in prim.GetAuthoredAttributes()
        if (prim, a.GetName()) not in changing and not a.GetName().startswith("outputs:")
    )
    return repr(list(inputs))


def _outcome(scene: Scene, look: Look, changes: Changes) -> object:
    """Equal for parts that can share a material afterwards, so that instances can stay such."""
    prim = scene.stage.GetPrimAtPath(look.material) if look.material else None
    if not prim or not prim.IsInstanceProxy():
        return look
    if (key := (_outcome, original := prim.GetPrimInPrototype(), *changes)) not in scene.cache:
        scene.cache[key] = _other_inputs(UsdShade.Material(original), changes)
    return replace(look, material="", **_wanted(look, changes)), scene.cache[key]


def _own_copy(
    scene: Scene, material: UsdShade.Material, wearer: Usd.Prim, roots: Sequence[Usd.Prim]
) -> UsdShade.Material:
    """The material itself, unless prims beyond `roots` use it too."""
    if not is_shared(scene, material, roots):
        return material
    source, path = material.GetPath(), _own_path(scene, wearer)
    return UsdShade.Material(copying.flatten(scene, scene.stage.GetPrimAtPath(source), path))


def bind_for(
    scene: Scene, part: Usd.Prim, material: UsdShade.Material, purposes: Sequence[str]
) -> None:
    """Bind for these purposes only. What it shows for the others stays."""
    for purpose in purposes:
        bindings = UsdShade.MaterialBindingAPI(scene.stage.GetPrimAtPath(part.GetPath()))
        if bindings.ComputeBoundMaterial(purpose)[0].GetPath() != material.GetPath():
            free_from_ancestors(scene, bindings.GetPrim())
            bindings = UsdShade.MaterialBindingAPI.Apply(scene.editable(bindings.GetPrim()))
            bindings.Bind(material, UsdShade.Tokens.fallbackStrength, purpose)
            shown, binding = bindings.ComputeBoundMaterial(purpose)
            if shown.GetPath() != material.GetPath():
                raise Refusal(f"{binding.GetPath()} overrules the material of {part.GetPath()}.")


def rework(
    scene: Scene,
    roots: Sequence[Usd.Prim],
    edit: Callable[[UsdShade.Material], None],
    is_needed: Callable[[Look], bool],
    changes: Changes | None = None,
    may_replace: bool = False,
) -> None:
    """Edit the materials of every part under `roots`, for those parts alone.

    A part with none gets one, and with `may_replace` so does one whose shaders are all unknown.
    `changes` are those that `edit` makes, if it makes no others.
    """
    groups: dict[object, dict[Usd.Prim, list[Usd.Prim]]] = {}
    examples: dict[object, Look] = {}
    # Parts that show one material in a preview and another in a full render.
    split: dict[Sdf.Path, list[tuple[Usd.Prim, list[str]]]] = {}
    for root in roots:
        for part in painted_parts(root):
            scene.tick()
            if len(worn := looks.materials_by_purpose(part)) > 1:
                for path, purposes in worn.items():
                    split.setdefault(path, []).append((part, purposes))
                continue
            key = _outcome(scene, look := look_of(scene, part), changes or {})
            groups.setdefault(key, {}).setdefault(root, []).append(part)
            if key not in examples and is_needed(look):
                examples[key] = look
    owned: dict[str, UsdShade.Material] = {}  # So that no material is changed twice.
    for key, look in examples.items():
        first = next(iter(users := groups[key]))
        material = UsdShade.Material.Get(scene.stage, look.material) if look.material else None
        if not material or (may_replace and not surfaces(material)):
            material = _new_material(scene, first, look)
        else:
            material = owned[look.material] = _own_copy(scene, material, first, roots)
        edit(material)
        bind(scene, users, material)
    for path, wearers in split.items():
        if not (material := owned.get(str(path))):
            material = UsdShade.Material.Get(scene.stage, path)
            if not is_needed(look_of(scene, material.GetPrim())):
                continue
            edit(material := _own_copy(scene, material, wearers[0][0], roots))
        for part, purposes in wearers:
            bind_for(scene, part, material, purposes)


def restyle(scene: Scene, roots: Sequence[Usd.Prim], changes: Changes) -> None:
    """Change some properties of the look of every part under `roots`, and keep the others."""
    may_replace = "color" in changes

    @cache
    def is_needed(look: Look) -> bool:
        material = UsdShade.Material.Get(scene.stage, look.material) if look.material else None
        if not material or (may_replace and not surfaces(material)):
            return bool(_wanted(look, changes))
        return bool(pending(material, changes, scene.time))

    if changes:
        edit = partial(edit_material, scene, changes=changes)
        rework(scene, roots, edit, is_needed, changes, may_replace)


def material_like(scene: Scene, source: Usd.Prim) -> UsdShade.Material:
    """The material that `source` is, or that it has, or a new one in its display colour."""
    if source.IsA(UsdShade.Material):
        return UsdShade.Material(source)
    parts = [part for part in painted_parts(source) if part.IsA(UsdGeom.Gprim)]
    found = {look_of(scene, part) for part in parts}
    if len(found) != 1:
        raise Refusal(f"{source.GetPath()} has no single look. Name one of its parts.")
    return bound_material(parts[0]) or _new_material(scene, source, *found)


def strip(scene: Scene, roots: Sequence[Usd.Prim]) -> None:
    """Leave them with no material. What shared a binding above them keeps it."""
    own = {part.GetPath() for root in roots for part in painted_parts(root)}
    for path in sorted(own):
        while (found := _binding_of(scene.stage.GetPrimAtPath(path))) is not None:
            material, holder = bound_material(scene.stage.GetPrimAtPath(path)), found.GetPrim()
            others = [
                part
                for part in painted_parts(holder)
                if part.GetPath() not in own and _binding_of(part) == found
            ]
            binding = scene.editable(holder).GetRelationship(found.GetName())
            binding.SetTargets([])
            if binding.GetTargets():
                raise Refusal(f"A stronger layer keeps the material of {path}.")
            for part in scene.prims(part.GetPath() for part in others):
                _bind(scene, part, material)


def _binding_of(part: Usd.Prim) -> Usd.Relationship | None:
    bindings = UsdShade.MaterialBindingAPI(part)
    found = (bindings.ComputeBoundMaterial(purpose) for purpose in looks.PURPOSES)
    return next((binding for material, binding in found if material), None)
