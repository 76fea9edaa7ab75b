"""Packs: rules that are copied in from hdr itself, a folder or a git repository, and pinned."""

from hdrd.packs.catalog import suggested

__all__ = ["suggested"]
