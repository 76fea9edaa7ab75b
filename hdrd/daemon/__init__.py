"""The socket, the protocol and the daemon's lifecycle."""
