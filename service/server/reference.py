"""Lays the OpenAPI document out for the page at /docs."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    required: bool
    meaning: str


@dataclass(frozen=True)
class Operation:
    anchor: str
    method: str
    path: str
    summary: str
    description: str
    request: list[Field]
    reply: list[Field]
    command: str
    example_reply: str


def operations(document: Schema, address: str) -> Iterator[Operation]:
    schemas = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, described in methods.items():
            bodies = described.get("requestBody", {}).get("content", {})
            body: Schema = next(iter(bodies.values()), {})
            reply = described["responses"].get("200", {}).get("content", {}).get("application/json")
            parameters = [
                Field(p["name"], _kind(p["schema"]), p["required"], p.get("description", ""))
                for p in described.get("parameters", ())
            ]
            keyed = bool(described.get("security", document.get("security")))
            yield Operation(
                anchor=described["operationId"],
                method=method.upper(),
                path=path,
                summary=described["summary"],
                description=described.get("description", ""),
                request=[*parameters, *_fields(body.get("schema", {}), schemas)],
                reply=list(_fields((reply or {}).get("schema", {}), schemas)),
                command=_command(address + path, bodies, keyed),
                example_reply=json.dumps(reply["example"], indent=2)
                if reply and "example" in reply
                else "",
            )


def _fields(schema: Schema, schemas: Schema, prefix: str = "") -> Iterator[Field]:
    """An object's fields, each followed by its own as `name.field` or `name[].field`."""
    if prefix.count(".") > 2:
        return
    for choice in schema.get("anyOf", ()):
        yield from _fields(choice, schemas, prefix)
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    if "items" in schema:
        yield from _fields(schema["items"], schemas, f"{prefix.removesuffix('.')}[].")
    for name, inner in schema.get("properties", {}).items():
        required = name in schema.get("required", ())
        yield Field(prefix + name, _kind(inner), required, inner.get("description", ""))
        yield from _fields(inner, schemas, f"{prefix}{name}.")


def _kind(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(map(json.dumps, schema["enum"]))
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    return "file" if schema.get("format") == "binary" else str(schema.get("type", "object"))


def _command(url: str, bodies: Schema, keyed: bool) -> str:
    lines = [f"curl {url}"]
    if keyed:
        lines.append('-H "Authorization: Bearer $MAILSIFT_API_KEY"')
    if "multipart/form-data" in bodies:
        lines.append("-F files=@message.eml")
    elif example := bodies.get("application/json", {}).get("example"):
        lines += ["-H 'Content-Type: application/json'", f"-d '{json.dumps(example, indent=2)}'"]
    else:
        return ""
    return " \\\n  ".join(lines)
