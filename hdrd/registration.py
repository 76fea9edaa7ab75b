"""The harness registry under the names that the Python interface gives it. hdr uses `hdrd.harnesses`."""

from hdrd.harnesses import HARNESSES as SETTINGS
from hdrd.harnesses import Harness as Settings
from hdrd.harnesses import Registration

__all__ = ["SETTINGS", "Registration", "Settings"]
