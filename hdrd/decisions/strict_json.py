"""The former home of `hdrd.files.strict_json`."""

from hdrd.files.strict_json import MAX_DEPTH as MAX_DEPTH
from hdrd.files.strict_json import decode_text as decode_text
from hdrd.files.strict_json import loads as loads
from hdrd.files.strict_json import same_value as same_value
