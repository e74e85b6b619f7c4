"""What can be set on a prim, read from USD's registries.

A `Field` is a property, a metadata entry or an API schema. A prim either has it, or would have it
once an API schema is applied or a shader input is made.
"""

import importlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import Any

from pxr import Kind, Plug, Sdf, Tf, Usd, UsdGeom, UsdPhysics, UsdShade

from omni.chat_usd.usd.scene import ancestors, is_light, subtree
from omni.chat_usd.usd.unregistered import PHYSX, SHADERS

_INSTANCE = "__INSTANCE_NAME__"
# Composition has its own operations, and the rest are obsolete.
_NOT_OFFERED = frozenset(
    """apiSchemas payload permission prefix suffix prefixSubstitutions suffixSubstitutions
    symmetryFunction symmetryArguments symmetricPeer startFrame endFrame hasOwnedSubLayers
    sessionOwner""".split()
)
_JOINT_AXES = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")
_DRIVES = {"PhysicsRevoluteJoint": ("angular",), "PhysicsPrismaticJoint": ("linear",)}
_DRIVES_OF_ANY_AXIS = {"PhysicsJoint": _JOINT_AXES, "PhysicsSphericalJoint": _JOINT_AXES[3:]}


class Form(Enum):
    ATTRIBUTE = auto()
    RELATIONSHIP = auto()
    METADATA = auto()
    SCHEMA = auto()


@dataclass(frozen=True)
class Field:
    """`schema` is the API to apply first. `key` is a path into a dictionary of metadata."""

    name: str
    form: Form = Form.ATTRIBUTE
    type_name: str = ""
    tokens: tuple[str, ...] = ()
    label: str = ""
    schema: str = ""
    key: str = ""
    is_authored: bool = False

    @property
    def title(self) -> str:
        return f"{self.name}:{self.key}" if self.key else self.name


def _is_free_of(schema: type) -> Callable[[Usd.Prim], bool]:
    """A body in a body is a mistake, so the part that has the API already is the one meant."""

    def test(prim: Usd.Prim) -> bool:
        is_taken = any(part.HasAPI(schema) for part in subtree(prim))
        return bool(prim.IsA(UsdGeom.Xformable)) and not (is_taken or is_light(prim))

    return test


def _may_be_a_body(prim: Usd.Prim) -> bool:
    is_carried = any(holder.HasAPI(UsdPhysics.RigidBodyAPI) for holder in ancestors(prim))
    return not is_carried and _is_free_of(UsdPhysics.RigidBodyAPI)(prim)


def _is_a(schema: type) -> Callable[[Usd.Prim], bool]:
    return lambda prim: bool(prim.IsA(schema))


def _has(schema: type) -> Callable[[Usd.Prim], bool]:
    return lambda prim: bool(prim.HasAPI(schema))


# The registry does not say which prims these are for. An API that is neither here nor limited to
# some types by the registry is applied only for a property's exact name.
_SUITS: Mapping[str, Callable[[Usd.Prim], bool]] = {
    "ShapingAPI": is_light,
    "ShadowAPI": is_light,
    "GeomModelAPI": _is_a(UsdGeom.Xformable),
    "MotionAPI": _is_a(UsdGeom.Imageable),
    "AccessibilityAPI": _is_a(UsdGeom.Imageable),
    "PhysicsMassAPI": _is_free_of(UsdPhysics.MassAPI),
    "PhysicsRigidBodyAPI": _may_be_a_body,
    "PhysicsCollisionAPI": _is_a(UsdGeom.Gprim),
    "PhysicsMeshCollisionAPI": _is_a(UsdGeom.Mesh),
    "PhysicsFilteredPairsAPI": _is_a(UsdGeom.Xformable),
    "PhysicsMaterialAPI": _is_a(UsdShade.Material),
    "PhysicsDriveAPI": _is_a(UsdPhysics.Joint),
    "PhysicsLimitAPI": _is_a(UsdPhysics.Joint),
    "PhysxArticulationAPI": _has(UsdPhysics.ArticulationRootAPI),
    "PhysxRigidBodyAPI": _has(UsdPhysics.RigidBodyAPI),
    "PhysxCollisionAPI": _has(UsdPhysics.CollisionAPI),
    "PhysxMaterialAPI": _has(UsdPhysics.MaterialAPI),
    "PhysxSceneAPI": _is_a(UsdPhysics.Scene),
    "PhysxJointAPI": _is_a(UsdPhysics.Joint),
}
# These do nothing without the other.
_NEEDS = {"PhysicsMeshCollisionAPI": "PhysicsCollisionAPI"}


def _from_table(table: Mapping[str, str]) -> tuple[Field, ...]:
    """Each entry is a type, followed by its allowed tokens."""
    entries = ((name, *text.split()) for name, text in table.items())
    return tuple(Field(name, Form.ATTRIBUTE, kind, tuple(rest)) for name, kind, *rest in entries)


def defined_by(definition: Usd.PrimDefinition) -> Iterator[Field]:
    for name in definition.GetPropertyNames():
        kind = definition.GetPropertyMetadata(name, "typeName")
        yield Field(
            name,
            Form.ATTRIBUTE if kind else Form.RELATIONSHIP,
            str(kind or ""),
            tuple(definition.GetPropertyMetadata(name, "allowedTokens") or ()),
            definition.GetPropertyMetadata(name, "displayName") or "",
        )


@cache
def apis() -> dict[str, tuple[Field, ...]]:
    """The fields of every API schema that can be applied."""
    registry = Usd.SchemaRegistry()
    found = {name: _from_table(table) for name, table in PHYSX.items()}
    for kind in Plug.Registry.GetAllDerivedTypes(Tf.Type.Find(Usd.APISchemaBase)):
        name = registry.GetSchemaTypeName(kind)
        if definition := name and registry.FindAppliedAPIPrimDefinition(name):
            found[name] = tuple(defined_by(definition))
    return dict(sorted(found.items()))


@cache
def _is_multiple(api: str) -> bool:
    return bool(Usd.SchemaRegistry.IsMultipleApplyAPISchema(api))


@cache
def _is_limited(api: str) -> bool:
    return bool(Usd.SchemaRegistry.GetAPISchemaCanOnlyApplyToTypeNames(api))


def _instances(api: str, type_name: str) -> tuple[str, ...]:
    """The instance names that go without saying on this type of prim."""
    if not _is_multiple(api):
        return ("",)
    if api == "PhysicsDriveAPI":
        return _DRIVES.get(type_name) or _DRIVES_OF_ANY_AXIS.get(type_name, ())
    if api == "PhysicsLimitAPI":
        return _JOINT_AXES if type_name == "PhysicsJoint" else ()
    return ("default",) if api == "AccessibilityAPI" else ()


def _instanced(field: Field, api: str, instance: str) -> Field:
    schema = f"{api}:{instance}" if instance else api
    return replace(field, name=field.name.replace(_INSTANCE, instance), schema=schema)


def applied(prim: Usd.Prim) -> list[str]:
    """Its API schemas, with those that this USD does not know."""
    listed = prim.GetPrimTypeInfo().GetAppliedAPISchemas()
    return list(dict.fromkeys([*prim.GetAppliedSchemas(), *listed]))


def suits(prim: Usd.Prim, field: Field) -> bool:
    """Whether the field's API is one for this prim."""
    if not (api := field.schema.partition(":")[0]):
        return True
    return _SUITS[api](prim) if api in _SUITS else bool(prim.CanApplyAPI(*field.schema.split(":")))


@cache
def offered(type_name: str) -> tuple[Field, ...]:
    """What API schemas may bring to a prim of this type. `suits` has the last word."""
    return tuple(
        _instanced(field, api, instance)
        for api, fields in apis().items()
        if api in _SUITS or _is_limited(api)
        for instance in _instances(api, type_name)
        for field in fields
    )


def by_exact_name(prim: Usd.Prim, name: str) -> Field | None:
    """The property of any API schema whose full name this is."""
    found = []
    for api, fields in apis().items():
        for field in fields:
            start, is_template, end = field.name.partition(_INSTANCE)
            instance = name.removeprefix(start).removesuffix(end) if is_template else ""
            if name == f"{start}{instance}{end}" and ":" not in instance:
                found.append(_instanced(field, api, instance))
    # The inputs of a light make no light of whatever holds one.
    found = [field for field in found if not field.schema.endswith("LightAPI")]
    is_listed = {field: field.schema.partition(":")[0] in _SUITS for field in found}
    return next((field for field in found if not is_listed[field] or suits(prim, field)), None)


@cache
def schema_fields(type_name: str) -> tuple[Field, ...]:
    """The API schemas themselves, each of which is on or off."""
    names = (
        f"{api}:{instance}".rstrip(":") for api in apis() for instance in _instances(api, type_name)
    )
    return tuple(Field(name, Form.SCHEMA, "bool") for name in names)


def with_api(api: Any, prim: Usd.Prim, *instance: str) -> Any:
    """Unlike `api.Apply`, it leaves no second opinion where a weaker layer has applied it."""
    return api(prim, *instance) if prim.HasAPI(api, *instance) else api.Apply(prim, *instance)


def apply(prim: Usd.Prim, schema: str) -> None:
    if schema in applied(prim):
        return
    if schema in _NEEDS:
        apply(prim, _NEEDS[schema])
    prim.AddAppliedSchema(schema)


def _sdr_inputs(identifier: str) -> Iterator[Field]:
    try:
        node = importlib.import_module("pxr.Sdr").Registry().GetShaderNodeByIdentifier(identifier)
    except (ImportError, Tf.ErrorException):  # Older wheels of USD lack the shaders' definitions.
        return
    names = (getattr(node, "GetShaderInputNames", None) or node.GetInputNames)() if node else ()
    for name in names:
        entry = node.GetShaderInput(name)
        kind = entry.GetTypeAsSdfType()
        kind = kind[0] if isinstance(kind, tuple) else kind.GetSdfType()
        options = tuple(option for option, _ in entry.GetOptions())
        tokens = options if kind == Sdf.ValueTypeNames.Token else ()
        yield Field(f"inputs:{name}", Form.ATTRIBUTE, str(kind), tokens, entry.GetLabel())


@cache
def _shader_inputs(identifier: str) -> tuple[Field, ...]:
    table = {f"inputs:{name}": kind for name, kind in SHADERS.get(identifier, {}).items()}
    return tuple(_sdr_inputs(identifier)) or _from_table(table)


def shader_inputs(prim: Usd.Prim) -> tuple[Field, ...]:
    if not (shader := UsdShade.Shader(prim)):
        return ()
    identifier = shader.GetShaderId() or shader.GetSourceAssetSubIdentifier("mdl")
    return _shader_inputs(identifier) if identifier else ()


def of_property(entry: Usd.Property) -> Field:
    is_attribute = isinstance(entry, Usd.Attribute)
    return Field(
        entry.GetName(),
        Form.ATTRIBUTE if is_attribute else Form.RELATIONSHIP,
        str(entry.GetTypeName()) if is_attribute else "",
        tuple(entry.GetMetadata("allowedTokens") or ()) if is_attribute else (),
        entry.GetMetadata("displayName") or "",
        is_authored=entry.IsAuthored(),
    )


@cache
def metadata_fields(owner: str = "prim") -> tuple[Field, ...]:
    """The registered metadata of a "prim", an "attribute" or a "layer"."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    prim = Sdf.CreatePrimInLayer(layer, "/Prim")
    attribute = Sdf.AttributeSpec(prim, "attribute", Sdf.ValueTypeNames.Int)
    spec = {"prim": prim, "attribute": attribute, "layer": layer.pseudoRoot}[owner]
    tokens = {
        "kind": tuple(sorted(set(Kind.Registry.GetAllKinds()) - {"model"})),
        "upAxis": ("Y", "Z"),
        "interpolation": ("constant", "uniform", "varying", "vertex", "faceVarying"),
    }
    found = []
    for name in sorted({*spec.GetMetaDataInfoKeys(), "comment"} - _NOT_OFFERED):
        held = spec.GetTypeForInfo(name)
        is_dictionary = held.typeName == "VtDictionary"
        if kind := "dictionary" if is_dictionary else str(_value_type(held) or ""):
            found.append(Field(name, Form.METADATA, kind, tokens.get(name, ())))
    return tuple(found)


def _value_type(held: Tf.Type) -> Sdf.ValueTypeName | None:
    names = ("bool", "int", "float", "double", "string", "token", "asset", "string[]", "token[]")
    return next((kind for kind in map(Sdf.ValueTypeNames.Find, names) if kind.type == held), None)


def entries(name: str, dictionary: Mapping[str, Any], above: str = "") -> Iterator[Field]:
    """A field for each value in a dictionary of metadata, however deep."""
    for key, value in dictionary.items():
        if isinstance(value, dict):
            yield from entries(name, value, f"{above}{key}:")
        else:
            yield Field(name, Form.METADATA, key=above + key, is_authored=True)


@cache
def concrete_types() -> tuple[str, ...]:
    kinds = Plug.Registry.GetAllDerivedTypes(Tf.Type.Find(Usd.Typed))
    names = (Usd.SchemaRegistry.GetConcreteSchemaTypeName(kind) for kind in kinds)
    return tuple(sorted(filter(None, names)))
