"""What an agent is shown from records. It can neither deny a call nor delay one."""
