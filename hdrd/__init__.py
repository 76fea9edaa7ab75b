"""hdr makes a repository's decisions bind coding agents."""

__version__ = "0.1.0"
