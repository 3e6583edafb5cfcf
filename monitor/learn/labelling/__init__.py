"""Tools that label a researcher's own file. They have no access to members' messages."""
