"""Ways to get labels for a researcher's own file. Nothing here can reach members' messages."""
