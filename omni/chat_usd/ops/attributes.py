"""Setting any property or metadata entry, by its everyday name or its exact one.

A bare number is as the attribute holds it, so a length here is in the stage's units and not in
metres. In the place of a number there may be a function of the present one, such as an `Amount`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade

from omni.chat_usd.ops.arguments import Prims, Things, Value, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.select import Selector, fields, linker, select
from omni.chat_usd.select.fields import Hit
from omni.chat_usd.usd import light_inputs, looks, schemas, transforms, values, words
from omni.chat_usd.usd.errors import NoMatch, Refusal, ScriptError
from omni.chat_usd.usd.geometry import each_object, refresh_extent
from omni.chat_usd.usd.quantities import is_change
from omni.chat_usd.usd.scene import Scene, contains, is_light, is_shading
from omni.chat_usd.usd.schemas import Field, Form
from omni.chat_usd.usd.value_texts import LENGTHS

TRANSLATE = "xformOp:translate"
converter = values.converter
_OF_A_DRIVE = ("stiffness", "damping", "maxForce", "targetPosition", "targetVelocity")
# A value that counts only while a switch is on.
_SWITCHES = {
    "inputs:colorTemperature": "inputs:enableColorTemperature",
    "model:drawMode": "model:applyDrawMode",
}


def named(prim: Usd.Prim, name: str) -> list[Usd.Attribute]:
    """The prim's own attributes that fit the name best."""
    own = tuple(field for field in fields.properties_of(prim) if field.form is Form.ATTRIBUTE)
    return [prim.GetAttribute(field.name) for field in fields.best(fields.scored(name, own))]


def is_of_a_drive(name: str) -> bool:
    said = [word for word in words.stems(name) if word not in ("drive", "joint")]
    return said in map(words.stems, _OF_A_DRIVE)


def find(prim: Usd.Prim, name: str, value: object = None) -> list[Hit]:
    """As `fields.find` and, where neither it nor a part has the field, that of its materials."""
    try:
        return fields.find(prim, name, value)
    except NoMatch as missing:
        materials = [] if is_shading(prim) else looks.materials_of(prim)
        try:
            hits = [hit for each in materials for hit in fields.find(each, name, value)]
        except NoMatch:
            hits = []
        if not hits:
            raise missing from None
        return hits


def _require_own_materials(scene: Scene, prims: Prims, hits: Sequence[Hit]) -> None:
    """A thing's name must not lead to an edit of a material that others wear."""
    if any(map(is_shading, prims)) or not (edited := [p for p, _ in hits if is_shading(p)]):
        return
    others = [
        other
        for other in each_object(scene)
        if not any(contains(prim, other) or contains(other, prim) for prim in prims)
    ]
    for other, worn in zip(others, looks.materials_of_each(others), strict=True):
        for material in worn:
            if any(contains(material, prim) for prim in edited):
                raise Refusal(
                    f"That is a setting of {material.GetPath()}, which {other.GetPath()} wears "
                    "too. Name the material to change it for all."
                )


def provide(scene: Scene, hit: Hit) -> Usd.Property:
    """The property to write to, after applying its API schema or making its shader input."""
    prim, field = scene.editable(hit.prim), hit.field
    if field.schema:
        schemas.apply(prim, field.schema)
    if field.form is Form.RELATIONSHIP:
        return prim.GetRelationship(field.name)
    if not prim.HasAttribute(field.name):
        kind = Sdf.ValueTypeNames.Find(field.type_name)
        is_uniform = bool(field.schema and field.tokens)
        variability = Sdf.VariabilityUniform if is_uniform else Sdf.VariabilityVarying
        prim.CreateAttribute(field.name, kind, False, variability)
    attribute = prim.GetAttribute(field.name)
    if not (attribute.GetConnections() and UsdShade.Input.IsInput(attribute)):
        return attribute
    for source in UsdShade.Input(attribute).GetValueProducingAttributes()[:1]:
        if not UsdShade.Input.IsInput(source):
            raise Refusal(
                f"{attribute.GetPath()} comes from {source.GetPrimPath()}, so a value would not "
                "show. Clear it first."
            )
        return scene.editable(source.GetPrim()).GetAttribute(source.GetName())
    return attribute


def settable(scene: Scene, prim: Usd.Prim, name: str) -> list[Usd.Attribute]:
    """The attributes that the name means, each ready to be written to."""
    hits = fields.find(prim, name)
    if any(hit.field.form is not Form.ATTRIBUTE for hit in hits):
        raise Refusal(f"{hits[0].field.title} is no attribute, so it cannot change over time.")
    places = [(hit.prim.GetPath(), hit.field) for hit in hits]
    found = [provide(scene, Hit(scene.stage.GetPrimAtPath(at), field)) for at, field in places]
    for attribute in found:
        _switch_on(scene, attribute)
    return found


def _switch_on(scene: Scene, attribute: Usd.Attribute) -> None:
    name = _SWITCHES.get(attribute.GetName())
    if name == "model:applyDrawMode" and attribute.Get(scene.time) in ("default", "inherited"):
        return
    if name and (switch := attribute.GetPrim().GetAttribute(name)):
        scene.write(switch, True)


def translate_attribute(scene: Scene, prim: Usd.Prim) -> Usd.Attribute:
    """The translate op or, failing that, the matrix. A prim with neither is given the op."""
    if not prim.IsA(UsdGeom.Xformable):
        raise Refusal(f"{prim.GetPath()} has no position of its own.")
    prim = scene.editable(prim)
    ops = transforms.ops_of(prim)
    for name in (TRANSLATE, "xformOp:transform"):
        if any(op.GetOpName() == name for op in ops) and prim.GetAttribute(name).HasValue():
            return prim.GetAttribute(name)
    if not prim.HasAttribute(TRANSLATE):
        transforms.add_op(prim, "translate", 0)
    elif all(op.GetOpName() != TRANSLATE for op in ops):
        xformable, unused = UsdGeom.Xformable(prim), UsdGeom.XformOp(prim.GetAttribute(TRANSLATE))
        xformable.SetXformOpOrder([unused, *ops], xformable.GetResetXformStack())
    attribute = prim.GetAttribute(TRANSLATE)
    scene.write(attribute, attribute.GetTypeName().defaultValue)
    return attribute


def _number(value: Any, present: float) -> Any:
    return value(present) if callable(value) else value


def translated(value: Any, present: Any) -> object:
    """The value of a `translate_attribute` with these three coordinates, in its parent's space."""
    if len(value) != 3:
        raise ScriptError("A translate needs three coordinates.")
    if isinstance(present, Gf.Matrix4d):
        place = Gf.Vec3d(*map(_number, value, present.ExtractTranslation()))
        return Gf.Matrix4d(present).SetTranslateOnly(place)
    return type(present)(*map(_number, value, present))


def targets_of(scene: Scene, value: Any) -> list[Sdf.Path]:
    """The paths of prims, of paths that must exist, or of a noun's one prim."""
    found = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Usd.Object):
            found.append(item.GetPath())
        elif not isinstance(item, str | Sdf.Path):
            raise Refusal(f"A relationship points at prims, and {item!r} is none.")
        elif not (text := str(item)).startswith("/"):
            found += (prim.GetPath() for prim in select(scene, Selector(text, one=True)))
        elif Sdf.Path.IsValidPathString(text) and scene.stage.GetObjectAtPath(text):
            found.append(Sdf.Path(text))
        else:
            raise NoMatch(f"There is no prim at {text}.")
    return found


def _is_placed(owner: Usd.Object) -> bool:
    if not (isinstance(owner, Usd.Prim) and (pose := UsdGeom.Xformable(owner))):
        return False
    first = pose.GetLocalTransformation(Usd.TimeCode.EarliestTime())
    return bool(pose.TransformMightBeTimeVarying() or first != Gf.Matrix4d(1))


def set_metadata(owner: Any, field: Field, value: Any) -> None:
    """Of a prim, a property or the stage. A dictionary takes its entries one by one."""
    if isinstance(value, dict) and (field.key or field.type_name == "dictionary"):
        for key, item in value.items():
            path = f"{field.key}:{key}".lstrip(":")
            set_metadata(owner, Field(field.name, Form.METADATA, key=path), item)
    elif field.key:
        present = owner.GetMetadataByDictKey(field.name, field.key)
        # "15 more" changes a number that is there, and does not put that text in its place.
        like = present if type(present) in (int, float) and is_change(value) else value
        kind = Sdf.ValueTypeNames.Find(fields.asset_info_type(field)) or values.type_for(like)
        new = values.typed(field.title, kind, (), value, present)
        owner.SetMetadataByDictKey(field.name, field.key, new)
    elif field.type_name == "dictionary":
        raise Refusal(f"{field.name} holds values under keys. Which key is it for?")
    else:
        if field.name == "typeName" and isinstance(owner, Usd.Prim):
            field = replace(field, tokens=schemas.concrete_types())
        kind, present = Sdf.ValueTypeNames.Find(field.type_name), owner.GetMetadata(field.name)
        is_placed = field.name == "typeName" and _is_placed(owner)
        owner.SetMetadata(field.name, values.typed(field.name, kind, field.tokens, value, present))
        if is_placed and not owner.IsA(UsdGeom.Xformable):
            raise Refusal(
                f"A {owner.GetTypeName()} has no transform, so {owner.GetPath()} would lose its "
                "place. Reset its transform first."
            )


def keyed(field: Field, key: str) -> Field:
    """The entry of a dictionary, or the metadata of a property, that `key` names."""
    if field.type_name == "dictionary" or field.key:
        return Field(field.name, Form.METADATA, key=f"{field.key}:{key}".lstrip(":"))
    if field.form in (Form.METADATA, Form.SCHEMA):
        raise Refusal(f"{field.name} has no keys.")
    known = {each.name: each for each in schemas.metadata_fields("attribute")}
    entry = fields.dictionary_entry(key, known.values())
    return entry or known[linker.link(key, known, "metadata field of a property")]


def _set_schema(prim: Usd.Prim, schema: str, is_on: bool) -> None:
    api, *instance = schema.split(":", 1)
    if not is_on:
        if schema in schemas.applied(prim):
            prim.RemoveAppliedSchema(schema)
        return
    is_registered = Usd.SchemaRegistry.IsAppliedAPISchema(api)
    if is_registered and not (verdict := prim.CanApplyAPI(api, *instance)):
        raise Refusal(f"{schema} is not for {prim.GetPath()}: {verdict.whyNot}")
    schemas.apply(prim, schema)


def _set_value(scene: Scene, attribute: Usd.Attribute, field: Field, value: Any) -> None:
    kind, prim = attribute.GetTypeName(), attribute.GetPrim()
    value = values.read(scene, attribute, value)
    if callable(value) and attribute.Get(scene.time) is None and value(1) != value(0):
        raise Refusal(f"{attribute.GetPath()} has no value yet to change. Give it one.")
    change = partial(values.typed, field.name, kind, field.tokens, value)
    is_input = is_light(prim) and field.name.startswith("inputs:")
    (partial(light_inputs.update, scene) if is_input else scene.update)(attribute, change)
    _switch_on(scene, attribute)
    if field.name in (*LENGTHS, "axis", "points"):
        refresh_extent(scene, prim)
    primvar = UsdGeom.Primvar(attribute)
    if primvar and kind.isArray and len(attribute.Get(scene.time)) == 1:
        if primvar.GetInterpolation() != UsdGeom.Tokens.constant:
            primvar.SetInterpolation(UsdGeom.Tokens.constant)
        if primvar.IsIndexed():
            primvar.BlockIndices()


def set_field(scene: Scene, hit: Hit, value: Any, key: str | None = None) -> None:
    field = hit.field
    if field.form is Form.SCHEMA and not key:
        _set_schema(scene.editable(hit.prim), field.name, values.truth(field.name, value))
    elif field.form in (Form.METADATA, Form.SCHEMA):
        set_metadata(scene.editable(hit.prim), keyed(field, key) if key else field, value)
    elif key:
        set_metadata(provide(scene, hit), keyed(field, key), value)
    elif field.form is Form.RELATIONSHIP:
        provide(scene, hit).SetTargets(targets_of(scene, value))
    else:
        _set_value(scene, provide(scene, hit), field, value)


def fields_to_set(
    scene: Scene, prims: Prims, name: str, value: Any
) -> list[tuple[Sdf.Path, Field]]:
    """Each once, and by path, as an edit inside an instance replaces all of its prims."""
    hits: list[Hit] = []
    for prim in prims:
        scene.tick()
        hits += (found := find(prim, name, value))
        fields.require_one_node(prim, found)
    _require_own_materials(scene, prims, hits)
    return list(dict.fromkeys((hit.prim.GetPath(), hit.field) for hit in hits))


@operation(
    touches=~(Aspect.ANIMATION | Aspect.SETTINGS),
    examples={
        "set doubleSided on the flag": 'set_attribute("the flag", "doubleSided", True)',
        "file Jo under owner in the pump's customData": (
            'set_attribute("the pump", "customData", "Jo", key="owner")'
        ),
    },
)
def set_attribute(
    scene: Scene, things: Things, attribute: Words, value: Value, key: Words | None = None
) -> Prims:
    """Set any attribute, relationship, shader input or metadata; its API schema is applied.

    An API schema's own name takes True or False. `key` is an entry of `customData` or `assetInfo`,
    or a property's own metadata. A bare number is in the stage's units.
    """
    paths = [prim.GetPath() for prim in things]
    if attribute == TRANSLATE and not key:
        for prim in things:
            scene.update(translate_attribute(scene, prim), partial(translated, value))
        return scene.prims(paths)
    for path, field in fields_to_set(scene, things, attribute, None if key else value):
        set_field(scene, Hit(scene.stage.GetPrimAtPath(path), field), value, key)
    return scene.prims(paths)
