"""Hold each exchange with the stand-in to GitHub's published description of its REST API."""

import jsonschema

from end_to_end.github.programs import api_description


def problems(method, template, query, body, status, reply):
    """The stand-in may leave fields out of a reply, but may not invent one or change its type."""
    operation = api_description()["paths"].get(template, {}).get(method.lower())
    if operation is None:
        return [f"{method} {template} is not described"]
    known = {_resolved(parameter)["name"] for parameter in operation["parameters"]}
    found = [f"there is no parameter {name}" for name in query.keys() - known]
    if body is not None:
        schema = _schema(operation["requestBody"])
        found += [error.message for error in jsonschema.Draft4Validator(schema).iter_errors(body)]
        found += [f"there is no field {name}" for name in body.keys() - schema["properties"].keys()]
    if str(status) not in operation["responses"]:
        found.append(f"it never answers {status}")
    elif status in (200, 201):
        found += _misfits(_schema(operation["responses"][str(status)]), reply, "reply")
    return [f"{method} {template}: {problem}" for problem in found]


def check_request(method, template, body):
    description = api_description()
    schema = _schema(description["paths"][template][method]["requestBody"])
    jsonschema.Draft4Validator({**schema, "components": description["components"]}).validate(body)


def _resolved(node):
    while "$ref" in node:
        _, *path = node["$ref"].split("/")
        node = api_description()
        for part in path:
            node = node[part]
    return node


def _schema(message):
    return _resolved(_resolved(message)["content"]["application/json"]["schema"])


def _misfits(schema, value, place):
    schema = _resolved(schema)
    if choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        return min((_misfits(choice, value, place) for choice in choices), key=len)
    if value is None:
        return [] if schema.get("nullable") else [f"{place} is never null"]
    if not jsonschema.Draft4Validator({key: schema[key] for key in schema.keys() & {"type", "enum"}}).is_valid(value):
        return [f"{place} is never {value!r}"]
    if isinstance(value, list):
        return [misfit for item in value[:3] for misfit in _misfits(schema["items"], item, place)]
    if not isinstance(value, dict) or "properties" not in schema:
        return []
    fields = schema["properties"]
    found = [f"there is no {place}.{name}" for name in value.keys() - fields.keys()]
    return found + [m for name in value.keys() & fields.keys() for m in _misfits(fields[name], value[name], name)]
