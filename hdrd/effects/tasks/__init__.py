"""What the scripts and tasks that a call runs would run in turn. `following.py` is the way in."""
