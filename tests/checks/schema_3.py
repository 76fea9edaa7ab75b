import json


def add_rule(repo, check, **fields):
    """Write HDR-001 in schema 3."""
    entry = {"title": "A rule", "rationale": "A reason.", "check": check, **fields}
    document = {"schema_version": 3, "id": "HDR-001", "history": [entry]}
    repo.write(".hdr/decisions/HDR-001.json", json.dumps(document))
