"""Shared tasks that hand out messages round by round: a client, and a server to rehearse with."""
